//! `RUN`, `COPY`, `EXPECT` and `REPEAT`.

use super::Reader;
use crate::check::{Comparator, Tolerance};
use crate::error::{Result, ScriptError, within};
use crate::script::{self, COMMANDS};
use crate::tokens::Token;
use crate::{Action, Allowed, Buffer, Check, Format, Probe, Values};
use std::rc::Rc;

/// What Amber allows of a colour between 0 and 1.
const TEXEL_TOLERANCE: Tolerance = Tolerance { amount: 0.002, is_percent: false };

impl<'a> Reader<'a> {
    pub(super) fn command(&mut self, keyword: Token<'a>) -> Result<()> {
        let action = match keyword.text {
            "RUN" => {
                self.tokens.accept("TIMED_EXECUTION");
                let pipeline = self.pipelines.next(&mut self.tokens)?;
                Action::Run { pipeline, workgroups: script::workgroups(&mut self.tokens)? }
            }
            "COPY" => self.copy(keyword)?,
            "EXPECT" => self.expect()?,
            "CLEAR" | "CLEAR_COLOR" | "CLEAR_DEPTH" | "CLEAR_STENCIL" => {
                return Err(keyword.error("is only for graphics pipelines"));
            }
            _ => return Err(keyword.error("is not a command that AmberScript has here")),
        };
        self.script.add(self.tokens.since(keyword), action)
    }

    pub(super) fn repeat(&mut self, keyword: Token<'a>) -> Result<()> {
        let token = self.tokens.word("a count")?;
        let count = Some(token.count()?).filter(|&count| count > 0).ok_or_else(|| token.error("must be at least 1"))?;
        let start = self.script.commands.len();
        while let Some(command) = self.tokens.next_in_block(keyword)? {
            self.command(command)?;
            self.tokens.end_of_line()?;
        }
        let body = self.script.commands.split_off(start);
        let total = body.len() as u64 * u64::from(count);
        within(COMMANDS, start as u64 + total, token.span)?;
        self.script.commands.extend(body.into_iter().cycle().take(total as usize));
        Ok(())
    }

    fn copy(&mut self, keyword: Token) -> Result<Action> {
        let from = self.buffers.next(&mut self.tokens)?;
        self.tokens.expect("TO")?;
        let to = self.buffers.next(&mut self.tokens)?;
        let span = self.tokens.since(keyword);
        let [source, target] = (self.script.buffers.get_disjoint_mut([from, to]))
            .map_err(|_| ScriptError::malformed(span, "a buffer cannot be copied to itself"))?;
        if target.size == 0 {
            (target.size, target.image, target.values) = (source.size, source.image, Values::List(Vec::new()));
        }
        if source.size != target.size {
            let message = format!("`{}` has {} bytes, and `{}` {}", source.name, source.size, target.name, target.size);
            return Err(ScriptError::malformed(span, message));
        }
        Ok(Action::Copy { from, to })
    }

    fn expect(&mut self) -> Result<Action> {
        let buffer = self.buffers.next(&mut self.tokens)?;
        let kind = self.tokens.word("IDX, EQ_BUFFER or RMSE_BUFFER")?;
        match kind.text {
            "IDX" => {
                let format = self.script.buffers[buffer].format.clone().expect("AmberScript gives each buffer a type");
                let x = self.tokens.count("an offset in bytes")?;
                let probe = if self.tokens.peek_number() { self.texels(buffer, x) } else { self.numbers(&format, x) }?;
                Ok(Action::Probe { buffer, probe: Rc::new(probe) })
            }
            "EQ_BUFFER" | "RMSE_BUFFER" => {
                let other = self.buffers.next(&mut self.tokens)?;
                let (first, second) = (&self.script.buffers[buffer], &self.script.buffers[other]);
                let layout = |buffer: &Buffer| buffer.format.as_ref().map(|it| (it.stride, it.leaves.clone()));
                if layout(first) != layout(second) || first.size != second.size {
                    return Err(kind.error("needs two buffers of one type and size"));
                }
                let mut rmse = None;
                if kind.text == "RMSE_BUFFER" {
                    self.tokens.expect("TOLERANCE")?;
                    rmse = Some(Tolerance::list(&mut self.tokens)?[0].amount);
                }
                Ok(Action::Compare { buffers: [buffer, other], rmse })
            }
            "EQ_HISTOGRAM_EMD_BUFFER" => Err(kind.unsupported("comparing histograms")),
            _ => Err(kind.error("is not one of IDX, EQ_BUFFER and RMSE_BUFFER")),
        }
    }

    fn tolerances(&mut self) -> Result<Vec<Tolerance>> {
        if self.tokens.accept("TOLERANCE") { Tolerance::list(&mut self.tokens) } else { Ok(Vec::new()) }
    }

    fn numbers(&mut self, format: &Format, start: u32) -> Result<Probe> {
        let (tolerances, name) = (self.tolerances()?, self.tokens.word("a comparison such as EQ")?);
        // Amber uses only the first tolerance, whatever the component.
        let comparator = match (name.text, tolerances.first()) {
            ("EQ", Some(&tolerance)) => Comparator::Near(tolerance),
            ("EQ", None) => Comparator::Equal,
            ("NE", None) => Comparator::NotEqual,
            ("LT", None) => Comparator::Less,
            ("LE", None) => Comparator::LessOrEqual,
            ("GT", None) => Comparator::Greater,
            ("GE", None) => Comparator::GreaterOrEqual,
            (_, Some(_)) => return Err(name.error("stands where `EQ` must, after a TOLERANCE")),
            (_, None) => return Err(name.error("is not one of EQ, NE, LT, LE, GT and GE")),
        };
        if !(start as usize).is_multiple_of(format.stride) {
            let message = format!("IDX counts bytes, so {start} must be a multiple of {}", format.stride);
            return Err(ScriptError::malformed(name.span, message));
        }
        let values = [vec![self.tokens.word("a value")?], self.tokens.rest_of_line()].concat();
        let checks = values.into_iter().enumerate().map(|(index, token)| {
            let (offset, scalar) = format.leaf(index);
            Check::new((offset + u64::from(start), scalar), comparator, token.number()?, token)
        });
        checks.collect::<Result<_>>().map(Probe::new)
    }

    /// The rest of `IDX x y SIZE w h EQ_RGBA r g b a`.
    fn texels(&mut self, buffer: usize, x: u32) -> Result<Probe> {
        let y = self.tokens.count("a row")?;
        let (width, height) = (self.tokens.keyed_count("SIZE")?, self.tokens.count("a height")?);
        let name = self.tokens.word("EQ_RGB or EQ_RGBA")?;
        let channels = name.text.strip_prefix("EQ_").filter(|channels| matches!(*channels, "RGB" | "RGBA"));
        let mut colour = Vec::new();
        for _ in channels.ok_or_else(|| name.error("is neither EQ_RGB nor EQ_RGBA"))?.chars() {
            let token = self.tokens.word("a value for each channel")?;
            let level = u8::try_from(token.count()?).map_err(|_| token.error("is not from 0 to 255"))?;
            colour.push(f64::from(f32::from(level) / 255.0));
        }
        let tolerances = self.tolerances()?;
        let Buffer { image, format, .. } = &self.script.buffers[buffer];
        let [columns, rows, _] = image.ok_or_else(|| name.error("is only for images"))?.size.map(u64::from);
        let texel = format.as_ref().and_then(|it| it.texel).ok_or_else(|| name.unsupported("this image's format"))?;
        let [x, y, width, height] = [x, y, width, height].map(u64::from);
        if width == 0 || height == 0 || x + width > columns || y + height > rows {
            return Err(name.error(format!("needs a rectangle inside the image of {columns} by {rows}")));
        }
        let (scalar, step) = (texel.stored, texel.texel_bytes() as u64);
        let one = if texel.normalized { (scalar.mask() >> u8::from(scalar.is_signed_integer())) as f64 } else { 1.0 };
        let first = (y * columns + x).saturating_mul(step).min(u64::MAX / 2);
        let checks = colour.iter().enumerate().take(texel.channels.into()).map(|(channel, &level)| {
            let tolerance = tolerances.get(if tolerances.len() == 4 { channel } else { 0 }).unwrap_or(&TEXEL_TOLERANCE);
            let Allowed { low, high, outside } = tolerance.around(level);
            let place = if texel.swapped && channel < 3 { 2 - channel } else { channel };
            let bits = scalar.nearest(if scalar.is_float() { level } else { (level * one).round() });
            let check = Check { offset: first + (place * scalar.size()) as u64, scalar, bits, allowed: None };
            check.within(Allowed { low: low * one, high: high * one, outside })
        });
        Ok(Probe { pattern: checks.collect(), copies: [(width, step), (height, columns * step)] })
    }
}

//! The commands of a `[test]` section. They declare its buffers by using them.

use super::types;
use crate::check::{Comparator, Tolerance};
use crate::error::{Result, ScriptError, within};
use crate::number::Number;
use crate::script::{self, DECLARATIONS};
use crate::tokens::{Token, Tokens};
use crate::{Action, Binding, Buffer, Check, Descriptor, Dialect, Format, Pipeline, Probe, Script, Values};
use kerf_model::{Scalar, Slot, Type, limits};
use std::rc::Rc;

struct Reader<'a> {
    tokens: Tokens<'a>,
    script: Script,
    dialect: Dialect,
    /// One for each buffer.
    bindings: Vec<Binding>,
    /// What `ssbo BINDING SIZE` says of each buffer. To Amber these are elements of a type that may come later.
    stated_sizes: Vec<u64>,
    entry: &'a str,
    tolerances: Vec<Tolerance>,
    /// The kinds of buffer that are laid out as std140.
    std140: Vec<Descriptor>,
}

pub fn read(sections: Vec<Tokens>, script: Script, dialect: Dialect) -> Result<Script> {
    let mut reader = Reader {
        tokens: Tokens::new("", 0..0),
        script,
        dialect,
        bindings: Vec::new(),
        stated_sizes: Vec::new(),
        entry: "main",
        tolerances: vec![Tolerance::DEFAULT],
        std140: vec![Descriptor::Uniform],
    };
    if dialect == Dialect::VkRunner {
        reader.tolerances = vec![Tolerance { amount: 0.01, is_percent: false }];
    }
    for tokens in sections {
        reader.tokens = tokens;
        while let Some(keyword) = reader.tokens.next_on_any_line() {
            if let Some(action) = reader.command(keyword)? {
                reader.script.add(reader.tokens.since(keyword), action)?;
            }
            reader.tokens.end_of_line()?;
        }
    }
    let Reader { mut script, bindings, stated_sizes, .. } = reader;
    for (buffer, size) in script.buffers.iter_mut().zip(stated_sizes) {
        let unit = buffer.format.as_ref().filter(|_| dialect == Dialect::VkScript).map_or(1, |format| format.stride);
        buffer.size = buffer.size.max(size * unit as u64);
    }
    script.pipelines.iter_mut().for_each(|pipeline| pipeline.bindings = bindings.clone());
    Ok(script)
}

impl<'a> Reader<'a> {
    fn command(&mut self, keyword: Token<'a>) -> Result<Option<Action>> {
        let descriptor = match keyword.text {
            "compute" => return self.compute(keyword),
            "probe" if self.tokens.accept("ssbo") => return self.probe().map(Some),
            "tolerance" => {
                self.tolerances = Tolerance::list(&mut self.tokens)?;
                let is_whole = matches!(self.tolerances.len(), 1 | 4);
                return if is_whole { Ok(None) } else { Err(keyword.error("takes one value or four")) };
            }
            "uniform" if self.tokens.accept("ubo") => {
                let buffer = self.bound_buffer(Descriptor::Uniform)?;
                return self.write(buffer).map(Some);
            }
            "uniform" | "push" => Descriptor::PushConstant,
            "ssbo" => Descriptor::Storage,
            "ubo" => Descriptor::Uniform,
            "draw" | "clear" | "probe" | "relative" | "patch" => {
                return Err(ScriptError::not_compute(keyword.span, "graphics"));
            }
            _ => return Err(keyword.error("is not a command of a compute test")),
        };
        if self.tokens.accept("layout") {
            return self.layout(descriptor).map(|()| None);
        }
        if descriptor == Descriptor::PushConstant {
            let buffer = self.buffer(keyword, descriptor, Slot::default())?;
            return self.write(buffer).map(Some);
        }
        let buffer = self.bound_buffer(descriptor)?;
        if self.tokens.accept("subdata") {
            return self.write(buffer).map(Some);
        }
        self.stated_sizes[buffer] = self.stated_sizes[buffer].max(self.tokens.count("`subdata` or a size")?.into());
        Ok(None)
    }

    fn compute(&mut self, keyword: Token) -> Result<Option<Action>> {
        if self.tokens.accept("entrypoint") {
            self.entry = self.tokens.word("a name")?.text;
            return Ok(None);
        }
        if self.script.shaders.is_empty() {
            return Err(keyword.error("needs a `[compute shader]` section"));
        }
        let pipelines = &mut self.script.pipelines;
        let pipeline = pipelines.iter().position(|pipeline| pipeline.entry == self.entry).unwrap_or_else(|| {
            pipelines.push(Pipeline { span: keyword.span, entry: self.entry.into(), ..Pipeline::default() });
            pipelines.len() - 1
        });
        within(DECLARATIONS, pipelines.len() as u64, keyword.span)?;
        Ok(Some(Action::Run { pipeline, workgroups: script::workgroups(&mut self.tokens)? }))
    }

    fn layout(&mut self, descriptor: Descriptor) -> Result<()> {
        let mut std140 = descriptor == Descriptor::Uniform;
        for rule in self.tokens.rest_of_line() {
            match rule.text {
                "std140" | "std430" => std140 = rule.text == "std140",
                "column_major" => {}
                "row_major" => return Err(rule.unsupported("`row_major` in a script's layout")),
                _ => return Err(rule.error("is not one of std140, std430, column_major and row_major")),
            }
        }
        self.std140.retain(|kind| *kind != descriptor);
        self.std140.extend(std140.then_some(descriptor));
        Ok(())
    }

    fn slot(&mut self) -> Result<(Token<'a>, Slot)> {
        let token = self.tokens.word("a binding")?;
        let (group, binding) = token.text.split_once(':').unwrap_or(("0", token.text));
        let slot = group.parse().ok().zip(binding.parse().ok()).map(|(group, binding)| Slot { group, binding });
        Ok((token, slot.ok_or_else(|| token.error("is not a binding such as `3` or `0:3`"))?))
    }

    fn bound_buffer(&mut self, descriptor: Descriptor) -> Result<usize> {
        let (token, slot) = self.slot()?;
        self.buffer(token, descriptor, slot)
    }

    fn find(&self, descriptor: Descriptor, slot: Slot) -> Option<&Binding> {
        let place = |descriptor, slot| (descriptor == Descriptor::PushConstant, slot);
        self.bindings.iter().find(|known| place(known.descriptor, known.slot) == place(descriptor, slot))
    }

    fn buffer(&mut self, token: Token, descriptor: Descriptor, slot: Slot) -> Result<usize> {
        match self.find(descriptor, slot) {
            Some(known) if known.descriptor == descriptor => return Ok(known.buffer),
            Some(_) => return Err(token.error("is used both as a uniform buffer and as a storage buffer")),
            None => within(DECLARATIONS, self.bindings.len() as u64 + 1, token.span)?,
        }
        let (buffer, span) = (self.bindings.len(), token.span);
        let name = if descriptor == Descriptor::PushConstant { "push_constants".into() } else { slot.to_string() };
        let values = Values::List(Vec::new());
        self.script.buffers.push(Buffer { name, span, format: None, size: 0, image: None, values });
        self.bindings.push(Binding { span, buffer, descriptor, slot, element: 0, offset: 0, range: None });
        self.stated_sizes.push(0);
        Ok(buffer)
    }

    /// The first type that a buffer is used with becomes its own.
    fn format(&mut self, name: Token, buffer: usize) -> Result<Rc<Format>> {
        let shape = types::shape(name.text, self.dialect == Dialect::VkRunner);
        let shape = shape.ok_or_else(|| name.error("is not a type such as `uint`, `vec4` or `mat2x3`"))?;
        let std140 = self.std140.contains(&self.bindings[buffer].descriptor);
        let format = Rc::new(Format::new(&shape, std140).map_err(|cause| name.error(cause))?);
        self.script.buffers[buffer].format.get_or_insert_with(|| format.clone());
        Ok(format)
    }

    /// The rest of the line, which must be whole vectors or columns.
    fn values(&mut self, format: &Format) -> Result<Vec<(Token<'a>, Number)>> {
        let tokens = [vec![self.tokens.word("a value")?], self.tokens.rest_of_line()].concat();
        if !tokens.len().is_multiple_of(rows(format)) {
            return Err(tokens[0].error(format!(
                "starts {} values, which is no multiple of {}",
                tokens.len(),
                rows(format)
            )));
        }
        let scalar = format.leaves[0].scalar;
        let is_bit_pattern = self.dialect == Dialect::VkRunner && scalar.is_float();
        let value = |token: Token<'a>| match token.number()? {
            Number::Hex(bits) if is_bit_pattern => Ok((token, Number::Float(scalar.to_f64(bits)))),
            number => Ok((token, number)),
        };
        tokens.into_iter().map(value).collect()
    }

    fn write(&mut self, buffer: usize) -> Result<Action> {
        let name = self.tokens.word("a type")?;
        let format = self.format(name, buffer)?;
        let offset = u64::from(self.tokens.count("an offset in bytes")?);
        let (values, scalar) = (self.values(&format)?, format.leaves[0].scalar);
        let bits = values.iter().map(|(token, number)| match scalar {
            Scalar::F16 if self.dialect == Dialect::VkRunner => Ok(scalar.nearest(number.float())),
            _ => token.bits(*number, scalar),
        });
        let mut bytes = vec![0; format.leaf(values.len() - 1).0 as usize + scalar.size()];
        script::lay_out(&format, bits.collect::<Result<Vec<_>>>()?.into_iter(), &mut bytes);
        let size = &mut self.script.buffers[buffer].size;
        let length =
            if self.dialect == Dialect::VkRunner { bytes.len() as u64 } else { format.bytes_for(values.len()) };
        *size = (*size).max(offset + length);
        within(limits::BUFFER_BYTES, *size, self.tokens.since(name))?;
        Ok(Action::Write { buffer, offset, bytes })
    }

    fn probe(&mut self) -> Result<Action> {
        let (name, (token, slot)) = (self.tokens.word("a type")?, self.slot()?);
        let buffer = self.find(Descriptor::Storage, slot).ok_or_else(|| token.error("has no `ssbo` above"))?.buffer;
        let format = self.format(name, buffer)?;
        let (start, sign) = (self.tokens.count("an offset in bytes")?, self.tokens.word("a comparison such as `==`")?);
        // Amber uses only the first tolerance, whatever the component.
        let tolerances = if self.dialect == Dialect::VkRunner { self.tolerances.len() } else { 1 };
        let mut checks = Vec::new();
        for (index, (token, number)) in self.values(&format)?.into_iter().enumerate() {
            let (offset, scalar) = format.leaf(index);
            let comparator = match sign.text {
                "~=" if self.dialect == Dialect::VkRunner && !scalar.is_float() => Comparator::Equal,
                "~=" => Comparator::Near(self.tolerances[index % rows(&format) % tolerances]),
                "==" => Comparator::Equal,
                "!=" => Comparator::NotEqual,
                "<" => Comparator::Less,
                "<=" => Comparator::LessOrEqual,
                ">" => Comparator::Greater,
                ">=" => Comparator::GreaterOrEqual,
                _ => return Err(sign.error("is not one of == != < <= > >= ~=")),
            };
            checks.push(Check::new((offset + u64::from(start), scalar), comparator, number, token)?);
        }
        Ok(Action::Probe { buffer, probe: Rc::new(Probe::new(checks)) })
    }
}

fn rows(format: &Format) -> usize {
    match format.element {
        Type::Vector { width: rows, .. } | Type::Matrix { rows, .. } => rows,
        _ => 1,
    }
}

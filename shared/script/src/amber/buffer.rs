//! `BUFFER` and `IMAGE`.

use super::Reader;
use crate::error::{Result, ScriptError};
use crate::tokens::{Token, Tokens};
use crate::{Buffer, Format, Image, Values};
use kerf_model::{Dimension, Type};
use std::rc::Rc;

impl<'a> Reader<'a> {
    pub(super) fn buffer(&mut self, keyword: Token<'a>) -> Result<()> {
        let name = self.tokens.word("a name")?;
        let is_format = self.tokens.accept("FORMAT");
        if !is_format {
            self.tokens.expect("DATA_TYPE")?;
        }
        let format = self.format()?;
        while self.levels_or_samples()? {}
        let (mut elements, mut image) = (None, None);
        if self.tokens.accept("SIZE") {
            elements = Some(self.tokens.count("a number of elements")?.into());
        } else if self.tokens.accept("WIDTH") {
            let width = self.side()?;
            self.tokens.expect("HEIGHT")?;
            image = Some(Image { dimension: Dimension::Two, size: [width, self.side()?, 1] });
        }
        // Such a buffer gets its size and its values from a `COPY`.
        let may_be_bare = is_format || image.is_some();
        let values = if may_be_bare && self.tokens.peek().is_none() { None } else { Some(self.values(&format)?) };
        self.declare_buffer(keyword, name, format, elements, image, values)
    }

    pub(super) fn image(&mut self, keyword: Token<'a>) -> Result<()> {
        let name = self.tokens.word("a name")?;
        let (mut format, mut dimension, mut size) = (None, None, [None; 3]);
        let starts_values = |token: Token| matches!(token.text, "DATA" | "FILL" | "SERIES_FROM");
        while self.tokens.peek().is_some_and(|token| !starts_values(token)) {
            if self.levels_or_samples()? {
                continue;
            }
            let option = self.tokens.word("an option")?;
            match option.text {
                "FORMAT" | "DATA_TYPE" => format = Some(self.format()?),
                "DIM_1D" => dimension = Some(Dimension::One),
                "DIM_2D" => dimension = Some(Dimension::Two),
                "DIM_3D" => dimension = Some(Dimension::Three),
                "WIDTH" => size[0] = Some(self.side()?),
                "HEIGHT" => size[1] = Some(self.side()?),
                "DEPTH" => size[2] = Some(self.side()?),
                _ => return Err(option.error("is not an option of `IMAGE`")),
            }
        }
        let format = format.ok_or_else(|| name.error("needs a FORMAT or a DATA_TYPE"))?;
        let by_size =
            [Dimension::One, Dimension::Two, Dimension::Three][size.iter().rposition(Option::is_some).unwrap_or(0)];
        let dimension = dimension.unwrap_or(by_size);
        if let Some(axis) = size[..dimension.axes()].iter().position(Option::is_none) {
            return Err(name.error(format!("needs a {}", ["WIDTH", "HEIGHT", "DEPTH"][axis])));
        }
        let image = Image { dimension, size: size.map(|side| side.unwrap_or(1)) };
        let values = self.tokens.peek().map(|_| self.values(&format)).transpose()?;
        self.declare_buffer(keyword, name, format, None, Some(image), values)
    }

    fn side(&mut self) -> Result<u32> {
        let token = self.tokens.word("a size")?;
        Some(token.count()?).filter(|&side| side > 0).ok_or_else(|| token.error("is not a size of 1 or more"))
    }

    /// Whether there was a `MIP_LEVELS` or a `SAMPLES`.
    fn levels_or_samples(&mut self) -> Result<bool> {
        let Some(option) = self.tokens.peek().filter(|it| matches!(it.text, "MIP_LEVELS" | "SAMPLES")) else {
            return Ok(false);
        };
        match self.tokens.keyed_count(option.text)? {
            1 => Ok(true),
            _ => Err(option.unsupported("images with several mip levels or samples")),
        }
    }

    fn values(&mut self, format: &Format) -> Result<Values> {
        let kind = self.tokens.word("DATA, FILL, SERIES_FROM or FILE")?;
        match kind.text {
            "DATA" => list(format, || self.tokens.next_in_block(kind)).map(Values::List),
            "FILL" => {
                let token = self.tokens.word("a value")?;
                let element = format.leaves.iter().map(|leaf| token.bits(token.number()?, leaf.scalar));
                element.collect::<Result<_>>().map(Values::Fill)
            }
            "SERIES_FROM" => {
                let Type::Scalar(scalar) = format.element else { return Err(kind.error("is only for scalar types")) };
                let number = |token: Token| token.number().and_then(|it| token.bits(it, scalar).map(|_| it));
                let start = number(self.tokens.word("a value")?)?;
                self.tokens.expect("INC_BY")?;
                Ok(Values::Series { start, step: number(self.tokens.word("a value")?)? })
            }
            "FILE" => self.values_in_file(kind, format),
            _ => Err(kind.error("is not one of DATA, FILL, SERIES_FROM and FILE")),
        }
    }

    fn values_in_file(&mut self, keyword: Token, format: &Format) -> Result<Values> {
        let is_text = self.tokens.accept("TEXT");
        if !is_text && !self.tokens.accept("BINARY") {
            return Err(keyword.unsupported("PNG files; use `FILE BINARY` or `FILE TEXT`"));
        }
        let path = self.tokens.word("a path")?;
        let mut bytes = self.file(path)?;
        if !is_text {
            bytes.truncate(bytes.len() / format.stride * format.stride);
            return Ok(Values::Bytes(bytes));
        }
        let text = String::from_utf8_lossy(&bytes);
        let text = text.trim_start_matches('\u{feff}');
        let mut tokens = Tokens::new(text, 0..text.len());
        list(format, || Ok(tokens.next_on_any_line())).map(Values::List).map_err(|error| {
            let (ScriptError::Malformed(cause) | ScriptError::Unsupported(cause)) = error;
            path.error(cause.with_line(text))
        })
    }

    fn declare_buffer(
        &mut self,
        keyword: Token,
        name: Token<'a>,
        format: Rc<Format>,
        elements: Option<u64>,
        image: Option<Image>,
        values: Option<Values>,
    ) -> Result<()> {
        let stride = format.stride as u64;
        let of_image =
            image.map(|image| image.size.iter().fold(stride, |size, &side| size.saturating_mul(side.into())));
        let size = match &values {
            Some(Values::List(list)) => format.bytes_for(list.len()),
            Some(Values::Bytes(bytes)) => bytes.len() as u64,
            Some(_) => of_image.or(elements.map(|count| count * stride)).ok_or_else(|| name.error("needs a SIZE"))?,
            None => of_image.unwrap_or(0),
        };
        if let Some(needed) = of_image.filter(|&needed| needed != size) {
            return Err(name.error(format!("has {} texels, and values for {}", needed / stride, size / stride)));
        }
        self.buffers.declare(name, self.script.buffers.len())?;
        self.script.buffers.push(Buffer {
            name: name.text.into(),
            span: kerf_model::Span { start: keyword.span.start, end: name.span.end },
            format: Some(format),
            size,
            image,
            values: values.unwrap_or(Values::List(Vec::new())),
        });
        Ok(())
    }
}

fn list<'a>(format: &Format, mut next: impl FnMut() -> Result<Option<Token<'a>>>) -> Result<Vec<u64>> {
    let mut list = Vec::new();
    while let Some(token) = next()? {
        list.push(token.bits(token.number()?, format.leaf(list.len()).1)?);
    }
    Ok(list)
}

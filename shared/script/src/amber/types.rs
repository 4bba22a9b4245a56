//! Data types, and `STRUCT`.

use super::Reader;
use crate::Format;
use crate::error::{Result, ScriptError, within};
use crate::format::{Field, Shape, Struct};
use crate::tokens::Token;
use kerf_model::Scalar;
use kerf_model::limits::Limit;
use std::rc::Rc;

/// Structs that hold structs multiply.
const NUMBERS: Limit = Limit { most: 1024, unit: "numbers in a struct" };

impl<'a> Reader<'a> {
    pub(super) fn structure(&mut self, keyword: Token<'a>) -> Result<()> {
        let name = self.tokens.word("a name")?;
        let stride = self.tokens.accept("STRIDE").then(|| self.tokens.count("a stride")).transpose()?;
        self.tokens.end_of_line()?;
        let (mut fields, mut numbers) = (Vec::<Field>::new(), 0);
        while let Some(ty) = self.tokens.next_in_block(keyword)? {
            let (shape, member) = (self.shape(ty)?, self.tokens.word("the member's name")?);
            if fields.iter().any(|field| field.name == member.text) {
                return Err(member.error("is already a member"));
            }
            numbers += shape.numbers();
            within(NUMBERS, numbers as u64, ty.span)?;
            let mut offset = None;
            while let Some(option) = self.tokens.next() {
                match option.text {
                    "OFFSET" => offset = Some(self.tokens.count("an offset")? as usize),
                    // Amber reads these two, and its layout does not depend on them.
                    "ARRAY_STRIDE" | "MATRIX_STRIDE" => _ = self.tokens.count("a stride")?,
                    _ => return Err(option.error("is not one of OFFSET, ARRAY_STRIDE and MATRIX_STRIDE")),
                }
            }
            fields.push(Field { name: member.text.into(), shape, offset });
        }
        if fields.is_empty() {
            return Err(name.error("has no members"));
        }
        let declared = Struct { name: name.text.into(), fields, stride: stride.map(|stride| stride as usize) };
        self.structs.declare(name, Shape::Struct(Rc::new(declared)))
    }

    fn shape(&self, name: Token) -> Result<Shape> {
        let shape = self.structs.get(name).ok().or_else(|| numbers(name.text));
        shape.ok_or_else(|| name.error("is not a type such as `uint32`, `vec4<float>` or a struct declared above"))
    }

    /// A data type and its layout, or an image format.
    pub(super) fn format(&mut self) -> Result<Rc<Format>> {
        let name = self.tokens.word("a type")?;
        let std140 = !self.tokens.accept("STD430") && self.tokens.accept("STD140");
        if let Some(format) = Format::of_image(name.text).filter(|_| self.structs.get(name).is_err()) {
            return Ok(Rc::new(format));
        }
        if ["D16_", "D24_", "D32_", "S8_"].iter().any(|start| name.text.starts_with(start)) {
            return Err(name.unsupported("depth and stencil formats"));
        }
        Format::new(&self.shape(name)?, std140).map(Rc::new).map_err(|cause| ScriptError::malformed(name.span, cause))
    }
}

/// Such as `int8`, `vec3<float>[]` or `mat2x4<double>`.
pub fn numbers(name: &str) -> Option<Shape> {
    let (name, is_array) = name.strip_suffix("[]").map_or((name, false), |name| (name, true));
    let count = |digit: &str| digit.parse().ok().filter(|count| (2..=4).contains(count));
    let (inner, columns, rows) = match name.strip_suffix('>').and_then(|name| name.split_once('<')) {
        None => (name, 1, 1),
        Some((outer, inner)) => match outer.strip_prefix("mat").and_then(|size| size.split_once('x')) {
            Some((columns, rows)) => (inner, count(columns)?, count(rows)?),
            None => (inner, 1, count(outer.strip_prefix("vec")?)?),
        },
    };
    let scalar = match inner {
        "float16" => Scalar::F16,
        "float" => Scalar::F32,
        "double" => Scalar::F64,
        _ => {
            let (kind, bits) = inner.split_once("int")?;
            let name = format!("{}{bits}", if kind.is_empty() { "i" } else { Some(kind).filter(|it| *it == "u")? });
            Scalar::NUMBERS.into_iter().find(|scalar| scalar.name() == name)?
        }
    };
    Some(Shape::Numbers { scalar, columns, rows, is_array })
}

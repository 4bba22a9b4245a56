//! What one parameter or variable is, from what its reader saw and what the lines say.
//!
//! A declared type wins. Where the reader could only guess, or not even that, the lines do.

use crate::directive::{Directive, Line, Origin};
use crate::setup::{Binding, Role};
use crate::values::Item;
use kerf_model::{Diagnostic, Evidence, ModuleVariable, Parameter, Passing, Scalar, Shape, Slot, Space, Span, Type};

/// What the lines say about one name.
#[derive(Clone, Default)]
pub struct Mentions {
    /// A `scalar` line.
    as_value: Option<Origin>,
    /// A line of any other kind.
    as_buffer: Option<Origin>,
    is_filled: bool,
    /// The type on the first line in force that gives one to the whole.
    scalar: Option<(Scalar, Origin)>,
    has_negative: bool,
}

impl Mentions {
    pub fn is_empty(&self) -> bool {
        self.as_value.is_none() && self.as_buffer.is_none()
    }

    pub fn note(&mut self, Line { directive, origin }: &Line, is_scalar_line: bool) {
        *(if is_scalar_line { &mut self.as_value } else { &mut self.as_buffer }) = Some(origin.clone());
        let (Directive::Buffer(data) | Directive::Expect(data)) = directive else { return };
        self.is_filled |= matches!(directive, Directive::Buffer(_));
        self.has_negative |=
            data.items.iter().any(|it| matches!(it, Item::Literal { text, .. } if text.starts_with('-')));
        let replaces = matches!((&self.scalar, origin), (None, _) | (Some((_, Origin::File(_))), Origin::Set(_)));
        if replaces && data.path.parts.is_empty() {
            self.scalar = data.scalar.map(|scalar| (scalar, origin.clone()));
        }
    }

    /// `shape`, unless the lines know better what kind of number it is.
    fn refine(&self, shape: &Shape, evidence: Evidence) -> Shape {
        let Type::Scalar(own) = shape.ty else { return shape.clone() };
        let is_alike = |other: &Scalar| {
            other.size() == own.size() && (evidence == Evidence::Guessed || other.is_float() == own.is_float())
        };
        let signed =
            Scalar::NUMBERS.into_iter().filter(|it| it.is_signed_integer() && self.has_negative && !own.is_float());
        let stated = self.scalar.iter().map(|(scalar, _)| *scalar).chain(signed).find(is_alike);
        stated.filter(|&it| evidence != Evidence::Declared && it != own).map_or_else(|| shape.clone(), Shape::scalar)
    }

    /// The elements of an array of unknown length.
    fn element(&self, seen: Option<&Shape>, evidence: Evidence) -> Shape {
        match (seen, &self.scalar) {
            (Some(seen), Some((stated, _)))
                if evidence == Evidence::Guessed && seen.ty.sole_scalar() != Some(*stated) =>
            {
                Shape::scalar(*stated)
            }
            (Some(seen), _) => self.refine(seen, evidence),
            (None, stated) => Shape::scalar(stated.as_ref().map_or(Scalar::U32, |(scalar, _)| *scalar)),
        }
    }
}

fn binding(name: String, span: Option<Span>, shape: Shape, role: Role, space: Space) -> Binding {
    let ty = match role {
        Role::Value { size: Some(_) } | Role::Variable { size: Some(_) } => shape.ty,
        _ => Type::Array { element: Box::new(shape.ty), length: None, stride: shape.size },
    };
    Binding {
        name,
        alias: None,
        span,
        slot: Slot::default(),
        space,
        ty,
        role,
        encodings: shape.encodings,
        is_used: true,
    }
}

fn space(writable: bool) -> Space {
    if writable { Space::ReadWrite } else { Space::ReadOnly }
}

/// `None` for a pointer to local memory, which gets no bytes.
pub fn of_parameter(
    name: String,
    parameter: &Parameter,
    mentions: &Mentions,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Option<Binding>, Diagnostic> {
    let Parameter { span, evidence, ref passing, .. } = *parameter;
    let is_guessed = evidence == Evidence::Guessed;
    let pointer = |element, writable| {
        binding(name.clone(), span, mentions.element(element, evidence), Role::Pointee, space(writable))
    };
    let value = |shape: &Shape| {
        if let (Type::Scalar(own), Some((stated, origin))) = (&shape.ty, &mentions.scalar)
            && (stated.size() != own.size() || !is_guessed && stated.is_float() != own.is_float())
        {
            return Err(origin.error(format!("the parameter `{name}` is {own}, not {stated}")));
        }
        Ok(binding(
            name.clone(),
            span,
            mentions.refine(shape, evidence),
            Role::Value { size: Some(shape.size) },
            Space::Immediate,
        ))
    };
    let bound = match (passing, &mentions.as_value, &mentions.as_buffer) {
        (Passing::Local, None, None) => return Ok(None),
        (Passing::Local, Some(origin), _) | (Passing::Local, _, Some(origin)) => {
            return Err(origin.error(format!(
                "`{name}` points to local memory, which has no contents; `shared BYTES` gives its size"
            )));
        }
        (Passing::Pointer { element, writable }, None, _) => pointer(element.as_ref(), *writable),
        (Passing::Pointer { .. }, Some(_), None) if is_guessed => value(&Shape::scalar(Scalar::U64))?,
        (Passing::Pointer { .. }, Some(origin), _) => {
            return Err(origin.error(format!("`{name}` is a pointer; write `buffer {name} TYPE = VALUES`")));
        }
        (Passing::Value(shape), None, Some(_))
            if is_guessed && matches!(shape.ty, Type::Scalar(Scalar::U64 | Scalar::I64)) =>
        {
            pointer(None, true)
        }
        (Passing::Value(Shape { ty: Type::Scalar(own), .. }), _, Some(origin)) => {
            return Err(origin.error(format!("`{name}` is passed by value; write `scalar {name} {own} = VALUE`")));
        }
        (Passing::Value(shape), ..) => value(shape)?,
        (Passing::Unknown | Passing::Opaque(_), None, Some(_)) => pointer(None, true),
        (Passing::Unknown | Passing::Opaque(_), Some(origin), _) => {
            let unknown =
                || origin.error(format!("kerf cannot tell the type of `{name}`; write `scalar {name} TYPE = VALUE`"));
            mentions.scalar.as_ref().ok_or_else(unknown)?;
            binding(name.clone(), span, Shape::scalar(Scalar::U8), Role::Value { size: None }, Space::Immediate)
        }
        (Passing::Unknown | Passing::Opaque(_), None, None) => {
            let message = format!(
                "kerf cannot tell the type of `{name}` and passes a u32; a `scalar` or `buffer` line can say better"
            );
            warnings.push(Diagnostic::warning(message).at(span));
            value(&Shape::scalar(Scalar::U32))?
        }
    };
    Ok(Some(bound))
}

/// `None` for one that is left as the module has it.
pub fn of_variable(variable: &ModuleVariable, mentions: &Mentions) -> Result<Option<Binding>, Diagnostic> {
    let ModuleVariable { name, span, shape, evidence, writable, has_initializer, is_used } = variable;
    // A host program would fill it, and zeros hide bugs.
    let wants_defaults = !writable && !has_initializer && *is_used && shape.is_some();
    if mentions.is_empty() && !wants_defaults {
        return Ok(None);
    }
    if let Some(origin) = mentions
        .as_buffer
        .as_ref()
        .filter(|_| !mentions.is_filled && *writable && (*has_initializer || shape.is_none()))
    {
        return Err(
            origin.error(format!("kerf cannot tell what `{name}` starts as; add `buffer {name} TYPE = VALUES`"))
        );
    }
    // PTX declares most variables as bytes.
    let restated = |shape: &Shape| {
        let (scalar, _) = mentions.scalar.as_ref().filter(|_| *evidence == Evidence::Guessed)?;
        Shape::scalar(*scalar).array(shape.size / scalar.size()).filter(|array| array.size == shape.size)
    };
    let size = shape.as_ref().map(|shape| shape.size);
    let shape = match shape {
        Some(shape) => restated(shape).unwrap_or_else(|| mentions.refine(shape, *evidence)),
        None => mentions.element(None, *evidence),
    };
    Ok(Some(binding(name.clone(), *span, shape, Role::Variable { size }, space(*writable))))
}

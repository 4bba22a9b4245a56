//! How large a buffer is, given the bytes that its lines spell out.

use crate::directive::Origin;
use crate::setup::{Binding, Role};
use kerf_model::{Diagnostic, Scalar, Type};
use std::ops::ControlFlow;

/// The size of a buffer whose runtime-sized array, if it has one, has `length` elements.
pub fn for_length(ty: &Type, length: u64) -> u64 {
    let (offset, stride) = ty.runtime_array().unwrap_or((0, 0));
    length.saturating_mul(stride as u64).saturating_add(offset as u64).max(ty.min_size() as u64)
}

/// What a size must be rounded up to.
pub fn padded(binding: &Binding, size: u64) -> u64 {
    match binding.role {
        Role::Resource => size.checked_next_multiple_of(4).unwrap_or(u64::MAX),
        Role::Value { size: Some(fixed) } | Role::Variable { size: Some(fixed) } => fixed as u64,
        _ => size,
    }
}

/// The size of a buffer that is given as raw bytes.
pub fn for_raw(
    binding: &Binding,
    given: u64,
    origin: &Origin,
    warnings: &mut Vec<Diagnostic>,
) -> Result<u64, Diagnostic> {
    let Binding { name, ty, .. } = binding;
    let wrong = |size| Err(origin.error(format!("`{name}` is `{ty}` and has {size} bytes, not {given}")));
    match binding.role {
        Role::Resource => of_resource(binding, given, origin, warnings),
        Role::Texture(texture) if given != texture.bytes() => {
            Err(origin.error(format!("the texture `{name}` has {} bytes, not {given}", texture.bytes())))
        }
        _ if given == 0 => Err(origin.error(format!("`{name}` needs at least one value"))),
        Role::Value { size: Some(size) } | Role::Variable { size: Some(size) } if given > size as u64 => wrong(size),
        Role::Value { size: Some(size) } if given < ty.min_size() as u64 - trailing_padding(ty) => wrong(size),
        _ => {
            if let Some((_, stride)) = ty.runtime_array().filter(|(_, stride)| !given.is_multiple_of(*stride as u64)) {
                warnings.push(left_over(name, stride as u64, given % stride as u64, origin));
            }
            Ok(given)
        }
    }
}

/// The type by which to compare a buffer. Bytes that make no whole element of a pointer's own type
/// would otherwise go unseen.
pub fn compared_type(binding: &Binding, size: usize) -> Type {
    let ty = &binding.ty;
    if binding.role == Role::Resource || ty.runtime_array().is_none_or(|(_, stride)| size.is_multiple_of(stride)) {
        return ty.clone();
    }
    let scalar = ty.sole_scalar().filter(|scalar| size.is_multiple_of(scalar.size())).unwrap_or(Scalar::U8);
    Type::Array { element: Box::new(Type::Scalar(scalar)), length: None, stride: scalar.size() }
}

fn left_over(name: &str, stride: u64, rest: u64, origin: &Origin) -> Diagnostic {
    let advice = "leave out the type to have kerf put in the padding";
    origin
        .warning(format!("the elements of `{name}` are {stride} bytes apart, so {rest} bytes are left over; {advice}"))
}

/// The raw bytes may leave out the padding at the very end.
fn of_resource(
    binding: &Binding,
    given: u64,
    origin: &Origin,
    warnings: &mut Vec<Diagnostic>,
) -> Result<u64, Diagnostic> {
    let Binding { name, ty, .. } = binding;
    let (padding, least) = (trailing_padding(ty), ty.min_size() as u64);
    let (offset, stride) = ty.runtime_array().map_or((0, least), |(offset, stride)| (offset as u64, stride as u64));
    let fewest = offset + stride - padding;
    if given < fewest {
        return Err(origin.error(format!("`{name}` is `{ty}` and needs at least {fewest} bytes, not {given}")));
    }
    if ty.runtime_array().is_none() {
        if given > least {
            warnings.push(origin.warning(format!("`{name}` is `{ty}` and uses only {least} of these {given} bytes")));
        }
        return Ok(given.max(least));
    }
    match (given - offset) % stride {
        0 => Ok(given),
        rest if rest >= stride - padding => Ok(given.saturating_add(stride - rest)),
        rest => {
            warnings.push(left_over(name, stride, rest, origin));
            Ok(given)
        }
    }
}

/// The bytes after the last number of a value, or of an element of its runtime-sized array.
fn trailing_padding(ty: &Type) -> u64 {
    match ty {
        Type::Array { element, stride, .. } => {
            stride.saturating_sub(element.min_size()) as u64 + trailing_padding(element)
        }
        Type::Struct { members, size, .. } => members.last().map_or(0, |last| {
            let after = if ty.runtime_array().is_some() { 0 } else { size - last.offset - last.ty.min_size() };
            after as u64 + trailing_padding(&last.ty)
        }),
        _ => {
            let mut end = 0;
            let _ = ty.visit_leaves(0, 0, &mut |leaf| {
                end = leaf.offset + leaf.scalar.size();
                ControlFlow::Continue(())
            });
            (ty.min_size() - end) as u64
        }
    }
}

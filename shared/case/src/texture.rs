//! Gives each texture its format and size. From there on it is a buffer of texels like any other.

use crate::directive::{Data, Directive, Line, Origin, TextureLine, in_force};
use crate::error::{clip, suggestion};
use crate::path::Path;
use crate::setup::{Binding, Role};
use crate::values::Item;
use crate::{defaults, number};
use kerf_model::limits::Limit;
use kerf_model::{Diagnostic, Dimension, Resource, TexelFormat, Texture, TextureType};

/// WebGPU's guaranteed sizes, for each axis.
pub fn size_limits(dimension: Dimension) -> [Limit; 3] {
    let side = |most| Limit { most, unit: "texels along one side of a texture" };
    match dimension {
        Dimension::Three => [side(2048); 3],
        _ => [side(8192), side(8192), Limit { most: 256, unit: "layers of a texture" }],
    }
}

/// Completes the bindings of textures, and returns `lines` with each `texture` turned into a `buffer`.
/// `grid` is how many invocations the passes have along each axis.
pub fn resolve(
    resources: &[Resource],
    bindings: &mut [Binding],
    lines: &[Line],
    grid: [u64; 3],
) -> Result<Vec<Line>, Diagnostic> {
    let mut stated = vec![Vec::new(); bindings.len()];
    for Line { directive, origin } in lines {
        let Directive::Texture(line) = directive else { continue };
        match bindings.iter().position(|binding| binding.answers_to(&line.name)) {
            Some(index) if resources[index].texture.is_some() => stated[index].push((line, origin)),
            Some(_) => return Err(origin.error(format!("`{}` is not a texture; fill it with `buffer`", line.name))),
            None => {
                let textures = resources.iter().filter(|resource| resource.texture.is_some());
                let hint = suggestion(&line.name, textures.map(|resource| resource.name.as_str()));
                return Err(origin.error(format!("the kernel has no texture `{}`{hint}", clip(&line.name))));
            }
        }
    }
    let mut resolved = Vec::new();
    for ((resource, binding), stated) in resources.iter().zip(&mut *bindings).zip(stated) {
        let Some(declared) = resource.texture else { continue };
        let stated = in_force(stated);
        let texture = chosen(&binding.name, declared, &stated)?.unwrap_or_else(|| defaults::texture(declared, grid));
        (binding.role, binding.ty) = (Role::Texture(texture), texture.layout());
        for (line, origin) in stated.into_iter().filter(|(line, _)| !line.items.is_empty()) {
            let path = Path { root: line.name.clone(), parts: Vec::new() };
            let data = Data { path, scalar: None, items: line.items.clone() };
            resolved.push(Line { directive: Directive::Buffer(data), origin: origin.clone() });
        }
    }
    resolved.extend(lines.iter().cloned());
    for Line { directive, origin } in &mut resolved {
        let (Directive::Buffer(data) | Directive::Expect(data)) = directive else { continue };
        if let Some(Role::Texture(Texture { format, .. })) =
            bindings.iter().find(|binding| binding.answers_to(&data.path.root)).map(|binding| binding.role)
            && format.normalized
            && data.scalar.is_none_or(|scalar| scalar == format.stored)
        {
            store_fractions(&mut data.items, format).map_err(|cause| origin.error(cause))?;
        }
    }
    Ok(resolved)
}

/// What the lines say of a texture, if there are any.
fn chosen(name: &str, declared: TextureType, lines: &[(&TextureLine, &Origin)]) -> Result<Option<Texture>, Diagnostic> {
    let Some(&(&TextureLine { format, size, .. }, origin)) = lines.first() else { return Ok(None) };
    if let Some((_, other)) = lines.iter().find(|(line, _)| (line.format, line.size) != (format, size)) {
        return Err(other.error(format!("a line that appends to `{name}` must repeat its format and size")));
    }
    let TextureType { dimension, access, channel, .. } = declared;
    if let Some(required) = declared.format.filter(|&required| required != format) {
        return Err(origin.error(format!("the kernel declares `{name}` as {required}, not {format}")));
    }
    if format.channel() != channel {
        let (given, example) = (format.channel(), defaults::texel_format(channel));
        return Err(origin.error(format!(
            "the kernel reads {channel} from `{name}`, and {format} gives {given}; take a format such as {example}"
        )));
    }
    if size[dimension.axes()..].iter().any(|&count| count != 1) {
        let sizes = ["a width", "a width and a height"][dimension.axes() - 1];
        return Err(origin.error(format!("`{name}` has only {sizes}")));
    }
    for (limit, count) in size_limits(dimension).into_iter().zip(size) {
        limit.check(count.into()).map_err(|cause| origin.error(cause))?;
    }
    Ok(Some(Texture { dimension, access, format, size }))
}

/// One fraction makes the whole line what the kernel sees, so that the 1 of `0 0.5 1` is white.
fn store_fractions(items: &mut [Item], format: TexelFormat) -> Result<(), String> {
    let is_fraction = |text: &String| number::integer(text).is_none() && text.contains(['.', 'e', 'E']);
    let has_fraction = items.iter().any(|item| match item {
        Item::Literal { text, .. } => is_fraction(text),
        Item::Random { range: Some((low, high)), .. } => is_fraction(low) || is_fraction(high),
        _ => false,
    });
    if !has_fraction {
        return Ok(());
    }
    let is_signed = format.stored.is_signed_integer();
    let (least, one) = (if is_signed { -1.0 } else { 0.0 }, (format.stored.mask() >> u8::from(is_signed)) as f64);
    let store = |text: &mut String| match text.trim_end_matches('f').parse::<f64>() {
        Ok(value) if (least..=1.0).contains(&value) => {
            *text = ((value * one).round() as i64).to_string();
            Ok(())
        }
        _ if text.to_ascii_lowercase().starts_with("0x") => Ok(()),
        _ => Err(format!(
            "this line has fractions, so its values must lie from {least} to 1 for {format}, and `{}` does not",
            clip(text)
        )),
    };
    items.iter_mut().try_for_each(|item| match item {
        Item::Literal { text, .. } => store(text),
        Item::Random { range: Some((low, high)), .. } => store(low).and_then(|()| store(high)),
        _ => Ok(()),
    })
}

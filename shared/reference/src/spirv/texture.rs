//! Image types in kerf's terms.

use super::fault::{Result, ensure, unsupported};
use super::types::Image;
use kerf_model::{Dimension, TexelFormat, TextureAccess, TextureType};
use rspirv::spirv::{Dim, ImageFormat};

pub fn dimension(image: Image) -> Dimension {
    match image.dim {
        Dim::Dim1D => Dimension::One,
        Dim::Dim3D => Dimension::Three,
        _ if image.is_arrayed => Dimension::Layers,
        _ => Dimension::Two,
    }
}

pub fn texture_type(image: Image, is_read: bool, is_written: bool) -> Result<TextureType> {
    let access = match (is_read, is_written) {
        _ if !image.is_storage => TextureAccess::Sampled,
        (_, false) => TextureAccess::Read,
        (false, true) => TextureAccess::Write,
        (true, true) => TextureAccess::ReadWrite,
    };
    let format = format(image.format)?;
    let fits = format.is_none_or(|format| format.channel().is_float() == image.channel.is_float());
    ensure!(fits, "has an image whose format does not fit its sampled type");
    Ok(TextureType {
        dimension: dimension(image),
        access,
        channel: format.map_or(image.channel, TexelFormat::channel),
        format,
    })
}

fn format(format: ImageFormat) -> Result<Option<TexelFormat>> {
    if format == ImageFormat::Unknown {
        return Ok(None);
    }
    // Both name channels and bits alike, and differ in the suffix.
    let name = format!("{format:?}");
    let stem = name.trim_end_matches(char::is_alphabetic);
    let kind = match &name[stem.len()..] {
        "" => "unorm",
        "f" => "float",
        "i" => "sint",
        "ui" => "uint",
        other => other,
    };
    let Some(known) = TexelFormat::named(&format!("{stem}{kind}")) else { unsupported!("the image format `{name}`") };
    Ok(Some(known))
}

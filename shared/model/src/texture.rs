//! Textures. To kerf one is a buffer of texels without padding: row after row, then layer after layer.

use crate::{Scalar, Type};
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Dimension {
    One,
    Two,
    /// Layers of two dimensions, counted by the third size.
    Layers,
    Three,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TextureAccess {
    Sampled,
    Read,
    Write,
    ReadWrite,
}

/// What a kernel declares of a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextureType {
    pub dimension: Dimension,
    pub access: TextureAccess,
    /// `f32`, `u32` or `i32`.
    pub channel: Scalar,
    /// Without one, the case chooses among those with that type of channel.
    pub format: Option<TexelFormat>,
}

/// A texture of one mip level and one sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Texture {
    pub dimension: Dimension,
    pub access: TextureAccess,
    pub format: TexelFormat,
    pub size: [u32; 3],
}

impl Texture {
    pub fn bytes(&self) -> u64 {
        self.size.iter().fold(self.format.texel_bytes() as u64, |bytes, &count| bytes.saturating_mul(count.into()))
    }

    /// Its bytes as nested arrays, so that a texel's path is `[y][x]`.
    pub fn layout(&self) -> Type {
        let TexelFormat { stored: scalar, channels, .. } = self.format;
        let texel = if channels == 1 { Type::Scalar(scalar) } else { Type::Vector { scalar, width: channels.into() } };
        self.size[..self.dimension.axes()].iter().fold(texel, |element, &count| Type::Array {
            stride: element.min_size(),
            element: Box::new(element),
            length: Some(count as usize),
        })
    }
}

impl Dimension {
    /// How many numbers it takes to name a texel.
    pub fn axes(self) -> usize {
        match self {
            Self::One => 1,
            Self::Two => 2,
            Self::Layers | Self::Three => 3,
        }
    }
}

/// A format whose channels are whole bytes. It is known by its name in WebGPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct TexelFormat {
    /// 1, 2 or 4.
    pub channels: u8,
    pub stored: Scalar,
    /// Whether the stored integer stands for a float from 0 or -1 to 1.
    pub normalized: bool,
    /// Whether blue comes first, and red third.
    pub swapped: bool,
}

impl TexelFormat {
    pub fn all() -> impl Iterator<Item = Self> {
        use Scalar::*;
        let plain = [U8, I8, U16, I16, F16, U32, I32, F32].map(|stored| (stored, false));
        let kinds = plain.into_iter().chain([U8, I8, U16, I16].map(|stored| (stored, true)));
        let formats = kinds.flat_map(|(stored, normalized)| {
            [1, 2, 4].map(|channels| Self { channels, stored, normalized, swapped: false })
        });
        formats.chain([Self { channels: 4, stored: U8, normalized: true, swapped: true }])
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|format| format.to_string().eq_ignore_ascii_case(name))
    }

    pub fn texel_bytes(self) -> usize {
        usize::from(self.channels) * self.stored.size()
    }

    /// The type that a kernel sees.
    pub fn channel(self) -> Scalar {
        match self.stored {
            stored if self.normalized || stored.is_float() => Scalar::F32,
            stored if stored.is_signed_integer() => Scalar::I32,
            _ => Scalar::U32,
        }
    }
}

impl fmt::Display for TexelFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let channels = if self.swapped { "bgra" } else { &"rgba"[..self.channels.into()] };
        let kind = match (self.stored.is_signed_integer(), self.normalized) {
            _ if self.stored.is_float() => "float",
            (false, false) => "uint",
            (true, false) => "sint",
            (false, true) => "unorm",
            (true, true) => "snorm",
        };
        write!(f, "{channels}{}{kind}", 8 * self.stored.size())
    }
}

impl From<TexelFormat> for String {
    fn from(format: TexelFormat) -> Self {
        format.to_string()
    }
}

impl TryFrom<String> for TexelFormat {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        Self::named(&name).ok_or_else(|| format!("there is no texel format `{name}`"))
    }
}

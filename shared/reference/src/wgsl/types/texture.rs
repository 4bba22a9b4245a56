//! Texture types.

use super::{Prim, Ty};
use kerf_model::{TexelFormat, TextureAccess, TextureType};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Texture {
    pub texels: Texels,
    pub dimension: Dimension,
    pub arrayed: bool,
    pub multisampled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Texels {
    Sampled(Prim),
    Depth,
    External,
    /// `format` is an index into [`TEXEL_FORMATS`].
    Storage {
        format: u8,
        readable: bool,
        writable: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dimension {
    One,
    Two,
    Three,
    Cube,
}

/// The core formats, those of `texture_formats_tier1` from `rgba16unorm` on, and naga's last two.
#[rustfmt::skip]
pub const TEXEL_FORMATS: &[&str] = &[
    "rgba8unorm", "rgba8snorm", "rgba8uint", "rgba8sint", "rgba16uint", "rgba16sint", "rgba16float", "r32uint",
    "r32sint", "r32float", "rg32uint", "rg32sint", "rg32float", "rgba32uint", "rgba32sint", "rgba32float", "bgra8unorm",
    "rgba16unorm", "rgba16snorm", "rg8unorm", "rg8snorm", "rg8uint", "rg8sint", "rg16unorm", "rg16snorm", "rg16uint",
    "rg16sint", "rg16float", "r8unorm", "r8snorm", "r8uint", "r8sint", "r16unorm", "r16snorm", "r16uint", "r16sint",
    "r16float", "rgb10a2unorm", "rgb10a2uint", "rg11b10ufloat",
    "rg11b10float", "r64uint",
];

impl Texture {
    /// The texture of this name, with stand-ins for what its template list gives.
    pub fn named(name: &str) -> Option<Self> {
        let (sampled, storage) =
            (Texels::Sampled(Prim::F32), Texels::Storage { format: 0, readable: false, writable: false });
        let rest = name.strip_prefix("texture_")?;
        let (texels, shape) = match rest.split_once('_') {
            _ if rest == "external" => (Texels::External, "2d"),
            Some(("depth", shape)) if !matches!(shape, "1d" | "3d") => (Texels::Depth, shape),
            Some(("storage", shape @ ("1d" | "2d" | "2d_array" | "3d"))) => (storage, shape),
            _ => (sampled, rest),
        };
        let dimension = match shape {
            "1d" => Dimension::One,
            "2d" | "2d_array" | "multisampled_2d" => Dimension::Two,
            "3d" => Dimension::Three,
            "cube" | "cube_array" => Dimension::Cube,
            _ => return None,
        };
        Some(Self {
            texels,
            dimension,
            arrayed: shape.ends_with("_array"),
            multisampled: shape.starts_with("multisampled"),
        })
    }

    /// The type of a texel's channels.
    pub fn channel(self) -> Prim {
        match self.texels {
            Texels::Sampled(prim) => prim,
            Texels::Storage { format, .. } => match TEXEL_FORMATS[usize::from(format)] {
                "r64uint" => Prim::U64,
                name if name.ends_with("uint") => Prim::U32,
                name if name.ends_with("sint") => Prim::I32,
                _ => Prim::F32,
            },
            Texels::Depth | Texels::External => Prim::F32,
        }
    }

    /// The width of a coordinate.
    pub fn axes(self) -> u8 {
        match self.dimension {
            Dimension::One => 1,
            Dimension::Two => 2,
            Dimension::Three | Dimension::Cube => 3,
        }
    }
}

impl Ty {
    /// For a texture of a kind that a case can supply.
    pub fn texture_type(self) -> Option<TextureType> {
        let Ty::Texture(texture @ Texture { multisampled: false, .. }) = self else { return None };
        let dimension = match texture.dimension {
            Dimension::One => kerf_model::Dimension::One,
            Dimension::Two if texture.arrayed => kerf_model::Dimension::Layers,
            Dimension::Two => kerf_model::Dimension::Two,
            Dimension::Three => kerf_model::Dimension::Three,
            Dimension::Cube => return None,
        };
        let (access, format) = match texture.texels {
            Texels::Sampled(_) => (TextureAccess::Sampled, None),
            Texels::Storage { format, readable, writable } => {
                let writes = if readable { TextureAccess::ReadWrite } else { TextureAccess::Write };
                let format = TexelFormat::named(TEXEL_FORMATS[usize::from(format)])?;
                (if writable { writes } else { TextureAccess::Read }, Some(format))
            }
            Texels::Depth | Texels::External => return None,
        };
        Some(TextureType { dimension, access, channel: texture.channel().scalar(), format })
    }
}

impl fmt::Display for Texture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dimension = if self.dimension == Dimension::Cube { "cube".into() } else { format!("{}d", self.axes()) };
        let shape = format!(
            "{}{dimension}{}",
            if self.multisampled { "multisampled_" } else { "" },
            if self.arrayed { "_array" } else { "" }
        );
        match self.texels {
            Texels::Sampled(prim) => write!(f, "texture_{shape}<{}>", prim.name()),
            Texels::Depth => write!(f, "texture_depth_{shape}"),
            Texels::External => f.write_str("texture_external"),
            Texels::Storage { format, readable, writable } => {
                let access = if readable && writable {
                    "read_write"
                } else if readable {
                    "read"
                } else {
                    "write"
                };
                write!(f, "texture_storage_{shape}<{}, {access}>", TEXEL_FORMATS[usize::from(format)])
            }
        }
    }
}

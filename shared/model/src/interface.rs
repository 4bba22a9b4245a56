//! What a kernel looks like from outside.

use crate::{Scalar, Span, TextureType, Type};
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Interface {
    /// Compute entry points, in source order.
    pub entries: Vec<Entry>,
    /// Every buffer and texture that is declared, in source order, whether or not an entry uses it.
    pub resources: Vec<Resource>,
    pub overrides: Vec<Override>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub name: String,
    pub span: Span,
    /// Indices into [`Interface::resources`] of what this entry or anything it calls mentions.
    pub resources: Vec<usize>,
    /// Indices into [`Interface::overrides`], likewise, its workgroup size and array lengths included.
    pub overrides: Vec<usize>,
    /// The first resource that it uses and that a case cannot supply, such as a sampler.
    pub other_resource: Option<(String, Span)>,
    /// Whether it does float arithmetic or uses what an atomic returns at run time, so that two
    /// correct targets might differ even in an integer.
    pub may_vary: bool,
    pub uses_subgroups: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Resource {
    pub name: String,
    pub span: Span,
    pub slot: Slot,
    pub space: Space,
    /// For a texture, that of a channel as the kernel sees it.
    pub ty: Type,
    pub texture: Option<TextureType>,
}

/// Where a buffer is bound. Immediates (push constants) have no binding and use the default slot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Slot {
    pub group: u32,
    pub binding: u32,
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.group, self.binding)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Space {
    Uniform,
    Immediate,
    ReadOnly,
    ReadWrite,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Override {
    pub name: String,
    pub span: Span,
    pub id: Option<u32>,
    pub scalar: Scalar,
    pub has_default: bool,
}

//! The vocabulary that every part of kerf shares.
//!
//! A reader describes a kernel as an [`Interface`]. A case fills that in and becomes a [`Job`].
//! A target answers a job with an [`Outcome`].

mod certainty;
mod diagnostic;
mod interface;
mod job;
pub mod limits;
mod listing;
mod outcome;
mod scalar;
mod signature;
mod target;
mod target_list;
mod texture;
mod types;
mod words;

pub use certainty::{Certainty, Doubt, Leeway};
pub use diagnostic::{Diagnostic, Severity, Span};
pub use interface::{Entry, Interface, Override, Resource, Slot, Space};
pub use job::{Argument, Binding, Buffer, Constant, Job, Language, Launch, Module, Pass, Pipeline, Question, Transfer};
pub use listing::{LineIndex, Listing};
pub use outcome::{
    AMDGPU_EMULATOR, Answer, C_WRITER, Cause, Compiler, Contents, Executed, LLI, Outcome, PTX_EMULATOR, Resources,
    Route, Stage, Status, Step,
};
pub use scalar::Scalar;
pub use signature::{Encoding, Evidence, Exports, ModuleVariable, Parameter, Passing, Shape, Signature};
pub use target::{TargetError, TargetKind, TargetOptions, TargetSpec};
pub use target_list::{EMULATED_AMDGPUS, TargetInfo, default_targets, version_numbers};
pub use texture::{Dimension, TexelFormat, Texture, TextureAccess, TextureType};
pub use types::{Leaf, Member, Type};
pub use words::{counted, gist, plural_ending};

//! The vocabulary that every part of kerf shares.
//!
//! A reader describes a kernel as an [`Interface`]. A case fills that in and becomes a [`Job`].
//! A target answers a job with an [`Outcome`].

mod diagnostic;
mod interface;
mod job;
pub mod limits;
mod outcome;
mod scalar;
mod target;
mod types;

pub use diagnostic::{Diagnostic, Severity, Span};
pub use interface::{Entry, Interface, Override, Resource, Slot, Space};
pub use job::{Argument, Buffer, Constant, Job, Language, Launch, Pass};
pub use outcome::{Answer, Certainty, Contents, Doubt, Outcome, Route, Stage, Status, Step};
pub use scalar::Scalar;
pub use target::{TargetError, TargetInfo, TargetKind, TargetOptions, TargetSpec};
pub use types::{Leaf, Member, Type};

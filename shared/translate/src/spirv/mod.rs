//! SPIR-V for Vulkan, for the targets that cannot read it.
//!
//! ```text
//! module --specialize--> naga's reader --> naga's WGSL, one for each pipeline --> WGSL jobs in relay
//! ```
//!
//! naga reads only part of SPIR-V, and WGSL cannot say all that it reads. Neither is a finding, so
//! every refusal here is `unsupported`.

mod import;
mod index;
mod relay;
mod specialize;

pub use import::{distinct_passes, to_wgsl};
pub use index::Index;
pub use relay::{Relay, behind_naga};

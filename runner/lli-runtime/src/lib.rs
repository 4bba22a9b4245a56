//! What a rewritten kernel calls under `lli`, which loads this crate as a shared library.
//!
//! The kernel holds no host pointer. An [`address`] names an object and an offset in it, so every access is
//! checked. Each number travels with a mark, which says why it is open or undefined, or is 0.

mod calls;
pub mod exchange;
mod lanes;
mod machine;
pub mod marks;
pub mod plain;
mod races;
pub mod wire;

pub use machine::{address, locate};
pub use races::Access;

/// What `kerf_id` tells. The first two have one value for each axis.
#[derive(Clone, Copy)]
pub enum Id {
    Workitem = 0,
    Workgroup = 3,
    /// The object that is the pass's dispatch packet. Its implicit arguments are the next.
    Packet = 6,
    /// The invocation's place in its wave.
    Lane = 7,
}

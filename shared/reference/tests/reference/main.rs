//! The reference through its public interface. Expected values are worked out from the WGSL specification.

mod accepted;
mod builtins;
mod certainty;
mod execution;
mod interface;
mod limits;
mod mutation;
mod rejected;
mod support;
mod undefined;

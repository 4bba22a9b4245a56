//! The reference through its public interface. Expected values are worked out from the WGSL specification.

mod accepted;
mod builtins;
mod certainty;
mod execution;
mod interface;
mod limits;
mod mutation;
mod ptx_instructions;
mod ptx_programs;
mod ptx_support;
mod races;
mod rejected;
mod spirv_instructions;
mod spirv_programs;
mod spirv_rejected;
mod spirv_support;
mod subgroups;
mod support;
mod trace;
mod undefined;

//! The reducer, against targets that are `ref` with faults that the tests plant.

mod slides;
mod spirv;
mod spread;
mod support;
mod tokens;
mod wgsl;

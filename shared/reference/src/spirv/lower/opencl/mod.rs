//! `OpenCL.std`, with the errors that the OpenCL specification allows the full profile.

mod floats;
mod geometry;
mod integers;
mod vectors;

use super::{Form, Lowering, Step};
use crate::spirv::fault::Result;
use rspirv::spirv::OpenclStd100Op as Cl;

impl Lowering<'_> {
    /// `None` for an instruction that the reference lacks.
    pub(super) fn opencl(&self, op: Cl, step: Step) -> Option<Result<Form>> {
        self.opencl_float(op, step)
            .or_else(|| self.opencl_integer(op, step))
            .or_else(|| self.opencl_geometry(op, step))
            .or_else(|| self.opencl_vector(op, step))
    }
}

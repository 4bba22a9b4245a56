//! The geometric functions.

use super::Cl;
use super::floats::{HALF_ULPS, if_finite};
use crate::expand::Operation;
use crate::ir::Op;
use crate::spirv::code::Number;
use crate::spirv::fault::{Result, ensure};
use crate::spirv::lower::float::product_error;
use crate::spirv::lower::{Form, Lowering, Step};
use crate::spirv::math::Class::Float;
use crate::spirv::math::Math;

impl Lowering<'_> {
    pub(super) fn opencl_geometry(&self, op: Cl, step: Step) -> Option<Result<Form>> {
        Some(match op {
            Cl::cross => self.cross(step),
            Cl::length | Cl::fast_length => self.distance(step, false, op == Cl::fast_length),
            Cl::distance | Cl::fast_distance => self.distance(step, true, op == Cl::fast_distance),
            Cl::normalize | Cl::fast_normalize => self.normalize(step, op == Cl::fast_normalize),
            _ => return None,
        })
    }

    fn cross(&self, step: Step) -> Result<Form> {
        let shape = self.shape(step.ty, Float)?;
        ensure!(matches!(shape.1, 3 | 4), "needs vectors of three or four components");
        let (a, b, m) = (self.shaped(step, 0, Float, shape)?, self.shaped(step, 1, Float, shape)?, self.math(shape.0));
        let error = product_error(m, &[&a[..3], &b[..3]].concat(), 3);
        let products = m.expand(Operation::Cross, m.ty, &[&a[..3], &b[..3]]).into_iter();
        Ok(products.map(|product| m.give_or_take(product, error)).chain([m.number(0)]).take(shape.1).collect())
    }

    fn distance(&self, step: Step, has_origin: bool, is_fast: bool) -> Result<Form> {
        let (m, point) = (self.math(self.scalar_result(step, Float)?), self.lanes(step, 0, Float)?);
        ensure!(point.scalar == m.ty, "needs operands of `{}`", m.ty);
        let mut parts = point.numbers.to_vec();
        if has_origin {
            let origin = self.shaped(step, 1, Float, (m.ty, parts.len()))?;
            parts.iter_mut().zip(&*origin).for_each(|(part, &origin)| *part = m.subtract(*part, origin));
        }
        Ok(length(m, &parts, is_fast).into())
    }

    fn normalize(&self, step: Step, is_fast: bool) -> Result<Form> {
        let shape = self.shape(step.ty, Float)?;
        let (parts, m) = (self.shaped(step, 0, Float, shape)?, self.math(shape.0));
        let length = length(m, &parts, is_fast);
        let scaled = |&part| m.select(m.by(Op::Equal, length, 0), part, m.binary(Op::Divide, part, length));
        Ok(parts.iter().map(scaled).map(|part| if_finite(m, &[length], part)).collect())
    }
}

/// The table allows `distance` the most: 2.5 steps, and two for each component. Only the fast
/// functions may overflow on the way.
fn length(m: Math, parts: &[Number], is_fast: bool) -> Number {
    let ulps = 3 + 2 * parts.len() as u16;
    if is_fast {
        let square = m.expand(Operation::Dot, m.ty, &[parts, parts])[0];
        return m.unary(Op::Widen(HALF_ULPS + ulps), m.unary(Op::Sqrt, square));
    }
    let length = parts[1..].iter().fold(m.abs(parts[0]), |length, &part| m.binary(Op::Hypot, length, part));
    m.unary(Op::Widen(ulps), length)
}

//! When two values count as the same.

use kerf_case::{Allowed, Tolerance};
use kerf_model::{Leaf, Scalar, Type};
use std::ops::ControlFlow;

pub fn same(scalar: Scalar, a: u64, b: u64, tolerance: Option<Tolerance>) -> bool {
    if a == b {
        return true;
    }
    let (x, y) = (scalar.to_f64(a), scalar.to_f64(b));
    // WGSL promises neither the sign of a zero nor the payload of a NaN.
    if scalar.is_float() && (x == y || x.is_nan() && y.is_nan()) {
        return true;
    }
    let steps = rank(scalar, a).abs_diff(rank(scalar, b));
    match tolerance {
        _ if !x.is_finite() || !y.is_finite() => false,
        Some(Tolerance::Ulp(most)) => steps <= most.into(),
        Some(Tolerance::Absolute(most)) if scalar.is_float() => (x - y).abs() <= most,
        Some(Tolerance::Absolute(most)) => steps as f64 <= most,
        _ => false,
    }
}

/// Integer bounds may wrap around.
pub fn is_between(ty: Scalar, bits: u64, low: u64, high: u64) -> bool {
    if ty.is_float() {
        return (ty.to_f64(low)..=ty.to_f64(high)).contains(&ty.to_f64(bits));
    }
    bits.wrapping_sub(low) & ty.mask() <= high.wrapping_sub(low) & ty.mask()
}

pub fn admits(allowed: &Allowed, number: f64) -> bool {
    (allowed.low..=allowed.high).contains(&number) != allowed.outside
}

/// Whether it admits some number between the bounds.
pub fn may_admit(allowed: &Allowed, ty: Scalar, low: u64, high: u64) -> bool {
    let (low, high) = (ty.to_f64(low), ty.to_f64(high));
    admits(allowed, low) || admits(allowed, high) || (!allowed.outside && low <= allowed.low && allowed.high <= high)
}

pub fn describe(&Allowed { low, high, outside }: &Allowed) -> String {
    format!("{}{low} to {high}", if outside { "not " } else { "" })
}

/// `ty` differs from `shown` where a kernel stores the bits of a float as an integer, or the other way round.
pub fn describe_bounds(shown: Scalar, ty: Scalar, low: u64, high: u64) -> String {
    match shown.is_float() == ty.is_float() {
        true => format!("{} to {}", shown.decimal(low), shown.decimal(high)),
        false => format!("the bits of {ty} {} to {}", ty.decimal(low), ty.decimal(high)),
    }
}

/// A value's place among all values of its type.
fn rank(scalar: Scalar, bits: u64) -> i128 {
    if !scalar.is_float() {
        return scalar.integer(bits);
    }
    let magnitude = bits & (scalar.mask() >> 1);
    if magnitude == bits { magnitude.into() } else { -i128::from(magnitude) }
}

/// The normalised mean squared error of `bytes` against `base`, over the numbers that `counts`.
pub fn nmse(ty: &Type, bytes: &[u8], base: &[u8], counts: impl Fn(Leaf) -> bool) -> f64 {
    let (mut error, mut size) = (0.0, 0.0);
    let _ = ty.visit_leaves(0, base.len(), &mut |leaf| {
        let Leaf { offset, scalar } = leaf;
        if let (Some(a), Some(b), true) = (scalar.read(bytes, offset), scalar.read(base, offset), counts(leaf)) {
            let (x, y) = (scalar.to_f64(a), scalar.to_f64(b));
            error += if same(scalar, a, b, None) { 0.0 } else { (x - y) * (x - y) };
            size += if y.is_finite() { y * y } else { 0.0 };
        }
        ControlFlow::Continue(())
    });
    if error == 0.0 { 0.0 } else { error / size }
}

/// The offset, stride and element type of the array whose order `unordered` ignores: the buffer
/// itself, or its last member.
pub fn unordered_array(ty: &Type) -> Option<(usize, usize, &Type)> {
    match ty {
        Type::Array { element, stride, .. } => Some((0, *stride, element)),
        Type::Struct { members, .. } => {
            let last = members.last()?;
            unordered_array(&last.ty).map(|(offset, stride, element)| (last.offset + offset, stride, element))
        }
        _ => None,
    }
}

/// The buffer with those elements of that array sorted whose first number `counts`.
pub fn sorted(ty: &Type, bytes: &[u8], counts: impl Fn(usize) -> bool) -> Vec<u8> {
    let mut result = bytes.to_vec();
    let Some((start, stride, element)) = unordered_array(ty) else { return result };
    let end = if ty.runtime_array().is_some() { bytes.len() } else { ty.min_size() };
    let mut leaves = Vec::new();
    let _ = element.visit_leaves(0, stride, &mut |leaf| {
        leaves.push(leaf);
        ControlFlow::Continue(())
    });
    let places: Vec<usize> =
        (0..(end - start) / stride).map(|index| start + index * stride).filter(|&place| counts(place)).collect();
    let key = |place: usize| {
        leaves.iter().map(move |leaf| leaf.scalar.read(bytes, place + leaf.offset).map(|bits| rank(leaf.scalar, bits)))
    };
    let mut order = places.clone();
    order.sort_unstable_by(|&a, &b| key(a).cmp(key(b)));
    for (to, from) in places.into_iter().zip(order) {
        result[to..to + stride].copy_from_slice(&bytes[from..from + stride]);
    }
    result
}

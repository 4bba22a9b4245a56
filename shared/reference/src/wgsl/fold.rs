//! Evaluates const- and override-expressions. They follow the machine's arithmetic, but much of what
//! it gives a result for is an error here. Errors are bare messages, for the caller to place.

use super::tree::{Constant, Kind};
use super::types::{Count, Prim, Ty, Types};
use crate::arithmetic::{Format, Value, apply_any};
use crate::expand::{Operation, Scalars, Shape, expand};
use crate::ir::Op;
use kerf_model::Scalar;

struct Folder {
    /// Whether 64-bit numbers are abstract ones.
    is_abstract: bool,
    error: Option<String>,
    digests: Vec<u64>,
}

impl Scalars for Folder {
    type Number = Value;

    fn literal(&mut self, bits: u64) -> Value {
        Value::exact(bits)
    }

    fn apply(&mut self, op: Op, ty: Scalar, [a, b, c]: [Value; 3]) -> Value {
        let mut result = apply_any(op, ty, a, b, c);
        if self.is_abstract {
            result = abstract_result(op, ty, a, b).unwrap_or(result);
        } else {
            self.digests.extend(op.digest(ty, [a.bits, b.bits, c.bits]));
        }
        if self.error.is_none() {
            self.error = self.fault(op, ty, a.bits, b.bits, result.bits);
        }
        result
    }
}

/// Where abstract numbers differ from 64-bit ones.
fn abstract_result(op: Op, ty: Scalar, a: Value, b: Value) -> Option<Value> {
    let mark = a.mark.join(b.mark);
    match (op, ty) {
        (Op::ShiftRight, Scalar::I64) => Some(Value { bits: (a.bits as i64 >> b.bits.min(63)) as u64, mark }),
        // Compilers divide these on the host, where a quotient that needs no rounding is exact.
        (Op::Divide, Scalar::F64) => {
            let (x, y) = (f64::from_bits(a.bits), f64::from_bits(b.bits));
            (libm::fma(x / y, y, -x) == 0.0).then(|| Value { bits: (x / y).to_bits(), mark })
        }
        _ => None,
    }
}

impl Folder {
    fn fault(&self, op: Op, ty: Scalar, a: u64, b: u64, result: u64) -> Option<String> {
        let to = op.result(ty);
        let name = |ty| match ty {
            Scalar::I64 if self.is_abstract => Prim::AbstractInt.name(),
            Scalar::F64 if self.is_abstract => Prim::AbstractFloat.name(),
            _ => Scalar::name(ty),
        };
        let (x, y) = (ty.integer(a), ty.integer(b));
        let is_abstract_integer = self.is_abstract && ty == Scalar::I64;
        let does_not_fit = || format!("{} does not fit in `{}`", ty.decimal(a), name(to));
        // The one function that the host defines beyond WGSL's domain for it.
        if op == Op::Pow && ty.to_f64(a) < 0.0 {
            return Some("the base of `pow` is negative".into());
        }
        if to.is_float() {
            return match to.to_f64(result) {
                number if number.is_finite() => None,
                _ if matches!(op, Op::Convert(_)) => Some(does_not_fit()),
                number if number.is_nan() => Some("the result is not a number".into()),
                _ => Some(format!("the result is infinite or overflows `{}`", name(to))),
            };
        }
        let exact = match op {
            _ if ty.is_float() || to == Scalar::Bool => return None,
            Op::Convert(_) if is_abstract_integer => return (to.integer(result) != x).then(does_not_fit),
            Op::Add if is_abstract_integer => x + y,
            Op::Subtract if is_abstract_integer => x - y,
            Op::Multiply if is_abstract_integer => x * y,
            Op::Divide | Op::Remainder if y != 0 => x / y,
            _ => return None,
        };
        (!fits(ty, exact)).then(|| format!("the result overflows `{}`", name(ty)))
    }
}

fn fits(ty: Scalar, number: i128) -> bool {
    ty.integer(number as u64 & ty.mask()) == number
}

/// Gives a constant another type of the same shape.
pub fn convert(types: &Types, constant: &Constant, from: Ty, to: Ty) -> Result<Constant, String> {
    let mut folder = Folder { is_abstract: true, error: None, digests: Vec::new() };
    let prims =
        types.numbers(from).into_iter().zip(types.numbers(to)).map(|(from, to)| (from.1.scalar(), to.1.scalar()));
    let converted = constant
        .iter()
        .zip(prims)
        .map(|(&value, (from, to))| folder.apply(Op::Convert(to), from, [value; 3]))
        .collect();
    folder.error.map_or(Ok(converted), Err)
}

/// For the kinds that a const-expression can have, once [`check_known`] has passed. What it computes is added to
/// `digests`.
pub fn evaluate(
    types: &Types,
    kind: &Kind,
    result: Ty,
    operands: &[(Ty, &Constant)],
    digests: &mut Vec<u64>,
) -> Result<Constant, String> {
    let (ty, first) = operands[0];
    let part = |index| &first[types.part(ty, index).first_number..][..types.facts(result).numbers as usize];
    match *kind {
        Kind::Same => Ok(first.clone()),
        Kind::Part(index) => Ok(part(index).into()),
        Kind::Index => {
            let index = operands[1].1[0];
            Ok(part(index.bits as usize)
                .iter()
                .map(|&value| apply_any(Op::Select, Scalar::U32, value, value, index))
                .collect())
        }
        Kind::ShortCircuit { decisive } => {
            Ok([apply_any(if decisive { Op::Or } else { Op::And }, Scalar::Bool, first[0], operands[1].1[0], first[0])]
                .into())
        }
        Kind::Pure(operation) => {
            let mut folder = Folder { is_abstract: types.is_abstract(ty), error: None, digests: Vec::new() };
            let operands: Vec<_> = operands.iter().map(|&(ty, constant)| (ty.shape(), &constant[..])).collect();
            let numbers = expand(&mut folder, operation, result_shape(operation, ty, result), &operands);
            digests.append(&mut folder.digests);
            folder.error.map_or(Ok(numbers.into()), Err)
        }
        _ => unreachable!("{kind:?} is only evaluated at run time"),
    }
}

pub fn result_shape(operation: Operation, first: Ty, result: Ty) -> Shape {
    match (operation, first.prim()) {
        (Operation::Frexp, Some(Prim::AbstractFloat)) => Ty::Scalar(Prim::AbstractInt).shape(),
        (Operation::Frexp, _) => Ty::Scalar(Prim::I32).shape(),
        _ => result.shape(),
    }
}

/// The errors that some operands cause as soon as they are known, whatever the others will be.
/// `length` gives that of an array sized by an override, once there is one.
pub fn check_known(
    types: &Types,
    kind: &Kind,
    result: Ty,
    operands: &[(Ty, Option<&Constant>)],
    length: impl Fn(Count) -> Option<u32>,
) -> Result<(), String> {
    let Some(&(first, _)) = operands.first() else { return Ok(()) };
    let scalar = |index: usize| operands[index].0.prim().map_or(Scalar::U32, Prim::scalar);
    let known = |index: usize| {
        operands.get(index).and_then(|operand| operand.1).into_iter().flat_map(|constant| constant.iter())
    };
    let integers = |index: usize| known(index).map(move |value| scalar(index).integer(value.bits));
    let any_pair =
        |op, a: usize, b: usize| known(a).zip(known(b)).any(|(&x, &y)| apply_any(op, scalar(a), x, y, x).bits == 1);
    let width = 8 * scalar(0).size() as i128;
    let fail_if = |fails: bool, message: &str| if fails { Err(message.into()) } else { Ok(()) };
    let check_field = |at: usize| {
        let end = integers(at).next().zip(integers(at + 1).next()).map_or(0, |(offset, count)| offset + count);
        fail_if(end > width, &format!("the offset and count add up to more than {width} bits"))
    };
    match *kind {
        Kind::Index => {
            let count = types.elements(types.value_type(first)).and_then(|(_, count, _)| length(count));
            match (integers(1).next(), count) {
                (Some(index @ ..0), _) => Err(format!("the index {index} is negative")),
                (Some(index), Some(count)) if index >= count.into() => {
                    Err(format!("the index {index} is out of bounds for {count} elements"))
                }
                _ => Ok(()),
            }
        }
        Kind::BufferView => {
            let size = types
                .view_of(first)
                .and_then(|view| if let Ty::Buffer(size) = view.store { length(size) } else { None });
            let store = types.view_of(result).map_or(Ty::Void, |view| view.store);
            check_view(types, store, size, integers(1).next(), integers(2).next())
        }
        Kind::Pure(Operation::Each(Op::Divide | Op::Remainder)) if !scalar(0).is_float() => {
            fail_if(integers(1).any(|divisor| divisor == 0), "division by zero")
        }
        Kind::Pure(Operation::Each(op @ (Op::ShiftLeft | Op::ShiftRight))) => {
            if let Some(count) = integers(1).find(|&count| count >= width && !types.is_abstract(first)) {
                return Err(format!("the shift count {count} is not less than the {width} bits of the value"));
            }
            let overflows =
                |(value, count): (i128, i128)| value != 0 && (count >= width || !fits(scalar(0), value << count));
            fail_if(op == Op::ShiftLeft && integers(0).zip(integers(1)).any(overflows), "the shift overflows")
        }
        Kind::Pure(Operation::Each(Op::Clamp)) => {
            fail_if(any_pair(Op::Greater, 1, 2), "the low bound of `clamp` is above the high bound")
        }
        Kind::Pure(Operation::Smoothstep) => fail_if(any_pair(Op::Equal, 0, 1), "the edges of `smoothstep` are equal"),
        Kind::Pure(Operation::Each(Op::Scale)) => {
            let most = Format::of(scalar(0)).bias + 1;
            fail_if(
                integers(1).any(|exponent| exponent > most.into()),
                &format!("the exponent of `ldexp` is above {most}"),
            )
        }
        Kind::Pure(Operation::Each(Op::ExtractBits)) => check_field(1),
        Kind::Pure(Operation::InsertBits) => check_field(2),
        _ => Ok(()),
    }
}

fn check_view(
    types: &Types,
    store: Ty,
    buffer: Option<u32>,
    offset: Option<i128>,
    size: Option<i128>,
) -> Result<(), String> {
    let (align, least) = (i128::from(types.facts(store).align), i128::from(types.least_size(store)));
    let offset = offset.unwrap_or(0);
    let stride = types.runtime_tail(store).map_or(1, |(_, stride)| i128::from(stride));
    if offset < 0 || offset % align != 0 {
        return Err(format!("the offset of the view must be a multiple of {align}, and not negative"));
    }
    if size.is_some_and(|size| size < least || (size - least) % stride != 0) {
        return Err(format!("the size of the view must be {least} bytes and whole elements of {stride} more"));
    }
    match buffer {
        Some(bytes) if offset + size.unwrap_or(least) > bytes.into() => {
            Err(format!("the view ends past the {bytes} bytes of its buffer"))
        }
        _ => Ok(()),
    }
}

//! `v_cmp` and `v_cmpx`.

use super::definition::{Definition, Lane, Shape, integer, real};
use crate::number::Type;
use std::cmp::Ordering;

/// The relations in the order of their opcodes. A place's bits say whether it holds for less, equal, greater and
/// unordered operands.
const OF_FLOATS: [&str; 16] =
    ["f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"];
const OF_INTEGERS: [&str; 8] = ["f", "lt", "eq", "le", "gt", "ne", "ge", "t"];

/// `name` is without `v_` and its encoding.
pub fn look_up(name: &str) -> Option<Definition> {
    let (operation, t) = Type::ending(name)?;
    let (sets_exec, relation) = match operation.split_once('_')? {
        ("cmp", relation) => (false, relation),
        ("cmpx", relation) => (true, relation),
        _ => return None,
    };
    let table = |relations: &[&str]| relations.iter().position(|known| *known == relation).map(|place| place as u8);
    let definition = match (relation, t.is_float()) {
        ("class", true) => integer(Type::U32, &[t, Type::U32], is_of_class),
        (_, true) => Definition { table: table(&OF_FLOATS)?, ..real(Type::U32, &[t, t], compare) },
        (_, false) => Definition { table: table(&OF_INTEGERS)?, ..integer(Type::U32, &[t, t], compare) },
    };
    Some(definition.shaped(Shape::Compare { sets_exec }).with_mask_out())
}

fn compare<T: PartialOrd + Default>(x: &mut Lane<T>) -> T {
    let bit = match x.a.partial_cmp(&x.b) {
        Some(Ordering::Less) => 1,
        Some(Ordering::Equal) => 2,
        Some(Ordering::Greater) => 4,
        None => 8,
    };
    x.flag = x.table & bit != 0;
    T::default()
}

/// The bits of `b` stand for a signalling NaN, a quiet one, and then the kinds of number from -∞ up to ∞.
fn is_of_class(x: &mut Lane<i128>) -> i128 {
    let (bits, t) = (x.a as u64, x.of);
    let magnitude = bits & !t.sign_bit();
    let from_zero = [0, (1 << t.fraction_bits()) - 1, t.infinity() - 1].iter().filter(|&&top| magnitude > top).count();
    let class = match () {
        () if magnitude > t.infinity() => (bits >> (t.fraction_bits() - 1) & 1) as usize,
        () if magnitude == bits => 6 + from_zero,
        () => 5 - from_zero,
    };
    x.flag = x.b >> class & 1 == 1;
    0
}

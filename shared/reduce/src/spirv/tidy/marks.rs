//! The instructions that are no SPIR-V, and that an edit leaves for the tidying to carry out.

use crate::spirv::code::{Code, Function};
use crate::spirv::instruction::{Instruction, Word};
use kerf_model::Scalar;
use std::collections::HashMap;

/// `%x = Alias %y`: what uses `%x` uses `%y`.
pub const ALIAS: &str = "Alias";
/// `%x = Constant %type BITS...`: a constant with these scalars, or a null without any.
pub const CONSTANT: &str = "Constant";
/// An `OpFunctionCall` that gives way to its callee's body.
pub const INLINE: &str = "Inline";

pub fn constant(ty: &str, scalars: impl IntoIterator<Item = u64>) -> String {
    scalars.into_iter().fold(format!("{CONSTANT} {ty}"), |text, bits| format!("{text} {bits}"))
}

fn literal(ty: &Instruction, bits: u64) -> String {
    let width: u32 = ty.operand(0).parse().unwrap_or(32).clamp(1, 64);
    if ty.is("OpTypeInt") {
        let top = bits << (64 - width);
        return if ty.operand(1) == "1" {
            (top as i64 >> (64 - width)).to_string()
        } else {
            (top >> (64 - width)).to_string()
        };
    }
    let number = match width {
        16 => Scalar::F16.to_f64(bits),
        32 => Scalar::F32.to_f64(bits),
        _ => f64::from_bits(bits),
    };
    match (number.is_finite(), width) {
        (true, 64) => format!("{number:?}"),
        (true, _) => format!("{:?}", number as f32),
        (false, 64) => format!("!{:#x} !{:#x}", bits as u32, bits >> 32),
        (false, _) => format!("!{bits:#x}"),
    }
}

/// `types` has the module's types and constants.
fn build(code: &mut Code, types: &HashMap<Word, Instruction>, id: &str, scalars: &mut &[u64]) -> Option<Word> {
    let ty = types.get(id)?;
    let repeated =
        |count: &str| Some(vec![ty.operands.first()?.clone(); count.parse().ok().filter(|&it| it <= scalars.len())?]);
    let parts = match &*ty.op {
        "OpTypeBool" => {
            let value = if *scalars.split_off_first()? == 0 { "False" } else { "True" };
            return Some(code.declare(&format!("OpConstant{value} {id}")));
        }
        "OpTypeInt" | "OpTypeFloat" => {
            return Some(code.declare(&format!("OpConstant {id} {}", literal(ty, *scalars.split_off_first()?))));
        }
        "OpTypeVector" | "OpTypeMatrix" => repeated(ty.operand(1))?,
        "OpTypeArray" => repeated(types.get(ty.operand(1))?.operand(1))?,
        _ => ty.operands.clone(),
    };
    let parts: Option<Vec<_>> = parts.iter().map(|part| build(code, types, part, scalars)).collect();
    Some(code.declare(&format!("OpConstantComposite {id} {}", parts?.join(" "))))
}

pub fn declare_constants(code: &mut Code) {
    let types: HashMap<_, _> = code.globals.iter().filter_map(|it| Some((it.result.clone()?, it.clone()))).collect();
    let mut functions = std::mem::take(&mut code.functions);
    for mark in functions.iter_mut().flat_map(Function::body_mut).filter(|it| it.is(CONSTANT)) {
        let (ty, scalars): (_, Vec<u64>) =
            (mark.operand(0), mark.operands.iter().filter_map(|it| it.parse().ok()).collect());
        let is_scalar = types.get(ty).is_some_and(|it| it.is_any(&["OpTypeBool", "OpTypeInt", "OpTypeFloat"]));
        let built = match scalars.iter().all(|&bits| bits == 0) {
            true => is_scalar.then(|| build(code, &types, ty, &mut &[0][..])).flatten(),
            false => build(code, &types, ty, &mut &scalars[..]),
        };
        let id = built.unwrap_or_else(|| code.declare(&format!("OpConstantNull {ty}")));
        mark.rewrite(&format!("{ALIAS} {id}"));
    }
    code.functions = functions;
}

pub fn resolve_aliases(code: &mut Code) {
    for function in &mut code.functions {
        let marks = function.body().filter(|it| it.is(ALIAS));
        let aliases: HashMap<_, _> =
            marks.filter_map(|it| it.result.clone().zip(it.operands.first().cloned())).collect();
        if aliases.is_empty() {
            continue;
        }
        function.blocks.iter_mut().for_each(|block| block.body.retain(|it| !it.is(ALIAS)));
        for word in function.body_mut().flat_map(|it| &mut it.operands) {
            let chain = std::iter::successors(aliases.get(word), |it| aliases.get(*it));
            if let Some(last) = chain.take(aliases.len()).last() {
                *word = last.clone();
            }
        }
    }
}

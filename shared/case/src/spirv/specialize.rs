//! The layout of a block whose array has a specialization constant for its length.

use super::Shader;
use kerf_model::{Constant, Diagnostic, Resource};
use kerf_spirv::Module;
use rspirv::spirv::{Decoration, Op};
use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

const HEADER_WORDS: usize = 5;

impl Shader {
    /// The interface's resources, with the types that they have under these constants.
    pub fn resources(&self, constants: &[Constant]) -> Result<Cow<'_, [Resource]>, Diagnostic> {
        let Some(module) = self.specializable.as_ref().filter(|_| !constants.is_empty()) else {
            return Ok(Cow::Borrowed(&self.interface.resources));
        };
        let mut specialized = Module::load(&with_defaults(module, constants))?;
        specialized.set_spans(module.instructions().iter().map_while(|instruction| instruction.span));
        let kernel = kerf_reference::read_spirv(&specialized).map_err(|error| error.diagnostic().clone())?;
        let pairs = self.interface.resources.iter().zip(&kernel.interface().resources);
        Ok(pairs.map(|(usual, now)| Resource { ty: now.ty.clone(), ..usual.clone() }).collect())
    }
}

/// Whether any array's length is not a plain constant.
pub fn can_change_layout(module: &Module) -> bool {
    let all = |op| module.instructions().iter().filter(move |instruction| instruction.op == Some(op));
    let plain: HashSet<u32> = all(Op::Constant).filter_map(|constant| constant.result).collect();
    all(Op::TypeArray).any(|array| array.word(1).is_some_and(|length| !plain.contains(&length)))
}

/// The module's bytes, with these values as its defaults.
fn with_defaults(module: &Module, constants: &[Constant]) -> Vec<u8> {
    let (mut words, mut at, mut given) = (module.words().to_vec(), HEADER_WORDS, HashMap::new());
    for instruction in module.instructions() {
        let (length, constant) = ((words[at] >> 16) as usize, instruction.result.and_then(|id| given.get(&id)));
        match (instruction.op, constant) {
            (Some(Op::Decorate), _) if instruction.word(1) == Some(Decoration::SpecId as u32) => {
                let constant = constants.iter().find(|constant| constant.id == instruction.word(2));
                given.extend(instruction.word(0).zip(constant));
            }
            (Some(Op::SpecConstantTrue | Op::SpecConstantFalse), Some(&&Constant { bits, .. })) => {
                let op = if bits == 0 { Op::SpecConstantFalse } else { Op::SpecConstantTrue };
                words[at] = words[at] & !0xffff | op as u32;
            }
            (Some(Op::SpecConstant), Some(&&Constant { scalar, bits, .. })) => {
                let extended = scalar.integer(bits) as u64;
                let literal = words[at..at + length].iter_mut().skip(3);
                literal.zip([extended as u32, (extended >> 32) as u32]).for_each(|(word, value)| *word = value);
            }
            _ => {}
        }
        at += length;
    }
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

//! Edits of PTX that put what `ref` computed in place of the instruction that computed it.

use super::tree::{Statement, Tree};
use crate::edit::Edit;
use kerf_model::{Leeway, Scalar, Span};
use kerf_reference::trace::{Number, Survey};

/// The type of a `mov` for it, and its literal.
fn spelling(Number { scalar, bits, .. }: Number) -> (String, String) {
    match scalar {
        Scalar::Bool => ("pred".into(), bits.to_string()),
        Scalar::F32 => ("f32".into(), format!("0f{bits:08x}")),
        Scalar::F64 => ("f64".into(), format!("0d{bits:016x}")),
        _ => (format!("b{}", 8 * scalar.size()), if bits < 1 << 16 { bits.to_string() } else { format!("{bits:#x}") }),
    }
}

/// The last instructions come first, since each frees all that fed it. One whose value varies gets its first.
/// In the text that was surveyed, `skipped` bytes of directives come first.
pub fn values(tree: &Tree, survey: &Survey, skipped: usize) -> Vec<Edit> {
    let replace = |Statement { run, scope_end, .. }: &Statement| {
        let place = tree.place(run);
        let [number] = survey.sites.get(&Span::from(skipped + place.start..skipped + place.end))?.first[..] else {
            return None;
        };
        let register = tree.declared(run.start + 1).filter(|_| number.leeway == Leeway::Exact)?;
        let ((ty, literal), uses) = (spelling(number), tree.mentions(register, run.end..*scope_end));
        let inlined = [(run.clone(), "")].into_iter().chain(uses.iter().map(|&at| (at..at + 1, literal.as_str())));
        Some([tree.edit(inlined), tree.replace(run.clone(), &format!("mov.{ty} {register}, {literal};"))])
    };
    tree.statements.iter().rev().filter_map(replace).flatten().collect()
}

//! Keeps a mismatch from sliding to another bug of the same target.
//!
//! Two wrong values look alike from outside, but most bugs depend on the operands of something. So a
//! candidate must either compute nothing that the first case did not, or go wrong just as an earlier one
//! did: the same wrong value in place of the same right one.

use kerf_case::Plan;
use kerf_model::Outcome;
use kerf_reference::trace::Operations;
use kerf_verdict::Difference;
use std::collections::HashSet;
use std::ops::ControlFlow;

#[derive(Default)]
pub struct Guard {
    pub operations: Operations,
    pub is_off: bool,
    pairs: HashSet<(u64, u64)>,
    rights: HashSet<u64>,
}

impl Guard {
    pub fn learn(&mut self, differences: &[Difference]) {
        self.pairs.extend(differences.iter().map(|it| (it.right, it.wrong)));
        self.rights.extend(differences.iter().map(|it| it.right));
    }

    /// Whether the reference's result leaves a candidate with new operations any chance.
    pub fn has_known_right(&self, plan: &Plan, reference: &Outcome) -> bool {
        self.is_off
            || plan.outputs.iter().zip(&reference.buffers).any(|(output, contents)| {
                let found = output.ty.visit_leaves(0, contents.bytes.len(), &mut |leaf| {
                    let is_known =
                        leaf.scalar.read(&contents.bytes, leaf.offset).is_some_and(|it| self.rights.contains(&it));
                    if is_known { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
                });
                found.is_break()
            })
    }

    pub fn has_known_pair(&self, differences: &[Difference]) -> bool {
        self.is_off || differences.iter().any(|it| self.pairs.contains(&(it.right, it.wrong)))
    }
}

//! Keeps, in CUDA, the mask of the lanes that WGSL counts as active.
//!
//! A warp that has diverged need not come together again, so `__activemask()` may name too few lanes. Instead the mask
//! is a variable. A branch narrows it by a vote, and the end of the statement restores it. If lanes can jump out of the
//! statement, its end holds another vote, in which those that jump take part just before they go.

use super::Writer;
use super::flow::{Flow, Frame};
use crate::c::Dialect;
use crate::c::code::Code;
use crate::c::lines::Lines;
use crate::c::unit::Unit;
use naga::Statement;

pub fn are_tracked(unit: &Unit, uses_subgroups: bool) -> bool {
    uses_subgroups && unit.library.dialect == Dialect::Cuda
}

/// An `if` that does nothing but jump. The vote on its condition already tells who stays.
fn only_jumps(statement: &Statement) -> bool {
    let Statement::If { accept, reject, .. } = statement else { return false };
    matches!(
        (&accept[..], &reject[..]),
        ([jump], []) | ([], [jump]) if matches!(jump, Statement::Break | Statement::Continue | Statement::Return { .. })
    )
}

impl Writer<'_, '_> {
    /// Wraps the writing of an `if`, `switch` or loop.
    pub(super) fn reconverging(
        &mut self,
        statement: &Statement,
        out: &mut Lines,
        write: impl FnOnce(&mut Self, &mut Lines),
    ) {
        if !self.tracks_lanes {
            return write(self, out);
        }
        let flow = Flow::of(self.unit, statement);
        if flow.jumps() && only_jumps(statement) {
            return write(self, out);
        }
        let mask = (flow.uses_subgroups || flow.jumps()).then(|| self.save_lanes(out));
        let outer = self.frames.len();
        self.frames.extend(mask.clone().filter(|_| flow.jumps()).map(Frame::Meeting));
        self.tracks_lanes = flow.uses_subgroups;
        write(self, out);
        self.tracks_lanes = true;
        self.frames.truncate(outer);
        if let Some(mask) = mask {
            self.restore_lanes(&mask, flow.jumps(), out);
        }
    }

    pub(super) fn save_lanes(&mut self, out: &mut Lines) -> String {
        let (mask, lanes) = (self.library().names.numbered("entered"), self.library().lanes());
        out.push_bare(format!("const u32 {mask} = {lanes};"));
        mask
    }

    pub(super) fn restore_lanes(&mut self, mask: &str, by_vote: bool, out: &mut Lines) {
        let value = if by_vote { self.library().count_lanes(mask, true) } else { Code::atom(mask) };
        out.push_bare(format!("{} = {value};", self.library().lanes()));
    }

    /// The condition of a branch.
    pub(super) fn diverging(&mut self, condition: Code) -> Code {
        if self.tracks_lanes { self.library().split_lanes(&condition) } else { condition }
    }
}

//! What a statement does to the flow of control, and the jumps that leave one.

use super::Writer;
use crate::c::lines::Lines;
use crate::c::unit::Unit;
use naga::{Barrier, Block, Span, Statement};

pub fn blocks_of(statement: &Statement) -> Vec<&Block> {
    match statement {
        Statement::Block(block) => vec![block],
        Statement::If { accept, reject, .. } => vec![accept, reject],
        Statement::Switch { cases, .. } => cases.iter().map(|case| &case.body).collect(),
        Statement::Loop { body, continuing, .. } => vec![body, continuing],
        _ => Vec::new(),
    }
}

/// Jumps count only if they leave the statement.
#[derive(Clone, Copy, Default)]
pub struct Flow {
    pub breaks: bool,
    pub continues: bool,
    pub returns: bool,
    pub uses_subgroups: bool,
}

impl Flow {
    fn or(self, other: Self) -> Self {
        Self {
            breaks: self.breaks || other.breaks,
            continues: self.continues || other.continues,
            returns: self.returns || other.returns,
            uses_subgroups: self.uses_subgroups || other.uses_subgroups,
        }
    }

    pub fn jumps(self) -> bool {
        self.breaks || self.continues || self.returns
    }

    pub fn of_block(unit: &Unit, block: &Block) -> Self {
        let mut flow = Self::default();
        for (statement, &span) in block.span_iter() {
            if !is_implied_return(statement, span) {
                flow = flow.or(Self::of(unit, statement));
            }
        }
        flow
    }

    pub fn of(unit: &Unit, statement: &Statement) -> Self {
        let mut flow = Self::default();
        for block in blocks_of(statement) {
            flow = flow.or(Self::of_block(unit, block));
        }
        match statement {
            Statement::Break => flow.breaks = true,
            Statement::Continue => flow.continues = true,
            Statement::Return { .. } => flow.returns = true,
            Statement::Switch { .. } => flow.breaks = false,
            Statement::Loop { .. } => (flow.breaks, flow.continues) = (false, false),
            Statement::Call { function, .. } => flow.uses_subgroups = unit.signatures[function].uses_subgroups,
            Statement::ControlBarrier(memory) => flow.uses_subgroups = memory.contains(Barrier::SUB_GROUP),
            Statement::SubgroupBallot { .. }
            | Statement::SubgroupGather { .. }
            | Statement::SubgroupCollectiveOperation { .. } => flow.uses_subgroups = true,
            _ => {}
        }
        flow
    }
}

/// naga adds these wherever the end of a function could be reached.
pub fn is_implied_return(statement: &Statement, span: Span) -> bool {
    matches!(statement, Statement::Return { value: None }) && !span.is_defined()
}

pub enum Frame {
    Switch,
    /// With the label that stands for `continue`, where C's own would not do.
    Loop(Option<String>),
    /// The mask of the lanes that meet again at the end of a statement.
    Meeting(String),
    /// As `Meeting`, at the end of a loop's body, where `continue` also leads.
    RoundMeeting(String),
}

impl Writer<'_, '_> {
    /// Writes `break`, `continue` or `return`.
    pub(super) fn jump(&mut self, statement: &Statement, span: Span, out: &mut Lines) {
        let mut text = match *statement {
            Statement::Break => "break;".to_owned(),
            Statement::Continue => "continue;".to_owned(),
            Statement::Return { value: Some(value) } => format!("return {};", self.expression(value)),
            _ if is_implied_return(statement, span) => return,
            _ => "return;".to_owned(),
        };
        for frame in self.frames.iter().rev() {
            match (frame, statement) {
                (Frame::Switch | Frame::Loop(_), Statement::Break) => break,
                (Frame::Loop(label), Statement::Continue) => {
                    text = label.as_ref().map_or(text, |label| format!("goto {label};"));
                    break;
                }
                (Frame::RoundMeeting(_), Statement::Continue) | (Frame::Switch | Frame::Loop(_), _) => {}
                (Frame::Meeting(mask) | Frame::RoundMeeting(mask), _) => {
                    out.push(span, format!("{};", self.unit.library.count_lanes(mask, false)));
                }
            }
        }
        out.push(span, text);
    }
}

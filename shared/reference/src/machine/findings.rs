//! Undefined behaviour that the machine meets, with one report for each place in the source.

use super::{Lane, Machine};
use crate::arithmetic::{Mark, Value};
use crate::ir::Pointer;
use kerf_model::{Diagnostic, Span};
use std::collections::HashMap;

/// What makes a value that was read out of bounds matter.
#[derive(Clone, Copy)]
pub enum Use {
    Output,
    Address,
    Branch,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Read,
    Write,
    Barrier,
}

struct Finding {
    kind: Kind,
    span: Span,
    /// What the first invocation to do it did.
    event: String,
    used: Option<Use>,
}

#[derive(Default)]
pub struct Findings {
    list: Vec<Finding>,
    places: HashMap<(Kind, Span), u32>,
}

impl Findings {
    #[cold]
    pub fn used(&mut self, mark: Mark, how: Use) {
        if let Some(read) = mark.poisoned_by() {
            self.list[read as usize].used.get_or_insert(how);
        }
    }

    /// What is undefined, and what is only worth a warning.
    pub fn into_diagnostics(self) -> (Vec<Diagnostic>, Vec<Diagnostic>) {
        let (mut undefined, mut warnings) = (Vec::new(), Vec::new());
        for Finding { kind, span, event, used } in self.list {
            let reached = used.map(|how| match how {
                Use::Output => "an output",
                Use::Address => "an address",
                Use::Branch => "a branch",
            });
            match (kind, reached) {
                (Kind::Read, None) => {
                    warnings.push(Diagnostic::warning(format!("{event}; no use of the value was seen")).at(span))
                }
                (_, Some(sink)) => {
                    undefined.push(Diagnostic::error(format!("{event}; a value read here reaches {sink}")).at(span))
                }
                (_, None) => undefined.push(Diagnostic::error(event).at(span)),
            }
        }
        (undefined, warnings)
    }
}

impl Machine<'_, '_> {
    fn report(&mut self, kind: Kind, pc: usize, event: impl FnOnce(&Self) -> String) -> u32 {
        self.charge(16);
        let span = self.program.spans[pc];
        if let Some(&known) = self.ledger.findings.places.get(&(kind, span)) {
            return known;
        }
        let event = event(self);
        let Findings { list, places } = &mut self.ledger.findings;
        places.insert((kind, span), list.len() as u32);
        list.push(Finding { kind, span, event, used: None });
        list.len() as u32 - 1
    }

    fn invocation(&self, lane: Lane) -> String {
        let ([x, y, z], [column, row, layer]) = (self.local_id(lane), self.workgroup);
        format!("invocation ({x}, {y}, {z}) of workgroup ({column}, {row}, {layer})")
    }

    fn stray(&self, access: &str, pointer: Pointer, lane: Lane) -> String {
        let name = &self.program.variables[pointer.variable()].name;
        let place = match pointer.stray_index() {
            Some(index) => format!("index {index}"),
            None => format!("byte {}", pointer.offset().unwrap_or_default()),
        };
        format!("out-of-bounds {access} {name} at {place}, by {}", self.invocation(lane))
    }

    /// Gives a zero that remembers where it came from.
    #[cold]
    pub(super) fn stray_read(&mut self, pc: usize, pointer: Pointer, lane: Lane) -> Value {
        let read = self.report(Kind::Read, pc, |machine| machine.stray("read of", pointer, lane));
        Value { bits: 0, mark: Mark::poison(read) }
    }

    #[cold]
    pub(super) fn stray_write(&mut self, pc: usize, pointer: Pointer, lane: Lane) {
        self.report(Kind::Write, pc, |machine| machine.stray("write to", pointer, lane));
    }

    #[cold]
    pub(super) fn divergent_barrier(&mut self, pc: usize, arrived: &[Lane]) {
        self.report(Kind::Barrier, pc, |machine| {
            let absent = (0..machine.width as Lane).find(|lane| !arrived.contains(lane)).unwrap_or_default();
            let (count, width) = (arrived.len(), machine.width);
            format!("only {count} of {width} invocations reach this barrier; {} does not", machine.invocation(absent))
        });
    }
}

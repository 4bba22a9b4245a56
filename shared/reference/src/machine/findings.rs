//! Undefined behaviour that the machine meets, with one report for each place in the source.

use super::pointers::Spot;
use super::races::Access;
use super::{Lane, Machine, coordinates};
use crate::arithmetic::{Mark, Value};
use crate::ir::{Pointer, Register, VariableId};
use kerf_model::{Diagnostic, Span};
use std::collections::HashMap;

/// What makes the value of an undefined read matter.
#[derive(Clone, Copy)]
pub enum Use {
    Output,
    Address,
    Branch,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Race {
    /// A read and a write.
    Read,
    /// A read, and a write that cannot change what it gets.
    SameValue,
    Writes,
    SameWrites,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    StrayRead,
    UnwrittenRead,
    StrayWrite,
    /// An access outside a texture, which WGSL and Vulkan both make harmless.
    StrayTexel,
    Barrier,
    Forbidden,
    /// With the place of the other access.
    Race(Race, Span),
}

/// How undefined behaviour shows on a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symptom {
    /// It stops the kernel with an error.
    Fault,
    /// It writes beside a variable.
    Overrun,
    /// It may give any values.
    Silent,
}

/// When and where a finding was first met.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    pub pass: usize,
    pub workgroup: u64,
    pub lane: Lane,
    pub pc: usize,
}

struct Finding {
    kind: Kind,
    span: Span,
    /// What the first invocation to do it did.
    event: String,
    used: Option<Use>,
    fault: Fault,
    /// Whether its pointer led nowhere near a variable.
    is_wild: bool,
}

/// What it takes to find the inputs behind a finding.
#[derive(Clone, Copy, Debug)]
pub struct Fault {
    pub moment: Moment,
    /// How far the run had got.
    pub steps: u64,
    /// Whether it takes several workgroups.
    pub spans_workgroups: bool,
}

#[derive(Default)]
pub struct Findings {
    list: Vec<Finding>,
    places: HashMap<(Kind, Span), u32>,
}

impl Finding {
    fn is_undefined(&self) -> bool {
        match self.kind {
            Kind::StrayRead | Kind::UnwrittenRead | Kind::Race(Race::Read, _) => self.used.is_some(),
            Kind::Race(Race::SameValue | Race::SameWrites, _) | Kind::StrayTexel => false,
            _ => true,
        }
    }

    fn diagnostic(&self, source: &str) -> Diagnostic {
        let other = if let Kind::Race(_, other) = self.kind { Some(other) } else { None };
        let place = other.map_or(String::new(), |other| format!(" on line {}", other.line(source)));
        let consequence = match (self.kind, self.used) {
            (_, Some(Use::Output)) => "; a value read here reaches an output",
            (_, Some(Use::Address)) => "; a value read here reaches an address",
            (_, Some(Use::Branch)) => "; a value read here reaches a branch",
            (Kind::Race(Race::SameValue, _), _) => "; the write does not change the value",
            (Kind::Race(Race::SameWrites, _), _) => "; both write the same value",
            (Kind::StrayTexel, _) => "; a store there does nothing, and what a load gives is open",
            _ if self.is_undefined() => "",
            _ => "; no use of the value was seen",
        };
        let message = format!("{}{place}{consequence}", self.event);
        let diagnostic = if self.is_undefined() { Diagnostic::error(message) } else { Diagnostic::warning(message) };
        Diagnostic { other, ..diagnostic.at(self.span) }
    }
}

impl Findings {
    #[inline(always)]
    pub fn used(&mut self, mark: &Mark, how: Use) {
        if let Mark::Poison(read) = *mark {
            self.list[read as usize].used.get_or_insert(how);
        }
    }

    pub fn first_fault(&self) -> Option<Fault> {
        self.list.iter().find(|finding| finding.is_undefined()).map(|finding| finding.fault)
    }

    /// Of all that is undefined, in the order in which it was met.
    pub fn symptoms(&self, source: &str) -> Vec<(Symptom, Diagnostic)> {
        let symptom = |finding: &Finding| match finding.kind {
            _ if finding.is_wild => Some(Symptom::Fault),
            Kind::Forbidden => Some(Symptom::Fault),
            Kind::StrayWrite => Some(Symptom::Overrun),
            _ => finding.is_undefined().then_some(Symptom::Silent),
        };
        let found = self.list.iter().filter_map(|finding| Some((symptom(finding)?, finding)));
        found.take(MOST_DIAGNOSTICS).map(|(symptom, finding)| (symptom, finding.diagnostic(source))).collect()
    }

    /// Either what is undefined, or what is only worth a warning.
    pub fn diagnostics(&self, undefined: bool, source: &str) -> Vec<Diagnostic> {
        // A race of different values says all that one of equal values between the same places would.
        let is_outdone = |Finding { kind, span, .. }: &Finding| match *kind {
            Kind::Race(Race::SameValue, other) => self.places.contains_key(&(Kind::Race(Race::Read, other), *span)),
            Kind::Race(Race::SameWrites, other) => self.places.contains_key(&(Kind::Race(Race::Writes, other), *span)),
            _ => false,
        };
        let chosen = self.list.iter().filter(|finding| finding.is_undefined() == undefined && !is_outdone(finding));
        chosen.take(MOST_DIAGNOSTICS).map(|finding| finding.diagnostic(source)).collect()
    }
}

/// Of each severity. Finding a line takes a pass over the source.
const MOST_DIAGNOSTICS: usize = 100;

impl Machine<'_, '_> {
    fn moment(&self, pc: usize, lane: Lane) -> Fault {
        let moment = Moment { pass: self.pass, workgroup: self.workgroup, lane, pc };
        Fault { moment, steps: (self.ledger.budget - self.ledger.steps_left) as u64, spans_workgroups: false }
    }

    /// Gives the poison that stands for the finding.
    fn report(&mut self, kind: Kind, fault: Fault, event: impl FnOnce(&Self) -> String) -> Mark {
        self.charge(32);
        let span = self.program.spans[fault.moment.pc];
        if let Some(&known) = self.ledger.findings.places.get(&(kind, span)) {
            return Mark::Poison(known);
        }
        let event = event(self);
        let Findings { list, places } = &mut self.ledger.findings;
        places.insert((kind, span), list.len() as u32);
        list.push(Finding { kind, span, event, used: None, fault, is_wild: false });
        Mark::Poison(list.len() as u32 - 1)
    }

    fn invocation_of(&self, workgroup: u64, lane: Lane) -> String {
        let [x, y, z] = coordinates(lane.into(), self.program.workgroup_size);
        let [column, row, layer] = coordinates(workgroup, self.workgroups);
        format!("invocation ({x}, {y}, {z}) of workgroup ({column}, {row}, {layer})")
    }

    fn invocation(&self, lane: Lane) -> String {
        self.invocation_of(self.workgroup, lane)
    }

    fn stray(&mut self, kind: Kind, pc: usize, pointer: Pointer, lane: Lane) -> Mark {
        let variable = self.program.variables.get(pointer.variable());
        let is_texture = self.regions.get(pointer.variable()).is_some_and(|region| region.is_texture);
        let (access, of) = if kind == Kind::StrayRead { ("read", "of") } else { ("write", "to") };
        let kind = if is_texture { Kind::StrayTexel } else { kind };
        let poison = self.report(kind, self.moment(pc, lane), |machine| {
            let invocation = machine.invocation(lane);
            let Some(variable) = variable else {
                return format!("{access} through a pointer to nothing, by {invocation}");
            };
            let place = if pointer.offset().is_some() { "byte" } else { "index" };
            format!("out-of-bounds {access} {of} {} at {place} {}, by {invocation}", variable.name, pointer.position())
        });
        if let (Mark::Poison(finding), None) = (poison, variable) {
            self.ledger.findings.list[finding as usize].is_wild = true;
        }
        if is_texture { Value::UNSPECIFIED.mark } else { poison }
    }

    /// Gives a zero that remembers where it came from.
    #[cold]
    pub(super) fn stray_read(&mut self, pc: usize, pointer: Pointer, lane: Lane) -> Value {
        Value { bits: 0, mark: self.stray(Kind::StrayRead, pc, pointer, lane) }
    }

    #[cold]
    pub(super) fn stray_write(&mut self, pc: usize, pointer: Pointer, lane: Lane) {
        self.stray(Kind::StrayWrite, pc, pointer, lane);
    }

    #[cold]
    pub(super) fn unwritten_read(&mut self, pc: usize, variable: VariableId, lane: Lane) -> Value {
        let mark = self.report(Kind::UnwrittenRead, self.moment(pc, lane), |machine| {
            format!(
                "uninitialised read of {}, by {}",
                machine.program.variables[variable].name,
                machine.invocation(lane)
            )
        });
        Value { bits: 0, mark }
    }

    /// `own` is the read, if there is one. The other's workgroup is given if it has not started yet.
    #[cold]
    pub(super) fn race(&mut self, race: Race, spot: Spot, own: Access, (other, known): (Access, Option<u64>)) -> Mark {
        let workgroup_of = |access: Access| self.ledger.clock.workgroup_at(access.phase()) as u64;
        let (ours, theirs) = (workgroup_of(own), known.unwrap_or_else(|| workgroup_of(other)));
        let now = self.moment(own.pc(), own.lane());
        let fault = Fault { moment: Moment { workgroup: ours, ..now.moment }, spans_workgroups: ours != theirs, ..now };
        let poison = self.report(Kind::Race(race, self.program.spans[other.pc()]), fault, |machine| {
            format!(
                "data race on {} at byte {}: {} {} it here, and {} writes it",
                machine.program.variables[spot.variable].name,
                spot.at,
                machine.invocation_of(ours, own.lane()),
                if matches!(race, Race::Read | Race::SameValue) { "reads" } else { "writes" },
                machine.invocation_of(theirs, other.lane()),
            )
        });
        if race == Race::Read { poison } else { Mark::Exact }
    }

    #[cold]
    pub(super) fn divergent_barrier(&mut self, pc: usize, arrived: &[Lane]) {
        self.report(Kind::Barrier, self.moment(pc, arrived[0]), |machine| {
            let absent = (0..machine.width as Lane).find(|lane| !arrived.contains(lane)).unwrap_or_default();
            let (count, width) = (arrived.len(), machine.width);
            format!("only {count} of {width} invocations reach this barrier; {} does not", machine.invocation(absent))
        });
    }

    #[cold]
    pub(super) fn incomplete_party(&mut self, pc: usize, lane: Lane) {
        self.report(Kind::Barrier, self.moment(pc, lane), |machine| {
            format!("{} waits here, but those that come are not the members that it names", machine.invocation(lane))
        });
    }

    pub(super) fn forbid(&mut self, pc: usize, condition: Register, what: &str, lanes: &[Lane]) {
        for &lane in lanes {
            // An undefined read gives zero here, which must not pass for the kernel's own divisor.
            if self.registers.bits(condition)[usize::from(lane)] != 0
                && !matches!(
                    self.registers.get(condition, lane).mark,
                    Mark::Poison(_) | Mark::Open(kerf_model::Doubt::Unspecified)
                )
            {
                self.report(Kind::Forbidden, self.moment(pc, lane), |it| format!("{what}, by {}", it.invocation(lane)));
            }
        }
    }
}

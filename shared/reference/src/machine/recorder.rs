//! Writes down what a run does, for a trace.

use super::{Dispatch, Lane, Machine};
use crate::arithmetic::Value;
use crate::ir::{Home, Instruction, Pointer};
use crate::limits;

/// One instruction of one lane.
#[derive(Clone, Copy)]
pub struct Step {
    pub pc: u32,
    pub call_depth: u16,
    pub lane: Lane,
    /// Where its pointers or its values start in the segment.
    pub data: u32,
}

/// The run of one workgroup.
#[derive(Default)]
pub struct Segment {
    pub pass: usize,
    pub workgroup: u64,
    pub steps: Vec<Step>,
    /// For each of [`Instruction::addresses`].
    pub pointers: Vec<u64>,
    /// For each register of an [`Instruction::Observe`].
    pub values: Vec<Value>,
    /// Whether its end is missing.
    pub is_cut: bool,
}

impl Segment {
    fn size(&self) -> u64 {
        (self.steps.len() + 4 * self.values.len()) as u64
    }
}

/// The workgroup that is recorded even when earlier ones have used up the room.
#[derive(Clone, Debug)]
pub enum Keep {
    Workgroup {
        pass: usize,
        workgroup: u64,
    },
    /// The last one that writes this byte of this buffer.
    Writer {
        buffer: String,
        offset: u64,
    },
}

pub struct Recorder {
    keep: Keep,
    /// For each pass and instruction, how many invocations ran it.
    pub counts: Vec<Vec<u64>>,
    /// In the order in which they ran.
    pub segments: Vec<Segment>,
    /// Whether some workgroup is not among them.
    pub has_gaps: bool,
    current: Segment,
    is_wanted: bool,
    /// Whether the last segment is there only because it was wanted.
    has_extra: bool,
    size: u64,
}

impl Recorder {
    pub fn new(keep: Keep) -> Self {
        let (counts, segments, current) = Default::default();
        Self { keep, counts, segments, has_gaps: false, current, is_wanted: false, has_extra: false, size: 0 }
    }

    pub(super) fn restart(&mut self, dispatches: &[Dispatch]) {
        let counts = dispatches.iter().map(|dispatch| vec![0; dispatch.program.code.len()]).collect();
        *self = Self { counts, ..Self::new(self.keep.clone()) };
    }
}

impl Machine<'_, '_> {
    /// Called before the instruction runs.
    #[inline(never)]
    pub(super) fn record(&mut self, pc: usize, call_depth: usize, lanes: &[Lane]) {
        let Some(recorder) = self.ledger.recorder.take() else { return };
        recorder.counts[self.pass][pc] += lanes.len() as u64;
        let (instruction, segment) = (&self.program.code[pc], &mut recorder.current);
        if let (Keep::Writer { buffer, offset }, Some((at, size))) = (&recorder.keep, instruction.written_memory()) {
            recorder.is_wanted |= lanes.iter().any(|&lane| {
                let pointer = Pointer(self.pointer(at, lane).bits);
                let home = self.program.variables.get(pointer.variable()).map(|variable| &variable.home);
                pointer.offset().is_some_and(|start| (start..start + size as u64).contains(offset))
                    && matches!(home, Some(Home::Buffer(name)) if name == buffer)
            });
        }
        let is_hopeless = recorder.has_gaps
            && matches!(recorder.keep, Keep::Workgroup { pass, workgroup } if (pass, workgroup) != (self.pass, self.workgroup));
        segment.is_cut |= is_hopeless || segment.size() > limits::TRACED_STEPS.most;
        for &lane in lanes.iter().filter(|_| !segment.is_cut) {
            let mut data = segment.pointers.len();
            segment.pointers.extend(instruction.addresses().map(|(at, _)| self.pointer(at, lane).bits));
            if let Instruction::Observe(parts) = instruction {
                data = segment.values.len();
                let value = |&(register, _)| self.registers.get(register, lane).settled(&self.program.floats);
                segment.values.extend(parts.iter().map(value));
            }
            segment.steps.push(Step { pc: pc as u32, call_depth: call_depth as u16, lane, data: data as u32 });
        }
        self.ledger.recorder = Some(recorder);
    }

    pub(super) fn end_recording(&mut self) {
        let Some(recorder) = &mut self.ledger.recorder else { return };
        let segment = Segment { pass: self.pass, workgroup: self.workgroup, ..std::mem::take(&mut recorder.current) };
        let is_wanted = std::mem::take(&mut recorder.is_wanted)
            || matches!(recorder.keep, Keep::Workgroup { pass, workgroup } if (pass, workgroup) == (self.pass, self.workgroup));
        recorder.size += segment.size();
        let has_room = !recorder.has_gaps && recorder.size <= limits::TRACED_STEPS.most;
        recorder.has_gaps |= !has_room;
        if !has_room && is_wanted && std::mem::replace(&mut recorder.has_extra, true) {
            recorder.segments.pop();
        }
        if has_room || is_wanted {
            recorder.segments.push(segment);
        }
    }
}

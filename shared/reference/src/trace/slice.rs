//! Walks a run backwards, from one value to all that went into it.
//!
//! It follows data, addresses and the branches that let each step run. Code that did not run is never
//! part of a slice, even where running it would have changed the value.

use super::control::{NONE, governors};
use super::{Invocation, Trace};
use crate::ir::{Home, Instruction, Pointer, Preset, Program, Register};
use crate::machine::{Lane, Moment, Segment, Step};
use kerf_model::Span;
use std::collections::{BTreeSet, HashSet};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Slice {
    /// The one that wrote the value last.
    pub writer: Option<Invocation>,
    /// The source of every step that had a part, in order.
    pub spans: Vec<Span>,
    /// The index in the job and the offset of each input that had a part.
    pub inputs: BTreeSet<(usize, usize)>,
    /// The buffers and textures whose size had a part.
    pub lengths: BTreeSet<usize>,
    /// Whether the number of workgroups, or the place of one but the first, had a part.
    pub uses_dispatch: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Memory {
    Buffer(usize),
    /// A variable, and the lane whose copy it is.
    Own(usize, Lane),
}

/// What the slice has yet to find the origin of.
struct Walk<'a> {
    trace: &'a Trace,
    slice: Slice,
    spans: HashSet<Span>,
    memory: BTreeSet<(Memory, usize)>,
    /// For each register of the current segment, one for each lane.
    registers: Vec<bool>,
    width: usize,
}

impl Trace {
    /// What the final value at this offset of an output depends on.
    pub fn slice(&self, buffer: &str, offset: usize) -> Slice {
        let index = self.buffers.iter().position(|(name, _)| name == buffer);
        self.walk(index.map(|index| (Memory::Buffer(index), offset - offset % self.grain)), |_, _| false)
    }

    /// What the address of an access depends on, and its being reached.
    pub(crate) fn slice_of_access(&self, Moment { pass, workgroup, lane, pc }: Moment) -> Slice {
        self.walk(None, |segment, step| {
            (segment.pass, segment.workgroup, step.lane, step.pc as usize) == (pass, workgroup, lane, pc)
        })
    }

    /// What the branches of the first workgroup depend on.
    pub(crate) fn slice_of_branches(&self) -> Slice {
        self.walk(None, |segment, step| {
            let instruction = &self.compiled.program(segment.pass).code[step.pc as usize];
            segment.workgroup == 0 && matches!(instruction, Instruction::Branch { .. } | Instruction::Switch { .. })
        })
    }

    fn walk(&self, place: Option<(Memory, usize)>, is_start: impl Fn(&Segment, &Step) -> bool) -> Slice {
        let (slice, spans, registers) = Default::default();
        let mut walk = Walk { trace: self, slice, spans, memory: place.into_iter().collect(), registers, width: 0 };
        let mut segments = self.recorder.segments.iter().rev().peekable();
        for pass in (0..self.passes.len()).rev() {
            while let Some(segment) = segments.next_if(|segment| segment.pass == pass) {
                walk.segment(segment, &is_start);
            }
            for it in self.passes[pass].transfers.iter().rev() {
                let moved = walk.take((Memory::Buffer(it.to), it.to_offset), it.bytes);
                walk.memory.extend(moved.into_iter().map(|at| (Memory::Buffer(it.from), it.from_offset + at)));
            }
        }
        let input =
            |&(memory, at): &(Memory, usize)| if let Memory::Buffer(index) = memory { Some((index, at)) } else { None };
        let mut spans = Vec::from_iter(walk.spans);
        spans.sort_unstable_by_key(|span| (span.start, span.end));
        Slice { spans, inputs: walk.memory.iter().filter_map(input).collect(), ..walk.slice }
    }
}

impl Walk<'_> {
    fn segment(&mut self, segment: &Segment, is_start: &impl Fn(&Segment, &Step) -> bool) {
        let program = self.trace.compiled.program(segment.pass);
        let is_wanted = |variable: &usize| {
            let buffer = Memory::Buffer(*variable);
            self.memory.range((buffer, 0)..=(buffer, usize::MAX)).next().is_some()
        };
        if !self.trace.passes[segment.pass].buffers.values().any(is_wanted)
            && !segment.steps.iter().any(|step| is_start(segment, step))
        {
            return;
        }
        self.width = program.workgroup_size.iter().product::<u32>() as usize;
        self.registers.clear();
        self.registers.resize(program.registers * self.width, false);
        let (governors, mut governs) = (governors(program, &segment.steps), vec![false; segment.steps.len()]);
        for (index, step) in segment.steps.iter().enumerate().rev() {
            if self.step(program, segment, step, governs[index] || is_start(segment, step)) {
                self.spans.insert(program.spans[step.pc as usize]);
                if governors[index] != NONE {
                    governs[governors[index] as usize] = true;
                }
            }
        }
        self.memory.split_off(&(Memory::Own(0, 0), 0));
        for &(register, preset) in &program.presets {
            match preset {
                _ if !self.registers[register.0 as usize * self.width..][..self.width].contains(&true) => {}
                Preset::Length { buffer, .. } => {
                    self.slice.lengths.extend(self.trace.passes[segment.pass].buffers.get(&buffer))
                }
                Preset::WorkgroupCount(_) => self.slice.uses_dispatch = true,
                Preset::WorkgroupId(_) => self.slice.uses_dispatch |= segment.workgroup > 0,
                _ => {}
            }
        }
    }

    fn register(&mut self, register: Register, lane: usize) -> &mut bool {
        &mut self.registers[register.0 as usize * self.width + lane]
    }

    /// Takes the wanted places out of these bytes, and gives their distances from the start.
    fn take(&mut self, (memory, start): (Memory, usize), bytes: usize) -> Vec<usize> {
        let range = (memory, start)..(memory, start.saturating_add(bytes));
        self.memory.extract_if(range, |_| true).map(|(_, at)| at - start).collect()
    }

    fn place(&self, program: &Program, pass: usize, pointer: Pointer, lane: Lane) -> Option<(Memory, usize)> {
        let variable = pointer.variable();
        let memory = match program.variables.get(variable)?.home {
            Home::Buffer(_) => Memory::Buffer(*self.trace.passes[pass].buffers.get(&variable)?),
            Home::Private => Memory::Own(variable, lane),
            _ => Memory::Own(variable, 0),
        };
        Some((memory, usize::try_from(pointer.offset()?).ok()?))
    }

    /// Returns whether the step has a part. Of one that `is_forced`, a stored value has none.
    fn step(&mut self, program: &Program, segment: &Segment, step: &Step, is_forced: bool) -> bool {
        let (instruction, lane) = (&program.code[step.pc as usize], usize::from(step.lane));
        let place = |walk: &Self, nth: usize| {
            walk.place(program, segment.pass, Pointer(segment.pointers[step.data as usize + nth]), step.lane)
        };
        let written = instruction.written_memory();
        let found = match *instruction {
            Instruction::Zero(variable) | Instruction::Forget(variable) => {
                self.take((Memory::Own(variable, step.lane), 0), usize::MAX)
            }
            _ => written.and_then(|(_, size)| Some(self.take(place(self, 0)?, size))).unwrap_or_default(),
        };
        let has_result = instruction.written_register().is_some_and(|to| std::mem::take(self.register(to, lane)));
        if !has_result && !is_forced && found.is_empty() {
            return false;
        }
        if !found.is_empty() && self.slice.writer.is_none() {
            self.slice.writer = Some(self.trace.invocation(segment, step.lane.into()));
        }
        for (at, _) in instruction.addresses() {
            *self.register(at.pointer, lane) = true;
        }
        for nth in (0..instruction.addresses().count()).filter(|_| is_forced) {
            let pointer = Pointer(segment.pointers[step.data as usize + nth]);
            let buffer = self.trace.passes[segment.pass].buffers.get(&pointer.variable());
            let is_past_end = |buffer: &&usize| match pointer.offset() {
                Some(offset) => offset >= self.trace.buffers[**buffer].1 as u64,
                None => pointer.position() >= 0,
            };
            self.slice.lengths.extend(buffer.filter(is_past_end));
        }
        if !has_result && found.is_empty() && instruction.addresses().next().is_some() {
            return true;
        }
        let size = self.trace.subgroup_size;
        let first = lane - lane % size;
        let lanes = if let Instruction::Subgroup(_) | Instruction::Rendezvous(_) = instruction {
            first..self.width.min(first + size)
        } else {
            lane..lane + 1
        };
        // A length has a part in an index only where that is out of bounds, which the access shows.
        let operands = if let Instruction::Index(it) = instruction {
            vec![it.base.pointer, it.index]
        } else {
            instruction.read_registers()
        };
        for register in operands {
            lanes.clone().for_each(|lane| *self.register(register, lane) = true);
        }
        if let Some((_, size)) = instruction.read_memory()
            && let Some((memory, start)) = place(self, usize::from(written.is_some()))
        {
            let parts = if let Instruction::Copy { .. } = instruction {
                found
            } else {
                (0..size).step_by(self.trace.grain).collect()
            };
            self.memory.extend(parts.into_iter().map(|at| (memory, start + at)));
        }
        true
    }
}

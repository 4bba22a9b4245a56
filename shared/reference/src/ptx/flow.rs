//! The blocks of a function, their order, and how long its registers live.

use super::syntax::{Function, Operand, Statement};
use crate::error::{Result, within};
use crate::limits;
use std::collections::BTreeSet;
use std::ops::Range;

pub struct Block {
    pub statements: Range<usize>,
    /// The targets of its branch, then the block that it may fall into.
    pub successors: Vec<usize>,
}

pub struct Flow {
    /// As they are written. The last has no statements, and returns.
    pub blocks: Vec<Block>,
    /// Those that can run, each join after its arms.
    pub order: Vec<usize>,
    /// For each register that one block writes and then reads, and no other: the last statement to name it.
    pub last_mention: Vec<Option<usize>>,
    /// The registers that some path reads before it writes them.
    pub unwritten: Vec<usize>,
    /// For each register.
    pub is_read: Vec<bool>,
}

impl<'a> Statement<'a> {
    pub fn is_branch(&self) -> bool {
        matches!(self.opcode, "bra" | "brx")
    }

    fn ends_block(&self) -> bool {
        self.is_branch() || matches!(self.opcode, "ret" | "exit" | "trap")
    }

    pub fn all_operands(&self) -> &[Operand<'a>] {
        self.operands.as_deref().unwrap_or_default()
    }

    /// Its first operand, unless that is something that it reads.
    pub fn destination(&self) -> Option<&Operand<'a>> {
        self.all_operands().first().filter(|first| match self.opcode {
            "bra" | "brx" | "nanosleep" | "cp" => false,
            "bar" | "barrier" => self.suffixes.contains(&"red"),
            "call" => matches!(first, Operand::List(_)),
            _ => !matches!(first, Operand::Address(_)),
        })
    }

    /// Each register that it reads, then each that it writes. One that it may leave as it is counts as both.
    pub fn registers(&self, mut visit: impl FnMut(usize, bool)) {
        let mut all_in = |operand: &Operand, is_written| {
            operand.visit(&mut |part| {
                if let Operand::Register(register) = part {
                    visit(*register, is_written);
                }
            });
        };
        let skipped = usize::from(self.destination().is_some() && self.guard.is_none());
        self.guard.iter().chain(&self.all_operands()[skipped..]).for_each(|operand| all_in(operand, false));
        self.destination().into_iter().for_each(|operand| all_in(operand, true));
    }
}

impl Flow {
    pub fn of(function: &Function) -> Result<Self> {
        let statements = &function.statements;
        let mut starts = BTreeSet::from([0, statements.len()]);
        for (index, statement) in statements.iter().enumerate() {
            starts.extend(statement.ends_block().then_some(index + 1));
            starts.extend(if statement.is_branch() { function.targets(statement)? } else { Vec::new() });
        }
        let (starts, mut blocks) = (Vec::from_iter(starts), Vec::new());
        for (index, pair) in starts.windows(2).enumerate() {
            let last = &statements[pair[1] - 1];
            let targets = if last.is_branch() { function.targets(last)? } else { Vec::new() };
            let targets = targets.into_iter().map(|target| starts.partition_point(|&start| start < target));
            let next = (!last.ends_block() || last.guard.is_some()).then_some(index + 1);
            blocks.push(Block { statements: pair[0]..pair[1], successors: targets.chain(next).collect() });
        }
        blocks.push(Block { statements: statements.len()..statements.len(), successors: Vec::new() });
        let mut flow = Self {
            order: order(&blocks),
            blocks,
            last_mention: Vec::new(),
            unwritten: Vec::new(),
            is_read: vec![false; function.registers.len()],
        };
        flow.follow_registers(function)?;
        Ok(flow)
    }

    fn follow_registers(&mut self, function: &Function) -> Result<()> {
        let count = function.registers.len();
        // For each register: the blocks that read it before they write it, and those that write it.
        let (mut readers, mut writers) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        let (mut last_mention, mut predecessors) = (vec![None; count], vec![Vec::new(); self.blocks.len()]);
        for &block in &self.order {
            self.blocks[block].successors.iter().for_each(|&next| predecessors[next].push(block));
            for index in self.blocks[block].statements.clone() {
                function.statements[index].registers(|register, is_written| {
                    let is_own = writers[register].last() == Some(&block);
                    let list = if is_written { &mut writers[register] } else { &mut readers[register] };
                    list.extend((!is_own && list.last() != Some(&block)).then_some(block));
                    last_mention[register] = Some(index);
                    self.is_read[register] |= !is_written;
                });
            }
        }
        let (mut seen_for, mut steps) = (vec![usize::MAX; self.blocks.len()], 0);
        for (register, mut waiting) in readers.into_iter().enumerate() {
            if !waiting.is_empty() || writers[register].len() > 1 {
                last_mention[register] = None;
            }
            // Walks back from each read, and stops at a write.
            writers[register].iter().for_each(|&block| seen_for[block] = register);
            while let Some(block) = waiting.pop() {
                if block == 0 {
                    self.unwritten.push(register);
                    break;
                }
                let is_new = |earlier: &&usize| std::mem::replace(&mut seen_for[**earlier], register) != register;
                waiting.extend(predecessors[block].iter().filter(is_new));
                steps += predecessors[block].len() as u64;
            }
            within(limits::ANALYSIS_STEPS, steps, function.span)?;
        }
        for operand in function.results.iter().chain(&function.parameters).flat_map(Operand::parts) {
            if let Operand::Register(register) = operand {
                (last_mention[*register], self.is_read[*register]) = (None, true);
                self.unwritten.retain(|unwritten| unwritten != register);
            }
        }
        self.last_mention = last_mention;
        Ok(())
    }
}

/// As near to the written order as it can be with every edge going forwards, but those that close a loop.
fn order(blocks: &[Block]) -> Vec<usize> {
    let (mut is_seen, mut is_open) = (vec![false; blocks.len()], vec![false; blocks.len()]);
    let (mut forward, mut waits_for) = (vec![Vec::new(); blocks.len()], vec![0; blocks.len()]);
    let mut path = vec![(0, blocks[0].successors.iter())];
    (is_seen[0], is_open[0]) = (true, true);
    while let Some((block, successors)) = path.last_mut() {
        let Some(&next) = successors.next() else {
            is_open[*block] = false;
            path.pop();
            continue;
        };
        if !is_open[next] {
            forward[*block].push(next);
            waits_for[next] += 1;
        }
        if !std::mem::replace(&mut is_seen[next], true) {
            is_open[next] = true;
            path.push((next, blocks[next].successors.iter()));
        }
    }
    let (mut ready, mut order) = (BTreeSet::from([0]), Vec::new());
    while let Some(block) = ready.pop_first() {
        order.push(block);
        for &next in &forward[block] {
            waits_for[next] -= 1;
            ready.extend((waits_for[next] == 0).then_some(next));
        }
    }
    order
}

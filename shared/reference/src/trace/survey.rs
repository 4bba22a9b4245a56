//! Summaries of a run of any length: what each expression was, and what was computed at all.

use super::{Invocation, Number, number};
use crate::compile::compile;
use crate::ir::Instruction;
use crate::machine::{Operations, Stretch, Watcher};
use crate::{ReadError, Settings, run};
use kerf_model::{Job, Outcome, Span};
use std::collections::HashMap;

/// All evaluations of one expression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub count: u64,
    /// Earlier first evaluations have smaller numbers.
    pub time: u64,
    pub first: Vec<Number>,
    /// Whether every evaluation gave the first value.
    pub is_steady: bool,
}

/// One run of a statement and of what follows it, up to the statement's next run.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub invocation: Invocation,
    /// Where the statement starts.
    pub statement: u32,
    /// It is the run in which the invocation evaluates this expression for the `count`th time.
    pub until: Span,
    pub count: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Survey {
    /// Only expressions that ran are here.
    pub sites: HashMap<Span, Site>,
    /// How often each WGSL statement ran, by where it starts. One that is missing cannot run.
    pub statements: HashMap<u32, u64>,
}

impl Survey {
    /// Of the whole run, or of one window.
    pub fn new(job: &Job, settings: &Settings, window: Option<Window>) -> Result<Self, ReadError> {
        let (compiled, mut watcher, mut survey) = (compile(job, true)?, Watcher::default(), Self::default());
        if let Some(Window { invocation: Invocation { pass, workgroup: [x, y, z], index }, statement, until, count }) =
            window
        {
            let (program, [columns, rows, _]) = (compiled.program(pass), job.passes[pass].workgroups.map(u64::from));
            let observes = |pc: &usize, is_statement| matches!(&program.code[*pc], Instruction::Observe(it) if it.is_empty() == is_statement);
            let start = (0..program.code.len()).find(|pc| observes(pc, true) && program.spans[*pc].start == statement);
            let until = (0..program.code.len()).rfind(|pc| observes(pc, false) && program.spans[*pc] == until);
            let Some((start, until)) = start.zip(until) else { return Ok(survey) };
            let workgroup = (u64::from(z) * rows + u64::from(y)) * columns + u64::from(x);
            watcher.stretch = Some(Stretch { pass, workgroup, lane: index as u16, start, until, count });
        }
        compiled.run(job, settings).execute(None, Some(&mut watcher));
        for (pass, sightings) in watcher.sightings.iter().enumerate() {
            let (program, mut own) = (compiled.program(pass), HashMap::new());
            for (pc, sighting) in sightings.iter().enumerate() {
                let (Instruction::Observe(parts), span) = (&program.code[pc], program.spans[pc]) else { continue };
                let count = if sighting.time < watcher.since { 0 } else { sighting.count };
                if parts.is_empty() {
                    *survey.statements.entry(span.start).or_default() += count;
                } else if count > 0 {
                    let first = parts.iter().zip(&sighting.first).map(|(part, &value)| number(part.1, value)).collect();
                    own.insert(span, Site { count, time: sighting.time, first, is_steady: !sighting.has_varied });
                }
            }
            own.into_iter().for_each(|(span, site)| survey.add(span, site));
        }
        Ok(survey)
    }

    fn add(&mut self, span: Span, later: Site) {
        let site = self.sites.entry(span).or_insert_with(|| Site { count: 0, ..later.clone() });
        site.count += later.count;
        site.is_steady &= later.is_steady && site.first == later.first;
    }
}

/// A run, and what it computed.
pub struct Audit {
    pub outcome: Outcome,
    pub steps: u64,
    /// Empty if they were only held against known ones.
    pub operations: Operations,
    /// Whether it did an operation that was not known.
    pub has_novelty: bool,
}

impl Audit {
    pub fn new(job: &Job, settings: &Settings, known: Option<&Operations>) -> Result<Self, ReadError> {
        let (compiled, mut watcher) = (compile(job, false)?, Watcher::default());
        (watcher.known, watcher.wants_operations) = (known, true);
        let report = compiled.run(job, settings).execute(None, Some(&mut watcher));
        let Watcher { operations, has_novelty, .. } = watcher;
        Ok(Self { steps: report.steps, outcome: run::outcome(job, settings, report), operations, has_novelty })
    }
}

//! A module with the values that `ref` saw in it.

use super::code::{Code, Function};
use super::instruction::{Instruction, Word};
use super::tidy::Tidy;
use crate::candidate::Candidate;
use kerf_model::Span;
use kerf_reference::Settings;
use kerf_reference::trace::{Site, Survey};
use std::collections::HashMap;

pub struct Known {
    pub code: Code,
    /// The values that were computed, by id. There are none unless `ref` vouches for the case.
    pub sites: HashMap<Word, Site>,
    pub tidy: Tidy,
    /// The job's source has the directives before the kernel.
    offset: usize,
}

impl Known {
    pub fn new(candidate: &Candidate, tidy: &Tidy) -> Option<Self> {
        let offset = candidate.plan.job.source.len().checked_sub(candidate.parts.kernel.len())?;
        Some(Self { code: Code::read(&candidate.parts.kernel)?, sites: HashMap::new(), tidy: tidy.clone(), offset })
    }

    pub fn look_at_run(&mut self, candidate: &Candidate, settings: &Settings) {
        let survey = candidate.reference.as_ref().and_then(|_| Survey::new(&candidate.plan.job, settings, None).ok());
        let mut sites: HashMap<_, _> =
            survey.into_iter().flat_map(|it| it.sites).map(|it| (self.end(it.0), it.1)).collect();
        let site = |it: &Instruction| it.result.clone().zip(sites.remove(&it.place.end));
        self.sites = self.code.functions.iter().flat_map(Function::body).filter_map(site).collect();
    }

    /// The end of the place of the instruction that has this span in the job.
    pub fn end(&self, span: Span) -> usize {
        (span.end as usize + 1).saturating_sub(self.offset)
    }

    /// Those that may be changed.
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.code.functions.iter().filter(|function| !self.tidy.is_kept(function))
    }

    pub fn body(&self) -> impl Iterator<Item = &Instruction> {
        self.functions().flat_map(Function::body)
    }

    /// The scalars of a value that was always the same.
    pub fn steady(&self, id: &str) -> Option<Vec<u64>> {
        self.sites.get(id).filter(|site| site.is_steady).map(|site| site.first.iter().map(|it| it.bits).collect())
    }

    /// The only way that a branch went.
    pub fn taken<'a>(&self, branch: &'a Instruction) -> Option<&'a str> {
        let site = self.sites.get(branch.operand(0)).filter(|site| site.is_steady);
        let number = site.filter(|_| branch.is_any(&["OpBranchConditional", "OpSwitch"]))?.first.first()?;
        Some(branch.target_for(number.bits, number.scalar.mask()))
    }
}

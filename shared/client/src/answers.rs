//! A runner's answers are someone else's data. What leaves here has the shape that a worker of this build gives.

use crate::Failure;
use kerf_model::{Certainty, Executed, Job, Listing, Outcome, Span, Status, TargetKind, TargetSpec};
use std::ops::Range;

const LARGEST_SUBGROUP: u32 = 128;

pub fn outcome(mut outcome: Outcome, target: &TargetSpec, job: &Job) -> Result<Outcome, Failure> {
    let malformed = |what: &str| Err(Failure::Rejected(format!("the runner's answer is malformed: {what}")));
    if outcome.status == Status::Ran {
        let sizes = outcome.buffers.iter().map(|contents| contents.bytes.len());
        if !sizes.eq(job.outputs().map(|buffer| buffer.bytes.len())) {
            return malformed("it does not have the job's buffers");
        }
    } else {
        outcome.buffers.clear();
    }
    let has_failed = !matches!(outcome.status, Status::Ran | Status::Compiled);
    if has_failed != outcome.stage.is_some() {
        return malformed("its stage does not fit its status");
    }
    if outcome.route.steps.is_empty() && !has_failed {
        return malformed("it has no route");
    }
    let is_reference = target.kind == TargetKind::Ref;
    for (contents, buffer) in outcome.buffers.iter_mut().zip(job.outputs()) {
        contents.name.clone_from(&buffer.name);
        contents.certainty.take_if(|_| !is_reference);
        if contents.certainty.as_ref().is_some_and(|certainty| !fits(certainty, buffer.bytes.len())) {
            return malformed("its bounds do not fit its buffers");
        }
    }
    let is_outside = |span: &mut Span| job.source.get(span.range()).is_none();
    for diagnostic in outcome.undefined.iter_mut().chain(&mut outcome.warnings) {
        diagnostic.span.take_if(is_outside);
        diagnostic.other.take_if(is_outside);
    }
    outcome.subgroup_sizes.retain(|size| size.is_power_of_two() && *size <= LARGEST_SUBGROUP);
    outcome.subgroup_sizes.truncate(LARGEST_SUBGROUP.ilog2() as usize + 1);
    outcome.lineage.truncate(Executed::MOST);
    outcome.is_lost &= outcome.status == Status::Unavailable;
    Ok(outcome)
}

fn fits(certainty: &Certainty, bytes: usize) -> bool {
    fn is_ordered<T>(runs: &[(Range<usize>, T)], bytes: usize) -> bool {
        runs.iter().flat_map(|(run, _)| [run.start, run.end]).chain([bytes]).is_sorted()
    }
    is_ordered(&certainty.doubts, bytes) && is_ordered(&certainty.bounded, bytes)
}

pub fn listing(mut listing: Listing, job: &Job) -> Listing {
    let source_lines = job.source.lines().count();
    listing.lines.iter_mut().filter(|line| **line as usize > source_lines).for_each(|line| *line = 0);
    if !listing.lines.is_empty() {
        listing.lines.resize(listing.text.lines().count(), 0);
    }
    listing
}

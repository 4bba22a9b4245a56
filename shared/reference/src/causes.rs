//! Finds what a user can set in a case to get from an undefined or empty result to one that can be compared.

use crate::Settings;
use crate::compile::Compiled;
use crate::machine::{Halt, Report};
use crate::trace::{Focus, Slice, Trace};
use kerf_model::{Cause, Contents, Job, Space};

/// With more fields of one buffer than this, the buffer is named as a whole.
const MOST_FIELDS: usize = 4;

pub fn find(job: &Job, compiled: Compiled, settings: &Settings, report: &Report) -> Vec<Cause> {
    let trace = |focus, step_budget| Trace::record(job, compiled, &Settings { step_budget, ..*settings }, focus);
    let first = Focus::Workgroup { pass: 0, workgroup: 0 };
    match (report.findings.first_fault(), &report.outputs) {
        (Some(fault), _) => {
            let focus = Focus::Workgroup { pass: fault.moment.pass, workgroup: fault.moment.workgroup };
            let trace = trace(focus, fault.steps.saturating_add(EXTRA_STEPS));
            let mut slice = trace.slice_of_access(fault.moment);
            slice.uses_dispatch |= fault.spans_workgroups;
            name(job, &trace, &slice)
        }
        (None, Err(Halt::OutOfSteps(..))) => {
            let trace = trace(first, EXTRA_STEPS);
            name(job, &trace, &trace.slice_of_branches())
        }
        (None, Ok(outputs)) if !is_written(outputs) => {
            let trace = trace(first, EXTRA_STEPS);
            name(job, &trace, &trace.slice_of_branches())
        }
        (None, Ok(outputs)) if let Some((buffer, offset)) = open_throughout(job, outputs) => {
            let trace = trace(Focus::Writer { buffer: buffer.into(), offset: offset as u64 }, settings.step_budget);
            name(job, &trace, &trace.slice(buffer, offset))
        }
        _ => Vec::new(),
    }
}

/// About as many as a trace has room for.
const EXTRA_STEPS: u64 = 1 << 23;

fn is_written(outputs: &[Contents]) -> bool {
    outputs.iter().filter_map(|output| output.certainty.as_ref()).any(|certainty| certainty.written)
}

/// The first open byte, if all that the kernel has changed is open.
fn open_throughout<'a>(job: &Job, outputs: &'a [Contents]) -> Option<(&'a str, usize)> {
    let known = || outputs.iter().filter_map(|output| Some((output, output.certainty.as_ref()?)));
    let is_sure =
        known().zip(job.outputs()).any(|((after, it), before)| it.has_sure_change(&before.bytes, &after.bytes));
    known().filter(|_| !is_sure).find_map(|(output, it)| Some((output.name.as_str(), it.doubts.first()?.0.start)))
}

fn name(job: &Job, trace: &Trace, slice: &Slice) -> Vec<Cause> {
    let mut causes = Vec::new();
    // Parameters are the likeliest to be meant, so they come first.
    let mut buffers: Vec<_> = job.buffers.iter().enumerate().collect();
    buffers.sort_by_key(|(_, buffer)| !matches!(buffer.space, Space::Uniform | Space::Immediate));
    for (index, buffer) in buffers {
        let offsets: Vec<_> = slice.inputs.range((index, 0)..(index + 1, 0)).map(|&(_, offset)| offset).collect();
        let is_measured = slice.lengths.contains(&index);
        if buffer.texture.is_some() {
            causes.extend((is_measured || !offsets.is_empty()).then(|| Cause::Texture(buffer.name.clone())));
            continue;
        }
        let ty = trace.resources().iter().find(|resource| resource.name == buffer.name).map(|resource| &resource.ty);
        let mut fields: Vec<String> =
            offsets.iter().take(1 << 10).map(|&at| field(ty.map(|ty| ty.path_to(at)))).collect();
        fields.sort_unstable();
        fields.dedup();
        if fields.len() > MOST_FIELDS {
            fields = vec![String::new()];
        }
        causes.extend(fields.into_iter().map(|field| Cause::Value(format!("{}{field}", buffer.name))));
        causes.extend(is_measured.then(|| Cause::Size(buffer.name.clone())));
    }
    causes.extend(slice.uses_dispatch.then_some(Cause::Dispatch));
    causes
}

/// A path up to its first index, since one element rarely matters more than its neighbours.
fn field(path: Option<String>) -> String {
    path.unwrap_or_default().split('[').next().unwrap_or_default().into()
}

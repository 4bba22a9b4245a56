//! A script's job as one module with directives, which cannot say all that a script can.

use crate::{Case, CaseError, Kernel, Parts, Plan, Tolerance, contents_line, spell};
use kerf_model::{Binding, Space};

fn refusal(what: &str) -> CaseError {
    CaseError::malformed(format!("this script cannot be written as one kernel with directives, since {what}"))
}

fn rule(tolerance: Tolerance) -> String {
    match tolerance {
        Tolerance::Ulp(units) => format!("{units} ulp"),
        Tolerance::Absolute(most) => most.to_string(),
        Tolerance::Nmse(most) => format!("nmse {most}"),
        Tolerance::Unordered => "unordered".into(),
        Tolerance::Ignore => "ignore".into(),
    }
}

/// `parts` has the script's module and its passes.
pub fn directives(parts: &Parts, plan: &Plan) -> Result<Vec<String>, CaseError> {
    let job = &plan.job;
    let pipelines: Vec<_> = job.passes.iter().filter_map(|pass| pass.pipeline.as_ref()).collect();
    let place = |binding: &Binding| (binding.space != Space::Immediate).then_some(binding.slot);
    let mut bindings: Vec<_> = pipelines.iter().flat_map(|it| &it.bindings).map(|it| (it.buffer, place(it))).collect();
    bindings.sort_unstable();
    bindings.dedup();
    let pairs = || bindings.iter().enumerate().flat_map(|(at, a)| bindings[..at].iter().map(move |b| (a, b)));
    let obstacles = [
        (job.modules.len() > 1, "it runs several shaders"),
        (pipelines.iter().any(|it| it.constants != pipelines[0].constants), "its runs differ in their specialization"),
        (pipelines.iter().flat_map(|it| &it.bindings).any(|it| it.element > 0), "it binds an array of descriptors"),
        (pipelines.iter().any(|it| !it.transfers.is_empty()), "it reads or writes a buffer between its runs"),
        (pairs().any(|(a, b)| a.1 == b.1), "its runs differ in their buffers or push constants"),
        (pairs().any(|(a, b)| a.0 == b.0), "it binds one buffer at two slots"),
    ];
    if let Some((_, what)) = obstacles.iter().find(|(applies, _)| *applies) {
        return Err(refusal(what));
    }
    let bare = Case::read(&parts.text(&[], &[]), None, &[])?;
    let Kernel::Vulkan(shader) = &bare.kernel else { return Err(refusal("its shader is not for Vulkan")) };
    let mut lines = Vec::from_iter((plan.repeat > 1).then(|| format!("repeat {}", plan.repeat)));
    lines.extend(
        (job.timeout_seconds != bare.outline.job.timeout_seconds).then(|| format!("timeout {}", job.timeout_seconds)),
    );
    let constants = pipelines.iter().take(1).flat_map(|pipeline| &pipeline.constants);
    lines.extend(
        constants.map(|it| {
            format!("scalar {} = {}", it.key(), spell(&it.bits.to_le_bytes()[..it.scalar.size()], it.scalar))
        }),
    );
    let pushed = shader.interface.resources.iter().find(|resource| resource.space == Space::Immediate);
    for (buffer, slot) in bindings {
        let Some(name) = slot.map(|slot| slot.to_string()).or(pushed.map(|it| it.name.clone())) else { continue };
        lines.push(contents_line(&name, &job.buffers[buffer]));
        let output = plan.outputs.iter().find(|output| output.buffer == buffer);
        lines.extend(
            output.and_then(|output| output.tolerance).map(|tolerance| format!("tolerance {name} {}", rule(tolerance))),
        );
    }
    Ok(lines)
}

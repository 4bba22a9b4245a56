//! The suspect and what goes wrong, in one line.

use super::markdown::one_line;
use crate::Finding;
use kerf_model::{Language, Outcome, Stage, Status, gist};
use kerf_verdict::{Cell, Mark, Trial, Verdict};

pub fn title(finding: &Finding) -> String {
    let report = finding.report();
    let Some(culprit) = finding.culprits().first().copied() else {
        return one_line(&without_culprit(finding), 200);
    };
    let suspect = report.suspect.clone().unwrap_or_else(|| culprit.target.to_string());
    let Outcome { status, stage, message, overruns, .. } = &culprit.outcome;
    let kernel = kernel(finding);
    let doing = if *stage == Some(Stage::Run) { "running" } else { "compiling" };
    let cause = message.as_deref().map(|message| format!(": {}", one_line(gist(message), 90))).unwrap_or_default();
    let what = match (status, overruns.first()) {
        (Status::Crash, _) => format!("crash while {doing} {kernel}{cause}"),
        (Status::Timeout, _) => format!("hang while {doing} {kernel}"),
        (Status::CompileError, _) => format!("{kernel} is refused{cause}"),
        (_, Some(overrun)) => format!("{kernel} writes {}", overrun.split(", which").next().unwrap_or(overrun)),
        _ => first_difference(finding, culprit)
            .map_or(format!("wrong result from {kernel}"), |difference| format!("{difference} in {kernel}")),
    };
    let how = if culprit.is_emulated() { " (emulated)" } else { "" };
    one_line(&format!("{}: {what}{how}", one_line(&suspect, 80)), 240)
}

fn without_culprit(finding: &Finding) -> String {
    match finding.report().verdict {
        Verdict::KerfFault => format!("kerf: a fault in kerf itself on {}", kernel(finding)),
        Verdict::Undefined => "No finding: the kernel has undefined behaviour".into(),
        Verdict::Agree => "No finding: the results agree".into(),
        Verdict::Compiled => "No finding: the kernel compiles".into(),
        Verdict::Mismatch => "No finding: only the case's `expect` is wrong".into(),
        _ => format!("No finding: {}", finding.report().reason),
    }
}

fn kernel(finding: &Finding) -> &'static str {
    match finding.plan.front.as_ref().map_or(finding.plan.job.language, |front| front.language) {
        Language::Wgsl => "a WGSL compute shader",
        Language::Glsl => "a GLSL compute shader",
        Language::VulkanSpirv | Language::Amber | Language::Vkscript => "a SPIR-V compute shader",
        Language::Spirv => "a SPIR-V kernel",
        Language::Cuda => "a CUDA kernel",
        Language::Hip => "a HIP kernel",
        Language::Opencl => "an OpenCL C kernel",
        Language::Ptx => "a PTX kernel",
        Language::Llvm => "an LLVM IR kernel",
    }
}

fn first_difference(finding: &Finding, culprit: &Trial) -> Option<String> {
    let name = culprit.target.to_string();
    finding.report().buffers.iter().find_map(|buffer| {
        let column = buffer.columns.iter().position(|column| *column == name)?;
        buffer.first_differences.iter().find_map(|row| {
            let own = row.cells[column].as_ref().filter(|cell| matches!(cell.mark, Mark::Wrong | Mark::Disputed))?;
            let others = row.cells.iter().flatten().filter(|cell| cell.hex != own.hex);
            let other: &Cell = others.min_by_key(|cell| cell.mark != Mark::Same)?;
            let path = one_line(&row.path, 60);
            Some(match own.mark {
                Mark::Wrong => format!("`{path}` is {} instead of {}", own.value, other.value),
                _ => format!("`{path}` is {} on one target and {} on another", own.value, other.value),
            })
        })
    })
}

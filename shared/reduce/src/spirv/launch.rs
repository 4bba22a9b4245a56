//! Shrinks what both the module and the directives speak of: the workgroup, and a function's parameters.

use super::code::{Code, Function};
use super::instruction::{Instruction, Word};
use super::tidy::Tidy;
use crate::Host;
use crate::candidate::Candidate;
use crate::search::Search;
use kerf_case::Parts;

pub fn workgroup_size(candidate: &Candidate, pass: usize) -> Option<[u32; 3]> {
    let (job, pass) = (&candidate.plan.job, candidate.plan.job.passes.get(pass)?);
    if let Some(launch) = &pass.launch {
        return Some(launch.workgroup_size);
    }
    let kernel = kerf_reference::read_spirv(&kerf_spirv::Module::load(job.binary()).ok()?).ok()?;
    kernel.workgroup_size(&pass.entry, &pass.pipeline.as_ref()?.constants).ok()
}

/// Gives every entry point this size, and says it in one way only.
pub fn set_workgroup_size(code: &mut Code, directives: &mut Vec<String>, [x, y, z]: [u32; 3]) {
    let is_size = |it: &Instruction| {
        it.op.starts_with("OpExecutionMode") && ["LocalSize", "LocalSizeId"].contains(&it.operand(1))
    };
    let is_opencl = code.is_opencl();
    code.retain_globals(|it| {
        !is_size(it) && (is_opencl || (it.operand(1), it.operand(2)) != ("BuiltIn", "WorkgroupSize"))
    });
    if is_opencl {
        directives.retain(|line| !line.starts_with("workgroup "));
        directives.insert(0, format!("workgroup {x} {y} {z}").trim_end_matches(" 1").into());
        return;
    }
    let entries = code.all("OpEntryPoint").filter(|it| it.operand(0) == "GLCompute");
    let modes: Vec<_> = entries.map(|it| format!("OpExecutionMode {} LocalSize {x} {y} {z}", it.operand(1))).collect();
    modes.iter().for_each(|mode| code.add(mode));
}

pub async fn shrink_workgroup(search: &mut Search<'_, impl Host>, tidy: &Tidy) -> Option<()> {
    search.begin("shrinking the workgroup");
    let (own, code, base) =
        (workgroup_size(&search.best, 0)?, Code::read(&search.best.parts.kernel)?, search.best.parts.clone());
    let with = |size| {
        let (mut code, mut directives) = (code.clone(), base.directives.clone());
        set_workgroup_size(&mut code, &mut directives, size);
        Parts { kernel: tidy.code(code).to_string(), directives, ..base.clone() }
    };
    let limits = (0..10).map(|power| 1 << power).take_while(|limit| own.iter().any(|count| count > limit));
    search.first_of(limits.map(|limit| with(own.map(|count| count.min(limit))))).await.map(|_| ())
}

/// A directive that names a kernel's argument by its position has to follow it.
fn without_argument(line: &str, position: usize) -> Option<String> {
    let Some((kind @ ("buffer" | "scalar" | "tolerance"), rest)) = line.split_once(' ') else {
        return Some(line.into());
    };
    let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    match rest[..rest.len() - after.len()].parse::<usize>() {
        Ok(own) if own == position => None,
        Ok(own) if own > position => Some(format!("{kind} {}{after}", own - 1)),
        _ => Some(line.into()),
    }
}

/// Without these parameters, each a function's index and a position. They are in order.
fn without_parameters(mut code: Code, base: &Parts, dropped: &[(usize, usize)], tidy: &Tidy) -> Parts {
    let mut directives = base.directives.clone();
    for &(function, position) in dropped.iter().rev() {
        let id: Word = code.functions[function].id().into();
        code.functions[function].parameters.remove(position);
        code.retype(function);
        let calls = code.functions.iter_mut().flat_map(Function::body_mut).filter(|it| it.is("OpFunctionCall"));
        for call in calls.filter(|call| *call.operand(1) == *id && call.operands.len() > position + 2) {
            call.operands.remove(position + 2);
        }
        if code.entry(&base.passes[0].0) == Some(function) {
            directives = directives.iter().filter_map(|line| without_argument(line, position)).collect();
        }
    }
    Parts { kernel: tidy.code(code).to_string(), directives, ..base.clone() }
}

pub async fn drop_parameters(search: &mut Search<'_, impl Host>, tidy: &Tidy) -> Option<()> {
    search.begin("dropping parameters");
    let (code, base) = (Code::read(&search.best.parts.kernel)?, search.best.parts.clone());
    let mut unused = Vec::new();
    for (index, function) in
        code.functions.iter().enumerate().filter(|(_, it)| !it.blocks.is_empty() && !tidy.is_kept(it))
    {
        let is_used =
            |parameter: &Instruction| function.body().flat_map(Instruction::ids).any(|id| **id == *parameter.id());
        unused.extend(
            (0..function.parameters.len()).filter(|&at| !is_used(&function.parameters[at])).map(|at| (index, at)),
        );
    }
    let groups = unused.chunks(unused.len().max(1)).chain(unused.chunks(1));
    search.first_of(groups.map(|group| without_parameters(code.clone(), &base, group, tidy))).await.map(|_| ())
}

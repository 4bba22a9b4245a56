//! Runs PTX on the reference's machine in place of a GPU.

use crate::backends::Task;
use crate::backends::vendor::guard::Guarded;
use crate::backends::vendor::library::text_in;
use crate::backends::vendor::module_api::Module;
use crate::backends::vendor::{Call, Failure};
use kerf_model::{Buffer, Diagnostic, Job, Language, Outcome, Pass, Space};

pub fn run(
    task: &Task,
    modules: &[Module],
    calls: &[Call],
    memory: &mut [Guarded],
    outcome: &mut Outcome,
) -> Result<(), Failure> {
    // A module's variables last for as long as its calls follow one another.
    for calls in calls.chunk_by(|a, b| a.unit == b.unit) {
        let job = job_of(task.job, &modules[calls[0].unit], calls, memory);
        let emulation = kerf_reference::emulate_ptx(&job).map_err(|(status, why)| Failure::new(status, why))?;
        let outputs = memory.iter_mut().zip(&job.buffers).filter(|(_, buffer)| buffer.space == Space::ReadWrite);
        for ((guarded, _), contents) in outputs.zip(emulation.buffers) {
            guarded.data().copy_from_slice(&contents.bytes);
        }
        outcome.overruns.extend(emulation.overruns);
        if !emulation.lineage.is_empty() {
            outcome.lineage = emulation.lineage;
        }
        for hazard in emulation.hazards.iter().map(|hazard| format!("in the emulated PTX: {hazard}")) {
            // Where `ref` reads the case, it tells the same by the user's own lines.
            match task.job.language.has_reference() {
                true => outcome.log += &(hazard + "\n"),
                false => outcome.warnings.push(Diagnostic::warning(hazard)),
            }
        }
    }
    Ok(())
}

fn job_of(whole: &Job, module: &Module, calls: &[Call], memory: &mut [Guarded]) -> Job {
    let buffer = |(index, (buffer, guarded)): (usize, (&Buffer, &mut Guarded))| {
        let symbol = module.variables.iter().find(|(filled, _)| *filled == index).map(|(_, symbol)| symbol);
        let Buffer { ref name, slot, space, .. } = *buffer;
        Buffer { name: symbol.unwrap_or(name).clone(), slot, space, bytes: guarded.data().into(), texture: None }
    };
    let pass = |call: &Call| Pass {
        entry: module.entries[call.entry].clone(),
        workgroups: call.workgroups,
        buffers: module.variables.iter().map(|(buffer, _)| *buffer).collect(),
        launch: Some(call.launch.clone()),
        pipeline: None,
    };
    Job {
        language: Language::Ptx,
        source: text_in(&module.image),
        modules: Vec::new(),
        passes: calls.iter().map(pass).collect(),
        buffers: whole.buffers.iter().zip(memory).enumerate().map(buffer).collect(),
        constants: Vec::new(),
        timeout_seconds: whole.timeout_seconds,
        question: whole.question,
    }
}

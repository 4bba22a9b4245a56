//! SPIR-V for Vulkan on a target that cannot read it: naga makes WGSL of it, and the target runs that.

use super::vendor::Failure;
use super::{Session, Task, View, spirv_val};
use kerf_model::{Job, Language, Listing, Outcome, Route, Stage, TargetKind};
use kerf_protocol::worker::Progress;
use kerf_translate::spirv::{Relay, behind_naga};

pub fn is_needed(task: &Task) -> bool {
    task.job.language == Language::VulkanSpirv && !matches!(task.target.kind, TargetKind::Ref | TargetKind::Vulkan)
}

pub fn run(session: &mut dyn Session, task: &Task) -> Outcome {
    let run = async |job: &Job| with_job(task, job, |task| session.run(task));
    import(task).map_or_else(|refusal| *refusal, |relay| pollster::block_on(relay.run(run)))
}

pub fn assembly(session: &mut dyn Session, task: &Task, view: View) -> Result<Listing, Box<Outcome>> {
    let of_kernel = |job| with_job(task, &job, |task| session.assembly(task, view));
    let listing: Result<Listing, _> = import(task)?.kernels().map(of_kernel).collect();
    // Its lines are those of naga's WGSL, and not the case's.
    listing.map(|listing| Listing { lines: Vec::new(), ..listing }).map_err(|failed| Box::new(Relay::as_own(*failed)))
}

fn import<'a>(task: &Task<'a>) -> Result<Relay<'a>, Box<Outcome>> {
    spirv_val::check(task.job, &spirv_val::ANY_DEVICE).map_err(|Failure { status, message, log }| Outcome {
        log,
        ..Outcome::failed(Route::new(task.job.language), status, Stage::Start, message)
    })?;
    Relay::new(task.job, |route| (task.progress)(Progress { stage: Stage::Translate, route }))
}

fn with_job<T>(task: &Task, job: &Job, work: impl FnOnce(&Task) -> T) -> T {
    let progress = |Progress { stage, route }| (task.progress)(Progress { stage, route: behind_naga(route) });
    work(&Task { job, progress: &progress, ..*task })
}

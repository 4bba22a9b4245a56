//! A reduced module for Vulkan as WGSL, which more people can read and every browser can run.

use crate::{Host, Input, Progress, Tools};
use kerf_case::{Case, NoFiles, Parts, contents_line};
use kerf_model::{Answer, Job, Language, Space, TargetSpec};
use kerf_verdict::Bench;

/// The same passes on the same bytes, if the host can translate their one entry point.
pub async fn as_wgsl(parts: &Parts, job: &Job, host: &impl Host) -> Option<Input> {
    if job.language != Language::VulkanSpirv || job.passes.iter().any(|pass| pass.entry != job.passes[0].entry) {
        return None;
    }
    let (kernel, entry) = host.tools().to_wgsl(job).await?;
    let is_general = |line: &&String| line.starts_with("repeat ") || line.starts_with("timeout ");
    let mut directives: Vec<_> = parts.directives.iter().filter(is_general).cloned().collect();
    for resource in &kerf_reference::read_wgsl(&kernel).ok()?.interface().resources {
        // Push constants have become a buffer at a slot of their own.
        let (pushed, bound): (Vec<_>, Vec<_>) = job.buffers.iter().partition(|it| it.space == Space::Immediate);
        let buffer = bound.into_iter().find(|it| it.slot == resource.slot).or(pushed.first().copied())?;
        directives.push(contents_line(&resource.name, buffer));
    }
    let passes = job.passes.iter().map(|pass| (entry.clone(), pass.workgroups)).collect();
    let text = Parts { language: Language::Wgsl, kernel, passes, directives }.text(&[], &[]);
    Input::new(Case::read(&text, None, &[]), &NoFiles).ok()
}

/// A host that is told of the work on a second case, but not of its gains, which are not the user's case.
pub struct Aside<'a, H> {
    pub host: &'a H,
    pub first: &'a Progress,
}

impl<H> Aside<'_, H> {
    /// The sizes of the first case, and the work on both.
    pub fn total(&self, second: &Progress) -> Progress {
        Progress {
            step: format!("as WGSL, {}", second.step),
            candidates: self.first.candidates + second.candidates,
            target_runs: self.first.target_runs + second.target_runs,
            ..*self.first
        }
    }
}

impl<H: Host> Bench for Aside<'_, H> {
    async fn run(&self, target: &TargetSpec, job: &Job, fresh: bool) -> Answer {
        self.host.run(target, job, fresh).await
    }
}

impl<H: Host> Host for Aside<'_, H> {
    fn tools(&self) -> &impl Tools {
        self.host.tools()
    }

    fn report(&self, progress: &Progress, _: Option<&str>) {
        self.host.report(&self.total(progress), None);
    }
}

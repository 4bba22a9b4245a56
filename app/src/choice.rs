//! Which targets run until the user picks.

use crate::messages::{Surroundings, Wishes};
use kerf_model::{Language, TargetKind, TargetSpec, default_targets};
use kerf_verdict::Selection;

impl Surroundings {
    /// Why a target cannot run. Only a runner knows what a name that it has not listed means.
    pub fn obstacle(&self, target: &TargetSpec) -> Option<&str> {
        match self.targets.iter().find(|known| known.id == *target) {
            Some(known) => (!known.available).then_some(&known.detail),
            None if is_in_page(target) => None,
            None => self.runner.is_err().then_some("it needs a runner"),
        }
    }

    /// The case's targets, and if one of them is missing, whatever else is there.
    pub fn selection(&self, Wishes { language, targets: of_case }: &Wishes) -> Selection {
        let mut targets = of_case.clone();
        if of_case.is_empty() || of_case.iter().any(|target| self.obstacle(target).is_some()) {
            let devices: Vec<_> = self.targets.iter().filter(|known| !is_naga(&known.id)).cloned().collect();
            // Where a Vulkan driver is missing, the first step of its route can still be tried.
            let is_lost = |target: &TargetSpec| target.kind == TargetKind::Vulkan && self.obstacle(target).is_some();
            let stand_in = (*language == Language::Wgsl && of_case.iter().any(is_lost)).then(naga_target);
            let others = default_targets(&devices, *language).into_iter().chain(stand_in);
            targets.extend(others.filter(|target| !of_case.contains(target)));
        }
        Selection { targets, named: !of_case.is_empty() }
    }
}

pub fn is_in_page(target: &TargetSpec) -> bool {
    is_naga(target) || matches!(target.kind, TargetKind::Ref | TargetKind::Webgpu) && target.runner.is_none()
}

/// The way to Vulkan without a driver at its end: naga writes SPIR-V, and nothing runs.
pub fn naga_target() -> TargetSpec {
    TargetSpec::new(TargetKind::Vulkan, Some("naga"))
}

pub fn is_naga(target: &TargetSpec) -> bool {
    *target == TargetSpec { options: target.options.clone(), ..naga_target() }
}

//! Which targets run until the user picks.

use crate::messages::{Surroundings, Wishes};
use kerf_model::{TargetKind, TargetSpec, default_targets};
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
            targets.extend(
                default_targets(&self.targets, *language).into_iter().filter(|target| !of_case.contains(target)),
            );
        }
        Selection { targets, named: !of_case.is_empty() }
    }
}

pub fn is_in_page(target: &TargetSpec) -> bool {
    matches!(target.kind, TargetKind::Ref | TargetKind::Webgpu) && target.runner.is_none()
}

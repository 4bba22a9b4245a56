//! Which targets run until the user picks.

use crate::messages::Surroundings;
use kerf_model::{TargetKind, TargetSpec};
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
    pub fn selection(&self, of_case: &[TargetSpec]) -> Selection {
        let mut targets = of_case.to_vec();
        if of_case.is_empty() || of_case.iter().any(|target| self.obstacle(target).is_some()) {
            let others = self.targets.iter().filter(|known| known.available && !of_case.contains(&known.id));
            targets.extend(others.map(|known| known.id.clone()));
        }
        Selection { targets, named: !of_case.is_empty() }
    }
}

pub fn is_in_page(target: &TargetSpec) -> bool {
    matches!(target.kind, TargetKind::Ref | TargetKind::Webgpu) && target.runner.is_none()
}

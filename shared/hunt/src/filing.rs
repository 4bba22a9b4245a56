//! Reduces a finding, and puts it into its group.

use crate::triage::{Sighting, Variant};
use crate::{Group, Host, Hunt};

/// The reducer puts these in the place of any value.
const STAND_INS: [&str; 2] = ["zero value", "zeroed variable"];

#[derive(Clone, Copy, PartialEq)]
pub enum Filing {
    News,
    /// It is likely a known group's, so the state does not have it while it is being reduced.
    Sample,
}

impl<H: Host> Hunt<'_, H> {
    /// Gives its group, which may be new.
    pub(crate) async fn file(&self, variant: &Variant<'_>, sighting: Sighting, why: Filing) -> Result<usize, String> {
        let kernel = variant.kernel;
        let keep = |best: &Group| {
            if why == Filing::News {
                self.change(|state| state.under_way.insert(kernel, Some(best.clone())));
            }
        };
        let mut found = match sighting.verdict.is_finding() {
            true => self.reduce_finding(sighting, keep).await?,
            false => sighting.blaming_kerf(),
        };
        for stand_in in STAND_INS {
            if found.likeness.is_reduced && found.likeness.has(stand_in) {
                let lacking = self.sight(variant.ground, self.make(&variant.lacking(stand_in))).await?;
                let is_needless = lacking.likeness.fails_like(&found.likeness);
                found.likeness.constructs.retain(|it| it != stand_in || !is_needless);
            }
        }
        self.state.borrow_mut().under_way.insert(kernel, None);
        let (known, count) = (self.state().group_like(&found.likeness), self.state().groups.len());
        match known {
            Some(known) => self.change(|state| self.join(&mut state.groups[known], kernel, found)),
            None => {
                let found = Group { name: found.fitting_name(), kernel: Some(kernel), ..found };
                self.host.found(&self.change(|state| state.add(found, |name| self.host.is_taken(name)))).await;
            }
        }
        Ok(known.unwrap_or(count))
    }

    fn join(&self, group: &mut Group, kernel: u64, Group { likeness, case, .. }: Group) {
        let is_same = group.likeness.stops_like(&likeness) || group.likeness.constructs == likeness.constructs;
        if case != group.case && !(group.is_muted && is_same) {
            self.host.found_again(group, kernel, &case);
        }
        // What one of them does without is not the cause. But a muted group must stay what the user has muted.
        if !group.is_muted && likeness.has_key_in(&group.likeness) {
            group.likeness.constructs.retain(|construct| likeness.has(construct));
        }
    }
}

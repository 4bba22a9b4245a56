//! One kernel, from its number to its count.
//!
//! A reduction costs as much as dozens of kernels, and most findings are known. So a kernel that fails like a
//! known group is made again without that group's key construct. If it is then right, it counts for that group. If
//! not, it has another bug too, which the known one can no longer hide.

use crate::grounds::{Ground, read};
use crate::{Group, Host, Hunt, Likeness, Unfinished};
use kerf_case::NoFiles;
use kerf_generate::is_distinctive;
use kerf_model::Status;
use kerf_reduce::Signature;
use kerf_verdict::{Verdict, examine};
use std::collections::BTreeSet;

const PAUSE_SECONDS: f64 = 1.0;
/// The reducer puts these in the place of any value.
const STAND_INS: [&str; 2] = ["zero value", "zeroed variable"];

/// What a kernel did, as the group that it would found if it could not be reduced.
type Sighting = Group;

/// One of the hunt's kernels, less some constructs.
#[derive(Clone)]
struct Variant<'a> {
    ground: &'a Ground,
    kernel: u64,
    without: BTreeSet<String>,
}

impl Variant<'_> {
    fn lacking(&self, construct: &str) -> Self {
        let mut lacking = self.clone();
        lacking.without.insert(construct.into());
        lacking
    }
}

impl<H: Host> Hunt<'_, H> {
    /// The error is a target that has stayed away.
    pub(crate) async fn try_kernel(&self, kernel: u64) -> Result<(), String> {
        let earlier = self.state().under_way[&kernel].clone();
        let ground = &self.grounds[(kernel % self.grounds.len() as u64) as usize];
        let variant = Variant { ground, kernel, without: BTreeSet::new() };
        let resumed = earlier.and_then(|it| Some((self.grounds.iter().find(|own| own.language == it.language)?, it)));
        let (sighting, hits) = match resumed {
            Some((ground, Unfinished { case, .. })) => {
                let sighting = self.sight(ground, case).await?;
                let is_fault = is_fault(sighting.verdict);
                let hit = if is_fault { Some(self.file(&variant, &sighting).await?) } else { None };
                (sighting, Vec::from_iter(hit))
            }
            None => {
                let sighting = self.sight(ground, self.make(&variant)).await?;
                (sighting.clone(), self.triage(variant, sighting).await?)
            }
        };
        self.change(|state| {
            state.under_way.remove(&kernel);
            *state.verdicts.entry(sighting.verdict.name().into()).or_default() += 1;
            BTreeSet::from_iter(hits).into_iter().for_each(|group| state.groups[group].hits += 1);
            if sighting.verdict == Verdict::Inconclusive {
                state.last_doubt = Some(format!("kernel {kernel}: {}", sighting.reason));
            }
        });
        Ok(())
    }

    fn make(&self, Variant { ground, kernel, without }: &Variant) -> String {
        let seed = self.state().seed;
        self.timed(|times| &mut times.generating, || ground.kernel(seed, *kernel, without))
    }

    /// Gives the groups that the kernel has run into.
    async fn triage(&self, mut variant: Variant<'_>, mut sighting: Sighting) -> Result<Vec<usize>, String> {
        let mut hits = Vec::new();
        while is_fault(sighting.verdict) {
            let certain = self.state().groups.iter().position(|group| group.likeness.dies_like(&sighting.likeness));
            hits.extend(certain);
            let suspected = certain.or_else(|| self.likeliest_group(&sighting.likeness, &variant.without));
            let key = suspected.and_then(|group| self.state().groups[group].likeness.key().map(String::from));
            let Some((group, key)) = suspected.zip(key).filter(|(_, key)| !variant.without.contains(key)) else {
                hits.extend(if certain.is_some() { None } else { Some(self.file(&variant, &sighting).await?) });
                break;
            };
            let next_variant = variant.lacking(&key);
            let remade = self.make(&next_variant);
            let next =
                if remade == sighting.case { sighting.clone() } else { self.sight(variant.ground, remade).await? };
            if certain.is_none() && !next.likeness.fails_like(&sighting.likeness) {
                let is_sampled = is_due_for_sample(&self.state().groups[group]);
                hits.push(if is_sampled { self.file(&variant, &sighting).await? } else { group });
            }
            (variant, sighting) = (next_variant, next);
        }
        Ok(hits)
    }

    fn likeliest_group(&self, likeness: &Likeness, tried: &BTreeSet<String>) -> Option<usize> {
        let is_untried = |key: &str| !tried.contains(key) && likeness.constructs.iter().any(|it| it == key);
        let state = self.state();
        let fitting =
            state.groups.iter().enumerate().filter(|(_, group)| {
                group.likeness.fails_like(likeness) && group.likeness.key().is_some_and(is_untried)
            });
        Some(fitting.max_by_key(|(_, group)| (group.likeness.key().is_some_and(is_distinctive), group.hits))?.0)
    }

    /// Waits for targets that are lost, so that every kernel gets every target.
    async fn sight(&self, ground: &Ground, case: String) -> Result<Sighting, String> {
        let (language, start) = (ground.language, self.host.seconds());
        let plan = self.timed(|times| &mut times.checking, || read(&case, language)?.plan(&NoFiles));
        let mut plan = match plan {
            Ok(plan) => plan,
            Err(error) => return Ok(Group::invalid(language, error.diagnostic.with_line(&case), case)),
        };
        // A resumed reduction's case has one, and a signature is made without.
        plan.outputs.iter_mut().for_each(|output| output.expect = None);
        for round in 0.. {
            let examination = examine(&plan, &ground.selection, self).await;
            let Some(lost) = examination.report.targets.iter().find(|it| it.status == Status::Unavailable) else {
                let culprits = Signature::of(&plan, &examination).culprits;
                let likeness = Likeness::new(language, culprits, &case, false);
                let mut sighting = Group::of(&examination.report, likeness, case, Vec::new());
                let unable = examination.report.targets.iter().find(|it| it.message.is_some());
                if let Some(target) = unable.filter(|_| sighting.verdict == Verdict::Inconclusive) {
                    let why = target.message.as_deref().unwrap_or_default().split_whitespace().collect::<Vec<_>>();
                    sighting.reason = format!("{} cannot take it: {:.200}", target.id, why.join(" "));
                }
                return Ok(sighting);
            };
            let (why, most) = (lost.message.as_deref().unwrap_or_default(), self.limits.wait_seconds);
            if self.host.seconds() >= start + most as f64 {
                return Err(format!("{} is lost ({why}), and has not come back within {most} s", lost.id));
            } else if round == 0 {
                self.host.tell(&format!("{} is lost ({why}); waiting up to {most} s for it", lost.id));
            }
            self.host.pause(PAUSE_SECONDS).await;
        }
        unreachable!("the rounds have no end")
    }

    /// Reduces it, and gives its group, which may be new.
    async fn file(&self, variant: &Variant<'_>, sighting: &Sighting) -> Result<usize, String> {
        let kernel = variant.kernel;
        let mut found = match sighting.verdict.is_finding() {
            true => self.reduce_finding(kernel, sighting.clone()).await?,
            false => sighting.clone().blaming_kerf(),
        };
        for stand_in in STAND_INS {
            if found.likeness.is_reduced && found.likeness.constructs.iter().any(|it| it == stand_in) {
                let lacking = self.sight(variant.ground, self.make(&variant.lacking(stand_in))).await?;
                let is_needless = lacking.likeness.fails_like(&found.likeness);
                found.likeness.constructs.retain(|it| it != stand_in || !is_needless);
            }
        }
        found.name = found.fitting_name();
        let known = self.state().group_like(&found.likeness);
        let Some(known) = known else {
            let index = self.state().groups.len();
            let group =
                self.state.borrow_mut().add(Group { kernel: Some(kernel), ..found }, |name| self.host.is_taken(name));
            self.host.found(&group).await;
            return Ok(index);
        };
        let group = &mut self.state.borrow_mut().groups[known];
        if found.likeness.is_reduced && !group.is_muted && found.case != group.case {
            self.host.found_again(group, kernel, &found.case);
        }
        if found.likeness.is_within(&group.likeness) {
            group.likeness.constructs = found.likeness.constructs;
        }
        Ok(known)
    }
}

/// Every kernel is meant to be defined, so one that is not shows a fault in kerf.
fn is_fault(verdict: Verdict) -> bool {
    verdict.is_finding() || matches!(verdict, Verdict::Undefined | Verdict::KerfFault)
}

/// To leave a construct out can hide another bug by chance, so ever fewer of a group's hits are reduced all the same.
fn is_due_for_sample(group: &Group) -> bool {
    let hit = group.hits + 1;
    match group.likeness.key().is_some_and(is_distinctive) {
        true => hit > 1 && hit.is_power_of_two() && hit.ilog2().is_multiple_of(2),
        false => hit.is_power_of_two(),
    }
}

//! One kernel, from its number to its count.
//!
//! A reduction costs as much as dozens of kernels, and most findings are known. So a kernel that fails like a
//! known group is made again without that group's key construct. If it is then right, it counts for that group. If
//! not, it has another bug too, which the known one can no longer hide.

use crate::filing::Filing;
use crate::grounds::{Ground, read};
use crate::{Group, Host, Hunt, Likeness};
use kerf_case::NoFiles;
use kerf_generate::is_distinctive;
use kerf_model::Status;
use kerf_reduce::{Signature, Tools, Wait};
use kerf_verdict::{Report, Verdict, examine};
use std::collections::BTreeSet;

/// What a kernel did, as the group that it would found if it could not be reduced.
pub type Sighting = Group;

/// One of the hunt's kernels, less some constructs.
#[derive(Clone)]
pub struct Variant<'a> {
    pub ground: &'a Ground,
    pub kernel: u64,
    without: BTreeSet<String>,
}

impl Variant<'_> {
    pub fn lacking(&self, construct: &str) -> Self {
        let mut lacking = self.clone();
        lacking.without.insert(construct.into());
        lacking
    }
}

impl<H: Host> Hunt<'_, H> {
    /// The error is a target that has stayed away.
    pub(crate) async fn try_kernel(&self, kernel: u64) -> Result<(), String> {
        let variant =
            Variant { ground: crate::grounds::of_kernel(&self.grounds, kernel), kernel, without: BTreeSet::new() };
        let mut hits = BTreeSet::new();
        // Once that has its group, the kernel takes its usual way at little cost.
        let unfinished = self.state().under_way[&kernel].clone();
        if let Some(finding) = unfinished {
            hits.insert(self.file(&variant, finding, Filing::News).await?);
        }
        let sighting = self.sight(variant.ground, self.make(&variant)).await?;
        hits.extend(self.triage(variant, sighting.clone()).await?);
        self.change(|state| {
            state.under_way.remove(&kernel);
            *state.verdicts.entry(sighting.verdict.name().into()).or_default() += 1;
            hits.into_iter().for_each(|group| state.groups[group].hits += 1);
            if sighting.verdict == Verdict::Inconclusive {
                state.last_doubt = Some(format!("kernel {kernel}: {}", sighting.reason));
            }
        });
        Ok(())
    }

    pub(crate) fn make(&self, Variant { ground, kernel, without }: &Variant) -> String {
        let seed = self.state().seed;
        self.timed(|times| &mut times.generating, || ground.kernel(seed, *kernel, without))
    }

    /// Gives the groups that the kernel has run into.
    async fn triage(&self, mut variant: Variant<'_>, mut sighting: Sighting) -> Result<Vec<usize>, String> {
        let mut hits = Vec::new();
        while is_fault(sighting.verdict) {
            let certain = self.state().groups.iter().position(|group| group.likeness.stops_like(&sighting.likeness));
            hits.extend(certain);
            let suspected = certain.or_else(|| self.likeliest_group(&sighting.likeness, &variant.without));
            let key = suspected.and_then(|group| self.state().groups[group].likeness.key().map(String::from));
            let Some((group, key)) = suspected.zip(key).filter(|(_, key)| !variant.without.contains(key)) else {
                hits.extend(if certain.is_some() {
                    None
                } else {
                    Some(self.file(&variant, sighting, Filing::News).await?)
                });
                break;
            };
            let next_variant = variant.lacking(&key);
            let remade = self.make(&next_variant);
            let next =
                if remade == sighting.case { sighting.clone() } else { self.sight(variant.ground, remade).await? };
            if certain.is_none() && !next.likeness.fails_like(&sighting.likeness) {
                let is_cured = matches!(next.verdict, Verdict::Agree | Verdict::Compiled | Verdict::Mismatch);
                let is_settled = is_cured && !needs_sample(&self.state().groups[group], &sighting.likeness);
                hits.push(if is_settled { group } else { self.file(&variant, sighting, Filing::Sample).await? });
            }
            (variant, sighting) = (next_variant, next);
        }
        Ok(hits)
    }

    fn likeliest_group(&self, finding: &Likeness, tried: &BTreeSet<String>) -> Option<usize> {
        let state = self.state();
        let fitting = state.groups.iter().enumerate().filter(|(_, Group { likeness, .. })| {
            likeness.fails_like(finding) && likeness.key().is_some_and(|key| !tried.contains(key) && finding.has(key))
        });
        let rank = |Group { likeness, hits, .. }: &Group| {
            (!likeness.is_exceeded_by(finding), likeness.key().is_some_and(is_distinctive), *hits)
        };
        Some(fitting.max_by_key(|(_, group)| rank(group))?.0)
    }

    /// Waits for targets that are lost, so that every kernel gets every target.
    pub(crate) async fn sight(&self, ground: &Ground, case: String) -> Result<Sighting, String> {
        let (language, mut wait) = (ground.language, Wait::up_to(self.limits.wait_seconds as f64));
        let plan = match self.timed(|times| &mut times.checking, || read(&case, language)?.plan(&NoFiles)) {
            Ok(plan) => plan,
            Err(error) => return Ok(Group::invalid(language, error.diagnostic.with_line(&case), case)),
        };
        loop {
            let examination = examine(&plan, &ground.selection, self).await;
            let report = &examination.report;
            let Some(lost) = report.targets.iter().find(|it| it.status == Status::Unavailable) else {
                self.loss.take();
                let likeness = Likeness::new(language, Signature::of(&plan, &examination), &case, false);
                return Ok(Group { reason: reason(report), ..Group::of(report, likeness, case, Vec::new()) });
            };
            let loss = format!("{} is lost ({})", lost.id, lost.message.as_deref().unwrap_or_default());
            // Every kernel under way waits, and one says so.
            let (tools, is_news) = (self.host.tools(), self.loss.replace(Some(loss.clone())).is_none());
            let tell = |notice: String| {
                if is_news {
                    tools.tell(&notice);
                }
            };
            wait.after_loss(&loss, tools, tell).await?;
        }
    }
}

/// Where nothing was compared, the verdict does not say what kept the targets out.
fn reason(report: &Report) -> String {
    let mut refusals = report.targets.iter().filter_map(|it| Some((&it.id, kerf_model::gist(it.message.as_ref()?))));
    match refusals.next().filter(|_| report.verdict == Verdict::Inconclusive) {
        Some((target, why)) => format!("{target} did not take it: {why}"),
        None => report.reason.clone(),
    }
}

/// Every kernel is meant to be defined, so one that is not shows a fault in kerf.
fn is_fault(verdict: Verdict) -> bool {
    verdict.is_finding() || matches!(verdict, Verdict::Undefined | Verdict::KerfFault)
}

/// To leave a construct out can cure another bug by chance, so ever fewer of a group's hits are reduced all the same.
fn needs_sample(group: &Group, finding: &Likeness) -> bool {
    let hit = group.hits + 1;
    let is_due = match group.likeness.key().is_some_and(is_distinctive) {
        true => hit > 1 && hit.is_power_of_two() && hit.ilog2().is_multiple_of(2),
        false => hit.is_power_of_two(),
    };
    is_due || group.likeness.is_exceeded_by(finding)
}

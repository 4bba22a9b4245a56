//! Whether an `xfail` line is about a target, by the device that each name stands for.

use crate::backends::search::version_numbers;
use crate::pool::Pool;
use kerf_case::ExpectedFailure;
use kerf_model::{Status, TargetInfo, TargetKind, TargetSpec};
use kerf_verdict::Trial;

/// A target under the one name that its machine has for it.
pub struct Identity<'a> {
    pub id: TargetSpec,
    detail: String,
    pool: &'a Pool,
}

impl<'a> Identity<'a> {
    pub async fn of(Trial { target, outcome, .. }: &Trial, pool: &'a Pool) -> Self {
        // To look a target up starts its drivers, which an untrusted link may not ask for.
        let may_ask = outcome.status != Status::Unavailable
            && pool.trust.objection(target, outcome.route.language).is_none()
            && !target.is_pattern();
        match if may_ask { find(target, pool).await } else { Ok(None) } {
            Ok(Some(TargetInfo { id, detail, .. })) => Self { id, detail, pool },
            _ => Self { id: target.clone(), detail: String::new(), pool },
        }
    }

    pub async fn lines<'b>(&self, lines: &'b [ExpectedFailure]) -> Vec<&'b ExpectedFailure> {
        let mut own = Vec::new();
        for line in lines.iter().filter(|_| !self.detail.is_empty() && self.id.kind != TargetKind::Ref) {
            for named in &line.targets {
                if self.fits_words(named) && self.is_device(named).await && self.has_toolchain(named).await {
                    own.push(line);
                    break;
                }
            }
        }
        own
    }

    /// The parts of a name that mean the same on every machine.
    fn fits_words(&self, named: &TargetSpec) -> bool {
        let own = self.id.options.words();
        let is_set = |word: &String| word.starts_with("toolchain=") || own.contains(word);
        let is_on_runner = match named.runner.as_deref() {
            None => true,
            Some("*") => self.id.runner.is_some(),
            runner => runner == self.id.runner.as_deref(),
        };
        [TargetKind::Every, self.id.kind].contains(&named.kind)
            && is_on_runner
            && named.options.words().iter().all(is_set)
    }

    async fn is_device(&self, named: &TargetSpec) -> bool {
        let Some(device) = &named.device else { return true };
        match find(&TargetSpec { device: Some(device.clone()), ..self.id.clone() }, self.pool).await {
            Ok(found) => found.is_some_and(|found| found.id == self.id),
            // A name that fits several devices, as a model's does in a machine full of them, is about each.
            Err(_) => self.detail.to_lowercase().contains(&device.to_lowercase()),
        }
    }

    async fn has_toolchain(&self, named: &TargetSpec) -> bool {
        let Some(wanted) = &named.options.toolchain else { return true };
        let mut probe = self.id.clone();
        // As a target, `toolchain=12` means only the newest such version.
        let is_older = probe.options.toolchain.replace(wanted.clone()).is_some_and(|own| {
            [&own, wanted].iter().all(|it| it.starts_with(|c: char| c.is_ascii_digit()))
                && version_numbers(&own).starts_with(&version_numbers(wanted))
        });
        is_older || find(&probe, self.pool).await.is_ok_and(|found| found.is_some_and(|found| found.id == self.id))
    }
}

/// The error is a name that fits several devices.
async fn find(target: &TargetSpec, pool: &Pool) -> Result<Option<TargetInfo>, String> {
    Ok(pool.find(target).await?.into_iter().find(|found| found.available))
}

//! Runs a case for all that its issue says: the finding, its rate, its link and its bisection.

use super::system;
use crate::case_file::{CaseFile, CaseOptions};
use crate::commands::bisect;
use crate::examining::{Depth, Malformed, examine};
use crate::pool::Pool;
use crate::sharing;
use crate::trust::{Trust, what_is_withheld};
use kerf_bisect::Bisection;
use kerf_case::Plan;
use kerf_model::TargetSpec;
use kerf_report::{Finding, Reproducer};
use kerf_verdict::{Examination, Verdict};
use std::time::Duration;

const QUICK: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bisect {
    Never,
    /// For up to a minute, and not a hang, of which each bad run takes the whole timeout.
    IfQuick,
    Always,
}

pub struct Dossier {
    /// For the user, and not for the issue.
    pub notes: Vec<String>,
    case: String,
    extension: String,
    plan: Plan,
    examination: Examination,
    link: Option<String>,
    system: String,
    bisection: Option<Bisection>,
}

impl Dossier {
    pub async fn gather(
        given: &CaseFile,
        options: &CaseOptions,
        targets: &[TargetSpec],
        base: &str,
        bisect: Bisect,
        pool: &Pool,
    ) -> Result<Self, Malformed> {
        // What runs is the very text that the issue shows. A case that cannot be made one is reported without a link.
        let frozen = given.freeze(options, targets);
        let (file, options) = frozen.as_ref().map_or((given, options), |(file, options)| (file, options));
        let (plan, mut examination) =
            examine(file, options, targets, pool, Depth::Issue).await.map_err(|error| Malformed::of(file, error))?;
        let (report, mut notes) = (&examination.report, Vec::new());
        let mut bisection = match bisect {
            _ if !report.targets.iter().any(|target| report.accuses(&target.id)) => None,
            Bisect::Never => None,
            Bisect::IfQuick if report.verdict == Verdict::Timeout => {
                notes.push("a hang is slow to bisect, so the issue has no bisection; `--bisect` adds it".into());
                None
            }
            Bisect::IfQuick => bisect::quietly(&plan, &examination, pool, Some(QUICK)).await,
            Bisect::Always => bisect::quietly(&plan, &examination, pool, None).await,
        };
        system::hide_home(&mut examination, bisection.as_mut());
        let link = frozen.as_ref().map(|(file, _)| sharing::link(base, file, Some(&examination.report)));
        notes.extend(match &link {
            Ok(link) => kerf_link::cautions(link),
            Err(error) => {
                vec![format!("The issue lacks a link, and the case's files and options: {}.", error.diagnostic)]
            }
        });
        notes.extend((pool.trust == Trust::Withheld).then(|| what_is_withheld(plan.job.language).into()));
        Ok(Self {
            notes,
            case: file.source.clone(),
            extension: file.extension.clone().unwrap_or_default(),
            system: system::describe(&examination, &pool.catalog).await,
            link: link.ok(),
            plan,
            examination,
            bisection,
        })
    }

    pub fn finding(&self) -> Finding<'_> {
        let Self { case, extension, plan, examination, link, system, .. } = self;
        Finding { case, extension, plan, examination, link: link.as_deref(), system }
    }

    pub fn markdown(&self, reproducer: Option<&Reproducer>) -> String {
        kerf_report::issue_with_bisection(&self.finding(), reproducer, self.bisection.as_ref()).markdown
    }
}

//! From a case file to what its targets make of it, or to why it is malformed.

use crate::case_file::{CaseFile, CaseOptions};
use crate::exit;
use crate::output::{diagnostic, json};
use crate::pool::Pool;
use crate::selection::select;
use crate::trust::{NOT_EVEN_REF, ONLY_REF, Trust};
use anyhow::Result;
use kerf_case::Plan;
use kerf_model::{Diagnostic, TargetKind, TargetSpec};
use kerf_verdict::{Examination, Report, Verdict};
use std::path::Path;
use std::time::Instant;

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Verdict,
    /// What a maintainer asks first: `ref` beside the targets, and the finding's rate.
    Issue,
}

/// `pool` must have the file's own trust.
pub async fn examine(
    file: &CaseFile,
    options: &CaseOptions,
    targets: &[TargetSpec],
    pool: &Pool,
    depth: Depth,
) -> Result<(Plan, Examination), Diagnostic> {
    let start = Instant::now();
    // A compiler may die on a kernel that kerf cannot run.
    let (plan, error) = match file.read(options).and_then(|case| case.plan(file)) {
        Ok(plan) => (plan, None),
        Err(error) => match error.remainder.as_deref() {
            Some(remainder) => (Plan { repeat: 1, ..remainder.clone() }, Some(error)),
            None => return Err(error.diagnostic),
        },
    };
    let mut selection = select(targets, &plan, pool).await?;
    let is_reference = |target: &TargetSpec| target.kind == TargetKind::Ref;
    let mut examination = if let Some(error) = &error {
        let first = kerf_verdict::examine_remainder(error, &selection, pool).await;
        selection.targets.retain(|target| !is_reference(target));
        first.ok_or(error.diagnostic.clone())?
    } else {
        if depth == Depth::Issue && plan.job.language.has_reference() && !selection.targets.iter().any(is_reference) {
            selection.targets.insert(0, TargetSpec::reference());
        }
        kerf_verdict::examine(&plan, &selection, pool).await
    };
    match depth {
        Depth::Verdict => explain_trust(&mut examination.report, pool.trust == Trust::Withheld && targets.is_empty()),
        Depth::Issue => {
            let seconds = || start.elapsed().as_secs_f64();
            examination = kerf_report::measure_rate(&plan, &selection, examination, pool, seconds).await;
        }
    }
    if error.is_none() {
        kerf_verdict::add_lineages(&plan, &mut examination, pool).await;
    }
    Ok((plan, examination))
}

fn explain_trust(report: &mut Report, has_left_defaults_out: bool) {
    let turned_away =
        report.targets.iter().find(|target| matches!(target.message.as_deref(), Some(ONLY_REF | NOT_EVEN_REF)));
    match turned_away {
        Some(target) if report.verdict == Verdict::Inconclusive => {
            report.reason = format!("{} was not run, since the link is not trusted", target.id);
        }
        None if has_left_defaults_out => report.notes.push(ONLY_REF.into()),
        _ => {}
    }
}

/// Why a case cannot be run.
pub struct Malformed {
    pub case: String,
    pub message: String,
    line: Option<usize>,
    /// For a terminal.
    pub rendered: String,
}

impl Malformed {
    pub fn unreadable(path: &Path, error: &anyhow::Error) -> Self {
        let message = format!("{error:#}");
        Self { case: CaseFile::name_of(path), rendered: diagnostic::render_error(&message), message, line: None }
    }

    pub fn of(file: &CaseFile, error: Diagnostic) -> Self {
        let (rendered, line) = (diagnostic::render(file, &error), error.span.map(|span| span.line(&file.source)));
        Self { case: file.name.clone(), message: error.message, line, rendered }
    }

    /// Gives the exit code.
    pub fn show(&self, also_as_json: bool) -> Result<u8> {
        anstream::eprint!("{}", self.rendered);
        if also_as_json {
            json::write_error(&mut std::io::stdout(), &self.case, &self.message, self.line)?;
        }
        Ok(exit::MALFORMED)
    }
}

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
    let select = async |plan: &Plan| {
        let mut selection = select(targets, plan, pool).await?;
        let lacks_reference = selection.targets.iter().all(|target| target.kind != TargetKind::Ref);
        if depth == Depth::Issue && lacks_reference && plan.job.language.has_reference() {
            selection.targets.insert(0, TargetSpec::reference());
        }
        Ok(selection)
    };
    let planned = file.read(options).and_then(|case| case.plan(file));
    let (plan, selection, mut examination) = kerf_verdict::examine_case(planned, select, pool).await?;
    match depth {
        Depth::Verdict => explain_trust(&mut examination.report, pool.trust == Trust::Withheld && targets.is_empty()),
        Depth::Issue => {
            let seconds = || start.elapsed().as_secs_f64();
            examination = kerf_report::measure_rate(&plan, &selection, examination, pool, seconds).await;
        }
    }
    kerf_verdict::add_lineages(&plan, &mut examination, pool).await;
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

//! Results for programs. Fields may be added, and none is ever removed or changed in meaning.

use crate::case_file::CaseFile;
use crate::suite::Cell;
use kerf_bisect::Bisection;
use kerf_link::Reported;
use kerf_model::{Cause, Compiler, Resources, Severity, Stage, Status, TargetInfo, TargetSpec};
use kerf_verdict::{Examination, Lineage, Repeats, Report, Row, Standing, TargetReport, Verdict};
use serde::{Serialize, Serializer};
use serde_json::json;
use std::collections::BTreeMap;
use std::fmt;
use std::io::{BufWriter, Result, Write};

pub const VERSION: u32 = 1;

#[derive(Serialize)]
struct CaseResult<'a> {
    version: u32,
    case: &'a str,
    verdict: Verdict,
    suspect: Option<&'a str>,
    reason: &'a str,
    repeats: Option<Repeats>,
    compared_bytes: u64,
    bounded_bytes: u64,
    open_bytes: u64,
    targets: Vec<Target<'a>>,
    differences: Vec<Difference<'a>>,
    diagnostics: Vec<Diagnostic<'a>>,
    causes: Vec<&'a Cause>,
    notes: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    reported: Option<serde_json::Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    suite: Option<serde_json::Value>,
}

#[derive(Serialize)]
struct Target<'a> {
    id: &'a TargetSpec,
    status: Status,
    standing: Standing,
    emulated: bool,
    route: &'a str,
    stage: Option<Stage>,
    message: Option<&'a str>,
    log: &'a str,
    compiler: Option<&'a Compiler>,
    resources: &'a [Resources],
    overruns: &'a [String],
    lineage: Option<&'a Lineage>,
    buffers: BTreeMap<&'a str, Buffer<'a>>,
}

#[derive(Serialize)]
struct Buffer<'a> {
    hex: Hex<'a>,
}

#[derive(Serialize)]
struct Difference<'a> {
    buffer: &'a str,
    differing: u64,
    undecided: u64,
    columns: &'a [String],
    first: &'a [Row],
}

#[derive(Serialize)]
struct Diagnostic<'a> {
    severity: Severity,
    line: Option<usize>,
    other_line: Option<usize>,
    message: &'a str,
}

/// Written piece by piece, since a buffer may have hundreds of megabytes.
struct Hex<'a>(&'a [u8]);

impl fmt::Display for Hex<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chunks(1 << 16).try_for_each(|chunk| f.write_str(&const_hex::encode(chunk)))
    }
}

impl Serialize for Hex<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

pub fn write_result(out: &mut impl Write, file: &CaseFile, examination: &Examination) -> Result<()> {
    write_graded(out, file, examination, None)
}

/// With `cells`, the result also says what a suite makes of it.
pub fn write_graded(
    out: &mut impl Write,
    file: &CaseFile,
    Examination { report, trials }: &Examination,
    cells: Option<&[Cell]>,
) -> Result<()> {
    let targets = report.targets.iter().zip(trials).map(|(target, trial)| Target {
        id: &target.id,
        status: target.status,
        standing: target.standing,
        emulated: target.is_emulated(),
        route: &target.route,
        stage: target.stage,
        message: target.message.as_deref(),
        log: &target.log,
        compiler: target.compiler.as_ref(),
        resources: &target.resources,
        overruns: &target.overruns,
        lineage: target.lineage.as_ref(),
        buffers: trial
            .outcome
            .buffers
            .iter()
            .map(|buffer| (buffer.name.as_str(), Buffer { hex: Hex(&buffer.bytes) }))
            .collect(),
    });
    let diagnostics = report.diagnostics.iter().map(|diagnostic| Diagnostic {
        severity: diagnostic.severity,
        line: diagnostic.span.map(|span| span.line(&file.source)),
        other_line: diagnostic.other.map(|span| span.line(&file.source)),
        message: &diagnostic.message,
    });
    let result = CaseResult {
        version: VERSION,
        case: &file.name,
        verdict: report.verdict,
        suspect: report.suspect.as_deref(),
        reason: &report.reason,
        repeats: report.repeats,
        compared_bytes: report.compared_bytes,
        bounded_bytes: report.bounded_bytes,
        open_bytes: report.open_bytes,
        targets: targets.collect(),
        differences: differences(report),
        diagnostics: diagnostics.collect(),
        causes: trials
            .iter()
            .map(|trial| &trial.outcome.causes)
            .find(|it| !it.is_empty())
            .into_iter()
            .flatten()
            .collect(),
        notes: &report.notes,
        reported: file.link.as_ref().and_then(|link| link.reported.as_ref()).map(reported),
        suite: cells.map(grades),
    };
    write_line(out, &result)
}

fn grades(cells: &[Cell]) -> serde_json::Value {
    let grade = |cell: &Cell| json!({"target": cell.target, "grade": cell.grade.name(), "reason": cell.reason});
    let passed = cells.iter().all(|cell| cell.grade.exit_code() == 0);
    json!({"ok": passed, "grades": cells.iter().map(grade).collect::<Vec<_>>()})
}

fn differences(report: &Report) -> Vec<Difference<'_>> {
    let differing = report.buffers.iter().filter(|buffer| !buffer.first_differences.is_empty());
    let differences = differing.map(|buffer| Difference {
        buffer: &buffer.name,
        differing: buffer.differing,
        undecided: buffer.undecided,
        columns: &buffer.columns,
        first: &buffer.first_differences,
    });
    differences.collect()
}

fn reported(Reported { report, system, kerf_version }: &Reported) -> serde_json::Value {
    let target =
        |target @ TargetReport { id, status, standing, route, stage, message, log, lineage, .. }: &TargetReport| {
            json!({
                "id": id, "status": status, "standing": standing, "emulated": target.is_emulated(), "route": route,
                "stage": stage, "message": message, "log": log, "lineage": lineage,
            })
        };
    json!({
        "kerf_version": kerf_version, "system": system,
        "verdict": report.verdict, "suspect": report.suspect, "reason": report.reason, "repeats": report.repeats,
        "targets": report.targets.iter().map(target).collect::<Vec<_>>(), "differences": differences(report),
    })
}

/// `report` is of the case as it is, and gives the verdict where there is nothing to bisect.
pub fn write_bisection(out: &mut impl Write, case: &str, report: &Report, bisection: Option<&Bisection>) -> Result<()> {
    let (verdict, reason) = bisection.map_or((report.verdict, &report.reason), |it| (it.verdict, &it.reason));
    let summary = bisection.map(Bisection::sentences).unwrap_or_default();
    let result = json!({
        "version": VERSION, "case": case, "verdict": verdict, "reason": reason, "summary": summary,
        "target": bisection.map(|it| &it.target), "runs_for_good": bisection.map(|it| it.runs_for_good),
        "taken_as_right": bisection.and_then(|it| it.taken_as_right.as_ref()),
        "toolchains": bisection.map_or(&[][..], |it| &it.history.toolchains),
        "boundaries": bisection.map_or(&[][..], |it| &it.history.boundaries),
        "passes": bisection.map(|it| &it.passes),
    });
    write_line(out, &result)
}

pub fn write_error(out: &mut impl Write, case: &str, message: &str, line: Option<usize>) -> Result<()> {
    write_line(
        out,
        &json!({"version": VERSION, "case": case, "verdict": null, "error": {"message": message, "line": line}}),
    )
}

pub fn write_targets(out: &mut impl Write, targets: &[TargetInfo]) -> Result<()> {
    write_line(out, &json!({"version": VERSION, "targets": targets}))
}

fn write_line(out: &mut impl Write, value: &impl Serialize) -> Result<()> {
    let mut out = BufWriter::new(out);
    serde_json::to_writer(&mut out, value)?;
    writeln!(out)?;
    out.flush()
}

//! Expected against observed: the first values that differ, and what the targets that failed said.

use super::head;
use super::markdown::{block, code, folded, prose, table};
use crate::Finding;
use kerf_model::{Outcome, Stage, Status};
use kerf_verdict::{BufferReport, Cell, Mark, Row, Standing, TargetReport};

const MOST_BUFFERS: usize = 2;
const MOST_ROWS: usize = 6;
const MOST_FAILURES: usize = 2;
const MOST_OPEN_LOG_LINES: usize = 8;
const MOST_LOG_LINES: usize = 40;
const MOST_LOG_BYTES: usize = 3000;

pub fn section(finding: &Finding) -> Vec<String> {
    let report = finding.report();
    let mut blocks = Vec::new();
    let has_failed = |target: &&TargetReport| target.standing == Standing::Failed || target.stage == Some(Stage::Kerf);
    let trials = || report.targets.iter().zip(&finding.examination.trials);
    let mut failed: Vec<_> = trials().filter(|(target, _)| has_failed(target)).collect();
    // Targets that share a compiler mostly say the same.
    failed.dedup_by_key(|(target, _)| target.message.clone());
    for (target, trial) in failed.into_iter().take(MOST_FAILURES) {
        blocks.extend(failure(finding, target, &trial.outcome));
    }
    for target in &report.targets {
        let name = code(&target.id.to_string());
        let describe =
            |overrun: &String| format!("Expected: no write outside a buffer. {name} wrote {}.", prose(overrun));
        blocks.extend(target.overruns.first().map(describe));
    }
    let differing: Vec<_> = report.buffers.iter().filter(|buffer| !buffer.first_differences.is_empty()).collect();
    blocks.extend(differing.iter().take(MOST_BUFFERS).flat_map(|buffer| differences(buffer)));
    if differing.len() > MOST_BUFFERS {
        blocks.push(format!("In all, {} buffers differ.", differing.len()));
    }
    let traced = report.targets.iter().filter_map(|target| Some((target, target.lineage.as_ref()?)));
    for (target, lineage) in traced.take(MOST_FAILURES) {
        let (name, path) = (code(&target.id.to_string()), code(&lineage.path));
        blocks.push(format!("The instructions with which {name} computed {path}, each behind its result:"));
        blocks.push(block("text", &head(&lineage.lines().join("\n"), usize::MAX, 2 * MOST_LOG_BYTES)));
    }
    blocks
}

fn failure(
    finding: &Finding,
    target: &TargetReport,
    Outcome { status, stage, message, log, .. }: &Outcome,
) -> Vec<String> {
    let expected = match (stage, status) {
        (Some(Stage::Run | Stage::Kerf), _) => "the kernel runs to its end",
        (_, Status::CompileError) => "the kernel compiles",
        _ if finding.plan.job.language.is_native() || finding.plan.may_be_refused => {
            "the kernel compiles, or is refused with a message"
        }
        _ => "the kernel compiles",
    };
    let place = stage.map(|stage| format!(" in the {} stage", stage.name())).unwrap_or_default();
    let name = code(&target.id.to_string());
    let mut blocks = vec![format!("Expected: {expected}. Observed on {name}: {}{place}.", status.name())];
    let message = message.as_deref().unwrap_or_default().trim();
    let printed = if log.contains(message) { log.trim().into() } else { format!("{message}\n{}", log.trim()) };
    let (shown, lines) = (head(&printed, MOST_LOG_LINES, MOST_LOG_BYTES), printed.lines().count());
    if shown.len() < printed.len() || lines > MOST_OPEN_LOG_LINES {
        let summary = match shown.len() < printed.len() {
            true => format!("The start of its output, of {lines} lines; <code>kerf run --save DIR</code> keeps all"),
            false => "Its output".into(),
        };
        blocks.push(block("text", &head(message, 4, 600)));
        blocks.push(folded(&summary, &block("text", &shown)));
    } else if !shown.trim().is_empty() {
        blocks.push(block("text", &shown));
    }
    blocks
}

fn differences(buffer: &BufferReport) -> [String; 2] {
    let rows = &buffer.first_differences[..buffer.first_differences.len().min(MOST_ROWS)];
    let heading = |column: &String| match column.as_str() {
        "expect" => "Expected by the case".into(),
        "ref" => "Expected by `ref`".into(),
        _ => code(column),
    };
    let head = ["Value".into(), "Type".into()].into_iter().chain(buffer.columns.iter().map(heading)).collect();
    let row = |row: &Row| {
        let cells = row.cells.iter().map(|cell| cell.as_ref().map(value).unwrap_or_default());
        [code(&row.path), row.scalar.to_string()].into_iter().chain(cells).collect()
    };
    let lines: Vec<Vec<String>> = [head].into_iter().chain(rows.iter().map(row)).collect();
    let (count, how) =
        if buffer.differing > 0 { (buffer.differing, "") } else { (buffer.undecided, ", perhaps legally") };
    let shown = if count > rows.len() as u64 { format!("; these are the first {}", rows.len()) } else { String::new() };
    let noun = if buffer.values == 1 { "value" } else { "values" };
    let verb = if count == 1 { "differs" } else { "differ" };
    [format!("In {}, {count} of {} {noun} {verb}{how}{shown}.", code(&buffer.name), buffer.values), table(&lines)]
}

fn value(Cell { value, hex, mark, allowed, .. }: &Cell) -> String {
    // Bits tell nothing more about a small number.
    let is_small = value.parse::<i64>().is_ok_and(|number| number.unsigned_abs() < 256);
    let number = if is_small { value.clone() } else { format!("{value} ({hex})") };
    match (mark, allowed) {
        (Mark::Wrong | Mark::Disputed, _) => format!("**{number}**"),
        (Mark::Open, _) => format!("{number}, open"),
        (_, Some(allowed)) => format!("{number}, allows {allowed}"),
        _ => number,
    }
}

//! Results for a person at a terminal. Colour is dropped where the output is not one.

use super::{diagnostic, inert};
use crate::case_file::CaseFile;
use anstyle::{AnsiColor, Style};
use kerf_bisect::{Bisection, State, Toolchain};
use kerf_link::Reported;
use kerf_model::{Status, TargetInfo};
use kerf_verdict::{BufferReport, Mark, Repeats, Report, Standing, TargetReport};
use std::io::{Result, Write};

pub(super) const PLAIN: Style = Style::new();
pub(super) const BOLD: Style = PLAIN.bold();
pub(super) const DIM: Style = PLAIN.dimmed();
pub(super) const GOOD: Style = AnsiColor::Green.on_default();
pub(super) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(super) const UNSURE: Style = AnsiColor::Yellow.on_default();

const MOST_LOG_LINES: usize = 20;
const MOST_DIAGNOSTICS: usize = 10;

/// Every line is set off, so that nothing in it can pass for a result of this machine.
pub fn write_reported(out: &mut impl Write, file: &CaseFile, reported: &Reported) -> Result<()> {
    let Reported { report, system, kerf_version } = reported;
    let mut text = format!("with kerf {} on {}\n", inert(kerf_version), inert(system)).into_bytes();
    write_report(&mut text, &CaseFile::of_text("reported".into(), &file.source), report)?;
    writeln!(out, "{BOLD}The link's sender reports this, and kerf has not checked it:{BOLD:#}")?;
    String::from_utf8_lossy(&text).lines().try_for_each(|line| writeln!(out, "{}", format!("| {line}").trim_end()))?;
    writeln!(out)
}

pub fn write_verdict(out: &mut impl Write, name: &str, report: &Report) -> Result<()> {
    let style = match report.verdict.exit_code() {
        0 => GOOD.bold(),
        3 => UNSURE.bold(),
        _ => BAD,
    };
    let rounds = report.repeats.map(|Repeats { seen, of }| format!(" in {seen} of {of} runs")).unwrap_or_default();
    writeln!(out, "{BOLD}{}{BOLD:#}: {style}{}{style:#}{rounds}", inert(name), report.verdict.name())?;
    writeln!(out, "  {}", inert(&report.reason))?;
    if let Some(suspect) = &report.suspect {
        writeln!(out, "  suspect: {BOLD}{}{BOLD:#}", inert(suspect))?;
    }
    Ok(())
}

pub fn write_report(out: &mut impl Write, file: &CaseFile, report: &Report) -> Result<()> {
    write_verdict(out, &file.name, report)?;
    writeln!(out)?;
    write_table(out, report.targets.iter().map(target_row).collect())?;
    report.targets.iter().try_for_each(|target| write_trouble(out, target))?;
    for buffer in report.buffers.iter().filter(|buffer| !buffer.first_differences.is_empty()) {
        writeln!(out)?;
        write_differences(out, buffer)?;
    }
    report.targets.iter().try_for_each(|target| write_lineage(out, target))?;
    if !report.notes.is_empty() || !report.diagnostics.is_empty() {
        writeln!(out)?;
    }
    for diagnostic in report.diagnostics.iter().take(MOST_DIAGNOSTICS) {
        write!(out, "{}", diagnostic::render(file, diagnostic))?;
    }
    let unshown = report
        .diagnostics
        .len()
        .checked_sub(MOST_DIAGNOSTICS + 1)
        .map(|more| format!("--json lists {} more", more + 1));
    unshown.iter().chain(&report.notes).try_for_each(|note| writeln!(out, "  {DIM}note: {}{DIM:#}", inert(note)))
}

fn target_row(target: &TargetReport) -> Vec<(Style, String)> {
    let style = match target.standing {
        Standing::Right => GOOD,
        Standing::Wrong | Standing::Failed => BAD,
        Standing::Unjudged if target.status == Status::Ran => PLAIN,
        Standing::Disputed | Standing::Unjudged => UNSURE,
    };
    vec![
        (PLAIN, target.id.to_string()),
        (style, target.state()),
        (DIM, if target.route.contains('>') { target.route.clone() } else { String::new() }),
        (DIM, target.resources.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ")),
    ]
}

/// Why a target failed, what it wrote outside its buffers, and what its compiler said of that.
fn write_trouble(out: &mut impl Write, target: &TargetReport) -> Result<()> {
    let overruns = target.overruns.iter().map(|overrun| format!("wrote {overrun}"));
    let message =
        inert(&target.message.iter().cloned().chain(overruns).collect::<Vec<_>>().join("\n")).replace('\n', "\n    ");
    if message.is_empty() {
        return Ok(());
    }
    let stage =
        target.stage.filter(|_| target.standing == Standing::Failed).map(|stage| format!(" ({} stage)", stage.name()));
    writeln!(out, "\n  {BOLD}{}{BOLD:#}{}: {message}", inert(&target.id.to_string()), stage.unwrap_or_default())?;
    let log = inert(&target.log);
    let mut lines = log.lines().filter(|line| !line.trim().is_empty() && line.trim() != message);
    lines.by_ref().take(MOST_LOG_LINES).try_for_each(|line| writeln!(out, "    {DIM}| {line:.200}{DIM:#}"))?;
    match lines.count() {
        0 => Ok(()),
        more => writeln!(out, "    {DIM}| and {more} more lines, which --json and --save have{DIM:#}"),
    }
}

fn write_lineage(out: &mut impl Write, target: &TargetReport) -> Result<()> {
    let Some(lineage) = &target.lineage else { return Ok(()) };
    writeln!(out, "\n  {BOLD}{}{BOLD:#} computed {} so:", inert(&target.id.to_string()), inert(&lineage.path))?;
    lineage.lines().iter().try_for_each(|line| writeln!(out, "    {}", inert(line)))
}

fn write_differences(out: &mut impl Write, buffer: &BufferReport) -> Result<()> {
    let header =
        [&buffer.name, &"type".into()].into_iter().chain(&buffer.columns).map(|title| (BOLD, title.clone())).collect();
    let rows = buffer.first_differences.iter().map(|row| {
        let cells = row.cells.iter().map(|cell| match cell {
            None => (DIM, "-".into()),
            Some(cell) => {
                let (style, sign) = match cell.mark {
                    Mark::Same | Mark::Within => (PLAIN, ""),
                    Mark::Open => (DIM, " open"),
                    Mark::Wrong => (BAD, " !"),
                    Mark::Disputed | Mark::Undecided => (UNSURE, " ?"),
                };
                let allowed = cell.allowed.as_ref().map(|allowed| format!(", allows {allowed}")).unwrap_or_default();
                (style, format!("{} ({}){allowed}{sign}", cell.value, cell.hex))
            }
        });
        [(PLAIN, row.path.clone()), (DIM, row.scalar.to_string())].into_iter().chain(cells).collect()
    });
    write_table(out, std::iter::once(header).chain(rows).collect())?;
    let differing = if buffer.differing > 0 { buffer.differing } else { buffer.undecided };
    match differing - buffer.first_differences.len() as u64 {
        0 => Ok(()),
        more => writeln!(out, "  {DIM}and {more} more{DIM:#}"),
    }
}

pub fn write_bisection(out: &mut impl Write, name: &str, bisection: &Bisection) -> Result<()> {
    let Bisection { verdict, reason, history, .. } = bisection;
    writeln!(out, "{BOLD}{}{BOLD:#}: {BAD}{}{BAD:#}\n  {}\n", inert(name), verdict.name(), inert(reason))?;
    let row = |Toolchain { target, name, state, remark }: &Toolchain| {
        let style = match state {
            State::Good => GOOD,
            State::Bad => BAD,
            State::Skipped => UNSURE,
        };
        let remark = remark.clone().unwrap_or_default();
        vec![(PLAIN, name.clone()), (style, state.name().into()), (DIM, target.to_string()), (DIM, remark)]
    };
    write_table(out, history.toolchains.iter().map(row).collect())?;
    writeln!(out)?;
    bisection.sentences().iter().try_for_each(|sentence| writeln!(out, "  {}", inert(sentence)))
}

pub fn write_targets(out: &mut impl Write, targets: &[TargetInfo]) -> Result<()> {
    let row = |target: &TargetInfo| {
        let state = match (target.available, target.compile_only) {
            (true, _) if target.id.is_pattern() => (PLAIN, "runner".into()),
            (true, false) if target.id.options.emulated => (GOOD, "emulated".into()),
            (true, false) => (GOOD, "available".into()),
            (true, true) => (GOOD, "compile only".into()),
            (false, _) => (DIM, "unavailable".into()),
        };
        let features =
            if target.features.is_empty() { String::new() } else { format!("; {}", target.features.join(" ")) };
        vec![(BOLD, target.id.to_string()), state, (PLAIN, format!("{}{features}", target.detail))]
    };
    write_table(out, targets.iter().map(row).collect())
}

pub(super) fn write_table(out: &mut impl Write, rows: Vec<Vec<(Style, String)>>) -> Result<()> {
    let width = |column: usize| rows.iter().map(|row| row[column].1.chars().count()).max().unwrap_or(0);
    let widths = Vec::from_iter((0..rows.first().map_or(0, Vec::len)).map(width));
    for row in &rows {
        let last = row.iter().rposition(|(_, text)| !text.is_empty()).unwrap_or(0);
        for (column, (style, text)) in row.iter().enumerate().take(last + 1) {
            let width = if column == last { 0 } else { widths[column] };
            write!(out, "  {style}{:width$}{style:#}", inert(text))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

//! `kerf run` over a folder, or with `--junit`.

use super::run::{Arguments, Examined, Pools};
use crate::examining::Malformed;
use crate::exit;
use crate::output::{diagnostic, grid, json, junit, terminal};
use crate::suite::{self, Cell, Grade, Row, folder};
use anstream::adapter::strip_str;
use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use std::io::Write;
use std::path::Path;
use std::time::Instant;

pub async fn execute(arguments: &Arguments) -> Result<u8> {
    arguments.junit.as_deref().map(claim).transpose()?;
    let mut rows = Vec::new();
    let ended = run_cases(arguments, &mut rows).await;
    rows.extend(match &ended {
        Ok(()) => suite::objection(&rows).inspect(|row| diagnostic::print_note(&row.cells[0].reason)),
        Err(error) => Some(Row::of_suite(Grade::Malformed, &format!("{error:#}"))),
    });
    let written = arguments.junit.as_deref().map(|path| junit::write(path, &rows)).transpose();
    ended?;
    if !arguments.json {
        grid::write(&mut anstream::stdout(), &rows)?;
    }
    written.map(|_| exit::gravest(rows.iter().map(Row::exit_code)))
}

/// Tries the file out, and keeps an earlier run's results from passing for those of a run that is killed.
fn claim(path: &Path) -> Result<()> {
    ensure!(!folder::is_case(path), "--junit would replace the case {}; name an .xml file", path.display());
    // The reader of a pipe or a device would get two documents.
    if junit::is_stream(path) {
        return Ok(());
    }
    junit::write(path, &[Row::of_suite(Grade::Missing, "the run did not finish")])
}

async fn run_cases(arguments: &Arguments, rows: &mut Vec<Row>) -> Result<()> {
    let cases = folder::expand(&arguments.cases)?;
    let mut pools = Pools::new().await?;
    let style = ProgressStyle::with_template("{pos} of {len} cases, {elapsed}")?;
    let progress = ProgressBar::new(cases.len() as u64).with_style(style);
    for path in &cases {
        progress.tick();
        let started = Instant::now();
        let (case, cells, details) = match pools.examine(path, arguments).await? {
            Ok(examined) => {
                let cells =
                    suite::grade(&examined.plan, &examined.examination, &arguments.targets, examined.pool).await;
                let details = progress.suspend(|| show(&examined, &cells, arguments))?;
                (examined.file.name, cells, details)
            }
            Err(malformed) => {
                progress.suspend(|| malformed.show(arguments.json))?;
                let Malformed { case, message, rendered, .. } = malformed;
                (case, vec![Cell::of_case(Grade::Malformed, &message)], rendered)
            }
        };
        rows.push(Row { case, cells, details: strip_str(&details).to_string(), time: started.elapsed() });
        progress.inc(1);
    }
    progress.finish_and_clear();
    Ok(())
}

/// Gives the case's whole report, which a terminal gets only for a failure.
fn show(examined: &Examined, cells: &[Cell], arguments: &Arguments) -> Result<String> {
    let (Examined { file, examination, .. }, mut stdout) = (examined, anstream::stdout());
    let mut report = Vec::new();
    terminal::write_report(&mut report, file, &examination.report)?;
    let report = String::from_utf8(report)?;
    if arguments.json {
        json::write_graded(&mut stdout, file, examination, Some(cells))?;
    } else if cells.iter().any(|cell| matches!(cell.grade, Grade::Fail(_) | Grade::Undefined | Grade::KerfFault)) {
        writeln!(stdout, "{report}")?;
    }
    examined.save(arguments)?;
    Ok(report)
}

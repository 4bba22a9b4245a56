//! A suite's results for a terminal: a table of cases by targets, the reasons, and a tally.

use super::spelled_out;
use super::terminal::{BAD, BOLD, DIM, GOOD, PLAIN, UNSURE, write_table};
use crate::suite::{Cell, Grade, Row};
use anstyle::Style;
use std::io::{Result, Write};

pub fn write(out: &mut impl Write, rows: &[Row]) -> Result<()> {
    let cells = || rows.iter().flat_map(|row| row.cells.iter().map(move |cell| (row, cell)));
    let mut columns = grouped(cells(), |(_, cell)| cell.column());
    columns.sort_by_key(|(_, cells)| cells[0].1.target.is_none());
    let titles = ["case"].into_iter().chain(columns.iter().map(|(title, _)| *title));
    let line = |row: &Row| {
        let marks = columns.iter().map(|(title, _)| {
            let own = row.cells.iter().filter(|cell| cell.column() == *title);
            own.max_by_key(|cell| cell.grade.exit_code() != 0).map_or((DIM, "-".into()), |cell| mark(cell.grade))
        });
        [(PLAIN, spelled_out(&row.case))].into_iter().chain(marks).collect()
    };
    let header = titles.map(|title| (BOLD, spelled_out(title))).collect();
    write_table(out, [header].into_iter().chain(rows.iter().map(line)).collect())?;
    writeln!(out)?;

    // A missing device has the same reason in every row.
    let explained = cells().filter(|(_, cell)| !matches!(cell.grade, Grade::Pass | Grade::Compiled));
    let mut reasons = grouped(explained, |(_, cell)| (cell.grade, cell.column(), &cell.reason));
    reasons.sort_by_key(|((grade, ..), _)| grade.exit_code() != 0);
    for (_, alike) in &reasons {
        write_reason(out, alike)?;
    }
    if !reasons.is_empty() {
        writeln!(out)?;
    }

    let grades = grouped(cells(), |(_, cell)| cell.grade);
    let tally = Vec::from_iter(grades.iter().map(|(grade, cells)| format!("{} {}", cells.len(), grade.name())));
    let (style, result) = match crate::exit::gravest(rows.iter().map(Row::exit_code)) {
        0 => (GOOD.bold(), "passed"),
        crate::exit::INCONCLUSIVE => (UNSURE.bold(), "is inconclusive"),
        _ => (BAD, "failed"),
    };
    writeln!(out, "{style}The suite {result}{style:#}: {}", tally.join(", "))
}

fn write_reason(out: &mut impl Write, alike: &[(&Row, &Cell)]) -> Result<()> {
    let ((row, cell), more) = (alike[0], alike.len() - 1);
    let (style, word) = mark(cell.grade);
    let others = if more > 0 { format!(" and {more} more") } else { String::new() };
    let target = cell.target.as_ref().map(|target| format!(" on {target}")).unwrap_or_default();
    let text = spelled_out(&format!("{}{others}{target}: {}", row.case, cell.reason));
    writeln!(out, "  {style}{word}{style:#} {text}")
}

/// What fails the suite is in capitals, to stand out in a log without colour.
fn mark(grade: Grade) -> (Style, String) {
    match (grade, grade.exit_code()) {
        (Grade::Pass | Grade::Compiled, _) => (GOOD, grade.name().into()),
        (_, 0) => (DIM, grade.name().into()),
        (_, code) => (if code == 3 { UNSURE } else { BAD }, grade.name().to_uppercase()),
    }
}

/// In the order of each key's first item.
fn grouped<T, K: PartialEq>(items: impl Iterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<(K, Vec<T>)> {
    let mut groups: Vec<(K, Vec<T>)> = Vec::new();
    for item in items {
        let key = key(&item);
        match groups.iter_mut().find(|(known, _)| *known == key) {
            Some((_, group)) => group.push(item),
            None => groups.push((key, vec![item])),
        }
    }
    groups
}

//! A suite's results as JUnit XML: a `testsuite` for each case, with a `testcase` for each target.

use super::save::write_atomically;
use super::{spelled_out, spelled_out_lines};
use crate::suite::{Cell, Grade, Row};
use anyhow::Context;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use std::fs::File;
use std::io::{Result, Write};
use std::path::Path;

pub fn write(path: &Path, rows: &[Row]) -> anyhow::Result<()> {
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    write_group(&mut xml, "testsuites", "kerf", rows, |xml| {
        rows.iter().try_for_each(|row| {
            write_group(xml, "testsuite", &row.case, std::slice::from_ref(row), |xml| {
                row.cells.iter().try_for_each(|cell| write_test(xml, row, cell))
            })
        })
    })?;
    let text = [xml.into_inner(), b"\n".into()].concat();
    if !is_stream(path) {
        return write_atomically(path, &text);
    }
    let written = File::options().append(true).open(path).and_then(|mut stream| stream.write_all(&text));
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// `/dev/stdout` is one even where it leads to a log file, which must not be replaced.
pub fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|name| path.starts_with(name))
        || path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir())
}

/// A missing device is an error and no skip, since many readers never see the exit code.
fn element_of(grade: Grade) -> Option<&'static str> {
    match grade {
        Grade::Pass => None,
        Grade::Compiled | Grade::ExpectedFailure | Grade::Skip | Grade::Inconclusive => Some("skipped"),
        Grade::Fail(_) | Grade::UnexpectedPass => Some("failure"),
        Grade::Missing | Grade::Undefined | Grade::Malformed | Grade::KerfFault => Some("error"),
    }
}

fn write_group(
    xml: &mut Writer<Vec<u8>>,
    tag: &str,
    name: &str,
    rows: &[Row],
    contents: impl FnOnce(&mut Writer<Vec<u8>>) -> Result<()>,
) -> Result<()> {
    let cells = || rows.iter().flat_map(|row| &row.cells);
    let count = |element| cells().filter(|cell| element_of(cell.grade) == Some(element)).count().to_string();
    let attributes = [
        ("name", spelled_out(name)),
        ("tests", cells().count().to_string()),
        ("failures", count("failure")),
        ("errors", count("error")),
        ("skipped", count("skipped")),
        ("time", format!("{:.3}", rows.iter().map(|row| row.time.as_secs_f64()).sum::<f64>())),
    ];
    let attributes = attributes.iter().map(|(name, value)| (*name, value.as_str()));
    xml.create_element(tag).with_attributes(attributes).write_inner_content(contents).map(drop)
}

fn write_test(xml: &mut Writer<Vec<u8>>, row: &Row, cell: &Cell) -> Result<()> {
    let [case, target, reason] = [&row.case, cell.column(), &cell.reason].map(spelled_out);
    // Targets run side by side, and readers add the tests' times up.
    let time = format!("{:.3}", row.time.as_secs_f64() / row.cells.len() as f64);
    let attributes = [("classname", &*case), ("name", &*target), ("time", &*time)];
    let test = xml.create_element("testcase").with_attributes(attributes);
    let Some(element) = element_of(cell.grade) else { return test.write_empty().map(drop) };
    let write_status = |xml: &mut Writer<Vec<u8>>| {
        let status = xml.create_element(element).with_attributes([("type", cell.grade.name()), ("message", &*reason)]);
        match cell.grade.exit_code() {
            0 => status.write_empty().map(drop),
            _ => status.write_text_content(BytesText::new(&spelled_out_lines(&row.details))).map(drop),
        }
    };
    test.write_inner_content(write_status).map(drop)
}

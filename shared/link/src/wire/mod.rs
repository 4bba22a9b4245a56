//! The line of JSON in a link of version 1. Links outlive releases, so it shares no type with the rest of kerf.
//!
//! A field may be added, since readers skip what they do not know. None is removed or changes its meaning.

mod bounds;
mod names;

use crate::{Reported, Shared};
use kerf_model::{Diagnostic, Executed, Resources, Scalar, Span};
use kerf_verdict::{BufferReport, Lineage, Repeats, Standing, TargetReport};
use names::{Named, named_if_any};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Header {
    extension: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    panes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    report: Option<Report>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Report {
    kerf: String,
    system: String,
    verdict: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    suspect: Option<String>,
    reason: String,
    /// Seen, and of how many.
    #[serde(skip_serializing_if = "Option::is_none")]
    repeats: Option<[u32; 2]>,
    /// Compared, bounded and open.
    bytes: [u64; 3],
    targets: Vec<Target>,
    buffers: Vec<Buffer>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    diagnostics: Vec<Remark>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

/// Without the compiler's options, which have the sender's folders in them.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Target {
    id: String,
    status: String,
    standing: String,
    route: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    stage: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    log: String,
    /// Each kernel's registers, scratch and shared memory.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    resources: Vec<(String, [Option<u64>; 3])>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    overruns: Vec<String>,
    /// The value's path, and each instruction with its result.
    #[serde(skip_serializing_if = "Option::is_none")]
    lineage: Option<(String, Vec<[String; 2]>)>,
}

#[derive(Serialize, Deserialize)]
struct Buffer {
    name: String,
    #[serde(rename = "type")]
    ty: String,
    columns: Vec<String>,
    /// All, differing, undecided, bounded and open.
    values: [u64; 5],
    rows: Vec<Row>,
}

#[derive(Serialize, Deserialize)]
struct Row {
    path: String,
    offset: u64,
    #[serde(rename = "type")]
    scalar: String,
    cells: Vec<Option<Cell>>,
}

#[derive(Serialize, Deserialize)]
struct Cell {
    /// In hex.
    bits: String,
    mark: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    allowed: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    open: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Remark {
    severity: String,
    message: String,
    /// Its own place in the case and the other one, each from byte to byte.
    spans: [Option<[u32; 2]>; 2],
}

fn all<T, U>(items: Vec<T>, read: impl FnMut(T) -> Option<U>) -> Option<Vec<U>> {
    items.into_iter().map(read).collect()
}

impl Header {
    pub fn of(Shared { extension, reported, panes, .. }: &Shared) -> Self {
        Self { extension: extension.clone(), panes: panes.clone(), report: reported.as_ref().map(Report::of) }.bounded()
    }

    /// `None` if the report contradicts itself.
    pub fn into_shared(self, case: &str) -> Option<Shared> {
        let Self { extension, panes, report } = self.bounded();
        let reported = report.map_or(Some(None), |report| report.read(case).map(Some))?;
        Some(Shared { case: case.into(), extension, reported, panes })
    }
}

impl Report {
    fn of(Reported { report, system, kerf_version }: &Reported) -> Self {
        Self {
            kerf: kerf_version.clone(),
            system: system.clone(),
            verdict: report.verdict.wire_name(),
            suspect: report.suspect.clone(),
            reason: report.reason.clone(),
            repeats: report.repeats.map(|Repeats { seen, of }| [seen, of]),
            bytes: [report.compared_bytes, report.bounded_bytes, report.open_bytes],
            targets: report.targets.iter().map(Target::of).collect(),
            buffers: report.buffers.iter().map(Buffer::of).collect(),
            diagnostics: report.diagnostics.iter().map(Remark::of).collect(),
            notes: report.notes.clone(),
        }
    }

    fn read(self, case: &str) -> Option<Reported> {
        let [compared_bytes, bounded_bytes, open_bytes] = self.bytes;
        if self.repeats.is_some_and(|[seen, of]| seen > of) {
            return None;
        }
        let report = kerf_verdict::Report {
            verdict: Named::named(&self.verdict)?,
            suspect: self.suspect,
            reason: self.reason,
            repeats: self.repeats.map(|[seen, of]| Repeats { seen, of }),
            compared_bytes,
            bounded_bytes,
            open_bytes,
            targets: all(self.targets, Target::read)?,
            buffers: all(self.buffers, Buffer::read)?,
            diagnostics: all(self.diagnostics, |remark| remark.read(case))?,
            notes: self.notes,
        };
        Some(Reported { report, system: self.system, kerf_version: self.kerf })
    }
}

impl Target {
    fn of(target: &TargetReport) -> Self {
        let resources = |it: &Resources| (it.entry.clone(), [it.registers, it.scratch_bytes, it.shared_bytes]);
        Self {
            id: target.id.to_string(),
            status: target.status.wire_name(),
            standing: target.standing.wire_name(),
            route: target.route.clone(),
            stage: target.stage.map(Named::wire_name),
            message: target.message.clone(),
            log: if target.standing == Standing::Right { String::new() } else { target.log.clone() },
            resources: target.resources.iter().map(resources).collect(),
            overruns: target.overruns.clone(),
            lineage: target.lineage.clone().map(|Lineage { path, instructions }| {
                (path, instructions.into_iter().map(|it| [it.instruction, it.result]).collect())
            }),
        }
    }

    fn read(self) -> Option<TargetReport> {
        let resources = |(entry, [registers, scratch_bytes, shared_bytes]): (String, [Option<u64>; 3])| Resources {
            entry,
            registers,
            scratch_bytes,
            shared_bytes,
        };
        Some(TargetReport {
            id: self.id.parse().ok()?,
            status: Named::named(&self.status)?,
            standing: Named::named(&self.standing)?,
            route: self.route,
            stage: named_if_any(self.stage)?,
            message: self.message,
            log: self.log,
            compiler: None,
            resources: self.resources.into_iter().map(resources).collect(),
            overruns: self.overruns,
            lineage: self.lineage.map(|(path, all)| Lineage {
                path,
                instructions: all.into_iter().map(|[instruction, result]| Executed { instruction, result }).collect(),
            }),
        })
    }
}

impl Buffer {
    fn of(buffer: &BufferReport) -> Self {
        Self {
            name: buffer.name.clone(),
            ty: buffer.ty.clone(),
            columns: buffer.columns.clone(),
            values: [buffer.values, buffer.differing, buffer.undecided, buffer.bounded, buffer.open],
            rows: buffer.first_differences.iter().map(Row::of).collect(),
        }
    }

    fn read(self) -> Option<BufferReport> {
        let Self { name, ty, columns, values: counts @ [values, differing, undecided, bounded, open], rows } = self;
        let is_consistent = values <= kerf_model::limits::BUFFER_BYTES.most
            && counts.iter().all(|&count| count <= values)
            && rows.len() as u64 <= if differing > 0 { differing } else { undecided }
            && rows.iter().all(|row| row.cells.len() == columns.len());
        let first_differences = all(rows, Row::read).filter(|_| is_consistent)?;
        Some(BufferReport { name, ty, columns, values, differing, undecided, bounded, open, first_differences })
    }
}

impl Row {
    fn of(row: &kerf_verdict::Row) -> Self {
        let cells = row.cells.iter().map(|cell| cell.as_ref().map(Cell::of)).collect();
        Self { path: row.path.clone(), offset: row.offset, scalar: row.scalar.wire_name(), cells }
    }

    fn read(self) -> Option<kerf_verdict::Row> {
        let scalar = Scalar::named(&self.scalar).filter(|_| self.offset < kerf_model::limits::BUFFER_BYTES.most)?;
        let cells = all(self.cells, |cell| cell.map_or(Some(None), |cell| cell.read(scalar).map(Some)))?;
        Some(kerf_verdict::Row { path: self.path, offset: self.offset, scalar, cells })
    }
}

impl Cell {
    fn of(cell: &kerf_verdict::Cell) -> Self {
        Self {
            bits: cell.hex.trim_start_matches("0x").into(),
            mark: cell.mark.wire_name(),
            allowed: cell.allowed.clone(),
            open: cell.open.map(Named::wire_name),
        }
    }

    fn read(self, scalar: Scalar) -> Option<kerf_verdict::Cell> {
        let bits = u64::from_str_radix(&self.bits, 16).ok().filter(|&bits| bits <= scalar.mask())?;
        let (mark, open) = (Named::named(&self.mark)?, named_if_any(self.open)?);
        Some(kerf_verdict::Cell {
            value: scalar.decimal(bits),
            hex: scalar.hex(bits),
            mark,
            allowed: self.allowed,
            open,
        })
    }
}

impl Remark {
    fn of(diagnostic: &Diagnostic) -> Self {
        let spans = [diagnostic.span, diagnostic.other].map(|span| span.map(|Span { start, end }| [start, end]));
        Self { severity: diagnostic.severity.wire_name(), message: diagnostic.message.clone(), spans }
    }

    /// A span that is no part of the case is dropped.
    fn read(self, case: &str) -> Option<Diagnostic> {
        let within = |[start, end]: [u32; 2]| Some(Span { start, end }).filter(|it| case.get(it.range()).is_some());
        let [span, other] = self.spans.map(|span| span.and_then(within));
        Some(Diagnostic { severity: Named::named(&self.severity)?, message: self.message, span, other })
    }
}

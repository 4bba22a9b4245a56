//! The last examination, which stays in the coordinator. The page asks only for what it draws.

use crate::messages::{OVERVIEW_TILES, Source, TILES, Window, WindowQuery, WriteUp};
use kerf_case::Plan;
use kerf_model::Status;
use kerf_report::Finding;
use kerf_verdict::{Bench, Examination, Image, Selection, Sheet, Strip};
use std::cell::OnceCell;

/// How many of the tiles come before the table's first row, where there is a choice.
const TILES_BEFORE: u64 = 8;

pub struct Findings {
    source: Source,
    plan: Plan,
    examination: Examination,
    sheets: Vec<OnceCell<Sheet>>,
}

impl Findings {
    pub fn new(source: Source, plan: Plan, examination: Examination) -> Self {
        let sheets = examination.report.buffers.iter().map(|_| OnceCell::new()).collect();
        Self { source, plan, examination, sheets }
    }

    /// A question about an earlier examination may still come, and name a buffer that this one lacks.
    fn sheet(&self, buffer: usize) -> Option<&Sheet> {
        Some(self.sheets.get(buffer)?.get_or_init(|| Sheet::new(&self.plan, &self.examination, buffer)))
    }

    pub fn overview(&self, buffer: usize) -> Option<Strip> {
        Some(self.sheet(buffer)?.open(&self.plan, &self.examination).strip(0..u64::MAX, OVERVIEW_TILES))
    }

    pub fn window(&self, WindowQuery { buffer, only_differences, skip, take }: WindowQuery) -> Option<Window> {
        let sheet = self.sheet(buffer)?;
        let element = |place| if only_differences { sheet.difference(place) } else { Some(place) };
        let last_start = self.examination.report.buffers[buffer].values.saturating_sub(TILES);
        let start = element(skip)?.saturating_sub(TILES_BEFORE).min(last_start);
        let open = sheet.open(&self.plan, &self.examination);
        let rows = (skip..skip + take).map_while(|place| open.row(element(place)?)).collect();
        Some(Window { rows, around: open.strip(start..start + TILES, TILES) })
    }

    pub fn images(&self) -> Vec<Image> {
        kerf_verdict::images(&self.plan, &self.examination)
    }

    /// A finding is run a few more times for its rate. A hang is not, since WebGPU cannot stop one.
    pub async fn write_up(&self, link: Option<&str>, system: &str, bench: &impl Bench) -> WriteUp {
        let Self { source, plan, examination, .. } = self;
        let Examination { report, trials } = examination;
        let mut measured = None;
        if trials.iter().all(|trial| trial.outcome.status != Status::Timeout) {
            let targets = trials.iter().map(|trial| trial.target.clone()).collect();
            let selection = Selection { targets, named: trials.iter().all(|trial| trial.named) };
            let first = Examination { report: report.clone(), trials: trials.clone() };
            let again =
                measured.insert(kerf_report::measure_rate(plan, &selection, first, bench, super::tools::seconds).await);
            kerf_verdict::add_lineages(plan, again, bench).await;
        }
        let examination = measured.as_ref().unwrap_or(examination);
        let finding =
            Finding { case: &source.text, extension: source.file_extension(), plan, examination, link, system };
        WriteUp { markdown: kerf_report::issue(&finding).markdown, html: kerf_report::html_reproducer(&finding) }
    }
}

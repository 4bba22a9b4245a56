//! Asks an emulator how it came to a wrong value.

use crate::{Bench, Examination, Lineage, Mark, Standing, Verdict};
use kerf_case::{Plan, Tolerance};
use kerf_model::{Job, Question};

/// Runs each emulated target that differs once more, so it is for results that a person will read.
pub async fn add_lineages(plan: &Plan, Examination { report, .. }: &mut Examination, bench: &impl Bench) {
    if report.verdict != Verdict::Mismatch {
        return;
    }
    for target in report.targets.iter_mut().filter(|target| target.is_emulated() && target.lineage.is_none()) {
        let name = target.id.to_string();
        // Sorted values are not in the places that they were stored to.
        let mut in_place =
            report.buffers.iter().zip(&plan.outputs).filter(|(_, it)| it.tolerance != Some(Tolerance::Unordered));
        let first = in_place.find_map(|(buffer, output)| {
            let column = buffer.columns.iter().position(|column| *column == name)?;
            let differs = |mark: Mark| matches!(mark, Mark::Wrong | Mark::Disputed);
            let mut rows = buffer.first_differences.iter();
            Some((output.buffer, rows.find(|row| row.cells[column].as_ref().is_some_and(|cell| differs(cell.mark)))?))
        });
        let Some((buffer, row)) = first.filter(|_| target.standing != Standing::Right) else { continue };
        let job = Job { question: Some(Question { buffer, offset: row.offset as usize }), ..plan.job.clone() };
        let instructions = bench.run(&target.id, &job, false).await.outcome.lineage;
        target.lineage = (!instructions.is_empty()).then(|| Lineage { path: row.path.clone(), instructions });
    }
}

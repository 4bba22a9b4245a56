//! How often a finding shows, in workers that have run nothing else.

use futures::future::join_all;
use kerf_case::Plan;
use kerf_verdict::{Again, Bench, Examination, Repeats, Selection, Standing, Trial, Verdict, examine};

const RUNS: u32 = 5;
/// After this, no further run starts.
const PATIENCE_SECONDS: f64 = 30.0;
/// Each takes the whole timeout, so those after the first go side by side.
const RUNS_OF_A_HANG: u32 = 3;

/// The first run that has a finding, with its rate. A case's own `repeat` has measured that already.
/// `seconds` is any clock.
pub async fn measure_rate(
    plan: &Plan,
    selection: &Selection,
    mut kept: Examination,
    bench: &impl Bench,
    seconds: impl Fn() -> f64,
) -> Examination {
    let may_show =
        kept.report.verdict.is_finding() || matches!(kept.report.verdict, Verdict::Agree | Verdict::Compiled);
    if kept.report.repeats.is_some() || !may_show || kept.trials.iter().all(Trial::is_reference) {
        return kept;
    }
    let (start, mut repeats) = (seconds(), Repeats { seen: 1, of: 1 });
    while repeats.of < RUNS && seconds() - start < PATIENCE_SECONDS {
        let (verdict, bench) = (kept.report.verdict, Again { bench, settled: settled(&kept) });
        let at_once = if verdict == Verdict::Timeout { RUNS_OF_A_HANG - 1 } else { 1 };
        for run in join_all((0..at_once).map(|_| examine(plan, selection, &bench))).await {
            repeats.of += 1;
            repeats.seen += u32::from(run.report.verdict == kept.report.verdict);
            if run.report.verdict.is_finding() && !kept.report.verdict.is_finding() {
                (kept, repeats.seen) = (run, 1);
            }
        }
        if verdict == Verdict::Timeout {
            break;
        }
    }
    kept.report.repeats = Some(repeats);
    kept
}

/// `ref` never varies. Once there is a finding, neither do the targets that it clears matter.
fn settled(Examination { report, trials }: &Examination) -> Vec<&Trial> {
    let is_cleared = |standing| report.verdict.is_finding() && matches!(standing, Standing::Right | Standing::Unjudged);
    let all = trials.iter().zip(&report.targets);
    all.filter(|(trial, target)| trial.is_reference() || is_cleared(target.standing)).map(|(trial, _)| trial).collect()
}

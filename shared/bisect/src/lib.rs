//! Finds the toolchain with which a finding comes or goes, and the first LLVM pass that it needs.
//!
//! It does no I/O: [`bisect`] asks a [`Host`] for variants of one target, each in a fresh worker.
//!
//! ```text
//! history (every toolchain) --+
//!                             +--targets--> probe (the same finding?) --Job--> Host
//! passes (a search by limit) -+
//! ```

mod history;
pub mod limit;
mod passes;
mod probe;
mod wording;

pub use history::{Boundary, Change, EVERY_TOOLCHAIN, History, Toolchain};
pub use limit::Pass;
pub use passes::{PassSearch, Passes};
pub use probe::State;

use kerf_case::Plan;
use kerf_model::{TargetInfo, TargetSpec};
use kerf_verdict::{Bench, Examination, Standing, Trial, Verdict};
use probe::Prober;

/// What a bisection runs in.
pub trait Host: Bench {
    /// What a name stands for. With [`EVERY_TOOLCHAIN`], that device under each toolchain, the oldest first.
    fn find(&self, target: &TargetSpec) -> impl Future<Output = Vec<TargetInfo>>;

    /// Once this holds, the answer is what is known by then.
    fn is_out_of_time(&self) -> bool {
        false
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bisection {
    pub target: TargetSpec,
    /// The finding that counts as bad, and the same in a sentence.
    pub verdict: Verdict,
    pub reason: String,
    /// Where nothing says which of two targets is right, the one that is taken to be.
    pub taken_as_right: Option<TargetSpec>,
    /// How many runs in a row a good toolchain or limit has got right.
    pub runs_for_good: u32,
    pub history: History,
    pub passes: PassSearch,
}

impl Bisection {
    /// Whether it says more than that the finding is there.
    pub fn has_answer(&self) -> bool {
        self.history.boundaries.iter().any(|boundary| boundary.is_confirmed) || self.passes.answer.is_answer()
    }

    /// The texts that may have a compiler's message in them, and so the paths of its machine.
    pub fn quotations(&mut self) -> impl Iterator<Item = &mut String> {
        let why = match &mut self.passes.answer {
            Passes::Range { why, .. } | Passes::Unknown { why } | Passes::Unsupported { why } => Some(why),
            _ => None,
        };
        self.history.toolchains.iter_mut().filter_map(|toolchain| toolchain.remark.as_mut()).chain(why)
    }
}

/// Bisects the first target that `examination` finds at fault. With none, it takes the first that is at fault under
/// another of its toolchains, and gives nothing if there is no such target either.
pub async fn bisect(plan: &Plan, examination: &Examination, host: &impl Host) -> Option<Bisection> {
    let Examination { report, trials } = examination;
    if matches!(report.verdict, Verdict::Undefined | Verdict::KerfFault) {
        return None;
    }
    let mut subjects: Vec<_> = trials.iter().zip(&report.targets).filter(|(trial, _)| !trial.is_reference()).collect();
    // Of two that merely differ, the one without optimisation is the likelier to be right.
    subjects.sort_by_key(|(Trial { target, .. }, shown)| {
        (!report.accuses(target), shown.standing == Standing::Disputed && target.options.optimisation == Some(0))
    });
    for (subject, _) in subjects {
        let mut prober = Prober::new(plan, examination, subject, host);
        let history = history::trace(&mut prober, subject).await;
        let Some(fault) = &prober.fault else { continue };
        return Some(Bisection {
            target: subject.target.clone(),
            verdict: fault.verdict,
            reason: fault.reason.clone(),
            taken_as_right: prober.judge().filter(|_| fault.is_disputed).cloned(),
            runs_for_good: prober.runs,
            history,
            passes: passes::search(&prober, fault).await,
        });
    }
    None
}

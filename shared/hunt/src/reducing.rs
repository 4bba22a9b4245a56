//! From a finding to the group that it would found.

use crate::grounds::{read, with_reference};
use crate::{Group, Host, Hunt, Likeness, Unfinished};
use futures::future::{Either, select};
use kerf_case::NoFiles;
use kerf_model::{Answer, Job, TargetSpec};
use kerf_reduce::{Input, Options, Progress, Refusal, Signature};
use kerf_verdict::{Bench, Selection, examine};
use std::pin::pin;

/// One stubborn finding must not take the whole hunt.
const MOST_SECONDS: f64 = 300.0;

impl<H: Host> Hunt<'_, H> {
    pub(crate) fn selection_for(&self, input: &Input) -> Selection {
        let reads = |target: &&TargetSpec| target.kind.reads(input.plan.job.language);
        match self.grounds.iter().find(|ground| ground.language == input.plan.job.language) {
            Some(ground) => with_reference(ground.selection.targets.clone()),
            None => with_reference(self.state().targets.iter().filter(reads).cloned()),
        }
    }

    /// The group of a case that the user gave.
    pub(crate) async fn identify(&self, input: Input) -> Result<Group, String> {
        self.reduce(input, None).await.map_err(|refusal| match refusal {
            Refusal::NoFinding(report) => format!("its verdict on these targets is `{}`", report.verdict.name()),
            other => other.to_string(),
        })
    }

    /// Of a kernel under way. What cannot be reduced stays as it is, with a note. The error is a lost runner.
    pub(crate) async fn reduce_finding(&self, kernel: u64, first: Group) -> Result<Group, String> {
        let (language, verdict) = (first.likeness.language, first.verdict);
        let unfinished = Unfinished { language, verdict, case: first.case.clone(), tokens: first.tokens };
        self.change(|state| state.under_way.insert(kernel, Some(unfinished)));
        let as_it_is = |why: &str| {
            let Unfinished { case, tokens, .. } = self.state().under_way[&kernel].clone().expect("it was just set");
            Ok(Group { case, tokens, notes: vec![format!("it is not fully reduced: {why}")], ..first.clone() })
        };
        let input = match Input::new(read(&first.case, language), &NoFiles) {
            Ok(input) => input,
            Err(error) => return as_it_is(&error.diagnostic.message),
        };
        match select(pin!(self.reduce(input, Some(kernel))), pin!(self.host.pause(MOST_SECONDS))).await {
            Either::Left((Ok(group), _)) => Ok(group),
            Either::Left((Err(Refusal::Lost(why)), _)) => Err(why),
            Either::Left((Err(Refusal::NoFinding(_)), _)) => as_it_is("it did not show again; `repeat` may help"),
            Either::Left((Err(refusal), _)) => as_it_is(&refusal.to_string()),
            Either::Right(_) => as_it_is(&format!("a hunt gives that {MOST_SECONDS} s; `kerf reduce` goes on")),
        }
    }

    async fn reduce(&self, input: Input, kernel: Option<u64>) -> Result<Group, Refusal> {
        let (selection, language) = (self.selection_for(&input), input.language());
        let options = Options { jobs: 1, wait_seconds: self.limits.wait_seconds, ..Options::default() };
        let work = async {
            let reduction = kerf_reduce::reduce(input, &selection, &options, &Reducing { hunt: self, kernel }).await?;
            // The small case may show the bug on targets that the large one could not be run on.
            let input = Input::new(read(&reduction.case, language), &NoFiles);
            let mut plan = input.map_err(|error| Refusal::Unfit(error.diagnostic.message))?.plan;
            plan.outputs.iter_mut().for_each(|output| output.expect = None);
            let examination = examine(&plan, &selection, self).await;
            if !examination.report.verdict.is_finding() {
                return Err(Refusal::NoFinding(examination.report.into()));
            }
            let likeness = Likeness::new(language, Signature::of(&plan, &examination).culprits, &reduction.case, true);
            let group = Group::of(&examination.report, likeness, reduction.case, reduction.notes);
            Ok(Group { tokens: reduction.progress.tokens, ..group })
        };
        self.timed_while_busy(|times| &mut times.reducing, work).await
    }
}

/// The hunt's host, but that a reduction's gains go into the state.
struct Reducing<'a, H> {
    hunt: &'a Hunt<'a, H>,
    kernel: Option<u64>,
}

impl<H: Host> Bench for Reducing<'_, H> {
    async fn run(&self, target: &TargetSpec, job: &Job, fresh: bool) -> Answer {
        Bench::run(self.hunt, target, job, fresh).await
    }
}

impl<H: Host> kerf_reduce::Host for Reducing<'_, H> {
    fn report(&self, progress: &Progress, gain: Option<&str>) {
        let Some((kernel, case)) = self.kernel.zip(gain) else { return };
        self.hunt.change(|state| {
            if let Some(Some(unfinished)) = state.under_way.get_mut(&kernel) {
                (unfinished.case, unfinished.tokens) = (case.into(), progress.tokens);
            }
        });
    }

    fn tell(&self, notice: &str) {
        self.hunt.host.tell(notice);
    }

    fn seconds(&self) -> f64 {
        self.hunt.host.seconds()
    }

    async fn pause(&self, seconds: f64) {
        self.hunt.host.pause(seconds).await;
    }

    fn has_llvm_reduce(&self) -> bool {
        self.hunt.host.has_llvm_reduce()
    }

    async fn run_llvm_reduce(&self, module: &str, is_interesting: impl AsyncFnMut(&str) -> bool) -> Result<(), String> {
        self.hunt.host.run_llvm_reduce(module, is_interesting).await
    }
}

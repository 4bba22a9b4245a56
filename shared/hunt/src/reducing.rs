//! From a finding to the group that it would found.

use crate::grounds::read;
use crate::{Group, Host, Hunt, Likeness};
use futures::future::select;
use kerf_case::NoFiles;
use kerf_model::{Answer, Job, TargetSpec};
use kerf_reduce::{Input, Options, Progress, Refusal, Signature, Tools};
use kerf_verdict::{Bench, Selection, examine};
use std::cell::RefCell;
use std::pin::pin;

/// One stubborn finding must not take the whole hunt.
const MOST_SECONDS: f64 = 300.0;

impl<H: Host> Hunt<'_, H> {
    pub(crate) fn selection_for(&self, input: &Input) -> Selection {
        let reads = |target: &&TargetSpec| target.kind.reads(input.plan.job.language);
        match self.grounds.iter().find(|ground| ground.language == input.plan.job.language) {
            Some(ground) => Selection::with_reference(ground.selection.targets.clone(), false),
            None => Selection::with_reference(self.state().targets.iter().filter(reads).cloned(), false),
        }
    }

    /// The group of a case that the user gave.
    pub(crate) async fn identify(&self, input: Input) -> Result<Group, String> {
        self.reduce(input, &|_, _| ()).await.map_err(|refusal| match refusal {
            Refusal::NoFinding(report) => format!("its verdict on these targets is `{}`", report.verdict.name()),
            other => other.to_string(),
        })
    }

    /// What cannot be reduced stays as it is, with a note. `keep` is shown each gain. The error is a lost runner.
    pub(crate) async fn reduce_finding(&self, first: Group, keep: impl Fn(&Group)) -> Result<Group, String> {
        keep(&first);
        let input = Input::new(read(&first.case, first.likeness.language), &NoFiles);
        let best = RefCell::new(first);
        let gain = |case: &str, tokens| {
            best.replace_with(|best| Group { case: case.into(), tokens, ..best.clone() });
            keep(&best.borrow());
        };
        let why = match input {
            Ok(input) => match self.reduce(input, &gain).await {
                Ok(group) => return Ok(group),
                Err(Refusal::Lost(why)) => return Err(why),
                Err(Refusal::NoFinding(_)) => "it did not show again; `repeat` may help".into(),
                Err(refusal) => refusal.to_string(),
            },
            Err(error) => error.diagnostic.message,
        };
        Ok(best.into_inner().with_note(format!("it is not fully reduced: {why}")))
    }

    async fn reduce(&self, input: Input, gain: &dyn Fn(&str, usize)) -> Result<Group, Refusal> {
        let (selection, language) = (self.selection_for(&input), input.language());
        let options = Options { jobs: 1, wait_seconds: self.limits.wait_seconds, ..Options::default() };
        let work = async {
            let reduction = kerf_reduce::reduce(input, &selection, &options, &Reducing { hunt: self, gain }).await?;
            // The small case may show the bug on targets that the large one could not be run on.
            let input = Input::new(read(&reduction.case, language), &NoFiles);
            let mut plan = input.map_err(|error| Refusal::Unfit(error.diagnostic.message))?.plan;
            plan.outputs.iter_mut().for_each(|output| output.expect = None);
            let examination = examine(&plan, &selection, self).await;
            if !examination.report.verdict.is_finding() {
                return Err(Refusal::NoFinding(examination.report.into()));
            }
            let likeness = Likeness::new(language, Signature::of(&plan, &examination), &reduction.case, true);
            let group = Group::of(&examination.report, likeness, reduction.case, reduction.notes);
            Ok(Group { tokens: reduction.progress.tokens, ..group })
        };
        let limit = async {
            self.host.tools().pause(MOST_SECONDS).await;
            Err(Refusal::Unfit(format!("a hunt gives a reduction {MOST_SECONDS} s; `kerf reduce` goes on")))
        };
        select(pin!(self.timed_while_busy(|times| &mut times.reducing, work)), pin!(limit)).await.factor_first().0
    }
}

/// The hunt's host, but that a reduction's gains go to `gain`, with their tokens.
struct Reducing<'a, H> {
    hunt: &'a Hunt<'a, H>,
    gain: &'a dyn Fn(&str, usize),
}

impl<H: Host> Bench for Reducing<'_, H> {
    async fn run(&self, target: &TargetSpec, job: &Job, fresh: bool) -> Answer {
        Bench::run(self.hunt, target, job, fresh).await
    }
}

impl<H: Host> kerf_reduce::Host for Reducing<'_, H> {
    fn tools(&self) -> &impl Tools {
        self.hunt.host.tools()
    }

    fn report(&self, progress: &Progress, gain: Option<&str>) {
        gain.into_iter().for_each(|case| (self.gain)(case, progress.tokens));
    }
}

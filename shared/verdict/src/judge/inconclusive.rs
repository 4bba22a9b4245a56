//! Why results that show no fault may still not count as agreeing.

use super::Judge;
use crate::Trial;
use kerf_model::{Status, counted};

impl Judge<'_> {
    pub fn why_inconclusive(&self) -> Option<String> {
        let mut absent = self.trials.iter().filter(|trial| trial.named || trial.outcome.status == Status::Timeout);
        if let Some(reason) = absent.find_map(why_absent) {
            return Some(reason);
        }
        let (ran, compiled) = (self.count(Status::Ran), self.count(Status::Compiled));
        if compiled > 0 && ran <= 1 && self.evidence.compared_bytes == 0 && self.evidence.undecided_bytes.is_empty() {
            return None;
        }
        let undecided: u64 = self.evidence.buffers.iter().map(|buffer| buffer.undecided).sum();
        Some(match self.evidence.compared_bytes {
            _ if ran == 0 => "no target ran the kernel".into(),
            _ if !self.is_anything_written() => "the kernel wrote nothing, so there is nothing to compare".into(),
            _ if self.is_all_open() => "all that the kernel changed is open, so there is nothing to compare".into(),
            _ if undecided > 0 => {
                format!("the results differ in {}, and the difference may be legal", counted(undecided, "value"))
            }
            0 if self.evidence.ignored_bytes == 0 => "one result stands alone; add a target or an expect".into(),
            0 => "every output is ignored".into(),
            _ => return None,
        })
    }

    /// Without `ref` a store cannot be seen, only a change; an `expect` vouches for the rest.
    pub(super) fn is_anything_written(&self) -> bool {
        let ran = || self.trials.iter().filter(|trial| trial.outcome.status == Status::Ran);
        let results = || ran().flat_map(|trial| trial.outcome.buffers.iter().zip(self.plan.job.outputs()));
        let mut certainties = results().filter_map(|(contents, _)| contents.certainty.as_ref()).peekable();
        match certainties.peek() {
            Some(_) => certainties.any(|certainty| certainty.written),
            None => self.evidence.expect.compared || results().any(|(contents, input)| contents.bytes != input.bytes),
        }
    }

    /// Bytes that the kernel never touched are compared too, but agreeing on those alone says nothing.
    fn is_all_open(&self) -> bool {
        let results = self.reference().into_iter().flat_map(|it| it.buffers.iter().zip(self.plan.job.outputs()));
        let mut compared = results.zip(&self.evidence.buffers).filter_map(|((after, before), report)| {
            let is_sure = after.certainty.as_ref()?.has_sure_change(&before.bytes, &after.bytes);
            // A tolerance may have decided all that was open.
            Some(is_sure || (report.open == 0 && before.bytes != after.bytes))
        });
        !self.evidence.open_bytes.is_empty() && !self.evidence.expect.compared && !compared.any(|is_sure| is_sure)
    }
}

fn why_absent(Trial { target, outcome, .. }: &Trial) -> Option<String> {
    Some(match outcome.status {
        Status::Ran | Status::Compiled => return None,
        Status::Unavailable => format!("{target} is not available"),
        Status::Unsupported => format!("{target} cannot take this kernel"),
        Status::CompileError => {
            format!("{target} refused the kernel, which breaks a rule of its language or uses an optional part")
        }
        Status::Timeout if target.options.emulated => format!("{target} did not finish, and emulation is slow"),
        Status::Timeout | Status::Crash => "ref did not finish, so the kernel may be endless".into(),
    })
}

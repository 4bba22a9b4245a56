//! All that a reproducer of any form is made of.

use super::expected::Expected;
use super::template::Values;
use super::{Form, Translation};
use crate::{Finding, issue, quote};
use kerf_model::{C_WRITER, Job, Language, Status, TargetOptions};
use kerf_translate::NAGA;
use kerf_verdict::{Trial, Verdict};

/// They are written out as text, at some ten characters for a word.
const MOST_BUFFER_BYTES: usize = 32 << 20;

pub struct Subject<'a> {
    pub finding: &'a Finding<'a>,
    pub form: Form,
    /// In the form's language.
    pub job: &'a Job,
    pub units: Vec<&'a str>,
    pub unit_of_pass: Vec<usize>,
    /// There is none where the user asks for a form although kerf saw no fault.
    pub culprit: Option<&'a Trial>,
    /// For each of the job's buffers.
    pub expected: Vec<Expected>,
    /// For each of them, what the culprit left in it.
    observed: Vec<Option<&'a [u8]>>,
    /// The only one for which the expected values hold.
    pub subgroup_size: Option<u32>,
}

impl<'a> Subject<'a> {
    pub fn new(finding: &'a Finding, form: Form, translation: Option<&'a Translation>) -> Result<Self, String> {
        let (plan, culprit) = (finding.plan, form.culprit(finding));
        match finding.report().verdict {
            Verdict::Undefined | Verdict::KerfFault => return Err(finding.report().reason.clone()),
            Verdict::Mismatch if culprit.is_none() => return Err("only the case's `expect` is wrong".into()),
            _ => {}
        }
        let translation = match (form.translation(finding)?, translation) {
            (Some(language), None) => {
                return Err(format!(
                    "the kernel must first be made `{}`, as `kerf report --repro` does",
                    language.name()
                ));
            }
            (language, translation) => language.and(translation),
        };
        let job = translation.map_or(&plan.job, |translation| &translation.job);
        let has_data = form != Form::Command;
        if has_data && job.buffers.iter().map(|buffer| buffer.bytes.len()).sum::<usize>() > MOST_BUFFER_BYTES {
            return Err(format!("the buffers have over {} MiB; reduce the case first", MOST_BUFFER_BYTES >> 20));
        }
        let (units, unit_of_pass) = match translation.filter(|translation| !translation.units.is_empty()) {
            Some(it) => (it.units.iter().map(String::as_str).collect(), it.unit_of_pass.clone()),
            None => (vec![job.source.as_str()], vec![0; job.passes.len()]),
        };
        let reference = reference(finding, culprit);
        let is_defined = finding.references().all(|trial| trial.outcome.undefined.is_empty());
        let of_buffer = |index: usize| {
            let origin = translation.map_or(index, |translation| translation.origins[index]);
            let output = plan.outputs.iter().position(|output| output.buffer == origin);
            let Some(output) = output.filter(|_| is_defined && has_data) else { return (Expected::default(), None) };
            let size = plan.job.buffers[origin].bytes.len();
            let expected = Expected::new(&plan.outputs[output], size, reference.map(|it| &it.outcome.buffers[output]));
            (expected, culprit.and_then(|it| it.outcome.buffers.get(output)).map(|contents| &contents.bytes[..]))
        };
        let (expected, observed) = (0..job.buffers.len()).map(of_buffer).unzip();
        let subgroup_size =
            reference.filter(|_| plan.uses_subgroups).and_then(|it| it.outcome.subgroup_sizes.first().copied());
        let subject = Self { finding, form, job, units, unit_of_pass, culprit, expected, observed, subgroup_size };
        let has_guards = matches!(form, Form::Cuda | Form::Hip | Form::Opencl);
        match culprit {
            _ if subject.shows_bug(&subject.expected) => Ok(subject),
            Some(culprit) if has_guards && !culprit.outcome.overruns.is_empty() => Ok(subject),
            Some(culprit) if !culprit.outcome.overruns.is_empty() => {
                Err("it cannot see a write outside a buffer".into())
            }
            _ => Err("nothing says which result is right; add `ref` to the targets, or an `expect`".into()),
        }
    }

    /// Whether a program that checks this fails as the culprit did, or without one checks anything.
    pub fn shows_bug(&self, expected: &[Expected]) -> bool {
        match self.culprit {
            None => expected.iter().any(|expected| !expected.numbers.is_empty()),
            Some(culprit) if culprit.outcome.status != Status::Ran => true,
            Some(_) => expected.iter().zip(&self.observed).any(|(it, seen)| seen.is_some_and(|seen| it.rejects(seen))),
        }
    }

    /// The culprit, if the reproducer runs on a target of its kind.
    pub fn own_culprit(&self) -> Option<&'a Trial> {
        self.culprit.filter(|culprit| self.form.runs_on(culprit.target.kind))
    }

    pub fn options(&self) -> TargetOptions {
        self.own_culprit().map(|culprit| culprit.target.options.clone()).unwrap_or_default()
    }

    /// What the reproducer shows, as the comment that it starts with.
    pub fn header(&self, marker: &str) -> String {
        let mut paragraphs = match self.culprit {
            Some(culprit) => vec![issue::title(self.finding), format!("Seen on {}.", culprit.outcome.route)],
            None => vec!["Runs one compute kernel and checks its results.".into()],
        };
        if let Some(culprit) = self.culprit.filter(|culprit| culprit.is_emulated()) {
            let architecture = culprit.target.options.arch.as_ref().or(culprit.target.device.as_ref());
            paragraphs.push(format!(
                "That was on the CPU, in kerf's emulator. This program needs a real {} GPU, and so shows whether the \
                 emulator was right.",
                architecture.map_or("", String::as_str)
            ));
        }
        let given = self.finding.plan.job.language;
        if self.is_translated() {
            let tools = if self.job.language.is_native() { format!("{NAGA} and {C_WRITER}") } else { NAGA.into() };
            let given = if given == Language::Wgsl { "WGSL" } else { "SPIR-V" };
            paragraphs.push(format!("The kernel is what {tools} made of {given}."));
        }
        paragraphs.extend(self.subgroup_size.map(|size| format!("The expected values are for subgroups of {size}.")));
        quote::comment(marker, &paragraphs)
    }

    /// What every template may use.
    pub fn values(&self, marker: &str) -> Values {
        let refusal = match self.culprit.map(|culprit| culprit.outcome.status) {
            Some(Status::CompileError) => "FAIL",
            // It is invalid, and the bug was to die on it.
            _ if self.finding.plan.job.passes.is_empty() => "PASS",
            _ => "CANNOT_RUN",
        };
        Values::default()
            .text("header", self.header(marker))
            .text("refusal", refusal)
            .text("seconds", self.job.timeout_seconds.ceil())
            .text("rounds", self.finding.runs_needed())
            .text("subgroup_size", self.subgroup_size.unwrap_or_default())
            .switch("intermittent", self.finding.runs_needed() > 1)
            .switch("subgroups", self.subgroup_size.is_some())
            .switch("textures", self.has_textures())
            .switch("nmse", self.has_nmse())
            .switch("unordered", self.has_unordered())
    }

    pub fn is_translated(&self) -> bool {
        self.job.language != self.finding.plan.job.language
    }

    pub fn has_textures(&self) -> bool {
        self.job.buffers.iter().any(|buffer| buffer.texture.is_some())
    }

    pub fn has_nmse(&self) -> bool {
        self.expected.iter().any(|expected| expected.nmse.is_some())
    }

    pub fn has_unordered(&self) -> bool {
        self.expected.iter().any(|expected| expected.unordered.is_some())
    }
}

/// The one that ran with the culprit's size of subgroups.
fn reference<'a>(finding: &Finding<'a>, culprit: Option<&Trial>) -> Option<&'a Trial> {
    let has_size = |reference: &Trial| {
        let sizes = &reference.outcome.subgroup_sizes;
        culprit.is_none_or(|culprit| sizes.iter().all(|size| culprit.outcome.subgroup_sizes.contains(size)))
    };
    finding.references().filter(|trial| trial.outcome.status == Status::Ran).min_by_key(|trial| !has_size(trial))
}

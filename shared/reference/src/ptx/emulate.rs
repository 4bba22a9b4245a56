//! Runs PTX as one correct GPU would, for the targets with `emu`.

use super::{Purpose, compile};
use crate::Settings;
use crate::machine::{Halt, Symptom};
use crate::trace::{Focus, Trace};
use kerf_model::{Contents, Diagnostic, Executed, Job, Question, Status};

pub struct Emulation {
    /// One for each of the job's outputs.
    pub buffers: Vec<Contents>,
    /// Writes beside a variable, which are dropped. Each reads on from "wrote".
    pub overruns: Vec<String>,
    /// Races and the like, with which a GPU may give other values.
    pub hazards: Vec<String>,
    /// Empty unless the job has a question about something that it stores.
    pub lineage: Vec<Executed>,
}

/// The user has not seen this PTX, so a message quotes the instruction.
fn quoting(why: &Diagnostic, source: &str) -> String {
    let Some(span) = why.span else { return why.message.clone() };
    format!("{} (PTX line {}: `{:.120}`)", why.message, span.line(source), on_one_line(&source[span.range()]))
}

fn on_one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The job's language is PTX.
pub fn emulate_ptx(job: &Job) -> Result<Emulation, (Status, String)> {
    let refused =
        |why: &Diagnostic| (Status::Unsupported, quoting(why, &job.source).replace("the reference", "the emulator"));
    let compiled = compile(job, Purpose::Emulate, false).map_err(|error| refused(error.diagnostic()))?;
    let settings = Settings::default();
    let report = compiled.run(job, &settings).execute(None, None);
    let symptoms = report.findings.symptoms(&job.source);
    let of_kind = |kind| symptoms.iter().filter(move |it| it.0 == kind).map(|(_, why)| quoting(why, &job.source));
    if let Some(fault) = of_kind(Symptom::Fault).next() {
        return Err((Status::Crash, fault));
    }
    let buffers = report.outputs.map_err(|halt| match halt {
        Halt::OutOfSteps(span) => {
            (Status::Timeout, quoting(&Diagnostic::error("the emulator ran out of steps").at(span), &job.source))
        }
        Halt::Unsupported(why) => refused(&why),
        Halt::Refused(why) => (Status::Unsupported, why),
    })?;
    Ok(Emulation {
        buffers: buffers.into_iter().map(|contents| Contents { certainty: None, ..contents }).collect(),
        overruns: of_kind(Symptom::Overrun).map(|what| format!("outside a variable: {what}")).collect(),
        hazards: of_kind(Symptom::Silent).collect(),
        lineage: job.question.and_then(|question| lineage(job, &settings, question)).unwrap_or_default(),
    })
}

fn lineage(job: &Job, settings: &Settings, Question { buffer, offset }: Question) -> Option<Vec<Executed>> {
    let name = &job.buffers.get(buffer)?.name;
    let focus = Focus::Writer { buffer: name.clone(), offset: offset as u64 };
    let trace = Trace::record(job, compile(job, Purpose::Emulate, true).ok()?, settings, focus);
    let steps = trace.lineage(buffer, offset, Executed::MOST).into_iter().map(|(span, value)| Executed {
        instruction: on_one_line(job.source[span.range()].trim_end_matches(';')),
        result: match value[..] {
            [number] if number.scalar == kerf_model::Scalar::Bool => number.scalar.decimal(number.bits),
            [number] => number.scalar.hex(number.bits),
            _ => String::new(),
        },
    });
    Some(steps.collect())
}

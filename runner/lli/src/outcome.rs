//! Puts how a run under `lli` ended into words.

use crate::Rewritten;
use kerf_lli_runtime::locate;
use kerf_lli_runtime::marks::{Fault, Taint, line_of};
use kerf_lli_runtime::wire::{Object, State, Stop};
use kerf_model::{Buffer, Certainty, Contents, Diagnostic, Doubt, Job, Outcome, Route, Space, Span, Stage, Status};

/// `end` is what the runtime left in [`crate::END_FILE`].
pub fn outcome(job: &Job, rewritten: &Rewritten, route: Route, end: &[u8]) -> Option<Outcome> {
    let state = State::from_bytes(end).filter(|state| state.objects.len() > job.buffers.len())?;
    let (mut outcome, teller) = (Outcome::ran(route, Vec::new()), Teller { job, rewritten, state: &state });
    match state.stop.map(|stop| (stop.line, teller.fault(stop))) {
        Some((_, Ok(undefined))) => outcome.undefined.push(undefined),
        Some((line, Err(why))) => {
            return Some(Outcome::failed(
                outcome.route,
                Status::Unsupported,
                Stage::Run,
                format!("line {line}: {why}"),
            ));
        }
        None => {}
    }
    for (buffer, object) in job.buffers.iter().zip(&state.objects[1..]).filter(|(it, _)| it.space == Space::ReadWrite) {
        let mut marks = object.marks.iter().take(buffer.bytes.len()).enumerate();
        if let Some((offset, &mark)) = marks.find(|(_, mark)| Taint::of(**mark).is_undefined()) {
            let message = format!("{} reaches byte {offset} of `{}`", describe(mark), buffer.name);
            outcome.undefined.push(teller.at(line_of(mark), Diagnostic::error(message)));
        }
        outcome.buffers.push(contents(buffer, object, state.sway)?);
    }
    if state.stray_read > 0 && outcome.undefined.is_empty() {
        let message = "this reads outside its buffer, and the value is not used";
        outcome.warnings.push(teller.at(state.stray_read, Diagnostic::warning(message)));
    }
    Some(Outcome { subgroup_sizes: vec![rewritten.wave_size], ..outcome })
}

/// Once an open value has chosen a branch or an address, any byte may have been written otherwise.
fn contents(buffer: &Buffer, object: &Object, sway: u32) -> Option<Contents> {
    let size = buffer.bytes.len();
    let mut certainty = Certainty { written: object.is_written, ..Certainty::default() };
    for offset in (0..size).filter(|_| sway != 0 || !object.marks.is_empty()) {
        let Some(doubt) = doubt(object.marks.get(offset).map_or(sway, |&own| own.max(sway))) else { continue };
        match certainty.doubts.last_mut() {
            Some((run, own)) if run.end == offset && *own == doubt => run.end += 1,
            _ => certainty.doubts.push((offset..offset + 1, doubt)),
        }
    }
    Some(Contents { name: buffer.name.clone(), bytes: object.bytes.get(..size)?.into(), certainty: Some(certainty) })
}

fn doubt(mark: u32) -> Option<Doubt> {
    Some(match Taint::of(mark) {
        Taint::None => return None,
        Taint::Rounding | Taint::Accuracy => Doubt::Accuracy,
        Taint::NanBits => Doubt::NotFinite,
        Taint::Wave => Doubt::Subgroup,
        Taint::AtomicOrder => Doubt::AtomicOrder,
        _ => Doubt::Unspecified,
    })
}

fn describe(mark: u32) -> &'static str {
    match Taint::of(mark) {
        Taint::Undef => "`undef`",
        Taint::Uninitialised => "a value from uninitialised memory",
        Taint::OutOfBounds => "a value that was read outside its buffer",
        Taint::Shift => "poison from a shift by the type's width or more",
        Taint::BrokenPromise => "poison from a flag or a range that does not hold",
        Taint::Conversion => "poison from a float that does not fit its integer",
        Taint::Index => "poison from an index outside its vector",
        _ => "`poison`",
    }
}

struct Teller<'a> {
    job: &'a Job,
    rewritten: &'a Rewritten,
    state: &'a State,
}

impl Teller<'_> {
    fn span(&self, line: u32) -> Option<Span> {
        let text = self.job.source.lines().nth(line.checked_sub(1)? as usize)?.trim();
        let start = text.as_ptr() as usize - self.job.source.as_ptr() as usize;
        Some((start..start + text.len()).into())
    }

    fn at(&self, line: u32, diagnostic: Diagnostic) -> Diagnostic {
        diagnostic.at(self.span(line))
    }

    fn place(&self, address: u64) -> String {
        let (object, offset) = locate(address);
        let buffer = object.checked_sub(1).and_then(|at| self.job.buffers.get(at)).map(|buffer| &buffer.name);
        match (buffer.or(self.rewritten.variables.get(&object)), self.state.objects.get(object)) {
            (Some(name), Some(own)) => format!("offset {offset} of `{name}`, which has {} bytes", own.bytes.len()),
            _ if object == 0 || address == u64::MAX => "an address in no object".into(),
            _ => format!("offset {offset} of its object"),
        }
    }

    /// The error is why the kernel cannot be judged.
    fn fault(&self, Stop { fault, line, detail }: Stop) -> Result<Diagnostic, &'static str> {
        let (message, other) = match fault {
            Fault::UndefinedUse => {
                let mark = detail as u32;
                (format!("{} is used where a value must be defined", describe(mark)), line_of(mark))
            }
            Fault::DivisionByZero => ("this divides by zero".into(), 0),
            Fault::DivisionOverflow => ("this divides the least signed number by -1".into(), 0),
            Fault::Unreachable => ("`unreachable` is reached".into(), 0),
            Fault::Assumption => ("this assumption does not hold".into(), 0),
            Fault::Read => (format!("this reads out of bounds, at {}", self.place(detail)), 0),
            Fault::Write => (format!("this writes out of bounds, at {}", self.place(detail)), 0),
            Fault::Misaligned => (format!("this access is not aligned as it says, at {}", self.place(detail)), 0),
            Fault::Constant => (format!("this writes to constant memory, at {}", self.place(detail)), 0),
            Fault::Overlap => ("this `memcpy` is between ranges that overlap".into(), 0),
            Fault::Race if self.rewritten.has_own_ordering => {
                return Err("ref cannot tell whether the kernel's atomics or wave barriers order this access");
            }
            Fault::Race => (format!("a data race with another invocation's access on line {detail}"), detail as u32),
            Fault::Barrier => ("not all invocations of the workgroup reach this barrier".into(), 0),
            Fault::Trap => return Err("the kernel traps, so it has no result"),
            Fault::TooLarge => return Err("ref has no room for the kernel's private memory or its invocations"),
        };
        Ok(Diagnostic {
            other: self.span(other).filter(|_| other != line),
            ..self.at(line, Diagnostic::error(message))
        })
    }
}

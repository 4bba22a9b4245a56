//! How `ref` came by one element: the lines that had a part, and what its invocation saw.

use super::glsl;
use crate::messages::{Element, Seen, TraceOrder, Traced};
use kerf_case::{NoFiles, Tolerance};
use kerf_model::{Job, Leeway};
use kerf_reference::Settings;
use kerf_reference::trace::{Focus, Invocation, Number, Trace};
use std::collections::{BTreeMap, BTreeSet};

const MOST_VALUES: usize = 8;
const MOST_NUMBERS: usize = 16;

pub fn trace(TraceOrder { source, element, subgroup_size }: TraceOrder) -> Result<Traced, String> {
    let Element { buffer, offset } = element;
    let plan = source.read(&glsl::InThisWorker).and_then(|case| case.plan(&NoFiles));
    let plan = plan.map_err(|error| error.diagnostic.with_line(&source.text))?;
    if !plan.job.language.is_interpreted() {
        return Err("`ref` does not interpret this language, so it cannot tell which lines computed a value.".into());
    }
    let output = plan.outputs.iter().find(|output| plan.job.buffers[output.buffer].name == buffer);
    let output = output.filter(|output| offset < plan.job.buffers[output.buffer].bytes.len() as u64);
    let output = output.ok_or_else(|| format!("The case has no such element of `{buffer}`."))?;
    if output.tolerance == Some(Tolerance::Unordered) {
        return Err(format!("`{buffer}` is `unordered`, so its values are shown sorted and not in their places."));
    }
    let usual = Settings::default();
    let settings = Settings { subgroup_size: subgroup_size.unwrap_or(usual.subgroup_size), ..usual };
    let focus = Focus::Writer { buffer: buffer.clone(), offset };
    let trace = Trace::new(&plan.job, &settings, focus).map_err(|error| error.to_string())?;
    let slice = trace.slice(&buffer, offset as usize);

    let path = format!("`{buffer}{}`", output.ty.path_to(offset as usize));
    let gaps = if trace.is_whole() { "" } else { " The run is too long to trace whole, so lines may be missing." };
    let Some(writer) = slice.writer else {
        let summary = format!("On `ref`, no invocation wrote {path}.{gaps}");
        return Ok(Traced { summary, ..Traced::default() });
    };
    let line_starts: Vec<usize> = source.text.match_indices('\n').map(|(at, _)| at + 1).collect();
    let line_of = |at: u32| line_starts.partition_point(|&start| start <= at as usize) as u32 + 1;
    let spans = slice.spans.iter().filter(|span| span.start < span.end);
    let lines: BTreeSet<u32> = spans.map(|span| line_of(span.start)).collect();
    Ok(Traced {
        summary: format!("{path} was written by {}.{gaps}", describe(writer, &plan.job)),
        lines: lines.into_iter().collect(),
        seen: seen_by(writer, &trace, &source.text),
    })
}

fn describe(Invocation { pass, workgroup: [x, y, z], index }: Invocation, job: &Job) -> String {
    let workgroup = match job.passes[pass].workgroups {
        [_, 1, 1] => x.to_string(),
        [_, _, 1] => format!("({x}, {y})"),
        _ => format!("({x}, {y}, {z})"),
    };
    let pass = if job.passes.len() > 1 { format!(" in pass {}", pass + 1) } else { String::new() };
    format!("invocation {index} of workgroup {workgroup}{pass}")
}

fn seen_by(invocation: Invocation, trace: &Trace, text: &str) -> Vec<Seen> {
    let mut units_before = vec![0; text.len() + 1];
    for (at, character) in text.char_indices() {
        let units = units_before[at] + character.len_utf16();
        units_before[at + 1..=at + character.len_utf8()].fill(units);
    }
    let units = |at: u32| units_before[text.len().min(at as usize)];
    let mut all = BTreeMap::new();
    for evaluation in trace.evaluations(|_, by| by == invocation) {
        let (from, to) = (units(evaluation.span.start), units(evaluation.span.end));
        let seen = all.entry((from, to)).or_insert(Seen { from, to, values: Vec::new(), count: 0 });
        seen.values.extend((seen.count < MOST_VALUES).then(|| spell(&evaluation.value)));
        seen.count += 1;
    }
    all.into_values().collect()
}

fn spell(numbers: &[Number]) -> String {
    let one = |&Number { scalar, bits, leeway }: &Number| match leeway {
        Leeway::Bounded(low, high) if numbers.len() == 1 => {
            format!("{} (from {} to {})", scalar.decimal(bits), scalar.decimal(low), scalar.decimal(high))
        }
        Leeway::Bounded(..) => format!("≈{}", scalar.decimal(bits)),
        Leeway::Open(_) => format!("{} (open)", scalar.decimal(bits)),
        Leeway::Exact if numbers.len() == 1 && !scalar.is_float() && bits > 255 => {
            format!("{} ({})", scalar.decimal(bits), scalar.hex(bits))
        }
        Leeway::Exact => scalar.decimal(bits),
    };
    let more = (numbers.len() > MOST_NUMBERS).then(|| "…".to_owned());
    let parts: Vec<String> = numbers.iter().take(MOST_NUMBERS).map(one).chain(more).collect();
    if let [only] = &parts[..] { only.clone() } else { format!("({})", parts.join(", ")) }
}

//! What the programs in C for CUDA, HIP and OpenCL have in common: their tables, and the check of the results.

use super::expected::{Expected, Unordered};
use super::subject::Subject;
use super::template::Values;
use super::{File, spell};
use crate::quote::{c_lines, c_string, wrapped};
use kerf_model::{Argument, Buffer, Pass};

pub fn values(subject: &Subject, options: &[&str]) -> Result<Values, String> {
    if subject.has_textures() {
        return Err("CUDA, HIP and OpenCL take no textures".into());
    }
    let job = subject.job;
    let buffers = job.buffers.iter().zip(&subject.expected).enumerate().map(|(index, it)| buffer(subject, index, it));
    let passes = job.passes.iter().zip(&subject.unit_of_pass).filter_map(|(it, &unit)| pass(it, unit));
    let most_arguments = job.passes.iter().flat_map(|pass| &pass.launch).map(|launch| launch.arguments.len()).max();
    Ok(subject
        .values("//")
        .text("units", subject.units.iter().map(|unit| format!("  {},", c_lines(unit))).collect::<Vec<_>>().join("\n"))
        .text("unit_count", subject.units.len())
        .text("options", options.iter().map(|option| c_string(option) + ", ").collect::<String>())
        .text("buffers", table(buffers))
        .text("buffer_count", job.buffers.len())
        .text("passes", table(passes))
        .text("pass_count", job.passes.len())
        .text("most_arguments", most_arguments.unwrap_or(0).max(1)))
}

pub fn check_header(values: &Values) -> File {
    File::new("check.h", values.fill(include_str!("../../templates/check.h.in")))
}

/// Whether the buffer is a variable of the module, which the host finds by its name.
pub fn is_variable(subject: &Subject, index: usize) -> bool {
    let passes = &subject.job.passes;
    let mut arguments = passes.iter().flat_map(|pass| &pass.launch).flat_map(|launch| &launch.arguments);
    !subject.is_translated()
        && !arguments.any(|argument| *argument == Argument::Buffer(index))
        && passes.iter().any(|pass| pass.buffers.contains(&index))
}

/// C has no empty arrays.
fn table(rows: impl Iterator<Item = String>) -> String {
    let rows: Vec<String> = rows.map(|row| format!("  {{{row}}},")).collect();
    if rows.is_empty() { "  {0},".into() } else { rows.join("\n") }
}

pub fn list(text: &str) -> String {
    format!("\"{}\"", wrapped(text).join(" \"\n   \""))
}

fn buffer(subject: &Subject, index: usize, (Buffer { name, bytes, .. }, expected): (&Buffer, &Expected)) -> String {
    let (words, numbers) = (list(&spell::words(bytes)), list(&spell::expected(expected)));
    let is_variable = u8::from(is_variable(subject, index));
    let mut row = format!("{}, {is_variable}, {}, {words},\n   {numbers}", c_string(name), bytes.len());
    if subject.has_nmse() {
        row += &format!(", {:?}", expected.nmse.unwrap_or_default());
    }
    if subject.has_unordered() {
        let describe =
            |it: &Unordered| format!(", {}, {}, {}, \"{}\"", it.offset, it.stride, it.count, spell::fields(it));
        row += &expected.unordered.as_ref().map_or(", 0, 0, 0, \"\"".into(), describe);
    }
    row
}

fn pass(Pass { entry, workgroups: [x, y, z], launch, .. }: &Pass, unit: usize) -> Option<String> {
    let launch = launch.as_ref()?;
    let argument = |argument: &Argument| match argument {
        Argument::Buffer(index) => format!("{{POINTER, {index}, 0}}"),
        Argument::Value(bytes) => format!("{{VALUE, {}, {}}}", bytes.len(), list(&spell::words(bytes))),
        Argument::Local => "{LOCAL, 0, 0}".into(),
    };
    let arguments: Vec<String> = launch.arguments.iter().map(argument).collect();
    let ([width, height, depth], shared) = (launch.workgroup_size, launch.shared_bytes);
    Some(format!(
        "{unit}, {}, {{{x}, {y}, {z}}}, {{{width}, {height}, {depth}}}, {shared}, {}, {{{}}}",
        c_string(entry),
        arguments.len(),
        if arguments.is_empty() { "{0}".into() } else { arguments.join(", ") }
    ))
}

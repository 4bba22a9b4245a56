//! A compiler's command line, for one that crashes, hangs or refuses.

use super::File;
use super::form::fails_in_naga;
use super::subject::Subject;
use crate::finding::compiler_options;
use crate::quote::shell_line;
use kerf_model::{Language, TargetKind};
use kerf_translate::{NAGA, without_subgroups_extension};
use kerf_verdict::Trial;

/// A program, the variable of the shell that can name another, and what it is told each time.
struct Commands {
    variable: &'static str,
    program: &'static str,
    files: Vec<File>,
    arguments: Vec<String>,
    advice: String,
}

pub fn write(subject: &Subject) -> Result<Vec<File>, String> {
    let culprit = subject.culprit.ok_or("no compiler failed")?;
    let Commands { variable, program, mut files, arguments, advice } =
        if fails_in_naga(culprit) { naga(subject, culprit) } else { vendor(subject, culprit) };
    let lines: Vec<String> = arguments.iter().map(|arguments| format!("compile {arguments}")).collect();
    let values = subject
        .values("#")
        .text("advice", advice)
        .text("variable", variable)
        .text("program", program)
        .text("files", shell_line(files.iter().map(|file| file.path.as_str())))
        .text("commands", lines.join("\n"));
    files.insert(0, File::new("run.sh", values.fill(include_str!("../../templates/command.sh.in"))));
    Ok(files)
}

/// PTX or LLVM IR as a file, and the command that makes `$image` of it for a host program to load.
pub fn prebuild(subject: &Subject) -> (Option<File>, String) {
    let options = subject.own_culprit().map(compiler_options).unwrap_or_default();
    let (name, tool) = match (subject.job.language, options.is_empty()) {
        // The driver compiles it.
        (Language::Ptx, true) => ("kernel.ptx", None),
        (Language::Ptx, false) => ("kernel.ptx", Some("${PTXAS:-ptxas}")),
        (_, true) => ("kernel.ll", Some("${CLANG:-clang} --target=amdgcn-amd-amdhsa -mcpu=native -nogpulib -O3")),
        (_, false) => ("kernel.ll", Some("${CLANG:-clang}")),
    };
    let command = match tool {
        Some(tool) => format!("{tool} {} {name} -o \"$image\"", shell_line(options)),
        None => format!("cp {name} \"$image\""),
    };
    (Some(File::new(name, subject.job.source.as_str())), command)
}

fn numbered(index: usize, count: usize, extension: &str) -> String {
    if count == 1 { format!("kernel.{extension}") } else { format!("kernel{}.{extension}", index + 1) }
}

fn naga(subject: &Subject, culprit: &Trial) -> Commands {
    let job = subject.job;
    let (mut files, mut arguments) = (Vec::new(), Vec::new());
    if job.language == Language::Wgsl {
        let output = match culprit.target.kind {
            TargetKind::Metal => "out.metal",
            TargetKind::Dx12 => "out.hlsl",
            _ => "out.spv",
        };
        let overrides: Vec<String> = job.constants.iter().map(|it| format!("{}={}", it.key(), it.value())).collect();
        let checks =
            ["--index-bounds-check-policy", "Restrict"].into_iter().filter(|_| !culprit.target.options.unchecked);
        let overrides = overrides.iter().flat_map(|value| ["--override", value]);
        arguments.push(shell_line(checks.chain(overrides).chain(["kernel.wgsl", output])));
        files.push(File::new("kernel.wgsl", without_subgroups_extension(&job.source)));
    }
    for (index, module) in job.modules.iter().enumerate() {
        let name = numbered(index, job.modules.len(), "spv");
        arguments.push(format!("{name} out.wgsl"));
        files.push(File::new(name, &module.bytes[..]));
    }
    let advice = format!("It is naga-cli, from crates.io or wgpu's repository, and must be that of {NAGA}");
    Commands { variable: "NAGA", program: "naga", files, arguments, advice }
}

fn vendor(subject: &Subject, culprit: &Trial) -> Commands {
    const BY_RTC: &str = "The failure was seen in the run-time compiler, whose headers and front end differ a little";
    let (variable, program, extension, own, advice): (_, _, _, &[&str], _) = match subject.job.language {
        Language::Cuda => ("NVCC", "nvcc", "cu", &["--cubin", "-o", "out"], BY_RTC),
        Language::Hip => ("HIPCC", "hipcc", "hip", &["--genco", "-include", "hip/hip_runtime.h", "-o", "out"], BY_RTC),
        Language::Ptx => ("PTXAS", "ptxas", "ptx", &["-o", "out"], "It comes with the CUDA toolkit"),
        Language::Llvm => ("CLANG", "clang", "ll", &["-fno-crash-diagnostics", "-o", "out"], "It needs lld"),
        language => {
            let extension = if language == Language::Spirv { "spv" } else { "cl" };
            ("OCLOC", "ocloc", extension, &["compile", "-output", "out"], "It comes with Intel's compute runtime")
        }
    };
    let (mut files, mut arguments) = (Vec::new(), Vec::new());
    for (index, unit) in subject.units.iter().enumerate() {
        let name = numbered(index, subject.units.len(), extension);
        let input = (program == "ocloc").then_some("-file").into_iter().chain([name.as_str()]);
        arguments.push(shell_line(own.iter().copied().chain(compiler_options(culprit)).chain(input)));
        files.push(File::new(name, if extension == "spv" { subject.job.binary() } else { unit.as_bytes() }));
    }
    files.extend((extension == "spv").then(|| File::new("kernel.spvasm", subject.job.source.as_str())));
    Commands { variable, program, files, arguments, advice: advice.into() }
}

//! Khronos's validator, where it is installed. A driver may do anything with a module that it refuses.

use super::vendor::Failure;
use super::vendor::tool::{Tool, Workshop};
use kerf_model::{Diagnostic, Job, Module, Status};

/// All that any Vulkan device allows.
pub const ANY_DEVICE: [&str; 4] =
    ["--target-env", "vulkan1.3", "--scalar-block-layout", "--workgroup-scalar-block-layout"];

pub const REFUSES: &str = "spirv-val refuses the module: ";

/// The failure is `unsupported`, so that no target is blamed. What it returns is for the log.
pub fn check(job: &Job, rules: &[&str]) -> Result<String, Failure> {
    let Ok(program) = which::which("spirv-val") else { return Ok(String::new()) };
    let mut log = String::new();
    for module in &job.modules {
        let workshop = Workshop::with_file("module.spv", &module.bytes)?;
        let Err(failure) = Tool::new(program.clone()).run(&workshop, [rules, &["module.spv"]].concat()) else {
            continue;
        };
        if failure.status != Status::CompileError || is_too_old(&failure.message) {
            log += &format!("spirv-val cannot judge this module: {}\n", failure.message);
            continue;
        }
        let said = describe(&failure.message, module).with_line(&job.source);
        return Err(Failure { log: failure.log, ..Failure::unsupported(format!("{REFUSES}{said}")) });
    }
    Ok(log)
}

/// kerf's own reader has accepted every number in the module, so one that the validator does not know is newer than it.
fn is_too_old(message: &str) -> bool {
    message.contains("Invalid opcode")
        || message.contains("Invalid ") && message.contains(" operand: ")
        || message.contains("Unrecognized target env")
        || !message.starts_with("error: line")
}

/// The validator's `line` counts instructions, from 1.
fn describe(message: &str, module: &Module) -> Diagnostic {
    let Some((number, cause)) = message.strip_prefix("error: line ").and_then(|rest| rest.split_once(": ")) else {
        return Diagnostic::error(message);
    };
    let span = number.parse().ok().and_then(|number: usize| module.spans.get(number.checked_sub(1)?));
    Diagnostic::error(cause).at(span.copied())
}

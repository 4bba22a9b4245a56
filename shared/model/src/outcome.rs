//! What a target did with a job.

use crate::{Certainty, Diagnostic, Language};
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Ran,
    Compiled,
    CompileError,
    Crash,
    Timeout,
    Unsupported,
    Unavailable,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ran => "ran",
            Self::Compiled => "compiled",
            Self::CompileError => "compile-error",
            Self::Crash => "crash",
            Self::Timeout => "timeout",
            Self::Unsupported => "unsupported",
            Self::Unavailable => "unavailable",
        }
    }
}

/// What a target was doing when it failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    /// Opening the device. The kernel has had no part in it yet.
    Start,
    /// From the user's language to the driver's, which is naga's work.
    Translate,
    Compile,
    Run,
    /// kerf's own code, for which no vendor is ever blamed.
    Kerf,
}

impl Stage {
    pub fn name(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Translate => "translate",
            Self::Compile => "compile",
            Self::Run => "run",
            Self::Kerf => "kerf",
        }
    }
}

/// One tool that a kernel passes through.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    /// Name and version. Routes with an equal `tool` share that step, and can be wrong together.
    pub tool: String,
    /// The stages in which a failure can be this tool's.
    pub stages: Vec<Stage>,
    /// The language that it hands to the next step.
    pub output: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Route {
    pub language: Language,
    pub steps: Vec<Step>,
    /// The target's own.
    pub options: Vec<String>,
    #[serde(default)]
    pub compiler: Option<Compiler>,
    /// The runner that it led through, by the name that its client has for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runner: Option<String>,
}

/// A vendor's compiler, and exactly what it was told.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Compiler {
    pub name: String,
    pub options: Vec<String>,
}

// The steps of a route that are kerf's own and no vendor's.
pub const C_WRITER: &str = "kerf's C writer";
/// It is the machine of `ref`, and its name says so.
pub const PTX_EMULATOR: &str = "kerf's PTX emulator (ref's machine)";
pub const AMDGPU_EMULATOR: &str = "kerf's AMDGPU emulator";

/// How the step starts that is `ref` for LLVM IR. Its version follows.
pub const LLI: &str = "lli";

/// What one kernel takes on a device, as far as its compiler tells.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resources {
    pub entry: String,
    /// For each thread; on AMD, the vector registers.
    pub registers: Option<u64>,
    pub scratch_bytes: Option<u64>,
    /// Without what the launch adds.
    pub shared_bytes: Option<u64>,
}

impl fmt::Display for Resources {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let amounts =
            [(self.registers, "registers"), (self.scratch_bytes, "B scratch"), (self.shared_bytes, "B shared")];
        let known: Vec<String> =
            amounts.iter().filter_map(|(amount, unit)| Some(format!("{} {unit}", (*amount)?))).collect();
        write!(f, "{}: {}", self.entry, known.join(", "))
    }
}

impl Route {
    pub fn new(language: Language) -> Self {
        Self { language, steps: Vec::new(), options: Vec::new(), compiler: None, runner: None }
    }

    #[must_use]
    pub fn through(mut self, tool: impl Into<String>, stages: &[Stage], output: Option<&str>) -> Self {
        self.steps.push(Step { tool: tool.into(), stages: stages.to_vec(), output: output.map(Into::into) });
        self
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.language.name())?;
        for part in self.steps.iter().flat_map(|step| [Some(&step.tool), step.output.as_ref()]).flatten() {
            write!(f, " > {part}")?;
        }
        self.runner.iter().try_for_each(|runner| write!(f, " on {runner}"))?;
        if !self.options.is_empty() {
            write!(f, " ({})", self.options.join(", "))?;
        }
        Ok(())
    }
}

/// An output buffer after the last pass.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contents {
    pub name: String,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// Only the reference gives it.
    pub certainty: Option<Certainty>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub status: Status,
    pub route: Route,
    /// Set for every status but `ran` and `compiled`.
    pub stage: Option<Stage>,
    /// Why it failed.
    pub message: Option<String>,
    /// What the tools printed.
    pub log: String,
    /// One for each of [`Job::outputs`](crate::Job::outputs), if it ran.
    pub buffers: Vec<Contents>,
    /// Undefined behaviour that the reference met.
    pub undefined: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    /// One for each entry point that a vendor's compiler built.
    #[serde(default)]
    pub resources: Vec<Resources>,
    /// Writes that the guard bytes around the buffers caught.
    #[serde(default)]
    pub overruns: Vec<String>,
    /// Each size that the subgroups of this run may have had; empty if that is not known.
    #[serde(default)]
    pub subgroup_sizes: Vec<u32>,
    /// Where the reference met undefined behaviour or left nothing to compare, what in the case led to that.
    #[serde(default)]
    pub causes: Vec<Cause>,
    /// An emulator's answer to [`Job::question`](crate::Job::question): what the invocation that last stored
    /// the number did to compute it, in order. The store is the last.
    #[serde(default)]
    pub lineage: Vec<Executed>,
    /// The device with the versions of its driver and toolchain, as lists have it. Equal devices have equal ones.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<String>,
    /// The runner's answer never came, which says nothing of the kernel. The status is `unavailable`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_lost: bool,
}

/// One instruction as an emulator ran it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Executed {
    /// As the compiler or disassembler prints it.
    pub instruction: String,
    /// What it gave that invocation, for a store what it stored; empty if that is no one number.
    pub result: String,
}

impl Executed {
    /// How many a lineage keeps: those nearest to the store.
    pub const MOST: usize = 48;
}

/// A part of a case that a user can set.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// A buffer, or a field of one, as a `buffer` line names it.
    Value(String),
    /// The length of this buffer.
    Size(String),
    /// The texels or the size of this texture.
    Texture(String),
    Dispatch,
}

impl Outcome {
    /// Its message in a line: the cause of a compiler's refusal, or the first of kerf's own words.
    pub fn headline(&self) -> Option<&str> {
        let message = self.message.as_deref()?;
        if self.status == Status::CompileError { Some(crate::gist(message)) } else { message.lines().next() }
    }

    pub fn ran(route: Route, buffers: Vec<Contents>) -> Self {
        Self {
            status: Status::Ran,
            route,
            stage: None,
            message: None,
            log: String::new(),
            buffers,
            undefined: Vec::new(),
            warnings: Vec::new(),
            resources: Vec::new(),
            overruns: Vec::new(),
            subgroup_sizes: Vec::new(),
            causes: Vec::new(),
            lineage: Vec::new(),
            device: None,
            is_lost: false,
        }
    }

    pub fn failed(route: Route, status: Status, stage: Stage, message: impl Into<String>) -> Self {
        Self { status, stage: Some(stage), message: Some(message.into()), ..Self::ran(route, Vec::new()) }
    }

    /// The answer of a target that is not there.
    pub fn unavailable(language: Language, message: impl Into<String>) -> Self {
        Self::failed(Route::new(language), Status::Unavailable, Stage::Start, message)
    }

    pub fn lost(language: Language, message: impl Into<String>) -> Self {
        Self { is_lost: true, ..Self::unavailable(language, message) }
    }
}

/// An outcome, and whether a worker that had run nothing before gave it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub outcome: Outcome,
    pub fresh: bool,
}

impl From<Outcome> for Answer {
    /// For an outcome in which no worker's history had a part.
    fn from(outcome: Outcome) -> Self {
        Self { outcome, fresh: true }
    }
}

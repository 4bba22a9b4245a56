//! The result of examining one case, as the page and the terminal show it.

use crate::Row;
use kerf_model::{Compiler, Diagnostic, Executed, Resources, Stage, Status, TargetSpec};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Agree,
    Compiled,
    Inconclusive,
    Undefined,
    Mismatch,
    Crash,
    Timeout,
    CompileError,
    /// A fault in kerf itself.
    KerfFault,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Agree => "agree",
            Self::Compiled => "compiled",
            Self::Inconclusive => "inconclusive",
            Self::Undefined => "undefined",
            Self::Mismatch => "mismatch",
            Self::Crash => "crash",
            Self::Timeout => "timeout",
            Self::CompileError => "compile-error",
            Self::KerfFault => "kerf-fault",
        }
    }

    /// Whether something other than the kernel and kerf is at fault.
    pub fn is_finding(self) -> bool {
        matches!(self, Self::Mismatch | Self::Crash | Self::Timeout | Self::CompileError)
    }

    pub const fn exit_code(self) -> u8 {
        match self {
            Self::Agree | Self::Compiled => 0,
            Self::Mismatch | Self::Crash | Self::Timeout | Self::CompileError => 1,
            Self::Inconclusive | Self::Undefined => 3,
            Self::KerfFault => 4,
        }
    }
}

/// What the evidence says of one target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    Right,
    Wrong,
    /// It differs from another target, and nothing says which is right.
    Disputed,
    /// It crashed, hung or refused a valid kernel.
    Failed,
    Unjudged,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TargetReport {
    pub id: TargetSpec,
    pub status: Status,
    pub standing: Standing,
    pub route: String,
    pub stage: Option<Stage>,
    pub message: Option<String>,
    pub log: String,
    pub compiler: Option<Compiler>,
    pub resources: Vec<Resources>,
    pub overruns: Vec<String>,
    #[serde(default)]
    pub lineage: Option<Lineage>,
}

impl TargetReport {
    /// As for [`crate::Trial::is_emulated`].
    pub fn is_emulated(&self) -> bool {
        crate::trial::is_emulated(&self.id, self.status, self.stage)
    }

    /// Its status as people read it.
    pub fn state(&self) -> String {
        let standing = match self.standing {
            Standing::Wrong => ", wrong",
            Standing::Disputed => ", differs",
            _ => "",
        };
        format!("{}{}{standing}", self.status.name(), if self.is_emulated() { " (emulated)" } else { "" })
    }
}

/// How an emulated target came to the first value in which it differs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lineage {
    /// Such as `out[3]`.
    pub path: String,
    pub instructions: Vec<Executed>,
}

impl Lineage {
    /// One for each instruction, with the results in a column.
    pub fn lines(&self) -> Vec<String> {
        let width = self.instructions.iter().map(|it| it.result.chars().count()).max().unwrap_or(0);
        self.instructions.iter().map(|it| format!("{:>width$}  {}", it.result, it.instruction)).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BufferReport {
    pub name: String,
    pub ty: String,
    /// `expect` if the buffer has one, then each target that ran. A row has a cell for each.
    pub columns: Vec<String>,
    pub values: u64,
    /// Values that differ where they must not.
    pub differing: u64,
    /// Values that differ, perhaps legally.
    pub undecided: u64,
    /// Values that lie in the interval that `ref` gives.
    pub bounded: u64,
    /// Values that the language leaves to the target, and that were not compared.
    pub open: u64,
    pub first_differences: Vec<Row>,
}

/// With `repeat`, in how many rounds the verdict came out so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repeats {
    pub seen: u32,
    pub of: u32,
}

impl Repeats {
    /// How many runs show an intermittent finding 99 times in 100.
    pub fn runs_needed(self) -> u32 {
        if self.seen == 0 || self.seen >= self.of {
            return 1;
        }
        let runs = 0.01f64.ln() / (1.0 - f64::from(self.seen) / f64::from(self.of)).ln();
        (runs.ceil() as u32).clamp(2, kerf_model::limits::REPEATS.most as u32)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub verdict: Verdict,
    /// The steps that the evidence leaves.
    pub suspect: Option<String>,
    /// The verdict in a sentence.
    pub reason: String,
    pub repeats: Option<Repeats>,
    pub compared_bytes: u64,
    /// Those of them that were held against an interval.
    pub bounded_bytes: u64,
    /// Bytes that were left out of the comparison.
    pub open_bytes: u64,
    pub targets: Vec<TargetReport>,
    pub buffers: Vec<BufferReport>,
    /// Undefined behaviour as errors, then warnings.
    pub diagnostics: Vec<Diagnostic>,
    pub notes: Vec<String>,
}

impl Report {
    /// Whether the verdict is about that target.
    pub fn accuses(&self, target: &TargetSpec) -> bool {
        self.targets.iter().filter(|it| it.id == *target).any(|it| match (self.verdict, it.status) {
            (Verdict::Mismatch, _) => matches!(it.standing, Standing::Wrong | Standing::Disputed),
            (Verdict::Crash, Status::Crash)
            | (Verdict::Timeout, Status::Timeout)
            | (Verdict::CompileError, Status::CompileError) => it.standing == Standing::Failed,
            _ => false,
        })
    }
}

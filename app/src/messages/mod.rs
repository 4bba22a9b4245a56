//! What the page and its workers say to each other.

mod views;

pub use views::*;

use kerf_case::{Case, CaseError, GlslCompiler, Options};
use kerf_model::{Answer, Diagnostic, Job, Language, Listing, Outcome, TargetInfo, TargetSpec};
use kerf_protocol::Level;
use kerf_protocol::worker::Event;
use kerf_reduce::{Options as ReducerOptions, Progress};
use kerf_spirv::FlowGraph;
use kerf_translate::Format;
use kerf_verdict::{Image, Report, Strip};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

#[derive(Serialize, Deserialize)]
pub enum Order<'a> {
    CheckCase(Source),
    CheckWithNaga(String),
    CompileGlsl {
        source: String,
        spirv_minor_version: u8,
    },
    RunReference(kerf_model::TargetSpec, Cow<'a, Job>),
    RunWebgpu(Cow<'a, Job>),
    RunNaga(kerf_model::TargetSpec, Cow<'a, Job>),
    /// The first pass of a job for Vulkan.
    TranslateToWgsl(Cow<'a, Job>),
    ProbeWebgpu,
    /// Binary SPIR-V, to be edited as text.
    Disassemble(Vec<u8>),
    /// Finds out what there is to run on.
    Survey(Option<RunnerAddress>),
    /// Without `chosen`, the case and what is there decide the targets.
    Examine {
        source: Source,
        chosen: Option<Vec<TargetSpec>>,
    },
    Reduce(ReductionOrder),
    /// The coordinator's part of `Reduce` is to run the jobs. This is the rest.
    RunReducer {
        order: ReductionOrder,
        targets: Vec<TargetSpec>,
        named: bool,
    },
    /// To the reducer's [`Aside::Job`] of that number. It has no answer of its own.
    TakeAnswer(u64, Box<Answer>),
    Hunt(Box<kerf_hunt::State>, Option<RunnerAddress>),
    /// Comes while `Examine`, `Reduce` or `Hunt` is under way, and has no answer of its own.
    Stop,
    /// This and the next three are about the last examination.
    Window(WindowQuery),
    Overview(usize),
    Images,
    WriteUp {
        link: Option<String>,
        system: String,
    },
    List(Source, Vec<Format>),
    Assemble(AssemblyOrder),
    /// Of a listing of SPIR-V.
    Graph(String),
    Compare(Box<[Listing; 2]>),
    Trace(TraceOrder),
}

#[derive(Serialize, Deserialize)]
pub enum Work {
    Case(CaseCheck),
    Naga(Option<Diagnostic>),
    Glsl(Result<Vec<u8>, Diagnostic>),
    /// With the name of its entry point.
    Wgsl(Result<(String, String), String>),
    /// Also the answer to any order on which the worker panicked.
    Outcome(Box<Outcome>),
    Webgpu(TargetInfo),
    Disassembled(Result<String, String>),
    Surroundings(Surroundings),
    Examined {
        result: Result<Box<Report>, Diagnostic>,
        surroundings: Surroundings,
    },
    Reduced(ReductionEnd),
    /// Why it cannot go on.
    HuntEnded(String),
    Stopped,
    Window(Option<Window>),
    Overview(Option<Strip>),
    Images(Vec<Image>),
    WriteUp(Option<WriteUp>),
    /// One for each format, or the one assembly.
    Listings(Vec<Result<Listing, String>>),
    Graphs(Vec<FlowGraph>),
    Compared(Listing),
    Traced(Result<Traced, String>),
}

/// All that a worker posts.
#[derive(Serialize, Deserialize)]
pub enum Post {
    Event(Event<Work>),
    Aside(Aside),
}

/// What a worker says in the middle of a run or a reduction.
#[derive(Serialize, Deserialize)]
pub enum Aside {
    /// With the case, if it has just become smaller.
    Progress(Progress, Option<Source>),
    /// All that the work is waiting for now, such as its place in a queue.
    Waiting(Vec<String>),
    Hunt(Box<kerf_hunt::State>),
    /// From the reducer or a hunt: a device is lost, or back.
    Notice(String),
    Job {
        id: u64,
        target: TargetSpec,
        job: Box<Job>,
        fresh: bool,
    },
}

#[derive(Serialize, Deserialize)]
pub struct ReductionOrder {
    pub source: Source,
    /// As in [`Order::Examine`].
    pub chosen: Option<Vec<TargetSpec>>,
    pub options: ReducerOptions,
}

#[derive(Serialize, Deserialize)]
pub struct AssemblyOrder {
    pub source: Source,
    pub target: TargetSpec,
    pub level: Level,
    pub address: Option<RunnerAddress>,
}

/// The result of a reduction, in one language.
#[derive(Clone, Serialize, Deserialize)]
pub struct Reduced {
    pub source: Source,
    pub language: Language,
    pub tokens: usize,
    pub report: Option<Report>,
    pub notes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub enum ReductionEnd {
    /// In the case's own language, and then as WGSL if the finding survives that.
    Reduced(Vec<Reduced>),
    /// `a_run_tells_more` if the cause is in the case's verdict, or in its text.
    Refused { why: String, a_run_tells_more: bool },
    /// A runner has stayed away. The page has had every gain.
    Lost(String),
}

impl Work {
    /// Why a worker gave no proper answer.
    pub fn cause(self) -> String {
        if let Self::Outcome(outcome) = self { outcome.message.unwrap_or_default() } else { String::new() }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct CaseCheck {
    pub diagnostics: Vec<Diagnostic>,
    pub is_kernel_invalid: bool,
    /// Whether the text is WGSL within the limits, so that naga may have it.
    pub is_for_naga: bool,
    /// `None` if the directives cannot be read.
    pub wishes: Option<Wishes>,
    /// The directives that it leaves out; `None` if it is too broken to tell.
    pub defaults: Option<Vec<String>>,
}

/// What a case says of where it runs.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Wishes {
    pub language: Language,
    pub targets: Vec<TargetSpec>,
}

impl Wishes {
    pub fn of(plan: &kerf_case::Plan) -> Self {
        Self { language: plan.job.language, targets: plan.targets.clone() }
    }
}

impl Default for Wishes {
    fn default() -> Self {
        Self { language: Language::Wgsl, targets: Vec::new() }
    }
}

/// A case as the editor holds it. This is also the form in which it is saved.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub text: String,
    /// Of the file that it stands for; empty where the text itself must tell the language.
    #[serde(default)]
    pub extension: String,
}

impl Source {
    /// For a file with this text.
    pub fn file_extension(&self) -> &'static str {
        kerf_case::text_extension(kerf_case::language_of_extension(&self.extension).unwrap_or(Language::Wgsl))
    }

    pub fn read(&self, glsl: &dyn GlslCompiler) -> Result<Case, CaseError> {
        Case::open(self.text.as_bytes(), &Options { glsl, ..self.options() })
    }

    pub fn options(&self) -> Options<'_> {
        let extension = Some(self.extension.as_str()).filter(|extension| !extension.is_empty());
        Options { extension, ..Options::default() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunnerAddress {
    pub url: String,
    pub token: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Surroundings {
    /// `ref`, `webgpu`, and what the runner has.
    pub targets: Vec<TargetInfo>,
    /// The runner's name, or why there is none.
    pub runner: Result<String, String>,
}

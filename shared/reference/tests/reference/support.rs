//! Makes jobs from bare kernels.

use kerf_model::{Buffer, Contents, Job, Language, Outcome, Pass, Status};
use kerf_reference::{read_wgsl, run};

const WORDS: usize = 16;
const STEPS: u64 = 1 << 24;

/// `input` holds 0, 1, 2 and so on, which keeps what is computed from it out of const-expressions.
pub const BUFFERS: &str = "
@group(0) @binding(0) var<storage> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;
@group(0) @binding(2) var<storage, read_write> cells: array<atomic<u32>>;
";

/// A kernel with [`BUFFERS`] whose `main` is on line 1 and has the parameter `lane`. Module-scope
/// declarations follow the body after `---`.
pub fn kernel(width: u32, text: &str) -> String {
    let (body, declarations) = text.split_once("---").unwrap_or((text, ""));
    format!(
        "enable f16; @compute @workgroup_size({width}) fn main(@builtin(local_invocation_index) lane: u32) {{ {body} }} {declarations}{BUFFERS}"
    )
}

/// One pass for each entry point, in source order.
pub fn job(source: &str, workgroups: [u32; 3]) -> Job {
    let kernel = read_wgsl(source).unwrap_or_else(|error| panic!("{error} in {source}"));
    let interface = kernel.interface();
    let buffers = interface.resources.iter().map(|resource| {
        let word = |index| if resource.name == "input" { index } else { 0 };
        let words = WORDS.max(resource.ty.min_size().div_ceil(4)) as u32;
        Buffer {
            texture: None,
            name: resource.name.clone(),
            slot: resource.slot,
            space: resource.space,
            bytes: (0..words).map(word).flat_map(u32::to_le_bytes).collect(),
        }
    });
    let passes = interface.entries.iter().map(|entry| Pass {
        entry: entry.name.clone(),
        workgroups,
        buffers: entry.resources.clone(),
        launch: None,
        pipeline: None,
    });
    Job {
        language: Language::Wgsl,
        source: source.into(),
        modules: Vec::new(),
        passes: passes.collect(),
        buffers: buffers.collect(),
        constants: Vec::new(),
        timeout_seconds: 1.0,
    }
}

pub fn attempt(job: &Job) -> Outcome {
    run(job, STEPS)
}

pub fn ran(job: &Job) -> Outcome {
    let outcome = attempt(job);
    assert_eq!(outcome.status, Status::Ran, "{:?} in {}", outcome.message, job.source);
    outcome
}

pub fn run_body(width: u32, text: &str) -> Outcome {
    ran(&job(&kernel(width, text), [1; 3]))
}

pub fn buffer<'a>(outcome: &'a Outcome, name: &str) -> &'a Contents {
    outcome.buffers.iter().find(|contents| contents.name == name).unwrap()
}

pub fn words(outcome: &Outcome, name: &str) -> Vec<u32> {
    buffer(outcome, name).bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

//! Makes jobs from bare kernels.

use kerf_model::{Buffer, Contents, Doubt, Job, Language, Leaf, Leeway, Outcome, Pass, Scalar, Status};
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
        question: None,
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

/// One letter for what is known of each word.
pub fn picture(outcome: &Outcome, name: &str, words: usize) -> String {
    let certainty = buffer(outcome, name).certainty.as_ref().unwrap();
    let letter = |word| match certainty.leeway(Leaf { offset: 4 * word, scalar: Scalar::U32 }).0 {
        Leeway::Exact => '.',
        Leeway::Bounded(..) => 'b',
        Leeway::Open(Doubt::Rounding) => 'r',
        Leeway::Open(Doubt::Accuracy) => 'a',
        Leeway::Open(Doubt::NotFinite) => 'n',
        Leeway::Open(Doubt::Unspecified) => 'u',
        Leeway::Open(Doubt::Subgroup) => 's',
        Leeway::Open(Doubt::AtomicOrder) => 'o',
    };
    (0..words).map(letter).collect()
}

/// A seeded source of numbers below `bound`.
pub fn draw(state: &mut u64, bound: u32) -> u32 {
    *state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
    (*state >> 33) as u32 % bound
}

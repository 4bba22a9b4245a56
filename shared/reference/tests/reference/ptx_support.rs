//! Makes jobs from the bodies of PTX kernels.

use crate::support::{attempt, words};
use kerf_model::{Argument, Buffer, Job, Language, Launch, Outcome, Pass, Slot, Space, Status};
use kerf_reference::emulate_ptx;

/// `%out` points to 64 zeroed words, `%own` to the one of this thread, and `%r0` is its index. The body is on
/// line 1. What the module has besides follows it after `---`.
pub fn job(threads: u32, text: &str) -> Job {
    let (body, rest) = text.split_once("---").unwrap_or((text, ""));
    let source = format!(
        ".version 8.0 .target sm_90 .address_size 64 {} .entry main(.param .u64 out) {{ \
         .reg .pred %p<4>; .reg .b16 %h<4>; .reg .b32 %r<8>; .reg .f32 %f<8>; .reg .b64 %d<4>, %out, %own; \
         ld.param.u64 %out, [out]; mov.u32 %r0, %tid.x; mad.wide.u32 %own, %r0, 4, %out; {body} }}",
        rest.replace('\n', " ")
    );
    let launch = Launch { workgroup_size: [threads, 1, 1], shared_bytes: 16, arguments: vec![Argument::Buffer(0)] };
    let out = Buffer {
        name: "out".into(),
        slot: Slot::default(),
        space: Space::ReadWrite,
        bytes: vec![0; 256],
        texture: None,
    };
    Job {
        language: Language::Ptx,
        source,
        modules: Vec::new(),
        passes: vec![Pass {
            entry: "main".into(),
            workgroups: [1; 3],
            buffers: vec![0],
            launch: Some(launch),
            pipeline: None,
        }],
        buffers: vec![out],
        constants: Vec::new(),
        timeout_seconds: 1.0,
        question: None,
    }
}

/// It must be well defined, and the emulator must have the judge's bits wherever those are exact.
#[track_caller]
pub fn judged(job: &Job) -> Outcome {
    let outcome = attempt(job);
    assert_eq!(
        (outcome.status, &outcome.undefined[..]),
        (Status::Ran, &[][..]),
        "{:?} in {}",
        outcome.message,
        job.source
    );
    let emulated = Outcome { buffers: emulate_ptx(job).unwrap().buffers, ..outcome.clone() };
    let letters = crate::support::picture(&outcome, "out", 64);
    for ((letter, own), other) in letters.chars().zip(words(&outcome, "out")).zip(words(&emulated, "out")) {
        assert!(letter != '.' || own == other, "{own:#x} is emulated as {other:#x} in {}", job.source);
    }
    outcome
}

/// The first words of the output, which must be exact.
#[track_caller]
pub fn check(threads: u32, text: &str, expected: &[u32]) {
    let outcome = judged(&job(threads, text));
    assert_eq!(words(&outcome, "out")[..expected.len()], *expected, "{text}");
    assert_eq!(crate::support::picture(&outcome, "out", expected.len()), ".".repeat(expected.len()), "{text}");
}

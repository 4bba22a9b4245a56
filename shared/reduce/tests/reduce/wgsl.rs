//! Each kind of finding in WGSL, and what a user can ask for.

use crate::support::{FAULTY, Planted, failed, honest, rewritten};
use kerf_model::{Job, Outcome, Stage, Status, TargetSpec};
use kerf_reduce::{Options, Refusal};
use kerf_verdict::Verdict;
use std::cell::Cell;

const CASE: &str = "// kerf: pass prepare 3
// kerf: pass main 8 2
// kerf: buffer cells.id = random(64, 5)
// kerf: buffer params.rounds = 3
// kerf: buffer params.scale = 0.5
// kerf: buffer totals u32 = 0*64
struct Cell { id: u32, speed: vec3<f32> }
struct Params { rounds: u32, scale: f32 }
struct Ids { @builtin(global_invocation_id) global: vec3u, @builtin(local_invocation_index) lane: u32 }
@group(0) @binding(0) var<storage, read_write> cells: array<Cell>;
@group(0) @binding(1) var<uniform> params: Params;
@group(1) @binding(0) var<storage, read_write> totals: array<atomic<u32>>;
const LIMIT = 4 * 8;
override bias: i32 = -3;
fn mix_up(value: u32, p: ptr<function, vec2u>) -> u32 {
  /* a comment */
  (*p).x += value;
  switch value % 3 { case 0, 1: { (*p).y ^= 5; } default: { return reverseBits(value); } }
  return (*p).x - u32(- -bias);
}
fn helper(seed: u32) -> u32 {
  var pair = vec2u(seed, 1);
  var sum: u32;
  loop {
    let step = mix_up(seed + sum, &pair);
    sum += countOneBits(step | 1);
    continuing { break if sum > LIMIT; }
  }
  return sum + pair.y;
}
@compute @workgroup_size(4) fn prepare(@builtin(global_invocation_id) id: vec3u) {
  cells[id.x].speed = vec3(f32(id.x) * params.scale);
}
@compute @workgroup_size(4) fn main(ids: Ids) {
  if ids.global.x >= arrayLength(&cells) { return; }
  for (var round = 0u; round < params.rounds; round++) {
    atomicAdd(&totals[ids.global.x], helper(cells[ids.global.x].id + round) + u32(cells[ids.lane].speed.y));
  }
}";

fn miscounting(_: &TargetSpec, job: &Job) -> Outcome {
    rewritten(job, |source| {
        source.replace("countOneBits(", "bad(") + "fn bad(x: u32) -> u32 { return countOneBits(x) + u32(x % 16 == 7); }"
    })
}

fn kernel(case: &str) -> String {
    case.lines().filter(|line| !line.starts_with("//")).collect::<Vec<_>>().join("\n")
}

#[test]
fn a_mismatch_becomes_its_first_wrong_value_with_a_fresh_expect() {
    let host = Planted::new(miscounting);
    let reduction = host.reduce(&format!("// kerf: expect cells[0].id = 1\n{CASE}"));
    let (case, progress) = (&reduction.case, &reduction.progress);
    assert!(progress.tokens <= 45 && progress.target_runs <= 25, "{progress:?}\n{case}");
    assert!(
        case.contains("= countOneBits(") && case.contains("// kerf: dispatch 1\n") && !case.contains("cells[0]"),
        "{case}"
    );
    assert_eq!((host.verdict(case), reduction.report.unwrap().verdict), (Verdict::Mismatch, Verdict::Mismatch));
    assert!(case.contains("// kerf: expect"));
    assert_eq!(Planted::new(|_, job| honest(job)).verdict(case), Verdict::Agree);
}

#[test]
fn a_mismatch_that_needs_dead_code_keeps_it() {
    let host = Planted::new(|target, job| {
        let is_triggered = job.source.contains("firstLeadingBit");
        if is_triggered { miscounting(target, job) } else { honest(job) }
    });
    let reduction =
        host.reduce(&format!("{CASE} fn never(x: u32) -> u32 {{ let y = x + 1; return firstLeadingBit(y) * 2; }}"));
    assert!(reduction.progress.tokens <= 60, "{:?}\n{}", reduction.progress, reduction.case);
    assert_eq!(host.verdict(&reduction.case), Verdict::Mismatch);
}

#[test]
fn a_mismatch_that_logging_hides_is_found_by_guessing() {
    let host = Planted::new(
        |target, job| if job.source.contains("kerf_log") { honest(job) } else { miscounting(target, job) },
    );
    let reduction = host.reduce(CASE);
    assert!(reduction.progress.tokens <= 80, "{}", reduction.case);
    assert_eq!(host.verdict(&reduction.case), Verdict::Mismatch);
}

#[test]
fn only_a_loose_reduction_ends_at_another_bug() {
    let host = Planted::new(|_, job| {
        let bad = "fn bad(x: u32) -> u32 { return countOneBits(x) + u32(x == 73 || x < 9); }";
        rewritten(job, |source| source.replace("countOneBits(", "bad(") + bad)
    });
    let text = "@group(0) @binding(0) var<storage, read_write> out: array<u32, 4>;
        @compute @workgroup_size(4) fn main(@builtin(local_invocation_index) i: u32) { out[i] = countOneBits(i + 70); }";
    let [strict, loose] = [false, true]
        .map(|is_loose| host.try_reduce(text, FAULTY, &Options { is_loose, ..Options::default() }).unwrap().case);
    assert!(kernel(&strict).contains("countOneBits(73u)") || strict.contains("i + 70"), "{strict}");
    assert!(kernel(&loose).contains("countOneBits(0u)"), "{loose}");
}

#[test]
fn a_crash_an_error_or_a_hang_keeps_its_own_place() {
    for (status, stage, own, other, verdict) in [
        (Status::Crash, Stage::Translate, "panicked at a.rs:1:2: oh", "panicked at a.rs:7:2: oh", Verdict::Crash),
        (
            Status::CompileError,
            Stage::Compile,
            "error: no register for %12",
            "error: bad phi %12",
            Verdict::CompileError,
        ),
        (Status::Timeout, Stage::Run, "no answer", "", Verdict::Timeout),
    ] {
        let host = Planted::new(|_, job| match (job.source.contains("reverseBits("), job.source.contains("LIMIT")) {
            (true, _) => failed(job, status, stage, &own.replace("12", &job.source.len().to_string())),
            (_, false) if !other.is_empty() => failed(job, status, stage, other),
            _ => honest(job),
        });
        let reduction = host.reduce(CASE);
        assert!(
            reduction.progress.tokens <= 30 && reduction.case.contains("reverseBits("),
            "{:?}\n{}",
            reduction.progress,
            reduction.case
        );
        assert_eq!(host.verdict(&reduction.case), verdict);
    }
}

#[test]
fn a_target_that_was_right_stays_right() {
    let host = Planted::new(|target, job| match target.to_string() == FAULTY {
        true => miscounting(target, job),
        false if job.source.contains("LIMIT") => honest(job),
        false => miscounting(target, job),
    });
    let reduction = host.try_reduce(CASE, &format!("{FAULTY} vulkan:other"), &Options::default()).unwrap();
    assert!(
        reduction.case.contains("LIMIT") && reduction.case.contains("targets ref vulkan:faulty vulkan:other"),
        "{}",
        reduction.case
    );
}

#[test]
fn several_jobs_give_the_same_result() {
    let crashing =
        |_: &TargetSpec, job: &Job| match job.source.contains("countOneBits(") && job.source.contains("switch") {
            true => failed(job, Status::Crash, Stage::Compile, "signal 11"),
            false => honest(job),
        };
    for host in [Planted::new(miscounting), Planted::new(crashing)] {
        let [one, four] =
            [1, 4].map(|jobs| host.try_reduce(CASE, FAULTY, &Options { jobs, ..Options::default() }).unwrap().case);
        assert_eq!(one, four);
    }
}

#[test]
fn a_protected_function_stays_as_it_is() {
    let host = Planted::new(miscounting);
    let keep = |name: &str| host.try_reduce(CASE, FAULTY, &Options { keep: vec![name.into()], ..Options::default() });
    let case = keep("mix_up").unwrap().case;
    let expected = "fn mix_up(value: u32, p: ptr<function, vec2u>) -> u32 {
  (*p).x += value;
  switch value % 3 {
    case 0, 1: {
      (*p).y ^= 5;
    }
    default: {
      return reverseBits(value);
    }
  }
  return (*p).x - u32(- -bias);
}";
    assert!(kernel(&case).contains(expected) && !case.contains("prepare"), "{case}");
    assert_eq!(keep("absent").unwrap_err().to_string(), "the kernel has no function `absent` to keep");
}

#[test]
fn repeat_gives_an_intermittent_bug_its_chances() {
    let runs = Cell::new(0);
    let host = Planted::new(|target, job| {
        runs.set(runs.get() + 1);
        if runs.get() % 3 == 0 { miscounting(target, job) } else { honest(job) }
    });
    let reduction = host.reduce(&format!("// kerf: repeat 4\n{CASE}"));
    assert!(reduction.progress.tokens <= 45 && reduction.case.contains("// kerf: repeat 4"), "{}", reduction.case);
}

#[test]
fn a_case_without_a_finding_is_refused_with_its_verdict() {
    let host = Planted::new(|_, job| honest(job));
    let refusal = |text: &str| host.try_reduce(text, FAULTY, &Options::default()).unwrap_err();
    assert!(matches!(refusal(CASE), Refusal::NoFinding(report) if report.verdict == Verdict::Agree));
    assert!(
        matches!(refusal(&CASE.replace("0*64", "0*4")), Refusal::NoFinding(report) if report.verdict == Verdict::Undefined)
    );
    assert!(matches!(refusal(&format!("// kerf: expect cells[0].id = 1\n{CASE}")), Refusal::OnlyExpect(_)));
    assert!(host.gains.take().is_empty());
}

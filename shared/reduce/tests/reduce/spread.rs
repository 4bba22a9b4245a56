//! Equal devices, and runners that come and go.

use crate::support::*;
use kerf_model::{Job, Outcome};
use kerf_reduce::{Options, Reduction, Refusal};
use std::cell::{Cell, RefCell};

const CASE: &str = "// kerf: buffer out u32 = 1 2 3 4
@group(0) @binding(0) var<storage, read_write> out: array<u32>;
@compute @workgroup_size(1) fn main() {
  out[0] = out[1] + 5u;
  for (var i = 0u; i < 3u; i++) { out[2] += out[i] * 3u; }
  out[3] = max(out[2], out[1]) - out[0];
}";

fn faulty(job: &Job, device: &str) -> Outcome {
    Outcome { device: Some(device.into()), ..rewritten(job, |source| source.replace("max(", "min(")) }
}

fn patient() -> Options {
    Options { wait_seconds: 60, ..Options::default() }
}

fn alone() -> String {
    Planted::new(|_, job| faulty(job, "one")).try_reduce(CASE, "vulkan@a", &patient()).unwrap().case
}

#[test]
fn equal_devices_share_the_candidates_and_give_the_result_of_one() {
    let runners = RefCell::new(Vec::new());
    let host = Planted::new(|target, job| {
        runners.borrow_mut().extend(target.runner.clone());
        faulty(job, "one")
    });
    let reduction = host.try_reduce(CASE, "vulkan@a vulkan@b vulkan@c", &patient()).unwrap();
    assert_eq!(reduction.case, alone());
    assert!(
        reduction.notes.iter().any(|note| note.ends_with("its equals: vulkan@b, vulkan@c")),
        "{:?}",
        reduction.notes
    );
    // Each has run the case as it is.
    assert!(runners.borrow().iter().filter(|runner| *runner == "b").count() > 1);
}

#[test]
fn a_device_that_differs_in_its_versions_or_its_values_is_no_equal() {
    let host = Planted::new(|target, job| match target.runner.as_deref() {
        Some("sound") => Outcome { device: Some("one".into()), ..honest(job) },
        Some("down") => Outcome::lost(job.language, "gone"),
        Some("newer") => faulty(job, "two"),
        _ => faulty(job, "one"),
    });
    let Reduction { case, notes, .. } =
        host.try_reduce(CASE, "vulkan@sound vulkan@a vulkan@newer vulkan@down", &patient()).unwrap();
    assert!(notes.contains(&"vulkan@down had no part in it: gone".into()), "{notes:?}");
    assert!(case.contains("targets ref vulkan@a vulkan@newer vulkan@sound\n"), "{case}");
}

#[test]
fn neither_a_lost_answer_nor_another_devices_counts() {
    let runs = Cell::new(0);
    let host = Planted::new(|_, job| match runs.replace(runs.get() + 1) % 4 {
        0 => faulty(job, "one"),
        1 => Outcome::lost(job.language, "gone"),
        2 => Outcome::unavailable(job.language, "this node has no GPU"),
        _ => Outcome { device: Some("two".into()), ..honest(job) },
    });
    assert_eq!(host.try_reduce(CASE, "vulkan@a", &patient()).unwrap().case, alone());
}

#[test]
fn a_runner_that_stays_away_ends_the_reduction_with_its_gains_shown() {
    let runs = Cell::new(0);
    let host = Planted::new(|_, job| match runs.replace(runs.get() + 1) {
        0 => faulty(job, "one"),
        _ => Outcome::lost(job.language, "gone"),
    });
    let Err(Refusal::Lost(why)) = host.try_reduce(CASE, "vulkan@a", &patient()) else { panic!() };
    assert_eq!(why, "vulkan@a is lost (gone), and has not come back within 60 s");
    assert_eq!(host.gains.borrow().len(), 1);
}

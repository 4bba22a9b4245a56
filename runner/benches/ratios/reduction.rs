//! `kerf reduce` beside other reducers, and beside itself on a case of ten times the size.

use crate::peers::{self, Effort, KERF, NO_CACHE};
use crate::print_ratio;
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

const ROUNDS: usize = 3;
/// A peer is stopped at this many times kerf's time. Without it, each runs to its end, which takes minutes.
const PEER_FACTOR: &str = "KERF_PEER_FACTOR";

fn haystack(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../cases/haystacks/{name}.wgsl"))
}

/// The time of the whole process, and its JSON.
fn reduce(name: &str) -> (Duration, Value) {
    let (folder, mut command) = (tempfile::tempdir().unwrap(), Command::new(KERF));
    command.arg("reduce").arg(haystack(name)).args(["--json", "-o"]).arg(folder.path().join("out.wgsl"));
    let start = Instant::now();
    let output = command.envs([NO_CACHE]).output().unwrap();
    let time = start.elapsed();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    (time, serde_json::from_slice(&output.stdout).unwrap())
}

fn median(mut rounds: Vec<(Duration, Value)>) -> (Duration, Value) {
    rounds.sort_by_key(|(time, _)| *time);
    rounds.swap_remove(rounds.len() / 2)
}

fn print_own(name: &str, (time, result): &(Duration, Value)) {
    println!("  {name:<14} {time:>9.2?}  {:>5} runs  {} tokens", result["target_runs"].to_string(), result["tokens"]);
}

/// `goal` is how many times faster than the faster peer kerf is to be.
pub fn beside_peers(name: &str, goal: f64) {
    let factor = std::env::var(PEER_FACTOR).ok().map(|factor| factor.parse().expect("the factor is a number"));
    let own = median((0..ROUNDS).map(|_| reduce(name)).collect());
    print_own("kerf", &own);
    let (verdict, deadline) = (own.1["verdict"].as_str().unwrap(), factor.map(|factor| own.0.mul_f64(factor)));
    let mut efforts = Vec::new();
    for (peer, work) in [("C-Vise", peers::c_vise as fn(&Path, &str, _) -> _), ("spirv-reduce", peers::spirv_reduce)] {
        match work(&haystack(name), verdict, deadline) {
            Ok(Effort { time, has_finished, runs, size }) => {
                let how = if has_finished { "" } else { ", when it was stopped" };
                println!("  {peer:<14} {time:>9.2?}  {runs:>5} runs  {size}{how}");
                efforts.push((time, has_finished));
            }
            Err(cause) => println!("  {peer:<14} cannot: {cause}"),
        }
    }
    let (time, has_finished) = efforts.into_iter().min().expect("a peer takes the case");
    let ratio = time.as_secs_f64() / own.0.as_secs_f64();
    let standing = match (ratio >= goal, has_finished) {
        (true, _) => "meets",
        (false, true) => "MISSES",
        (false, false) => "too early to tell for",
    };
    let bound = if has_finished { "" } else { "at least " };
    println!("  kerf is {bound}{ratio:.1} times as fast as the faster peer  ({standing} the goal of {goal})");
}

/// The first run is left out, since it is the driver's time for the whole kernel.
pub fn tenfold() {
    let after_first_run = |name| {
        let (_, result) = reduce(name);
        let seconds = |field: &str| result[field].as_f64().unwrap();
        (Duration::from_secs_f64(seconds("seconds") - seconds("first_run_seconds")), result)
    };
    let (large, small) = (0..ROUNDS).map(|_| (after_first_run("shift_10x"), after_first_run("shift"))).unzip();
    let (large, small) = (median(large), median(small));
    print_own("shift_10x", &large);
    print_own("shift", &small);
    print_ratio("after the first run", [large.0, small.0], 15.0);
}

//! kerf's own share of a hunt, beside the targets'. With one kernel under way at a time, the two never overlap.

use serde_json::Value;
use std::process::{Command, Stdio};
use std::time::Duration;

const SECONDS: &str = "120";

pub fn bench() {
    let folder = tempfile::tempdir().unwrap();
    let mut hunt = Command::new(env!("CARGO_BIN_EXE_kerf"));
    hunt.args(["hunt", "-t", "vulkan:lavapipe", "-t", "vulkan:swiftshader", "--seed", "1", "--jobs", "1", "--json"]);
    // A driver's cache must not stand in for its compiler.
    hunt.args(["--seconds", SECONDS, "-o"]).arg(folder.path()).env("MESA_SHADER_CACHE_DISABLE", "true");
    let result: Value = serde_json::from_slice(&hunt.stderr(Stdio::null()).output().unwrap().stdout).unwrap();
    let time = |seconds: &Value| Duration::from_secs_f64(seconds.as_f64().unwrap());
    let (whole, own) = (time(&result["seconds"]), result["own_seconds"].as_object().unwrap());
    println!("  {} kernels, {} groups", result["kernels"], result["groups"].as_array().unwrap().len());
    for (part, seconds) in own {
        println!("  {part:<34} {:>9.2?} = {:.3}", time(seconds), time(seconds).div_duration_f64(whole));
    }
    crate::print_ratio("kerf's own to the whole", [own.values().map(time).sum(), whole], 0.2);
}

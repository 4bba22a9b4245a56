//! kerf's own share of a hunt, beside the targets'. One kernel is under way at a time.

use serde_json::Value;
use std::process::{Command, Stdio};
use std::time::Duration;

const SECONDS: &str = "90";

pub fn bench() {
    share(&["-t", "vulkan:lavapipe", "-t", "vulkan:swiftshader"]);
    share(&["-t", "hip:gfx950,O0,emu"]);
    share(&["-t", "hip:gfx950,O0,emu", "--language", "llvm"]);
}

fn share(options: &[&str]) {
    println!("  {}", options.join(" "));
    let folder = tempfile::tempdir().unwrap();
    let mut hunt = Command::new(env!("CARGO_BIN_EXE_kerf"));
    hunt.args(["hunt", "--seed", "1", "--jobs", "1", "--json"]).args(options);
    // A driver's cache must not stand in for its compiler.
    hunt.args(["--seconds", SECONDS, "-o"]).arg(folder.path()).env("MESA_SHADER_CACHE_DISABLE", "true");
    let Ok(result) = serde_json::from_slice::<Value>(&hunt.stderr(Stdio::null()).output().unwrap().stdout) else {
        return println!("    skipped: a target is not installed");
    };
    let time = |seconds: &Value| Duration::from_secs_f64(seconds.as_f64().unwrap());
    let (whole, own) = (time(&result["seconds"]), result["own_seconds"].as_object().unwrap());
    println!("  {} kernels, {} groups", result["kernels"], result["groups"].as_array().unwrap().len());
    for (part, seconds) in own {
        println!("  {part:<34} {:>9.2?} = {:.3}", time(seconds), time(seconds).div_duration_f64(whole));
    }
    crate::print_ratio("kerf's own to the whole", [own.values().map(time).sum(), whole], 0.2);
}

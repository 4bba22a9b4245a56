//! Random integer kernels through each emulated route. A disagreement must be a compiler's fault that is known by
//! its evidence.

use crate::support::*;
use kerf_generate::{Feature, Recipe};
use libtest_mimic::Trial;
use serde_json::Value;
use std::ops::Range;

pub fn tests() -> Vec<Trial> {
    trials![wgsl_through_ptx, wgsl_through_gfx942, llvm_ir_through_gfx950]
}

fn wgsl_through_ptx() -> Skippable {
    need(&["cuda:sm_80"])?;
    check(wgsl, "wgsl", &["ref", "cuda:sm_80,emu"])
}

fn wgsl_through_gfx942() -> Skippable {
    need(&["hip:gfx942"])?;
    check(wgsl, "wgsl", &["ref", "hip:gfx942,O0,emu", "hip:gfx942,O2,emu"])
}

fn llvm_ir_through_gfx950() -> Skippable {
    need_llvm()?;
    check(llvm, "ll", &["ref", "hip:gfx950,O0,emu", "hip:gfx950,O2,emu"])
}

fn wgsl(seed: u64) -> String {
    kerf_generate::wgsl(&Recipe::new(seed, [Feature::Branches, Feature::Loops, Feature::I64]))
}

fn llvm(seed: u64) -> String {
    kerf_generate::llvm(&Recipe::new(seed, [Feature::Branches, Feature::Loops]))
}

fn seeds() -> Range<u64> {
    seeds_or(200)
}

/// One command runs them all, so that its workers stay warm.
fn check(generate: fn(u64) -> String, extension: &str, targets: &[&str]) -> Skippable {
    let folder = tempfile::tempdir().unwrap();
    let write = |seed| {
        let name = format!("{seed}.{extension}");
        std::fs::write(folder.path().join(&name), generate(seed)).unwrap();
        name
    };
    let mut run = command(&["run", "--json"]);
    run.args(seeds().map(write)).args(targets.iter().flat_map(|target| ["--target", target])).current_dir(&folder);
    let finished = finish(&mut run, "");
    let results: Vec<Value> = finished.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(results.len(), seeds().count(), "{}", finished.stderr);
    let mut unexplained = Vec::new();
    for (result, seed) in results.iter().zip(seeds()).filter(|(result, _)| result["verdict"] != "agree") {
        match crate::known_faults::behind(result, &generate(seed)) {
            Some(fault) => println!("seed {seed}: {fault}"),
            None => unexplained.push(format!("{}: {}", result["case"], result["reason"])),
        }
    }
    assert!(unexplained.is_empty(), "in {}:\n{}", folder.keep().display(), unexplained.join("\n"));
    Ok(())
}

//! `kerf hunt`. Each hunt ends after a number of kernels, so that a slow machine finds the same.

use crate::processes::{comes_true, signal};
use crate::support::*;
use libtest_mimic::Trial;
use serde_json::Value;
use std::fs;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

pub fn tests() -> Vec<Trial> {
    trials![
        live_bugs_become_cases_with_reports_and_can_be_muted,
        straight_llvm_ir_finds_the_wrong_table_of_bitop3,
        a_planted_crash_is_one_group_across_a_stop_and_replaces_no_file,
        what_hunts_have_found_fails_as_its_cases_expect,
        a_driver_is_no_suspect_of_what_naga_has_spoilt,
        a_right_answer_through_c_does_not_clear_nagas_spirv,
        nvrtc_takes_a_word_for_two_of_its_bytes,
        hiprtc_leaves_half_of_a_complement_unset,
        a_runner_hunts_like_this_machine,
        without_lli_the_target_that_reads_llvm_ir_is_named,
        mistakes_are_named_before_any_work,
    ]
}

fn hunt(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = command(&["hunt", "--json", "--output", folder.to_str().unwrap()]);
    command.args(arguments);
    command
}

fn groups(result: &Value) -> &[Value] {
    result["groups"].as_array().unwrap()
}

fn read(path: &Value) -> String {
    fs::read_to_string(path.as_str().unwrap()).unwrap()
}

fn live_bugs_become_cases_with_reports_and_can_be_muted() -> Skippable {
    need_version(LAVAPIPE, "lavapipe 22.3")?;
    need(&ALL)?;
    let arguments = ["-t", LAVAPIPE, "-t", SWIFTSHADER, "--seed", "2", "--kernels", "24", "--jobs", "1"];
    let [first, second] = [(); 2].map(|()| TempDir::new().unwrap());
    let finished = finish(&mut hunt(first.path(), &arguments), "");
    let result = finished.json();
    assert_eq!((finished.code, &result["kernels"]), (1, &24.into()), "{result}");
    assert!(groups(&result).len() >= 3, "{result}");
    for group in groups(&result) {
        assert!(group["reduced"] == true && group["tokens"].as_u64() < Some(120), "{group}");
        expect_verdict(&read(&group["case"]), &[], group["verdict"].as_str().unwrap());
        assert_contains(read(&group["report"]), "## To reproduce");
    }
    let finished = finish(hunt(second.path(), &arguments).arg("--mute").arg(first.path()), "");
    let again = finished.json();
    assert_eq!((finished.code, &again["verdicts"]), (0, &result["verdicts"]), "{again}");
    assert!(groups(&again).iter().all(|it| it["muted"] == true && it["case"].is_null()), "{again}");
    Ok(())
}

fn straight_llvm_ir_finds_the_wrong_table_of_bitop3() -> Skippable {
    need_llvm()?;
    let (folder, target) = (TempDir::new().unwrap(), "hip:gfx950,O0,emu");
    let arguments = ["-t", target, "--language", "llvm", "--seed", "2", "--kernels", "9"];
    let result = finish(&mut hunt(folder.path(), &arguments), "").json();
    let [group] = groups(&result) else { panic!("{result}") };
    assert!(read(&group["case"]).lines().count() <= 25, "{group}");
    assert_contains(read(&group["report"]), "v_bitop3_b32");
    Ok(())
}

fn a_planted_crash_is_one_group_across_a_stop_and_replaces_no_file() -> Skippable {
    let (toolchains, folder) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let is_open = toolchains.path().join("is-open");
    // It dies on every kernel but the probe, and holds the reduction up until the test lets it go on.
    plant_ocloc(
        toolchains.path(),
        &format!(
            "grep -qs out0 *.cl || exec $(command -v ocloc) \"$@\"
            [ $(cat *.cl | grep -c 'out[1-9]') != 0 ] || [ -e {0} ] || {{ touch {0}.waiting; sleep 25; }}
            kill -SEGV $$",
            is_open.display()
        ),
    );
    which::which("ocloc").map_err(|_| "ocloc is not installed")?;
    let own = ["ocloc-crash.md", "ocloc-crash-private-memory.md"].map(|name| folder.path().join(name));
    own.iter().for_each(|path| fs::write(path, "mine").unwrap());
    let start = |more: &[&str]| {
        let mut command = hunt(folder.path(), &[&["--kernels", "6", "--jobs", "1"], more].concat());
        command.env("KERF_TOOLCHAINS", toolchains.path());
        command
    };
    let without = "constants,pointers,f16,i64,subgroups";
    let child = start(&["-t", "ocloc:dg2", "--seed", "3", "--without", without]).spawn().unwrap();
    assert!(comes_true(|| is_open.with_extension("waiting").exists()));
    assert_contains(finish(&mut start(&["--resume"]), "").stderr, "a hunt is running");
    signal("TERM", child.id());
    let output = child.wait_with_output().unwrap();
    let stopped: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &stopped["finished"]), (Some(130), &false.into()));
    assert_contains(read(&stopped["unfinished"][0]), "out0");

    assert_contains(finish(&mut start(&[]), "").stderr, "`--resume` goes on");
    assert_contains(finish(&mut start(&["--resume", "--seed", "4"]), "").stderr, "has the seed 3");
    fs::write(&is_open, "").unwrap();
    let result = finish(&mut start(&["--resume"]), "").json();
    let [group] = groups(&result) else { panic!("{result}") };
    assert_eq!((&group["hits"], &result["verdicts"]["crash"]), (&6.into(), &6.into()), "{result}");
    let name = group["name"].as_str().unwrap();
    assert!(name.ends_with("-2") && own.iter().all(|path| fs::read(path).unwrap() == b"mine"), "{name}");
    assert!(!folder.path().join("unfinished").exists());
    assert_eq!(finish(&mut start(&["--resume", "--mute", name]), "").code, 0);
    Ok(())
}

fn what_hunts_have_found_fails_as_its_cases_expect() -> Skippable {
    need_version(LAVAPIPE, "lavapipe 22.3")?;
    need(&ALL)?;
    let finished = kerf(&["run", "--json", project("cases/found").to_str().unwrap()]);
    let results: Vec<Value> = finished.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(results.len(), project("cases/found").read_dir().unwrap().count());
    let mut fixed = Vec::new();
    for result in &results {
        let (name, grades) = (result["case"].as_str().unwrap(), result["suite"]["grades"].as_array().unwrap());
        // SwiftShader tells no version.
        if name.contains("swiftshader_") && result["verdict"] == "agree" {
            fixed.push(name);
            continue;
        }
        assert!(result["suite"]["ok"] == true && grades.iter().any(|it| it["grade"] == "xfail"), "{name}: {grades:?}");
    }
    if fixed.is_empty() { Ok(()) } else { Err(format!("these are known in Chromium 156's SwiftShader: {fixed:?}")) }
}

fn a_driver_is_no_suspect_of_what_naga_has_spoilt() -> Skippable {
    need_version(LAVAPIPE, "lavapipe 22.3")?;
    need(&ALL)?;
    which::which("spirv-val").map_err(|_| "spirv-val is not installed")?;
    for name in ["naga_zero_vector_part", "naga_override_and_let"] {
        assert_eq!(expect_file(&format!("cases/found/{name}.wgsl"), &ALL, "compile-error")["suspect"], "naga 31");
    }
    Ok(())
}

fn a_right_answer_through_c_does_not_clear_nagas_spirv() -> Skippable {
    let targets = ["ref", LAVAPIPE, "opencl:pocl"];
    need(&targets)?;
    let result = expect_file("cases/found/naga_widened_unsigned.wgsl", &targets, "mismatch");
    assert_contains(result["suspect"].as_str().unwrap(), "naga 31 or lavapipe");
    Ok(())
}

fn nvrtc_takes_a_word_for_two_of_its_bytes() -> Skippable {
    need_version("cuda:sm_80", "NVRTC 12.9")?;
    let targets = ["ref", "cuda:sm_80,emu", "cuda:sm_80,O0,emu"];
    let result = expect_file("cases/vendor/dp2a_of_bytes.wgsl", &targets, "mismatch");
    assert_eq!([1, 2].map(|at| words(&result["targets"][at], "data")[0] as i32), [44688, -368]);
    Ok(())
}

fn hiprtc_leaves_half_of_a_complement_unset() -> Skippable {
    need_version("hip:gfx942", "hiprtc 6.3")?;
    assert_eq!(expect_file("cases/vendor/lost_upper_ones.wgsl", &[], "mismatch")["suspect"], "hiprtc 6.3 at O2");
    Ok(())
}

fn a_runner_hunts_like_this_machine() -> Skippable {
    need(&[SWIFTSHADER])?;
    let folder = TempDir::new().unwrap();
    let config = folder.path().join("kerf.toml");
    let runner = format!("[[runner]]\nname = 'far'\ncommand = \"'{}' serve --stdio\"\n", env!("CARGO_BIN_EXE_kerf"));
    fs::write(&config, runner).unwrap();
    let [here, there] = [("here", SWIFTSHADER), ("there", "vulkan:swiftshader@far")].map(|(name, target)| {
        let mut command = hunt(&folder.path().join(name), &["-t", target, "--seed", "2", "--kernels", "12"]);
        finish(command.env("KERF_CONFIG", &config), "").json()
    });
    assert_eq!((&there["verdicts"], &there["kernels"]), (&here["verdicts"], &12.into()));
    assert_eq!(groups(&there).len(), groups(&here).len());
    Ok(())
}

fn without_lli_the_target_that_reads_llvm_ir_is_named() -> Skippable {
    need_llvm()?;
    need(&[LAVAPIPE, "hip:gfx942"])?;
    let folder = TempDir::new().unwrap();
    let mut command = hunt(folder.path(), &["-t", LAVAPIPE, "-t", "hip:gfx942", "--seed", "2", "--kernels", "1"]);
    let finished = finish(command.env("KERF_LLI", folder.path().join("none")), "");
    assert_contains(finished.stderr, "hip:gfx942 gets no kernels in llvm: ref cannot judge it");
    Ok(())
}

fn mistakes_are_named_before_any_work() -> Skippable {
    need(&[LAVAPIPE])?;
    let folder = TempDir::new().unwrap();
    let refused = |arguments: &[&str], cause| {
        let finished = finish(hunt(folder.path(), arguments).args(["--kernels", "1"]), "");
        assert_eq!(finished.code, 2, "{finished:?}");
        assert_contains(finished.stderr, cause);
    };
    refused(&["-t", "ref"], "needs a target beside ref");
    refused(&["-t", LAVAPIPE, "-t", "vulkan:nothing"], "vulkan:nothing cannot take part");
    refused(&["-t", LAVAPIPE, "--language", "llvm"], "reads none of the hunt's languages");
    refused(&["-t", LAVAPIPE, "--mute", "nowhere"], "no file, no folder and no group");
    refused(&["--without", "textures"], "possible values: branches");
    assert_eq!(finish(&mut hunt(&folder.path().join("new/deeper"), &["-t", "ref"]), "").code, 2);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    fs::write(folder.path().join("hunt.json"), "{\"version\": 2}").unwrap();
    refused(&["--resume"], "of version 2");
    Ok(())
}

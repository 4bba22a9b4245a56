//! The project's case files.

use crate::support::*;
use libtest_mimic::Trial;
use serde_json::Value;

const POCL: &str = "opencl:pocl";
const INTEL: &str = "opencl:intel";
const COMPILERS: [&str; 5] = ["cuda:sm_80", "cuda:sm_90", "hip:gfx942", "hip:gfx1100", "ocloc:dg2"];

/// Every file in the folder must get this verdict on these targets. One command runs them all, so
/// that its workers stay warm.
pub fn folder(name: &'static str, targets: &'static [&'static str], verdict: &'static str) -> Trial {
    trial(format!("cases::{name} on {}", targets.join(" ")), move || {
        need(targets)?;
        let files: Vec<_> =
            project("cases").join(name).read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
        if files.iter().any(|file| std::fs::read_to_string(file).is_ok_and(|text| text.contains("#version"))) {
            need_glslang()?;
        }
        let finished =
            finish(command(&["run"]).args(&files).args(targets.iter().flat_map(|target| ["--target", target])), "");
        let as_expected = finished.stdout.lines().filter(|line| line.ends_with(&format!(": {verdict}")));
        assert_eq!(as_expected.count(), files.len(), "{}{}", finished.stdout, finished.stderr);
        Ok(())
    })
}

pub fn agree_on_the_tempting_cases(targets: &[&str]) {
    let names = project("cases/verdicts").read_dir().unwrap().map(|file| file.unwrap().file_name());
    let names: Vec<_> =
        names.filter_map(|name| name.into_string().ok()).filter(|it| it.starts_with("agree.")).collect();
    assert!(!names.is_empty());
    for name in names {
        expect_file(&format!("cases/verdicts/{name}"), targets, "agree");
    }
}

pub fn tests() -> Vec<Trial> {
    let named = trials![
        tempting_cases_get_the_verdict_in_their_name,
        lavapipe_cuts_a_long_loop_short,
        lavapipe_loses_its_way_in_a_long_chain,
        lavapipe_dies_on_a_narrow_exponent,
        swiftshader_gets_an_unmasked_shift,
        swiftshader_clamps_a_constant_lane,
        intel_forgets_its_subgroup_size,
        naga_is_suspected_when_both_drivers_are_wrong_alike,
        naga_misplaces_an_aligned_struct,
        a_panic_in_naga_is_a_crash_and_the_next_case_runs,
        the_examples_of_the_page_are_valid,
        a_script_is_held_to_its_own_expectations,
    ];
    let folders = [
        folder("semantics", &ALL, "agree"),
        folder("semantics", &["ref", POCL], "agree"),
        folder("semantics", &COMPILERS, "compiled"),
        folder("c-writer", &["ref", POCL], "agree"),
        folder("c-writer", &COMPILERS, "compiled"),
        folder("spirv", &ALL, "agree"),
        folder("glsl", &ALL, "agree"),
        folder("amber", &ALL, "agree"),
        folder("f16", &["ref", LAVAPIPE], "agree"),
        folder("f16", &["ref", INTEL], "agree"),
        folder("f16", &COMPILERS, "compiled"),
        folder("f16", &["cuda:sm_80,toolchain=12.1"], "compiled"),
        folder("subgroups", &["ref", INTEL], "agree"),
        folder("subgroups", &ALL, "agree"),
        folder("subgroups", &COMPILERS, "compiled"),
        folder("cuda", &["cuda:sm_80"], "compiled"),
        folder("hip", &["hip:gfx942"], "compiled"),
        folder("opencl", &["opencl:pocl,toolchain=7"], "agree"),
        folder("opencl", &["ocloc:dg2"], "compiled"),
        folder("pipelines", &ALL, "agree"),
        folder("pipelines", &["ref", POCL], "agree"),
        folder("pipelines", &COMPILERS, "compiled"),
        folder("vulkan-only", &ALL, "agree"),
        folder("textures", &ALL, "agree"),
        folder("reproducers", &ALL, "agree"),
        // With their `expect`, this shows that `ref` is right where the toolchains are not.
        folder("live-bugs", &["ref"], "agree"),
        folder("found", &["ref"], "agree"),
    ];
    named.into_iter().chain(folders).collect()
}

fn a_script_is_held_to_its_own_expectations() -> Skippable {
    let script = |check: &str| case("amber/hex.amber").replace("EQ 7 1", check);
    for check in ["GE 7", "NE 8", "TOLERANCE 2 EQ 9"] {
        expect_verdict(&script(check), &["ref"], "agree");
    }
    for check in ["EQ 7 2", "GT 7", "NE 7", "TOLERANCE 1 EQ 9"] {
        assert_eq!(expect_verdict(&script(check), &["ref"], "mismatch")["suspect"], "the expect");
    }
    Ok(())
}

fn tempting_cases_get_the_verdict_in_their_name() -> Skippable {
    need(&ALL)?;
    for file in project("cases/verdicts").read_dir().unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        expect_file(&format!("cases/verdicts/{name}"), &ALL, name.split('.').next().unwrap());
    }
    expect_file("cases/haystacks/no_bug.wgsl", &ALL, "agree");
    Ok(())
}

fn mismatch(text: &str) -> Result<Value, String> {
    need(&ALL)?;
    Ok(expect_verdict(text, &ALL, "mismatch"))
}

fn lavapipe_cuts_a_long_loop_short() -> Skippable {
    need_version(LAVAPIPE, "lavapipe 22.3")?;
    let result = mismatch(&case("live-bugs/llvmpipe_loop_cap.wgsl"))?;
    assert!(result["suspect"].as_str().unwrap().starts_with("lavapipe 22.3"));
    assert_contains(result["targets"][1]["route"].as_str().unwrap(), "wgsl > naga 31 > spirv > lavapipe 22.3");
    assert!(result["targets"][1]["buffers"]["output"]["hex"].as_str().unwrap().starts_with("ffff0000"));
    Ok(())
}

fn lavapipe_loses_its_way_in_a_long_chain() -> Skippable {
    need_version(LAVAPIPE, "lavapipe 22.3")?;
    assert!(mismatch(&case("live-bugs/else_if_chain.wgsl"))?["suspect"].as_str().unwrap().starts_with("lavapipe"));
    Ok(())
}

fn lavapipe_dies_on_a_narrow_exponent() -> Skippable {
    need_version(LAVAPIPE, "lavapipe 22.3")?;
    let result = expect_file("cases/live-bugs/ldexp_narrow_exponent.spvasm", &["ref", LAVAPIPE], "crash");
    assert!(result["suspect"].as_str().unwrap().starts_with("lavapipe 22.3"));
    Ok(())
}

fn intel_forgets_its_subgroup_size() -> Skippable {
    need_version(INTEL, "2026.22")?;
    let result = expect_file("cases/live-bugs/endless_loop_subgroup.wgsl", &[], "mismatch");
    assert_contains(result["suspect"].as_str().unwrap(), "Intel OpenCL");
    Ok(())
}

fn swiftshader_gets_an_unmasked_shift() -> Skippable {
    need(&[SWIFTSHADER])?;
    assert_eq!(
        expect_verdict(&case("live-bugs/shift_wide_var.wgsl"), &[], "mismatch")["suspect"],
        "naga 31 or SwiftShader"
    );
    Ok(())
}

fn swiftshader_clamps_a_constant_lane() -> Skippable {
    need(&ALL)?;
    let finished = finish(run_command(&ALL).arg("--json"), &case("live-bugs/clamp_constant_lane.wgsl"));
    // SwiftShader tells no version.
    if finished.code == 0 {
        return Err("the bug is known in Chromium 156's SwiftShader".into());
    }
    let result = check_verdict(finished, "mismatch");
    assert_eq!([0, 2].map(|at| words(&result["targets"][at], "output")[0]), [0x05010101, 0x7f010101]);
    Ok(())
}

fn naga_is_suspected_when_both_drivers_are_wrong_alike() -> Skippable {
    let unexpected = case("live-bugs/const_zero_compose.wgsl").replace("// kerf: expect", "//");
    assert_eq!(mismatch(&unexpected)?["suspect"], "naga 31");
    Ok(())
}

fn naga_misplaces_an_aligned_struct() -> Skippable {
    assert_eq!(mismatch(&case("live-bugs/nested_align.wgsl"))?["suspect"], "naga 31");
    Ok(())
}

fn a_panic_in_naga_is_a_crash_and_the_next_case_runs() -> Skippable {
    need(&[LAVAPIPE])?;
    let files = ["live-bugs/const_select_zero.wgsl", "live-bugs/pointer_to_element.wgsl", "semantics/eval_order.wgsl"];
    let finished =
        finish(command(&["run", "--json", "--target", LAVAPIPE]).args(files).current_dir(project("cases")), "");
    let results: Vec<Value> = finished.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(results.iter().map(|result| &result["verdict"]).collect::<Vec<_>>(), ["crash", "crash", "agree"]);
    for crash in &results[..2] {
        assert_eq!((&crash["suspect"], &crash["targets"][0]["stage"]), (&"naga 31".into(), &"translate".into()));
        assert_contains(crash["targets"][0]["message"].as_str().unwrap(), "panicked at ");
    }
    assert_eq!(finished.code, 1);
    Ok(())
}

fn the_examples_of_the_page_are_valid() -> Skippable {
    need_glslang()?;
    for file in project("public/examples").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let result = kerf(&["run", file.to_str().unwrap(), "--json", "--target", "ref"]).json();
        assert_eq!(result["targets"][0]["status"], "ran", "{result}");
        let has_diagnostics = result["diagnostics"] != serde_json::json!([]);
        assert_eq!(has_diagnostics, file.ends_with("missing_barrier.wgsl"), "{result}");
    }
    Ok(())
}

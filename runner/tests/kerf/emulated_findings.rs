//! A live miscompile of LLVM 22, found under emulation and taken through every command.

use crate::reduce::Desk;
use crate::reproducers::Written;
use crate::support::*;
use libtest_mimic::Trial;
use serde_json::Value;

pub fn tests() -> Vec<Trial> {
    trials![
        the_o0_build_is_the_suspect_and_its_instructions_are_shown,
        a_link_and_a_report_say_that_it_was_emulated,
        the_padded_case_comes_down_to_25_lines,
        the_padded_fuzzx_form_comes_down_to_25_lines,
        a_reduction_does_not_slide_into_undefined_behaviour,
        emulators_are_listed_and_run_only_if_named,
    ]
}

const CASES: [&str; 2] = ["vendor/bitop3_and_not.ll", "vendor/run_inputs.ll"];
const RIGHT: &str = "157c4a7f060448610d001c11043be81d";
const WRONG: &str = "157c4a7fa6057de10d049c75d47fed1f";

fn need_the_bug() -> Skippable {
    need_llvm()?;
    let result = finish(run_command(&["hip:gfx950"]).arg("--json"), &case(CASES[0])).json();
    let compiler = result["targets"][0]["compiler"]["name"].as_str().unwrap_or("no clang");
    compiler
        .starts_with("clang 22.1.")
        .then_some(())
        .ok_or(format!("the bug is known in clang 22.1, and this is {compiler}"))
}

#[track_caller]
fn assert_blames_o0(result: &Value) {
    let suspect = result["suspect"].as_str().unwrap();
    assert!(
        suspect.starts_with("clang 22.1.") && suspect.ends_with(" at O0") && !suspect.contains(" or "),
        "{suspect}"
    );
}

fn the_o0_build_is_the_suspect_and_its_instructions_are_shown() -> Skippable {
    need_the_bug()?;
    for name in CASES {
        let result = expect_file(&format!("cases/{name}"), &[], "mismatch");
        assert_blames_o0(&result);
        let targets = [0, 1, 2].map(|index| &result["targets"][index]);
        assert_eq!(targets.map(|it| &it["buffers"]["out"]["hex"]), [RIGHT, WRONG, RIGHT]);
        assert_eq!(targets.map(|it| &it["emulated"]), [false, true, true]);
        assert_eq!(targets.map(|it| it["lineage"]["path"].as_str()), [None, Some("out[1]"), None]);
        assert_contains(targets[1]["lineage"]["instructions"].to_string(), r#"bitop3:0x96","result":"0xe17d05a6""#);
    }
    let alone = finish(&mut run_command(&["ref", "hip:gfx950,O0,emu"]), &case(CASES[0])).stdout;
    for part in ["or kerf's AMDGPU emulator", "ran (emulated), wrong", "0xe17d05a6  v_bitop3_b32"] {
        assert_contains(&alone, part);
    }
    Ok(())
}

fn a_link_and_a_report_say_that_it_was_emulated() -> Skippable {
    need_the_bug()?;
    let link = finish(&mut command(&["link", "-"]), &case(CASES[1])).stdout;
    let result = check_verdict(kerf(&["run", "--json", "--trust", link.trim()]), "mismatch");
    assert_blames_o0(&result["reported"]);
    assert_eq!(result["reported"]["targets"][1]["emulated"], true);
    assert_eq!(result["reported"]["targets"][1]["lineage"], result["targets"][1]["lineage"]);

    let issue = finish(&mut command(&["report", "-"]), &case(CASES[1])).stdout;
    for part in ["kernel (emulated)", "- **Emulated:** `hip:gfx950,O0,emu`", "v_bitop3_b32", "under `lli`"] {
        assert_contains(&issue, part);
    }
    let written = Written::by(&mut command(&["report", "-"]), &case(CASES[1]));
    assert_contains(written.read("repro.hip").replace("\n// ", " "), "needs a real gfx950 GPU");
    assert_contains(written.read("repro.hip"), "hipModuleLaunchKernel");
    assert_contains(written.read("run.sh"), "-nogpulib -O0 kernel.ll");
    Ok(())
}

/// With arithmetic that reaches the output, so that none of it is dead.
fn reduces_when_padded(name: &str) -> Skippable {
    need_the_bug()?;
    let text = case(name).replace("; kerf: expect", ";");
    let count = 298 - text.lines().count();
    let step = |at: usize| {
        format!("  %p{at} = {} i32 %p{}, {}\n", ["mul", "add", "xor", "sub"][at % 4], at - 1, (at * 7919) | 1)
    };
    let steps: String = (1..=count).map(step).collect();
    let ending = format!("  %p0 = add i32 %x, 1\n{steps}  %sum = sub i32 %v5, %p{count}\n  store i32 %sum");
    let padded = text.replace("  store i32 %v5", &ending);
    assert_eq!(padded.lines().count(), 300);
    let (result, figures) = Desk::new("ll", &padded).result(&[]);
    assert!(result.lines().count() <= 25, "{result}");
    assert_eq!(figures["notes"], serde_json::json!([]));
    // llvm-reduce by itself takes about 600.
    assert!(figures["target_runs"].as_u64() < Some(400), "{figures}");
    assert_contains(&result, "; kerf: workgroup 1\n");
    assert_blames_o0(&expect_verdict(&result, &[], "mismatch"));
    Ok(())
}

fn the_padded_case_comes_down_to_25_lines() -> Skippable {
    reduces_when_padded(CASES[0])
}

fn the_padded_fuzzx_form_comes_down_to_25_lines() -> Skippable {
    reduces_when_padded(CASES[1])
}

/// The planted fault is a clang that shifts the other way at O0. Without the mask the amount is too large, and the
/// builds would go on differing.
fn a_reduction_does_not_slide_into_undefined_behaviour() -> Skippable {
    need_llvm()?;
    let desk = Desk::new(
        "ll",
        "; kerf: buffer data u32 = 40
define amdgpu_kernel void @k(ptr addrspace(1) %data) {
  %x = load i32, ptr addrspace(1) %data
  %amount = and i32 %x, 31
  %y = shl i32 %x, %amount
  store i32 %y, ptr addrspace(1) %data
  ret void
}",
    );
    let (folder, real) = (tempfile::tempdir().unwrap(), which::which("clang-22").unwrap().canonicalize().unwrap());
    let script = format!("[[ \"$*\" = *-O0* ]] && sed -i 's/ shl / lshr /' *.ll\nexec {} \"$@\"", real.display());
    plant_program(&folder.path().join("bin/clang"), &script);
    std::os::unix::fs::symlink(real.with_file_name("llvm-objdump"), folder.path().join("bin/llvm-objdump")).unwrap();
    desk.write("kerf.toml", format!("[[toolchain]]\nname = 'planted'\nkind = 'hip'\npath = {:?}", folder.path()));
    let (result, figures) =
        desk.result(&["-t", "hip:gfx942,O0,emu,toolchain=planted", "-t", "hip:gfx942,O2,emu,toolchain=planted"]);
    assert!(figures["suspect"].as_str().unwrap().ends_with(" at O0"), "{figures}");
    assert_contains(&result, " shl ");
    expect_verdict(&result, &["ref", "hip:gfx942,O0,emu"], "agree");
    Ok(())
}

fn emulators_are_listed_and_run_only_if_named() -> Skippable {
    need_llvm()?;
    need(&["cuda:sm_80"])?;
    let listed = kerf(&["targets"]).stdout;
    for id in ["cuda:sm_80,emu", "hip:gfx942,emu"] {
        assert!(listed.lines().any(|line| line.split_whitespace().take(2).eq([id, "emulated"])), "{listed}");
    }
    let result = finish(run_command(&[]).arg("--json"), &case("hip/add_offset.ll").replace("kerf: targets", "")).json();
    let targets = result["targets"].as_array().unwrap();
    assert!(
        targets.len() > 1 && targets[0]["id"] == "ref" && targets.iter().all(|it| it["emulated"] == false),
        "{result}"
    );
    Ok(())
}

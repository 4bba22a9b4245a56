//! The vendors' compilers and OpenCL runtimes.

use crate::client::{Served, job};
use crate::support::*;
use libtest_mimic::Trial;
use serde_json::Value;

pub fn tests() -> Vec<Trial> {
    trials![
        two_cuda_versions_are_shown_side_by_side,
        kerf_toml_names_toolchains_and_picks_the_default,
        each_entry_has_its_own_scratch_from_one_warm_worker,
        options_reach_the_compiler_and_the_outcome,
        a_narrow_built_in_is_named_and_still_compiled,
        a_narrow_built_in_crashes_a_new_ocloc,
        a_compiler_that_dies_gives_its_signal_and_last_words,
        a_write_past_a_buffer_is_caught_on_opencl,
        pocl_writes_past_a_buffer_for_a_narrow_offset,
        what_a_back_end_cannot_take_is_unsupported,
        without_toolchains_targets_are_unavailable_and_say_how_to_get_them,
        the_c_route_is_free_of_the_bugs_of_nagas_other_writers,
        emit_shows_c_ptx_and_each_vendors_assembly,
    ]
}

const OLD_CUDA: &str = "cuda:sm_80,toolchain=12.1";
const NEW_CUDA: &str = "cuda:sm_80,toolchain=12.9";

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn two_cuda_versions_are_shown_side_by_side() -> Skippable {
    need(&[OLD_CUDA, NEW_CUDA])?;
    let result = expect_file("cases/vendor/half_to_u64.cu", &[OLD_CUDA, NEW_CUDA], "compile-error");
    assert_eq!(
        [&result["targets"][0]["status"], &result["targets"][1]["status"], &result["suspect"]],
        ["compile-error", "compiled", "NVRTC 12.1"]
    );
    assert_contains(text(&result["targets"][0]["message"]), "kernel.cu(10): error: more than one conversion");
    Ok(())
}

fn kerf_toml_names_toolchains_and_picks_the_default() -> Skippable {
    need(&[OLD_CUDA, NEW_CUDA])?;
    let (folder, old) = (tempfile::tempdir().unwrap(), toolchain_folder("cuda-12.1")?);
    let run = |config: String| {
        std::fs::write(folder.path().join("kerf.toml"), config).unwrap();
        finish(
            run_command(&["cuda:sm_80", "cuda:sm_90,toolchain=old", NEW_CUDA]).arg("--json").current_dir(&folder),
            &kernel("", "out[0] = 7u;"),
        )
    };
    let result =
        run(format!("\u{feff}[[toolchain]]\r\nname = 'old'\r\nkind = 'cuda'\r\npath = {old:?}\r\ndefault = true\r\n"))
            .json();
    assert_eq!(
        [0, 1, 2].map(|index| &result["targets"][index]["compiler"]["name"]),
        ["NVRTC 12.1", "NVRTC 12.1", "NVRTC 12.9"]
    );
    let refused = run("[[toolchain]]\nname = 'old'\nkind = 'cuda'\npath = 'nowhere'".into());
    assert_eq!(refused.code, 2);
    assert_contains(refused.stderr, "toolchain `old`: there is no cuda toolchain in");
    Ok(())
}

fn each_entry_has_its_own_scratch_from_one_warm_worker() -> Skippable {
    need(&["hip:gfx942"])?;
    crate::sandbox::need_sandbox()?;
    let (served, source) = (Served::start(&[]), case("vendor/two_kernels.hip") + "// kerf: language hip");
    for order in [["small", "big"], ["big", "small"]] {
        let mut client = served.connect();
        for (index, entry) in order.into_iter().enumerate() {
            let answer = client.run("hip:gfx942", &job(&source.replace("entry big", &format!("entry {entry}"))));
            let [resources] = &answer.outcome.resources[..] else { panic!("{answer:?}") };
            assert_eq!((resources.entry.as_str(), answer.fresh), (entry, index == 0));
            assert!(
                if entry == "big" { 2048..2200 } else { 0..1 }.contains(&resources.scratch_bytes.unwrap()),
                "{resources}"
            );
        }
    }
    Ok(())
}

fn options_reach_the_compiler_and_the_outcome() -> Skippable {
    let targets = ["cuda:sm_80,O1,flag=--maxrregcount=32", "hip:gfx942,O0", "ocloc:dg2,O0,flag=-w", "opencl:pocl,O0"];
    need(&targets)?;
    let body = "var own: array<u32, 400>; own[out[0]] = 1u; tile[out[1]] = own[out[2]]; workgroupBarrier(); out[0] = tile[out[3]];";
    let result = expect_verdict(&kernel("var<workgroup> tile: array<u32, 64>;", body), &targets, "compiled");
    let options = [
        "\"--ptxas-options=-O1\"",
        "[\"--offload-arch=gfx942\",\"-std=c++17\",\"-O0\"]",
        "\"-cl-std=CL3.0 -cl-opt-disable -w\"",
        "\"-cl-opt-disable\"",
    ];
    for (target, option) in result["targets"].as_array().unwrap().iter().zip(options) {
        assert_contains(target["compiler"]["options"].to_string(), option);
        assert_eq!(target["resources"][0]["shared_bytes"], 256, "{target}");
    }
    for compiler in &result["targets"].as_array().unwrap()[..3] {
        assert!(compiler["resources"][0]["registers"].as_u64() > Some(0), "{compiler}");
        assert!(compiler["resources"][0]["scratch_bytes"].as_u64() >= Some(1600), "{compiler}");
    }
    Ok(())
}

fn a_narrow_built_in_is_named_and_still_compiled() -> Skippable {
    need(&["ocloc:dg2"])?;
    let clean = expect_file("cases/vendor/wide_local_id.spvasm", &[], "compiled");
    assert_eq!(clean["diagnostics"], serde_json::json!([]));
    need(&["ocloc:dg2,toolchain=22"])?;
    let narrow = expect_file("cases/vendor/narrow_local_id.spvasm", &["ocloc:dg2,toolchain=22"], "compiled");
    assert_contains(text(&narrow["diagnostics"][0]["message"]), "LocalInvocationId");
    assert_contains(text(&narrow["diagnostics"][0]["message"]), "size_t");
    Ok(())
}

fn a_narrow_built_in_crashes_a_new_ocloc() -> Skippable {
    need_version("ocloc:dg2", "ocloc 26.27")?;
    let result = expect_file("cases/vendor/narrow_local_id.spvasm", &[], "crash");
    assert_contains(text(&result["targets"][0]["message"]), "SIGSEGV");
    assert_contains(text(&result["diagnostics"][0]["message"]), "LocalInvocationId");
    Ok(())
}

fn a_compiler_that_dies_gives_its_signal_and_last_words() -> Skippable {
    let folder = tempfile::tempdir().unwrap();
    plant_ocloc(folder.path(), "echo last words; kill -SEGV $$");
    let finished = finish(
        run_command(&["ocloc:dg2"]).arg("--json").env("KERF_TOOLCHAINS", folder.path()),
        &kernel("", "out[0] = 7u;"),
    );
    let result = check_verdict(finished, "crash");
    assert_eq!([&result["suspect"], &result["targets"][0]["stage"]], ["ocloc 99.0", "compile"]);
    assert_contains(text(&result["targets"][0]["message"]), "SIGSEGV");
    assert_contains(text(&result["targets"][0]["log"]), "last words");
    Ok(())
}

fn a_write_past_a_buffer_is_caught_on_opencl() -> Skippable {
    need(&["opencl:pocl"])?;
    let source =
        "// kerf: language opencl\n// kerf: buffer out u8 = 1 2 3\nkernel void k(global uchar* out) { out[3] = 0; }";
    let result = expect_verdict(source, &["opencl:pocl"], "mismatch");
    assert_contains(text(&result["reason"]), "wrote 1 byte past the end of buffer `out`");
    assert_contains(text(&result["suspect"]), "or the kernel");
    Ok(())
}

fn pocl_writes_past_a_buffer_for_a_narrow_offset() -> Skippable {
    need_version("opencl:pocl", "PoCL 7.1")?;
    assert_contains(
        text(&expect_file("cases/vendor/narrow_offset_overrun.spvasm", &[], "mismatch")["reason"]),
        "4 bytes past the end",
    );
    Ok(())
}

fn what_a_back_end_cannot_take_is_unsupported() -> Skippable {
    let (small, big) = (
        kernel("", "out[0] = 7u;"),
        kernel(
            "var<workgroup> big: array<u32, 3000000>;",
            "big[out[0]] = 1u; workgroupBarrier(); out[0] = big[out[1]];",
        ),
    );
    for (source, target, cause) in [
        (&kernel("enable f16;", "out[0] = u32(f16(out[1]));"), "opencl:pocl", "line 4: the device has no f16"),
        (&kernel("enable wgpu_f64;", "out[0] = u32(f64(out[1]) / 3.0lf);"), "ocloc:dg2", "double"),
        (&small, "cuda:sm_13", "has no sm_13"),
        (&small, "hip:gfx9999", "has no gfx9999"),
        (&small, "ocloc:nonesuch", "nonesuch"),
        (&small, "cuda:sm_80,flag=-nonesuch", "-nonesuch"),
        (&big, "cuda:sm_80", "line 1: more than"),
        (&big, "hip:gfx942", "line 1: more than"),
        (&big, "opencl:pocl", "local memory"),
        (&(case("vendor/half_to_u64.cu") + "// kerf: language cuda"), "ref", "ref does not read cuda"),
    ] {
        need(&[target])?;
        let result = expect_verdict(source, &[target], "inconclusive");
        assert_eq!(result["targets"][0]["status"], "unsupported", "{result}");
        assert_contains(text(&result["targets"][0]["message"]), cause);
    }
    Ok(())
}

fn without_toolchains_targets_are_unavailable_and_say_how_to_get_them() -> Skippable {
    let mut command = run_command(&["cuda:sm_80", "hip:gfx942", "cuda:99", "opencl:nonesuch"]);
    let finished = finish(command.arg("--json").env("KERF_TOOLCHAINS", "/nonexistent"), &kernel("", "out[0] = 7u;"));
    let result = check_verdict(finished, "inconclusive");
    if result["targets"].as_array().unwrap().iter().any(|target| target["status"] == "compiled") {
        return Err("CUDA or ROCm is installed in the system".into());
    }
    assert!(result["targets"].as_array().unwrap().iter().all(|target| target["status"] == "unavailable"), "{result}");
    assert_contains(text(&result["targets"][0]["message"]), "cargo xtask toolchain cuda-12.9");
    assert_contains(text(&result["targets"][1]["message"]), "cargo xtask toolchain hip-6.3");
    Ok(())
}

fn the_c_route_is_free_of_the_bugs_of_nagas_other_writers() -> Skippable {
    need(&["opencl:pocl"])?;
    for name in ["pointer_to_element", "shift_wide_var", "loop_var_rezero", "else_if_chain"] {
        expect_file(&format!("cases/live-bugs/{name}.wgsl"), &["ref", "opencl:pocl"], "agree");
    }
    Ok(())
}

fn emit_shows_c_ptx_and_each_vendors_assembly() -> Skippable {
    for (format, target, part) in [
        ("cuda", "ref", "__syncthreads();"),
        ("hip", "ref", "#line 12"),
        ("opencl", "ref", "barrier("),
        ("ptx", "cuda:sm_90", ".target sm_90"),
        ("isa", "cuda:sm_80", "BAR.SYNC"),
        ("isa", "hip:gfx942", "s_endpgm"),
        ("isa", "ocloc:dg2", "send"),
        ("isa", "ocloc:dg2,toolchain=22", "send"),
    ] {
        need(&[target])?;
        let finished = finish(
            &mut command(&["emit", "-", "--to", format, "--target", target]),
            &case("semantics/scan_barriers.wgsl"),
        );
        assert_contains(finished.stdout + &finished.stderr, part);
        assert_eq!(finished.code, 0);
    }
    Ok(())
}

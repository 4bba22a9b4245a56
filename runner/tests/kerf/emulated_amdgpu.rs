//! `hip` targets with `emu`: what hiprtc and clang make, run by kerf's emulator.

use crate::cases::{agree_on_the_tempting_cases, folder};
use crate::client::{Served, job};
use crate::floats::agree_on_random_expressions;
use crate::support::*;
use kerf_model::{Job, Question};
use libtest_mimic::Trial;

const O0: &str = "hip:gfx942,O0,emu";
const O2: &str = "hip:gfx942,O2,emu";
const BY_CLANG: [&str; 2] = ["hip:gfx950,O0,emu", "hip:gfx950,O2,emu"];
const WITH_REF: [&str; 3] = ["ref", O0, O2];

pub fn tests() -> Vec<Trial> {
    let named = trials![
        emu_is_suggested_only_where_there_is_one,
        legal_differences_are_no_mismatch,
        floats_land_inside_the_interval,
        hip_c_goes_through_clang_where_hiprtc_lacks_the_architecture,
        the_math_library_gives_the_hosts_values,
        clang_picks_a_wrong_truth_table,
        clang_drops_a_sign_extension,
        a_kernels_failures_are_told_apart,
        a_write_past_a_buffer_is_caught,
        a_confined_worker_answers_a_question,
    ];
    let folders = [
        folder("semantics", &WITH_REF, "agree"),
        folder("c-writer", &WITH_REF, "agree"),
        folder("f16", &WITH_REF, "agree"),
        folder("subgroups", &WITH_REF, "agree"),
        folder("hip", &[O0, O2, "hip:gfx90a,O0,emu"], "agree"),
    ];
    named.into_iter().chain(folders).collect()
}

/// The list of targets names only hiprtc.
fn need_clang() -> Skippable {
    need(&[O2])?;
    which::which("clang-22").map(drop).map_err(|_| "clang 22 is not installed".into())
}

fn need_buggy_clang() -> Skippable {
    need_clang()?;
    let result = expect_file("cases/hip/add_offset.ll", &[O2], "agree");
    let route = result["targets"][0]["route"].to_string();
    route.contains("clang 22.1").then_some(()).ok_or(format!("the bug is known in clang 22.1, and this is {route}"))
}

fn hip(directives: &str, body: &str) -> String {
    format!(
        "// kerf: language hip\n// kerf: buffer out u32 = 1 2 3 4\n{directives}
__global__ void k(volatile unsigned* out) {{ {body} }}"
    )
}

fn emu_is_suggested_only_where_there_is_one() -> Skippable {
    need(&[O2])?;
    let printed = finish(&mut run_command(&["hip:gfx1100", "hip:gfx942"]), &hip("", "out[0] = 7;")).stdout;
    assert_contains(printed, "`hip:gfx942,emu` runs its code");
    Ok(())
}

fn legal_differences_are_no_mismatch() -> Skippable {
    need(&WITH_REF)?;
    agree_on_the_tempting_cases(&WITH_REF);
    Ok(())
}

fn floats_land_inside_the_interval() -> Skippable {
    need(&WITH_REF)?;
    agree_on_random_expressions(&WITH_REF, 60);
    Ok(())
}

fn hip_c_goes_through_clang_where_hiprtc_lacks_the_architecture() -> Skippable {
    need_clang()?;
    need_version(O2, "hiprtc 6.3")?;
    for path in ["hip/host_program.hip", "hip/shared_and_constant.hip", "c-writer/float_built_ins.wgsl"] {
        let result = expect_file(&format!("cases/{path}"), &BY_CLANG, "agree");
        assert_contains(result["targets"][0]["route"].to_string(), "with hiprtc 6.3's runtime");
    }
    let own_macro = hip("// kerf: expect out u32 = 64 2 3 4", "\n#ifdef __gfx950__\nout[0] = warpSize;\n#endif\n");
    expect_verdict(&own_macro, &BY_CLANG[1..], "agree");
    expect_verdict(&own_macro, &["hip:gfx950", "hip:gfx1153"], "compiled");
    let refused = expect_verdict(&hip("", "out[0] = missing;"), &["hip:gfx950"], "compile-error");
    assert_contains(refused["targets"][0]["message"].as_str().unwrap(), "kernel.hip:4:");
    let unknown = expect_verdict(&own_macro, &["hip:gfx9f0"], "inconclusive");
    assert_contains(unknown["targets"][0]["message"].as_str().unwrap(), "has no gfx9f0, nor has clang");
    Ok(())
}

/// No reference reads HIP, and these are the longest runs of f64 instructions that there are.
fn the_math_library_gives_the_hosts_values() -> Skippable {
    need(&[O2])?;
    let inputs: [f64; 6] = [0.3, 7.25, 1234.5, 3e9, 1e22, 1e300];
    let expected =
        inputs.map(|x| [x.sin(), x.tan(), x.ln(), x.cbrt(), x.atan(), x.powf(0.7), (1.0 / x).exp(), x % 0.7]);
    let spell = |values: &[f64]| values.iter().map(|value| format!("{value:e} ")).collect::<String>();
    let text = format!(
        "// kerf: language hip\n// kerf: workgroup 6\n// kerf: buffer in f64 = {}\n// kerf: buffer out f64 = 0*48
// kerf: expect out f64 = {}\n// kerf: tolerance out 4ulp
__global__ void k(const double* in, double* out) {{
  double x = in[threadIdx.x];
  double all[] = {{sin(x), tan(x), log(x), cbrt(x), atan(x), pow(x, 0.7), exp(1 / x), fmod(x, 0.7)}};
  for (int n = 0; n < 8; n++) out[8 * threadIdx.x + n] = all[n];
}}",
        spell(&inputs),
        spell(expected.as_flattened()),
    );
    expect_verdict(&text, &[O0, O2], "agree");
    Ok(())
}

fn clang_picks_a_wrong_truth_table() -> Skippable {
    need_buggy_clang()?;
    let result = expect_file("cases/vendor/bitop3_and_not.ll", &BY_CLANG, "mismatch");
    assert_eq!(words(&result["targets"][0], "out"), [0x7f4a_7c15, 0xe17d_05a6, 0x759c_040d, 0x1fed_7fd4]);
    assert_eq!(words(&result["targets"][1], "out"), [0x7f4a_7c15, 0x6148_0406, 0x111c_000d, 0x1de8_3b04]);
    Ok(())
}

fn clang_drops_a_sign_extension() -> Skippable {
    need_buggy_clang()?;
    let result = expect_file("cases/vendor/sdwa_sign_into_float.ll", &[O0, O2], "mismatch");
    assert_eq!([0, 1].map(|index| words(&result["targets"][index], "out")), [[0, 0, 1, 1], [0, 0, 0, 0]]);
    Ok(())
}

fn a_kernels_failures_are_told_apart() -> Skippable {
    need(&[O2])?;
    for (target, body, verdict, status, part) in [
        (O2, "out[1 << 20] = 1;", "crash", "crash", "an illegal address in `"),
        (O2, "if (out[0]) __builtin_trap();", "crash", "crash", "a trap in `s_trap`"),
        (O2, "out[0] = clock64();", "inconclusive", "unsupported", "does not know `s_memtime`"),
        (O2, "printf(\"%u\", out[0]);", "inconclusive", "unsupported", "no host for printf"),
        ("hip:gfx1100,emu", "out[0] = 5;", "inconclusive", "unsupported", "it has gfx90a gfx942 gfx950"),
    ] {
        let result = &expect_verdict(&hip("", body), &[target], verdict)["targets"][0];
        assert_eq!(result["status"], status);
        assert_contains(result["message"].as_str().unwrap(), part);
        assert!(status != "crash" || result["stage"] == "run");
    }
    // LLVM IR, since the same limit holds for the compile.
    need_clang()?;
    let endless = "; kerf: language llvm\n; kerf: timeout 3\n; kerf: buffer out u32 = 0
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  br label %again
again:
  store volatile i32 1, ptr addrspace(1) %out
  br label %again
}";
    let stopped = &expect_verdict(endless, &[O2], "inconclusive")["targets"][0];
    assert_eq!([&stopped["status"], &stopped["stage"]], ["timeout", "run"]);
    Ok(())
}

fn a_write_past_a_buffer_is_caught() -> Skippable {
    need(&[O2])?;
    let result = expect_verdict(&hip("", "out[0] = 7; out[5] = 0;"), &[O2], "mismatch");
    assert_contains(result.to_string(), "4 bytes past the end of buffer `out`");
    Ok(())
}

fn a_confined_worker_answers_a_question() -> Skippable {
    need_clang()?;
    let plain = job(&kernel("", "out[0] = 5u; out[3] = countOneBits(out[2]) * out[1];"));
    let asking = Job { question: Some(Question { buffer: 0, offset: 12 }), ..plain.clone() };
    let served = Served::start(&[]);
    let mut client = served.connect();
    for target in [O0, BY_CLANG[1]] {
        let (told, untold) = (client.run(target, &asking).outcome, client.run(target, &plain).outcome);
        assert_eq!((&told.buffers, untold.lineage), (&untold.buffers, Vec::new()));
        let has = |part: &str, result: u32| {
            told.lineage.iter().any(|it| it.instruction.contains(part) && it.result == format!("{result:#010x}"))
        };
        assert!(has("load", 3) && has("bcnt", 2) && has("mul", 4) && has("store", 4), "{told:#?}");
    }
    Ok(())
}

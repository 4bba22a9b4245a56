//! `kerf reduce` on the vendors' languages, with their own compilers.

use crate::reduce::Desk;
use crate::support::*;
use libtest_mimic::Trial;

pub fn tests() -> Vec<Trial> {
    trials![
        a_padded_cast_comes_back_and_a_newer_cuda_still_accepts_it,
        an_error_is_the_same_although_its_file_and_line_change,
        a_mismatch_between_two_targets_is_said_to_be_unchecked,
        a_crash_stays_at_its_own_assertion,
        ptx_comes_down_to_the_instruction_that_is_refused,
        llvm_ir_comes_down_to_the_call_that_cannot_be_selected,
        llvm_reduce_can_be_interrupted_and_told_to_keep_a_function,
        a_missing_llvm_reduce_is_named,
    ]
}

/// Fifteen lines for each number.
fn padding(number: usize) -> String {
    format!(
        "#define ROUNDS_{number} {number}
struct Pair{number} {{ float low, high; }};
// Mixes a pair.
template <typename T>
__device__ T mix{number}(const Pair{number}& pair, T weight) {{
  T sum = 0;
  for (int round = 0; round < ROUNDS_{number}; round++) {{
    if (round % 2) sum += pair.low * weight; else sum -= pair.high;
  }}
  return sum > 1 ? sum : -sum;
}}
__device__ float step{number}(float value) {{
  Pair{number} pair = {{value, value + {number}.5f}};
  return mix{number}<float>(pair, fmaxf(value, 2.0f));
}}
"
    )
}

fn a_padded_cast_comes_back_and_a_newer_cuda_still_accepts_it() -> Skippable {
    let targets = ["cuda:sm_80,toolchain=12.1", "cuda:sm_80,toolchain=12.9"];
    need(&targets)?;
    let steps: String = (0..20).map(|number| format!("  sum += step{number}(sum);\n")).collect();
    let source = case("vendor/half_to_u64.cu")
        .replace("extern", &((0..20).map(padding).collect::<String>() + "extern"))
        .replace("  dst[", &format!("  float sum = threadIdx.x;\n{steps}  if (sum > 0) dst["));
    let (result, figures) = Desk::new("cu", &source).result(&["-t", targets[0], "-t", targets[1]]);
    assert!(figures["tokens"].as_u64() <= Some(32) && figures["target_runs"].as_u64() < Some(100), "{figures}{result}");
    assert_contains(&result, "(unsigned long)src[");
    let again = expect_verdict(&result, &[], "compile-error");
    assert_eq!([&again["targets"][0]["status"], &again["targets"][1]["status"]], ["compile-error", "compiled"]);
    Ok(())
}

/// PoCL names a temporary file in every error.
fn an_error_is_the_same_although_its_file_and_line_change() -> Skippable {
    need(&["opencl:pocl"])?;
    let source = "kernel void k(global int* out) {\n out[0] = 1;\n out[1] = first;\n out[2] = second;\n}";
    let (result, figures) = Desk::new("cl", source).result(&["-t", "opencl:pocl"]);
    assert!(result.contains("first") && !result.contains("second") && !result.contains("out["), "{result}");
    assert_contains(figures["notes"].to_string(), "no target accepts the kernel");
    Ok(())
}

fn a_mismatch_between_two_targets_is_said_to_be_unchecked() -> Skippable {
    let targets = ["opencl:intel,flag=-DBIAS=1", "opencl:intel,flag=-DBIAS=2"];
    need(&targets)?;
    let source = "// kerf: workgroup 1\n// kerf: buffer out i32 = 0*2
        kernel void k(global int* out) { int spare = out[1] * 3; out[1] = spare; out[0] = BIAS + 7; }";
    let (result, figures) = Desk::new("cl", source).result(&["-t", targets[0], "-t", targets[1]]);
    assert_contains(&result, "{\n  out[0] = BIAS;\n}");
    assert_eq!(figures["verdict"], "mismatch");
    assert_contains(figures["notes"].to_string(), "not checked for undefined behaviour");
    Ok(())
}

fn a_crash_stays_at_its_own_assertion() -> Skippable {
    let toolchains = tempfile::tempdir().unwrap();
    let script = r#"grep -q 'rotate(' input.cl && frame=Rotations || frame=Other
        echo "Stack dump:"; echo " #0 0x0000$RANDOM llvm::sys::PrintStackTrace() (/lib/libLLVM.so+0x1)"
        echo " #1 0x0000$RANDOM (/lib/libc.so.6+0x2)"; echo " #2 0x0000${RANDOM}abc llvm::$frame::run() (/lib/libLLVM.so+0x3)"
        exit 1"#;
    plant_ocloc(toolchains.path(), script);
    let desk = Desk::new("cl", "kernel void k(global int* out) { out[1] = 4; out[0] = rotate(out[1], 3) + 1; }");
    let finished = finish(desk.command("out", &["-t", "ocloc:dg2"]).env("KERF_TOOLCHAINS", toolchains.path()), "");
    assert!(desk.read("out").contains("rotate(") && !desk.read("out").contains("out["), "{finished:?}");
    Ok(())
}

fn ptx_comes_down_to_the_instruction_that_is_refused() -> Skippable {
    need(&["cuda:sm_80"])?;
    let source = case("cuda/add_table.ptx").replace("mad.lo.s32", "mad.odd.s32");
    let (result, _) = Desk::new("ptx", &source).result(&["-t", "cuda:sm_80"]);
    assert!(result.contains("mad.odd.s32") && !result.contains("ld.") && !result.contains(".const"), "{result}");
    expect_verdict(&result, &[], "compile-error");
    Ok(())
}

fn need_llvm_reduce() -> Skippable {
    which::which("llvm-reduce-22").map(drop).map_err(|_| "llvm-reduce 22 is not installed".into())
}

/// gfx942 has no such instruction.
fn permuting_module() -> String {
    let call = "call i32 @llvm.amdgcn.permlane16.i32(i32 %value, i32 %value, i32 %offset, i32 1, i1 0, i1 0)";
    let helper = "define i32 @spare(i32 %a) {\n  %b = mul i32 %a, 77\n  ret i32 %b\n}\n";
    case("hip/add_offset.ll").replace("add i32 %value, %offset", call) + helper
}

fn llvm_ir_comes_down_to_the_call_that_cannot_be_selected() -> Skippable {
    need_llvm_reduce()?;
    need_llvm()?;
    let (result, figures) =
        Desk::new("ll", &permuting_module()).result(&["-t", "hip:gfx942,O0", "-t", "hip:gfx1100,O0"]);
    assert!(result.contains("permlane16") && !result.contains("@spare") && !result.contains("load"), "{result}");
    let again = expect_verdict(&result, &[], figures["verdict"].as_str().unwrap());
    assert_contains(again["targets"][0]["message"].to_string(), "Cannot select");
    assert_eq!(again["targets"][1]["status"], "compiled");
    Ok(())
}

fn llvm_reduce_can_be_interrupted_and_told_to_keep_a_function() -> Skippable {
    need_llvm_reduce()?;
    let (desk, test) = (Desk::new("ll", &permuting_module()), "grep -q 'call.*permlane16'");
    assert_eq!(desk.interrupt(test, "INT").0, Some(130));
    let (resumed, _) = desk.result(&["--resume", "--test", test]);
    assert!(
        resumed.contains("permlane16") && !resumed.contains("@spare") && !resumed.contains("unfinished"),
        "{resumed}"
    );
    let (kept, _) = desk.result(&["--keep", "spare", "--test", test]);
    assert!(kept.contains("mul i32 %a, 77") && !kept.contains("load"), "{kept}");
    Ok(())
}

fn a_missing_llvm_reduce_is_named() -> Skippable {
    let desk = Desk::new("ll", &permuting_module());
    let finished = finish(desk.command("out", &["--test", "true"]).env("KERF_LLVM_REDUCE", "/nonexistent"), "");
    assert_eq!((finished.code, desk.has("out")), (2, false));
    assert_contains(finished.stderr, "LLVM IR needs llvm-reduce: `cargo xtask toolchain clang`");
    Ok(())
}

//! `cuda` targets with `emu`, and `ref` on PTX.

use crate::cases::{agree_on_the_tempting_cases, folder};
use crate::floats::agree_on_random_expressions;
use crate::support::*;
use kerf_case::{Case, NoFiles};
use kerf_model::{Job, Language};
use kerf_verdict::Verdict;
use libtest_mimic::Trial;

const USUAL: &str = "cuda:sm_80,emu";
const DEBUG: &str = "cuda:sm_80,O0,emu";
const WITH_REF: [&str; 3] = ["ref", USUAL, DEBUG];

pub fn tests() -> Vec<Trial> {
    let named = trials![
        the_vendors_cases_agree,
        a_kernel_that_compares_nothing_is_told_how_to,
        legal_differences_are_no_mismatch,
        floats_land_inside_the_interval,
        ref_allows_what_is_expected_of_nvrtcs_ptx,
        ptx_has_a_reference_and_keeps_its_compiler,
        a_kernels_failures_are_told_apart,
        a_race_in_cuda_is_a_warning,
        a_wrong_value_comes_with_its_instructions,
    ];
    let folders = ["semantics", "c-writer", "f16", "subgroups"].map(|name| folder(name, &WITH_REF, "agree"));
    let native = ["cuda", "cuda-library"].map(|name| folder(name, &[USUAL, DEBUG], "agree"));
    named.into_iter().chain(folders).chain(native).collect()
}

fn cuda(directives: &str, body: &str) -> String {
    format!(
        "// kerf: language cuda\n// kerf: buffer out u32 = 1 2 3 4\n{directives}
__global__ void k(unsigned* out) {{ {body} }}"
    )
}

fn the_vendors_cases_agree() -> Skippable {
    need(&[USUAL])?;
    for name in ["vendor/wmma_f16.cu", "vendor/half_to_u64.cu", "cuda-library/mma_m16n8k16.cu"] {
        let result = expect_file(&format!("cases/{name}"), &[USUAL], "agree");
        assert_contains(result["targets"][0]["route"].to_string(), "> ptx > kerf's PTX emulator (ref's machine)");
    }
    Ok(())
}

fn a_kernel_that_compares_nothing_is_told_how_to() -> Skippable {
    need(&[USUAL])?;
    let text = "// kerf: language cuda\n__global__ void k(int* out) { if (threadIdx.x == 3) out[3] = -7; }";
    assert_contains(finish(&mut run_command(&["cuda:sm_80"]), text).stdout, "`cuda:sm_80,emu` runs its code");
    assert_contains(finish(&mut run_command(&[USUAL]), text).stdout, "a workgroup had one thread");
    Ok(())
}

fn legal_differences_are_no_mismatch() -> Skippable {
    need(&WITH_REF)?;
    agree_on_the_tempting_cases(&WITH_REF);
    Ok(())
}

fn floats_land_inside_the_interval() -> Skippable {
    need(&WITH_REF)?;
    agree_on_random_expressions(&WITH_REF, 40);
    Ok(())
}

/// As a judge, the reader bounds and opens what the emulator only computes.
fn ref_allows_what_is_expected_of_nvrtcs_ptx() -> Skippable {
    need(&[USUAL])?;
    let files = project("cases/cuda-library").read_dir().unwrap().map(|file| file.unwrap().path());
    for file in files.chain([project("cases/vendor/wmma_f16.cu")]) {
        let text = format!("// kerf: language cuda\n{}", std::fs::read_to_string(&file).unwrap());
        let mut plan = Case::read(&text, None, &[]).and_then(|case| case.plan(&NoFiles)).unwrap();
        for target in ["cuda:sm_80", "cuda:sm_80,O0"] {
            let source = kerf(&["emit", file.to_str().unwrap(), "--to", "ptx", "--target", target]).stdout;
            plan.job = Job { language: Language::Ptx, source, ..plan.job };
            let outcome = kerf_reference::run(&plan.job, 1 << 30);
            let report = kerf_verdict::judge(
                &plan,
                &[kerf_verdict::Trial { target: "ref".parse().unwrap(), named: true, outcome }],
            );
            assert_eq!(report.verdict, Verdict::Agree, "{} for {target}: {report:#?}", file.display());
            assert_eq!(report.open_bytes, 0, "{}: {:?}", file.display(), report.notes);
        }
    }
    Ok(())
}

fn ptx_has_a_reference_and_keeps_its_compiler() -> Skippable {
    for name in ["cuda/add_table.ptx", "vendor/folded_tie.ptx", "vendor/folded_saturation.ptx"] {
        expect_file(&format!("cases/{name}"), &["ref"], "agree");
    }
    let table = format!("// kerf: language ptx\n{}", case("cuda/add_table.ptx"));
    let racy = expect_verdict(&table.replace("st.global.u32 [%rd4]", "st.global.u32 [%rd2]"), &["ref"], "undefined");
    assert_contains(racy["reason"].to_string(), "data race on `data`");
    need(&[USUAL])?;
    // With no GPU and no target named, ptxas still has its say.
    let refused = expect_verdict(&table.replace("mad.lo.s32", "mad.odd.s32"), &[], "compile-error");
    assert_contains(refused["suspect"].to_string(), "ptxas");
    Ok(())
}

fn a_kernels_failures_are_told_apart() -> Skippable {
    need(&[USUAL])?;
    for (directives, body, verdict, told) in [
        ("", "assert(out[0] == 2);", "crash", "a failed assertion"),
        ("", "*(unsigned*)((char*)out + out[0]) = 1;", "crash", "a misaligned access"),
        ("", "out[out[3]] = 1;", "mismatch", "out-of-bounds write to `out` at byte 16"),
        ("", "out[0] = clock64();", "inconclusive", "the emulator does not support the register `%clock64`"),
        ("// kerf: timeout 2", "while (*(volatile unsigned*)out) {}", "inconclusive", "did not finish"),
    ] {
        assert_contains(expect_verdict(&cuda(directives, body), &[USUAL], verdict).to_string(), told);
    }
    Ok(())
}

fn a_race_in_cuda_is_a_warning() -> Skippable {
    need(&[USUAL])?;
    let finished =
        finish(&mut run_command(&[USUAL, DEBUG]), &cuda("// kerf: workgroup 2", "out[0] = threadIdx.x + 7;"));
    assert_contains(finished.stdout + &finished.stderr, "in the emulated PTX: data race on `out` at byte 0");
    Ok(())
}

fn a_wrong_value_comes_with_its_instructions() -> Skippable {
    need(&[USUAL])?;
    let text = cuda("// kerf: expect out u32 = 1 2 3 9", "out[0] = 1; out[3] = __popc(out[2]) * out[3];");
    let finished = finish(&mut run_command(&[USUAL]), &text);
    let lines: Vec<_> = finished.stdout.lines().skip_while(|line| !line.contains("popc.b32")).collect();
    assert!(
        lines[0].contains("0x00000002") && lines.iter().any(|it| it.contains("mul.lo") && it.contains("0x00000008")),
        "{}",
        finished.stdout
    );
    Ok(())
}

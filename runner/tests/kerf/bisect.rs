//! `kerf bisect` and its part of a report, on live bugs and on planted toolchains.

use crate::support::*;
use libtest_mimic::Trial;
use serde_json::{Value, json};
use tempfile::TempDir;

pub fn tests() -> Vec<Trial> {
    trials![
        the_half_cast_is_fixed_after_cuda_12_1,
        the_half_cast_is_fixed_in_cuda_12_2,
        bitop3_is_in_a_pass_that_cannot_be_skipped,
        a_report_names_the_pass_and_its_command_shows_it,
        a_pass_is_found_among_hiprtcs_thousands,
        each_compiler_obeys_the_limit_or_says_that_it_cannot,
        a_planted_crash_and_a_hang_are_traced_to_their_pass,
        json_keeps_every_field_of_version_1,
        builds_of_one_version_go_in_the_order_of_kerf_toml,
        a_runner_is_bisected_like_this_machine,
        a_link_is_bisected_only_if_trusted,
        without_an_answer_the_exit_code_says_so,
        a_report_bisects_unless_told_not_to_or_it_is_a_hang,
    ]
}

const SDWA: &str = "cases/vendor/sdwa_sign_into_float.ll";
const CRASH: &str = "echo Stack dump:; exit 1";
const FINE: &str = "touch kernel.bin";

/// A folder with toolchains of its own, which the user's `kerf.toml` names.
struct Shelf {
    folder: TempDir,
    config: String,
}

impl Shelf {
    fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), config: String::new() }
    }

    fn with(mut self, name: &str, kind: &str, path: &std::path::Path) -> Self {
        self.config += &format!("[[toolchain]]\nname = {name:?}\nkind = {kind:?}\npath = {path:?}\n");
        self
    }

    /// Each has a name, a version and a script. An installed ocloc is older than these.
    fn of_oclocs(oclocs: &[(&str, &str, &str)]) -> Self {
        oclocs.iter().fold(Self::new(), |shelf, (name, version, script)| {
            let root = shelf.folder.path().join(name);
            let script = format!("[ $1 = query ] && echo {version} >OCL_DRIVER_VERSION && exit\n{script}");
            plant_program(&root.join("bin/ocloc"), &script);
            shelf.with(name, "ocloc", &root)
        })
    }

    fn kerf(&self, arguments: &[&str], case: &str) -> Finished {
        let config = self.folder.path().join("user.toml");
        std::fs::write(&config, &self.config).unwrap();
        let none = self.folder.path().join("none");
        finish(command(arguments).env("KERF_CONFIG", config).env("KERF_TOOLCHAINS", none), case)
    }
}

fn small() -> String {
    kernel("", "out[0] = 7u;")
}

#[track_caller]
fn answer(finished: Finished) -> Value {
    assert_eq!(finished.code, 0, "{finished:?}");
    finished.json()
}

fn bisect(path: &str) -> Value {
    answer(kerf(&["bisect", project(path).to_str().unwrap(), "--json"]))
}

fn need_clang_22() -> Skippable {
    need_llvm()?;
    let result = kerf(&["run", project(SDWA).to_str().unwrap(), "--json"]).json();
    let name = result["targets"][0]["compiler"]["name"].as_str().unwrap_or_default();
    name.starts_with("clang 22.1").then_some(()).ok_or(format!("the bug is known in clang 22.1, and this is {name}"))
}

fn half_cast(versions: &[&str]) -> Result<Finished, String> {
    let mut shelf = Shelf::new();
    for name in versions.iter().map(|version| format!("cuda-{version}")) {
        shelf = shelf.with(&name.replace('.', "-"), "cuda", &toolchain_folder(&name)?);
    }
    let path = project("cases/vendor/half_to_u64.cu");
    Ok(shelf.kerf(&["bisect", path.to_str().unwrap(), "--target", "cuda:sm_80"], ""))
}

fn the_half_cast_is_fixed_after_cuda_12_1() -> Skippable {
    let finished = half_cast(&["12.9", "12.1"])?;
    assert_eq!(finished.code, 0, "{finished:?}");
    assert_contains(&finished.stdout, "A fix between NVRTC 12.1 and NVRTC 12.");
    assert_contains(&finished.stdout, "NVRTC 12.1 fails before it reaches a pass");
    Ok(())
}

fn the_half_cast_is_fixed_in_cuda_12_2() -> Skippable {
    assert_contains(half_cast(&["12.9", "12.1", "12.2"])?.stdout, "A fix between NVRTC 12.1 and NVRTC 12.2:");
    Ok(())
}

fn bitop3_is_in_a_pass_that_cannot_be_skipped() -> Skippable {
    need_clang_22()?;
    let result = bisect("cases/vendor/bitop3_and_not.ll");
    assert_eq!([&result["target"], &result["passes"]["answer"]], ["hip:gfx950,O0,emu", "unskippable"]);
    Ok(())
}

fn a_report_names_the_pass_and_its_command_shows_it() -> Skippable {
    need_clang_22()?;
    let issue = kerf(&["report", project(SDWA).to_str().unwrap()]).stdout;
    let section = issue.split_once("## Bisection").unwrap().1;
    assert_contains(section, "`si-peephole-sdwa` on the function `is_nan`");
    let line = section.lines().find(|line| line.starts_with("kerf run case.ll")).unwrap();
    let words = shlex::split(line).unwrap();
    let mut again = command(&["run", project(SDWA).to_str().unwrap(), "--json"]);
    let result = check_verdict(finish(again.args(&words[3..]), ""), "mismatch");
    let [.., good, bad] = &result["targets"].as_array().unwrap()[..] else { panic!("{result}") };
    assert_eq!([&good["standing"], &bad["standing"]], ["right", "wrong"]);
    Ok(())
}

/// With most passes skipped, the device libraries stay in the module, and the list is longer than a worker's log.
fn a_pass_is_found_among_hiprtcs_thousands() -> Skippable {
    need_version("hip:gfx942", "hiprtc 6.3")?;
    let case = r#"// kerf: language hip
        // kerf: workgroup 4
        // kerf: buffer in i32 = -1 -77 5 -2147483647
        // kerf: buffer out u32 = 0*4
        extern "C" __global__ void k(int* in, unsigned* out) {
          out[threadIdx.x] = (unsigned long)(long)in[threadIdx.x] % 207;
        }"#;
    let arguments = ["bisect", "-", "-t", "hip:gfx942,O0,emu", "-t", "hip:gfx942,O2,emu", "--json"];
    let passes = &answer(finish(&mut command(&arguments), case))["passes"];
    assert_eq!([&passes["answer"], &passes["candidates"][0]["function"]], ["found", "k"], "{passes}");
    assert_eq!(passes["target"], "hip:gfx942,O2,emu");
    Ok(())
}

fn each_compiler_obeys_the_limit_or_says_that_it_cannot() -> Skippable {
    let (able, unable) = (["cuda:sm_80,emu", "hip:gfx942,emu", "opencl:intel"], ["opencl:pocl", "ocloc:dg2"]);
    need(&[&able[..], &unable].concat())?;
    for target in able {
        let result = expect_verdict(&small(), &["ref", &format!("{target},flag=-opt-bisect-limit=3")], "agree");
        for line in ["BISECT: running pass (3) ", "BISECT: NOT running pass (4) "] {
            assert_contains(result["targets"][1]["log"].as_str().unwrap(), line);
        }
    }
    for target in unable {
        let result = expect_verdict(&small(), &[&format!("{target},flag=-opt-bisect-limit=3")], "inconclusive");
        assert_contains(result["targets"][0]["message"].as_str().unwrap(), "does not take LLVM's `-opt-bisect-limit`");
    }
    Ok(())
}

/// A clang with six passes, of which the fourth does `deed`, and an older one that is fine.
fn with_planted_clang(deed: &str) -> Shelf {
    let shelf = Shelf::new();
    let script = format!(
        r#"[ $1 = --version ] && echo clang version 99.0.0 && exit
        limit=$(grep -o 'bisect-limit=[0-9]*' <<<"$*" | cut -d= -f2)
        for n in 1 2 3 4 5 6; do
          not=; ((n > ${{limit:-6}})) && not='NOT '
          [[ $* = *bisect* ]] && echo "BISECT: ${{not}}running pass ($n) fold-$n on function (add)" >&2
          [[ $n$not = 4 ]] && {{ {deed}; }}
        done
        touch kernel.out"#
    );
    let [older, newer] = ["older", "newer"].map(|name| shelf.folder.path().join(name));
    plant_program(&older.join("bin/clang"), "echo clang version 98.0.0; touch kernel.out");
    plant_program(&newer.join("bin/clang"), &script);
    shelf.with("planted", "hip", &newer).with("older", "hip", &older)
}

fn bisect_planted_clang(shelf: &Shelf, more: &[&str]) -> Value {
    let case = case("hip/add_offset.ll") + "; kerf: language llvm";
    answer(shelf.kerf(&[&["bisect", "-", "--json", "-t"], more].concat(), &case))
}

fn a_planted_crash_and_a_hang_are_traced_to_their_pass() -> Skippable {
    for (deed, verdict) in [(CRASH, "crash"), ("sleep 600", "timeout")] {
        let arguments = ["hip:gfx942,toolchain=planted", "--set", "timeout 3"];
        let result = bisect_planted_clang(&with_planted_clang(deed), &arguments);
        assert_eq!([&result["verdict"], &result["passes"]["candidates"][0]["name"]], [verdict, "fold-4"], "{result}");
    }
    Ok(())
}

fn json_keeps_every_field_of_version_1() -> Skippable {
    let shelf = with_planted_clang(CRASH);
    let golden = serde_json::from_str(include_str!("../golden/v1.bisect.json")).unwrap();
    if shelf.kerf(&["targets", "hip:gfx942,toolchain=*"], "").stdout.contains("hiprtc") {
        return Err("this machine has a ROCm of its own".into());
    }
    let result = bisect_planted_clang(&shelf, &["hip:gfx942"]);
    assert_has_all_of(&result, &golden);
    Ok(())
}

fn builds_of_one_version_go_in_the_order_of_kerf_toml() -> Skippable {
    let mut shelf = Shelf::of_oclocs(&[("new", "99.10", CRASH), ("mon", "99.9", FINE), ("fri", "99.9", CRASH)]);
    shelf.config += "default = true\n";
    let result = answer(shelf.kerf(&["bisect", "-", "-t", "ocloc:dg2", "--json"], &small()));
    let boundary = json!({
        "change": "regression", "older": "ocloc 99.9 (mon)", "newer": "ocloc 99.9 (fri)",
        "skipped": [], "is_confirmed": true,
    });
    assert_eq!(result["boundaries"], json!([boundary]));
    Ok(())
}

fn a_runner_is_bisected_like_this_machine() -> Skippable {
    crate::sandbox::need_sandbox()?;
    let mut shelf = with_planted_clang(CRASH);
    let words = [env!("CARGO_BIN_EXE_kerf"), "serve", "--stdio"];
    shelf.config += &format!("[[runner]]\nname = 'far'\ncommand = {words:?}\n");
    let result = bisect_planted_clang(&shelf, &["hip:gfx942,toolchain=planted@far"]);
    assert_eq!(result["boundaries"][0]["older"], "clang 98.0.0", "{result}");
    assert_eq!(result["passes"]["bad"], "hip:gfx942,toolchain=planted,flag=-opt-bisect-limit=4@far");
    Ok(())
}

fn a_link_is_bisected_only_if_trusted() -> Skippable {
    let shelf = Shelf::of_oclocs(&[("old", "99.1", FINE), ("new", "99.2", CRASH)]);
    let link = shelf.kerf(&["link", "-", "-t", "ocloc:dg2", "--no-run"], &small()).stdout;
    let untrusted = shelf.kerf(&["bisect", link.trim()], "");
    assert_eq!(untrusted.code, 3);
    assert_contains(&untrusted.stdout, "add `--trust`");
    assert_contains(&untrusted.stdout, "nothing to bisect: the link is not trusted");
    let trusted = shelf.kerf(&["bisect", link.trim(), "--trust"], "");
    assert_contains(trusted.stdout, "A regression between ocloc 99.1 and ocloc 99.2");
    Ok(())
}

fn without_an_answer_the_exit_code_says_so() -> Skippable {
    let shelf = Shelf::of_oclocs(&[("only", "99.1", "echo Cannot get HW Info; exit 1")]);
    let unfit = shelf.kerf(&["bisect", "-", "-t", "ocloc:none", "--json"], &small());
    assert_eq!(
        (unfit.code, &unfit.json()["verdict"], &unfit.json()["passes"]),
        (3, &json!("inconclusive"), &json!(null))
    );

    let shelf = Shelf::of_oclocs(&[("old", "99.1", CRASH), ("new", "99.2", CRASH)]);
    // An installed ocloc does not know that device.
    let all_bad = shelf.kerf(&["bisect", "-", "-t", "ocloc:none"], &small());
    assert_eq!(all_bad.code, 3);
    assert_contains(&all_bad.stdout, "is bad, from ocloc 99.1 to ocloc 99.2.");
    assert_contains(&all_bad.stdout, "ocloc 99.2 does not take LLVM's `-opt-bisect-limit`");

    for case in ["-", "no-such.wgsl"] {
        let malformed = shelf.kerf(&["bisect", case, "-t", "ref", "--json"], "fn main( {");
        assert_eq!((malformed.code, malformed.json()["error"]["message"].is_string()), (2, true));
    }
    Ok(())
}

fn a_report_bisects_unless_told_not_to_or_it_is_a_hang() -> Skippable {
    let report = |script, more: &[&str]| {
        let shelf = Shelf::of_oclocs(&[("old", "99.1", FINE), ("new", "99.2", script)]);
        shelf.kerf(&[&["report", "-", "-t", "ocloc:none", "--set", "timeout 3"], more].concat(), &small())
    };
    let answer = "- **Toolchains:** A regression between ocloc 99.1 and ocloc 99.2";
    assert_contains(report(CRASH, &[]).stdout, answer);
    assert!(!report(CRASH, &["--no-bisect"]).stdout.contains("## Bisection"));
    assert_contains(report("sleep 600", &[]).stderr, "`--bisect` adds it");
    assert_contains(report("sleep 600", &["--bisect"]).stdout, answer);
    Ok(())
}

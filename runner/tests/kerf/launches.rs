//! CUDA's and HIP's launch paths: the real compilers, and `stand_in.c` for the driver.

use crate::reproducers::Written;
use crate::support::*;
use libtest_mimic::Trial;
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

pub fn tests() -> Vec<Trial> {
    type Test = fn(&Lab);
    let tests: [(&str, Test); 6] = [
        ("the_driver_gets_the_cases_arguments", arguments),
        ("each_fault_of_the_driver_is_reported_rightly", faults),
        ("an_illegal_address_poisons_only_its_own_case", poison),
        ("guard_bytes_catch_writes_on_both_sides", overrun),
        ("each_device_is_compiled_for", devices),
        ("a_reproducer_launches_as_kerf_does", reproducer),
    ];
    let of_kind = |kind| {
        tests.map(|(name, test)| {
            trial(format!("launches::{kind}::{name}"), move || Lab::new(kind).map(|lab| test(&lab)))
        })
    };
    ["cuda", "hip"].into_iter().flat_map(of_kind).collect()
}

pub const KERNEL: &str = "// kerf: entry lab::echo<unsigned>
// kerf: dispatch 2 3 4
// kerf: workgroup 5 6 7
// kerf: shared 60000
// kerf: buffer out u32 = 0*10
// kerf: scalar n u32 = 77
// kerf: buffer in u32 = 88
// kerf: buffer table u32 = 99 0 0 0
// kerf: expect out u32 = 2 3 4  5 6 7  60000 77 88 99
__constant__ unsigned table[4];
namespace lab {
template <class T> __global__ void echo(T* out, unsigned n, const T* in) { out[0] = n + in[0] + table[n & 3]; }
}";

pub fn build_stand_in(library: &Path, definitions: &[&str]) {
    let mut compile = Command::new("cc");
    compile.args(["-shared", "-fPIC", "-Wall", "-Werror", "-o"]).arg(library).args(definitions);
    assert!(compile.arg(project("runner/tests/kerf/stand_in.c")).status().unwrap().success());
}

struct Lab {
    kind: &'static str,
    folder: TempDir,
    case: PathBuf,
}

impl Lab {
    fn new(kind: &'static str) -> Result<Self, String> {
        let (toolchain, extension) = if kind == "cuda" { ("cuda-12.9", "cu") } else { ("hip-6.3", "hip") };
        let installed = toolchain_folder(toolchain)?;
        let folder = tempfile::tempdir().unwrap();
        build_stand_in(&folder.path().join("driver.so"), &[]);
        let config =
            format!("[[toolchain]]\nname = 'stand-in'\nkind = '{kind}'\npath = {installed:?}\ndriver = 'driver.so'\n");
        std::fs::write(folder.path().join("kerf.toml"), config).unwrap();
        let case = folder.path().join(format!("echo.{extension}"));
        std::fs::write(&case, KERNEL).unwrap();
        Ok(Self { kind, folder, case })
    }

    fn command(&self, device: &str, fault: &str) -> Command {
        let mut command = command(&["run", "--json", "--target", &format!("{}{device},toolchain=stand-in", self.kind)]);
        command.arg(&self.case).current_dir(&self.folder).env("STAND_IN_FAULT", fault);
        command
    }

    /// The one target's part of the result.
    #[track_caller]
    fn expect(&self, fault: &str, sets: &[&str], verdict: &str) -> Value {
        check_verdict(finish(self.command("", fault).args(sets.iter().flat_map(|set| ["--set", set])), ""), verdict)["targets"][0].take()
    }
}

fn arguments(lab: &Lab) {
    let target = lab.expect("", &["repeat 2"], "agree");
    assert_contains(target["route"].as_str().unwrap(), " on First");
    assert_eq!(target["resources"][0]["entry"], "lab::echo<unsigned>");
}

fn faults(lab: &Lab) {
    for (fault, sets, verdict, status, cause) in [
        ("out-of-memory", &[][..], "inconclusive", "unsupported", "OUT_OF_MEMORY (2) while allocating"),
        ("", &["workgroup 1 1 128"], "inconclusive", "unsupported", "1x1x128 threads"),
        ("hang", &["timeout 8"], "timeout", "timeout", "no answer within 8 s"),
        ("segfault", &[], "crash", "crash", "SIGSEGV"),
    ] {
        let target = lab.expect(fault, sets, verdict);
        assert_eq!((&target["status"], &target["stage"]), (&status.into(), &"run".into()), "{fault}");
        assert_contains(target["message"].as_str().unwrap(), cause);
        assert_eq!(target["log"].as_str().unwrap().contains("driver.so(hipModuleLaunchKernel"), fault == "segfault");
    }
    assert_eq!(lab.expect("no-device", &[], "inconclusive")["status"], "unavailable");
}

fn poison(lab: &Lab) {
    let harmless = lab.case.with_file_name("harmless").with_extension(lab.case.extension().unwrap());
    std::fs::rename(&lab.case, &harmless).unwrap();
    std::fs::write(&lab.case, KERNEL.replace("= 77", "= 13")).unwrap();
    let finished = finish(lab.command("", "illegal-address").arg(harmless), "");
    let results: Vec<Value> = finished.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!([&results[0]["verdict"], &results[1]["verdict"]], ["crash", "agree"]);
    assert_contains(results[0]["targets"][0]["message"].as_str().unwrap(), "ILLEGAL_ADDRESS (700) while running");
    assert_contains(results[0]["suspect"].as_str().unwrap(), "or the kernel");
}

fn overrun(lab: &Lab) {
    let overruns = [
        "4 bytes past the end of buffer `out`, which has 40; the first at offset 40",
        "4 bytes before the start of buffer `out`, which has 40; the first at offset -4",
    ];
    assert_eq!(lab.expect("overrun", &[], "mismatch")["overruns"], serde_json::json!(overruns));
}

fn devices(lab: &Lab) {
    let route = |device: &str, fault, verdict| {
        check_verdict(finish(&mut lab.command(device, fault), ""), verdict)["targets"][0]["route"].to_string()
    };
    if lab.kind == "hip" {
        return assert_contains(route(":second", "", "agree"), "> gfx1100 > HIP 6.3 on Second");
    }
    assert_contains(route(":1", "", "agree"), "> sm_90 > CUDA driver 12.9 on Second");
    // Code for another architecture reaches the driver as PTX, which the driver may refuse.
    assert_contains(route(":1,arch=sm_75", "", "agree"), "> ptx > CUDA driver");
    route(":1,arch=sm_75", "bad-ptx", "compile-error");
}

/// The stand-in writes how it was launched, so only the right launch passes the case's `expect`.
fn reproducer(lab: &Lab) {
    let mut report = command(&["report", "--target", &format!("{},toolchain=stand-in", lab.kind)]);
    let written = Written::by(report.arg(&lab.case).current_dir(&lab.folder).env("STAND_IN_FAULT", "overrun"), "");
    assert_contains(written.read(if lab.kind == "cuda" { "repro.cu" } else { "repro.hip" }), "int main(");
    written.expect(&[], 0, "PASS");
    written.expect(&[("STAND_IN_FAULT", "overrun")], 1, "out: 4 bytes were written before it, and 4 past its end");
}

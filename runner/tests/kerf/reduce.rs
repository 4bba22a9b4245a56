//! `kerf reduce` as a command: its refusals, its output file and its options.

use crate::processes::{comes_true, need_proc, signal, status_of};
use crate::support::*;
use libtest_mimic::Trial;
use serde_json::Value;
use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Command;
use std::time::Duration;
use tempfile::TempDir;

pub fn tests() -> Vec<Trial> {
    trials![
        a_case_without_a_finding_is_refused_with_its_verdict,
        ctrl_c_keeps_the_best_so_far_and_resume_goes_on,
        a_second_ctrl_c_does_not_wait_for_ref,
        a_killed_process_keeps_the_best_so_far_and_resume_goes_on,
        resume_reads_the_first_format_and_refuses_other_files,
        a_bad_output_is_refused_before_any_work,
        the_users_test_gets_each_candidate_as_a_file,
        a_kept_function_stays_whole,
        two_jobs_give_the_same_bytes_as_one,
        json_tells_of_a_case_from_standard_input,
        inputs_from_files_are_frozen_into_the_result,
    ]
}

const NEEDLE_CASE: &str = include_str!("../golden/v1.reduce.cu");
const UNFINISHED: &str = include_str!("../golden/v1.unfinished.cu");
const HAS_NEEDLE: &str = "grep -q 12345";

/// A folder with a case, which must be the same after every command.
pub struct Desk {
    folder: TempDir,
    name: String,
    case: String,
}

impl Desk {
    pub fn new(extension: &str, case: &str) -> Self {
        let desk = Self { folder: TempDir::new().unwrap(), name: format!("case.{extension}"), case: case.into() };
        desk.write(&desk.name, case);
        desk
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.folder.path().join(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    pub fn has(&self, name: &str) -> bool {
        self.folder.path().join(name).exists()
    }

    pub fn command(&self, output: &str, options: &[&str]) -> Command {
        let mut command = command(&["reduce", &self.name, "-o", output]);
        command.args(options).current_dir(&self.folder);
        command
    }

    pub fn reduce(&self, output: &str, options: &[&str]) -> Finished {
        let finished = finish(&mut self.command(output, options), "");
        assert_eq!(self.read(&self.name), self.case);
        finished
    }

    /// The reduced case, and the JSON.
    #[track_caller]
    pub fn result(&self, options: &[&str]) -> (String, Value) {
        let finished = self.reduce("out", &[options, &["--json"]].concat());
        assert_eq!(finished.code, 0, "{finished:?}");
        (self.read("out"), finished.json())
    }

    /// Signals a reduction in its first test after a gain, and gives its exit code and what it printed.
    pub fn interrupt(&self, test: &str, signal: &str) -> (Option<i32>, String) {
        let hold = "if grep -q unfinished out && ! cmp -s out first; then
              [ -e first ] || cp out first; cmp -s out first || { touch held; while [ -e held ]; do sleep 0.02; done; }
            fi";
        let mut child = self.command("out", &["--json", "--test", &format!("{hold}; {test}")]).spawn().unwrap();
        while !self.has("held") {
            assert!(child.try_wait().unwrap().is_none(), "{:?}", child.wait_with_output());
            std::thread::sleep(Duration::from_millis(10));
        }
        let sent = Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status();
        assert!(sent.unwrap().success());
        let code = child.wait().unwrap().code();
        fs::remove_file(self.folder.path().join("held")).unwrap();
        assert_contains(self.read("out"), "An unfinished reduction");
        assert!(self.read("out") != self.read("first") && self.read(&self.name) == self.case);
        (code, std::io::read_to_string(child.stdout.take().unwrap()).unwrap())
    }
}

#[track_caller]
fn assert_refused(finished: Finished, code: i32, cause: &str) {
    assert_eq!(finished.code, code, "{finished:?}");
    assert_contains(finished.stderr, cause);
}

fn a_case_without_a_finding_is_refused_with_its_verdict() -> Skippable {
    need(&ALL)?;
    let desk = Desk::new("wgsl", &case("haystacks/no_bug.wgsl"));
    let finished = desk.reduce("out", &["--json"]);
    assert_eq!(finished.json()["verdict"], "agree");
    assert_refused(finished, 3, "nothing to reduce: the verdict is `agree`");
    assert!(!desk.has("out"));
    Ok(())
}

fn resume_ends_like_a_whole_run(desk: &Desk) {
    let (resumed, figures) = desk.result(&["--resume", "--test", HAS_NEEDLE]);
    let (whole, whole_figures) = desk.result(&["--test", HAS_NEEDLE]);
    assert!(figures["first_tokens"].as_u64() < whole_figures["first_tokens"].as_u64(), "{figures} {whole_figures}");
    assert_eq!((&resumed, &figures["case"]), (&whole, &"case.cu".into()));
    assert!(resumed.contains("12345") && !resumed.contains("unfinished"), "{resumed}");
}

fn ctrl_c_keeps_the_best_so_far_and_resume_goes_on() -> Skippable {
    let desk = Desk::new("cu", NEEDLE_CASE);
    let (code, printed) = desk.interrupt(HAS_NEEDLE, "INT");
    let result: Value = serde_json::from_str(&printed).unwrap();
    assert_eq!((code, &result["finished"]), (Some(130), &false.into()));
    assert!(result["tokens"].as_u64() < result["first_tokens"].as_u64(), "{result}");
    resume_ends_like_a_whole_run(&desk);
    Ok(())
}

fn a_second_ctrl_c_does_not_wait_for_ref() -> Skippable {
    need_proc()?;
    let desk = Desk::new("wgsl", &kernel("", ENDLESS));
    let mut child = desk.command("out", &["--test", "true"]).spawn().unwrap();
    // Only ref takes a second of the process's own time.
    assert!(comes_true(|| status_of(child.id()).unwrap()[11].parse::<u32>().unwrap() > 100));
    signal("INT", child.id());
    let notice = BufReader::new(child.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    assert_contains(notice, "Ctrl-C again stops at once");
    signal("INT", child.id());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stdout), (Some(130), Vec::new()));
    Ok(())
}

fn a_killed_process_keeps_the_best_so_far_and_resume_goes_on() -> Skippable {
    let desk = Desk::new("cu", NEEDLE_CASE);
    assert_eq!(desk.interrupt(HAS_NEEDLE, "KILL"), (None, String::new()));
    resume_ends_like_a_whole_run(&desk);
    Ok(())
}

fn resume_reads_the_first_format_and_refuses_other_files() -> Skippable {
    let (desk, resume) = (Desk::new("cu", NEEDLE_CASE), ["--resume", "--test", HAS_NEEDLE]);
    desk.write("out", UNFINISHED);
    for other in [["--set", "dispatch 2"], ["-D", "OTHER"]] {
        assert_refused(desk.reduce("out", &[&resume[..], &other].concat()), 2, "out is from another case");
    }
    assert_eq!(desk.read("out"), UNFINISHED);
    resume_ends_like_a_whole_run(&desk);
    assert_refused(desk.reduce("out", &resume), 2, "out is not an unfinished reduction");
    assert_eq!(desk.reduce("new", &resume).code, 0);
    Ok(())
}

fn a_bad_output_is_refused_before_any_work() -> Skippable {
    let (desk, test) = (Desk::new("cu", NEEDLE_CASE), ["--test", "touch worked"]);
    desk.write("locked", "precious");
    let prepare =
        Command::new("sh").args(["-c", "chmod a-w locked; ln -s case.cu link"]).current_dir(&desk.folder).status();
    assert!(prepare.unwrap().success());
    for (output, cause) in [
        ("./case.cu", "would replace the case"),
        ("link", "would replace the case"),
        ("nowhere/out", "cannot write nowhere/out"),
        ("locked", "read-only"),
        (".", "must be a file"),
        ("-", "must be a file"),
    ] {
        assert_refused(desk.reduce(output, &test), 2, cause);
    }
    let mut redirected = command(&["reduce", "-", "-o", "case.cu", test[0], test[1]]);
    redirected.current_dir(&desk.folder).stdin(fs::File::open(desk.folder.path().join("case.cu")).unwrap());
    assert_contains(String::from_utf8_lossy(&redirected.output().unwrap().stderr), "would replace the case");
    assert!(!desk.has("worked") && desk.read("locked") == "precious");
    Ok(())
}

fn the_users_test_gets_each_candidate_as_a_file() -> Skippable {
    let desk = Desk::new("cu", NEEDLE_CASE);
    let (first, figures) = desk.result(&["--test", HAS_NEEDLE]);
    assert!(first.contains("12345") && figures["tokens"].as_u64() < Some(12), "{first}");
    for test in [r#"grep -q 12345 <"$1""#, r#"cat "$KERF_CASE" | grep -q 12345"#, "grep -q -e 12345 -e 'never$'"] {
        assert_eq!(desk.result(&["--test", test]).0, first, "{test}");
    }
    assert_refused(desk.reduce("other", &["--test", "false"]), 3, "the test does not hold");
    assert!(!desk.has("other"));
    Ok(())
}

fn a_kept_function_stays_whole() -> Skippable {
    let desk = Desk::new("cu", NEEDLE_CASE);
    let (result, _) = desk.result(&["--test", HAS_NEEDLE, "--keep", "twice"]);
    assert_contains(&result, "__device__ int twice(int value) {\n  int sum = value + value;\n  return sum;\n}");
    assert!(!result.contains("unused"), "{result}");
    assert_refused(desk.reduce("other", &["--test", HAS_NEEDLE, "--keep", "thrice"]), 2, "no function `thrice`");
    Ok(())
}

fn two_jobs_give_the_same_bytes_as_one() -> Skippable {
    let desk = Desk::new("cu", NEEDLE_CASE);
    let [one, two] = ["1", "2"].map(|jobs| desk.result(&["--test", HAS_NEEDLE, "--jobs", jobs]).0);
    assert_eq!(one, two);
    need(&[SWIFTSHADER])?;
    let desk = Desk::new("wgsl", &case("haystacks/shift.wgsl"));
    let [one, two] = ["1", "2"].map(|jobs| desk.result(&["--jobs", jobs]).0);
    assert_eq!(one, two);
    Ok(())
}

fn json_tells_of_a_case_from_standard_input() -> Skippable {
    need(&[LAVAPIPE])?;
    let desk = Desk::new("wgsl", &case("live-bugs/const_select_zero.wgsl"));
    let result = finish(command(&["reduce", "-", "-o", "out", "--json"]).current_dir(&desk.folder), &desk.case).json();
    assert_eq!(
        ["case", "output", "verdict", "suspect"].map(|field| &result[field]),
        ["<stdin>", "out", "crash", "naga 31"]
    );
    assert!(result["version"] == 1 && result["finished"] == true && result["notes"].is_array(), "{result}");
    let number = |field: &str| result[field].as_f64().unwrap();
    assert!(number("tokens") < number("first_tokens") && number("first_run_seconds") <= number("seconds"), "{result}");
    assert!(number("candidates") > 1.0 && number("target_runs") > 1.0, "{result}");
    expect_verdict(&desk.read("out"), &[], "crash");
    Ok(())
}

fn inputs_from_files_are_frozen_into_the_result() -> Skippable {
    let source = "// kerf: buffer data u32 = file(\"data.bin\")
        @group(0) @binding(0) var<storage, read_write> data: array<u32>;
        @compute @workgroup_size(1) fn main() { data[0] = data[1] + 1u; data[2] = 9u; }";
    let desk = Desk::new("wgsl", source);
    desk.write("data.bin", [5u32, 4241, 7].map(u32::to_le_bytes).concat());
    let (result, _) = desk.result(&["--test", "grep -qF 'data[0] = data[1] + 1u'"]);
    assert!(result.contains("4241") && !result.contains("file("), "{result}");
    assert_eq!(finish(&mut run_command(&["ref"]), &result).code, 0, "{result}");
    Ok(())
}

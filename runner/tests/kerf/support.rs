use libtest_mimic::{Completion, Trial};
use serde_json::Value;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

pub const LAVAPIPE: &str = "vulkan:lavapipe";
pub const SWIFTSHADER: &str = "vulkan:swiftshader";
pub const ALL: [&str; 3] = ["ref", LAVAPIPE, SWIFTSHADER];

/// The error is why the test cannot run here.
pub type Skippable = Result<(), String>;

pub fn trial(name: String, test: impl FnOnce() -> Skippable + Send + 'static) -> Trial {
    Trial::ignorable_test(name, || Ok(test().map_or_else(Completion::ignored_with, |()| Completion::Completed)))
}

macro_rules! trials {
    ($($test:ident),* $(,)?) => {
        vec![$($crate::support::trial(format!("{}::{}", module_path!().trim_start_matches("kerf::"), stringify!($test)), $test)),*]
    };
}
pub(crate) use trials;

static TARGETS: LazyLock<Value> = LazyLock::new(|| kerf(&["targets", "--json"]).json());

fn detail(target: &str) -> Result<&'static str, String> {
    let id = target.split(',').next().unwrap();
    let listed =
        TARGETS["targets"].as_array().unwrap().iter().find(|listed| listed["id"] == id && listed["available"] == true);
    listed.and_then(|listed| listed["detail"].as_str()).ok_or(format!("{id} is not installed"))
}

pub fn need(targets: &[&str]) -> Skippable {
    targets.iter().try_for_each(|target| detail(target).map(drop))
}

/// A live bug goes away when its toolchain is fixed.
pub fn need_version(target: &str, tool: &str) -> Skippable {
    let detail = detail(target)?;
    detail.contains(tool).then_some(()).ok_or(format!("the bug is known in {tool}, and this is {detail}"))
}

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

pub fn case(path: &str) -> String {
    std::fs::read_to_string(project(&format!("cases/{path}"))).unwrap()
}

#[derive(Debug)]
pub struct Finished {
    pub code: i32,
    pub bytes: Vec<u8>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}{}", self.stdout, self.stderr))
    }
}

pub fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kerf"));
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub fn finish(command: &mut Command, input: &str) -> Finished {
    let mut child = command.spawn().unwrap();
    // kerf may refuse before it has read everything.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Finished {
        code: output.status.code().unwrap(),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
        bytes: output.stdout,
    }
}

pub fn kerf(arguments: &[&str]) -> Finished {
    finish(&mut command(arguments), "")
}

pub fn run_command(targets: &[&str]) -> Command {
    let mut command = command(&["run", "-"]);
    command.args(targets.iter().flat_map(|target| ["--target", target]));
    command
}

/// Runs a case's text, checks the verdict and its exit code, and returns the JSON.
#[track_caller]
pub fn expect_verdict(text: &str, targets: &[&str], verdict: &str) -> Value {
    let finished = finish(run_command(targets).arg("--json"), text);
    let result = finished.json();
    assert_eq!(result["verdict"], verdict, "{:.3000}", finished.stdout);
    let code = match verdict {
        "agree" | "compiled" => 0,
        "inconclusive" | "undefined" => 3,
        _ => 1,
    };
    assert_eq!(finished.code, code);
    result
}

/// A case with one output of four words.
pub fn kernel(directives: &str, body: &str) -> String {
    format!(
        "{directives}
// kerf: buffer out u32 = 1 2 3 4
@group(0) @binding(0) var<storage, read_write> out: array<u32>;
@compute @workgroup_size(1) fn main() {{ {body} }}"
    )
}

/// It takes days, and no loop in it is long enough for a driver to cut short.
pub const ENDLESS: &str =
    "for (var a = 0u; a < 60000u; a++) { for (var b = 0u; b < 60000u; b++) { for (var c = 0u; c < 60000u; c++) {
    out[0] = out[0] * 3u + out[c & 3u]; } } }";

#[track_caller]
pub fn assert_contains(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "`{part}` is not in:\n{}", text.as_ref());
}

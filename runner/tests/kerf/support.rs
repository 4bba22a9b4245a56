use kerf_model::{TargetKind, TargetSpec};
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

/// The list has each compiler under one architecture, and names only toolchains that are not the default.
fn detail(target: &str) -> Result<&'static str, String> {
    let wanted: TargetSpec = target.parse().unwrap();
    let is_compiler = matches!(wanted.kind, TargetKind::Cuda | TargetKind::Hip | TargetKind::Ocloc);
    let fits = |listed: &&Value| {
        let (id, detail): (TargetSpec, _) =
            (listed["id"].as_str().unwrap().parse().unwrap(), listed["detail"].as_str().unwrap());
        let has_version =
            wanted.options.toolchain.as_ref().is_none_or(|version| detail.contains(&format!(" {version}")));
        listed["available"] == true
            && id.kind == wanted.kind
            && (is_compiler || id.device == wanted.device)
            && has_version
    };
    let listed = TARGETS["targets"].as_array().unwrap().iter().find(fits);
    listed.and_then(|listed| listed["detail"].as_str()).ok_or(format!("{target} is not installed"))
}

/// clang alone makes `hip` available too, but only for LLVM IR, which is what [`need_llvm`] is for.
pub fn need(targets: &[&str]) -> Skippable {
    targets.iter().try_for_each(|target| {
        let lacks_hiprtc = !detail(target)?.contains("hiprtc") && target.starts_with("hip");
        if lacks_hiprtc { Err("hiprtc is not installed".into()) } else { Ok(()) }
    })
}

pub fn need_glslang() -> Skippable {
    let is_there = ["glslang", "glslangValidator"].into_iter().any(|name| which::which(name).is_ok());
    is_there.then_some(()).ok_or("glslang is not installed".into())
}

/// `lli` as `ref`, and a clang that knows gfx950.
pub fn need_llvm() -> Skippable {
    let reference = detail("ref")?;
    reference.contains("and lli").then_some(()).ok_or(reference)?;
    which::which("clang-22").map(drop).map_err(|_| "clang 22 is not installed".into())
}

/// A live bug goes away when its toolchain is fixed.
pub fn need_version(target: &str, tool: &str) -> Skippable {
    let detail = detail(target)?;
    detail.contains(tool).then_some(()).ok_or(format!("the bug is known in {tool}, and this is {detail}"))
}

/// `KERF_SEEDS` asks for another search, as a count or as `START..END`.
pub fn seeds_or(count: u64) -> std::ops::Range<u64> {
    let Ok(asked) = std::env::var("KERF_SEEDS") else { return 0..count };
    let (start, end) = asked.split_once("..").unwrap_or(("0", &asked));
    start.parse().unwrap()..end.parse().unwrap()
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
    check_verdict(finish(run_command(targets).arg("--json"), text), verdict)
}

/// The same for a file of the project.
#[track_caller]
pub fn expect_file(path: &str, targets: &[&str], verdict: &str) -> Value {
    let mut command = command(&["run", "--json", project(path).to_str().unwrap()]);
    check_verdict(finish(command.args(targets.iter().flat_map(|target| ["--target", target])), ""), verdict)
}

#[track_caller]
pub fn check_verdict(finished: Finished, verdict: &str) -> Value {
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

pub fn assert_has_all_of(actual: &Value, golden: &Value) {
    match golden {
        Value::Object(fields) => {
            fields.iter().for_each(|(name, value)| assert_has_all_of(actual.get(name).expect(name), value))
        }
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(index, item)| assert_has_all_of(&actual[index], item))
        }
        _ => assert_eq!(actual, golden),
    }
}

/// Where `cargo xtask toolchain` has put it.
pub fn toolchain_folder(name: &str) -> Result<PathBuf, String> {
    let all = std::env::var_os("KERF_TOOLCHAINS")
        .map_or_else(|| dirs::data_dir().unwrap().join("kerf/toolchains"), PathBuf::from);
    Some(all.join(name)).filter(|folder| folder.is_dir()).ok_or(format!("the toolchain {name} is not installed"))
}

/// Makes a toolchain in `folder` that claims to be the newest ocloc, and runs `script` for a compile.
pub fn plant_ocloc(folder: &Path, script: &str) {
    let script = format!("[ $1 = query ] && echo 99.0 >OCL_DRIVER_VERSION && exit\n{script}");
    plant_program(&folder.join("planted/bin/ocloc"), &script);
}

pub fn plant_program(program: &Path, script: &str) {
    std::fs::create_dir_all(program.parent().unwrap()).unwrap();
    // A file that this process held open while another test forked could not be executed.
    let text = format!("#!/bin/bash\n{script}");
    let write =
        Command::new("sh").args(["-c", r#"printf %s "$1" >"$0" && chmod +x "$0""#]).arg(program).arg(text).status();
    assert!(write.unwrap().success());
}

/// What a target of a result left in a buffer.
pub fn words(target: &Value, buffer: &str) -> Vec<u32> {
    let bytes = const_hex::decode(target["buffers"][buffer]["hex"].as_str().unwrap()).unwrap();
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

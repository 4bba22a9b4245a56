//! C-Vise and spirv-reduce at work, with one job and a fresh `kerf run` as their test.

use kerf_case::{Case, NoFiles, contents_line};
use kerf_reduce::count_tokens;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;

pub const KERF: &str = env!("CARGO_BIN_EXE_kerf");
/// Else lavapipe would remember the kernels of an earlier round.
pub const NO_CACHE: (&str, &str) = ("MESA_SHADER_CACHE_DISABLE", "true");
/// A candidate that never ends costs a peer this long, and not the usual half minute.
const HANG_SECONDS: u32 = 5;

pub struct Effort {
    pub time: Duration,
    pub has_finished: bool,
    pub runs: usize,
    pub size: String,
}

/// A folder with the peer's input and its test, which counts its runs and keeps the last file that passed.
struct Workshop(TempDir);

impl Workshop {
    /// `run` is a command that prints kerf's JSON for `$file`. A write outside a buffer is another finding.
    fn new(name: &str, input: &[u8], run: &str, verdict: &str) -> Result<Self, String> {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().display();
        let script = format!(
            "#!/bin/sh\nfile=${{1:-{name}}}\necho >>'{home}/runs'\n\
             {run} --set 'timeout {HANG_SECONDS}' | grep -v '\"overruns\":\\[[^]]' |\n\
             grep -q '\"verdict\":\"{verdict}\"' && cp \"$file\" '{home}/next' && mv '{home}/next' '{home}/best'\n"
        );
        std::fs::write(folder.path().join(name), input).unwrap();
        std::fs::write(folder.path().join("test.sh"), script).unwrap();
        let workshop = Self(folder);
        assert!(workshop.command("chmod").args(["+x", "test.sh"]).status().unwrap().success());
        let holds = workshop.command("sh").arg("test.sh").status().unwrap().success();
        std::fs::write(workshop.0.path().join("runs"), "").unwrap();
        holds.then_some(workshop).ok_or(format!("its input gives no {verdict}"))
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.0).env("TMPDIR", self.0.path()).envs([NO_CACHE]);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command
    }

    fn work(&self, line: &str, deadline: Option<Duration>, size: fn(&[u8]) -> String) -> Result<Effort, String> {
        // `timeout` ends the peer together with its tests, and takes 0 for no limit.
        let seconds = deadline.unwrap_or_default().as_secs_f64().to_string();
        let start = Instant::now();
        let status = self.command("timeout").args(["--signal=KILL", &seconds]).args(line.split(' ')).status().unwrap();
        let time = start.elapsed();
        if !status.success() && deadline.is_none_or(|deadline| time < deadline) {
            return Err(format!("`{line}` failed: {status}"));
        }
        let read = |name: &str| std::fs::read(self.0.path().join(name)).unwrap();
        Ok(Effort { time, has_finished: status.success(), runs: read("runs").len(), size: size(&read("best")) })
    }
}

/// The directives are kept from it, so that it spends no time on them. A crash needs no inputs.
pub fn c_vise(case: &Path, verdict: &str, deadline: Option<Duration>) -> Result<Effort, String> {
    let text = std::fs::read_to_string(case).unwrap();
    let (directives, kernel): (Vec<_>, Vec<_>) = text.lines().partition(|line| line.starts_with("// kerf:"));
    let needed = directives.iter().filter(|line| verdict == "mismatch" || line.contains("targets"));
    let sets: String = needed.map(|line| format!(" --set '{line}'")).collect();
    let run = format!("'{KERF}' run \"$file\" --json{sets}");
    let size = |bytes: &[u8]| format!("{} tokens", count_tokens(&String::from_utf8_lossy(bytes)));
    let workshop = Workshop::new("case.wgsl", kernel.join("\n").as_bytes(), &run, verdict)?;
    workshop.work("cvise --not-c --n 1 --tidy --skip-key-off ./test.sh case.wgsl", deadline, size)
}

/// Two drivers judge each other, since `ref` finds some of naga's wrong translations undefined.
pub fn spirv_reduce(case: &Path, verdict: &str, deadline: Option<Duration>) -> Result<Effort, String> {
    let emitted = Command::new(KERF).arg("emit").arg(case).args(["--to", "spirv"]).output().unwrap();
    if !emitted.status.success() {
        return Err("naga makes no SPIR-V of it".into());
    }
    let plan = Case::read(&std::fs::read_to_string(case).unwrap(), None, &[]).unwrap().plan(&NoFiles).unwrap();
    let lines = plan.job.buffers.iter().map(|buffer| contents_line(&buffer.slot.to_string(), buffer));
    let sets: String = lines.map(|line| format!(" --set '{line}'")).collect();
    let run = format!("'{KERF}' run \"$file\" --json -t vulkan:lavapipe -t vulkan:swiftshader{sets}");
    let size = |bytes: &[u8]| format!("{} instructions", kerf_spirv::Module::load(bytes).unwrap().instructions().len());
    let workshop = Workshop::new("case.spv", &emitted.stdout, &run, verdict)?;
    workshop.work("spirv-reduce --step-limit=1000000 case.spv -o out.spv -- ./test.sh", deadline, size)
}

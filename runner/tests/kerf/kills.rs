//! Workers and runners that are killed from outside: no result is lost, nobody is blamed, and nothing is left.

use crate::client::{Served, job};
use crate::processes::{self, comes_true, descendants, need_proc, signal};
use crate::reduce::Desk;
use crate::sandbox::need_sandbox;
use crate::support::*;
use libtest_mimic::Trial;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;
use tempfile::TempDir;

pub fn tests() -> Vec<Trial> {
    trials![
        a_compiler_is_blamed_only_if_it_is_killed_every_time,
        runs_survive_kills_at_random,
        a_reduction_under_kills_ends_with_the_same_kernel,
        a_killed_runner_leaves_nothing_behind,
    ]
}

/// A temporary folder, and a mark in the environment that even confined workers inherit.
struct Traces(TempDir);

impl Traces {
    fn new() -> Result<Self, String> {
        need_proc().map(|()| Self(TempDir::new().unwrap()))
    }

    fn environment(&self) -> [(&'static str, &str); 2] {
        ["TMPDIR", "ROCR_VISIBLE_DEVICES"].map(|name| (name, self.0.path().to_str().unwrap()))
    }

    fn processes(&self) -> Vec<u32> {
        processes::marked(self.0.path().to_str().unwrap())
    }

    fn assert_none_left(&self) {
        assert!(comes_true(|| self.processes().is_empty()), "never happened: every process ends");
        assert_eq!(self.0.path().read_dir().unwrap().flatten().map(|entry| entry.path()).next(), None);
    }
}

fn random(below: usize) -> usize {
    RandomState::new().hash_one(()) as usize % below
}

/// After a random pause, kills a random one of a process's descendants. Whether there was one.
fn strike(ancestor: u32) -> bool {
    std::thread::sleep(Duration::from_millis(random(30) as u64));
    let family = descendants(ancestor);
    !family.is_empty() && signal(["KILL", "TERM"][random(2)], family[random(family.len())])
}

fn a_compiler_is_blamed_only_if_it_is_killed_every_time() -> Skippable {
    for (kill, times, verdict) in [
        ("kill -KILL $PPID; sleep 600", 5, "compile-error"),
        ("kill -TERM $$", 2, "compile-error"),
        ("kill -KILL $$", 99, "crash"),
    ] {
        let (toolchains, traces) = (TempDir::new().unwrap(), Traces::new()?);
        let count = toolchains.path().join("count");
        plant_ocloc(
            toolchains.path(),
            &format!("echo >>{count:?}; [ $(wc -l <{count:?}) -gt {times} ] && exit 1; {kill}"),
        );
        let mut run = run_command(&["ocloc:dg2"]);
        run.arg("--json").env("KERF_TOOLCHAINS", toolchains.path()).envs(traces.environment());
        let result = check_verdict(finish(&mut run, &kernel("", "out[0] = 7u;")), verdict);
        assert_eq!(result["targets"][0]["message"].as_str().unwrap().contains("6 times in a row"), verdict == "crash");
        traces.assert_none_left();
    }
    Ok(())
}

fn runs_survive_kills_at_random() -> Skippable {
    need(&[SWIFTSHADER])?;
    let traces = Traces::new()?;
    let served = Served::start_with(&[], &traces.environment());
    let (mut client, mut kills) = (served.connect(), 0);
    for number in 0..20 {
        client.start(0, ["ref", SWIFTSHADER][random(2)], &job(&kernel("", &format!("out[0] = {number}u;"))));
        kills += (0..3).filter(|_| strike(served.process.id())).count();
        let outcome = client.answer().outcome;
        assert_eq!(outcome.buffers.first().map(|out| out.bytes[0]), Some(number), "{outcome:?}");
    }
    assert!(kills >= 10, "{kills}");
    drop(served);
    traces.assert_none_left();
    Ok(())
}

fn a_reduction_under_kills_ends_with_the_same_kernel() -> Skippable {
    need(&[SWIFTSHADER])?;
    let (desk, traces) = (Desk::new("wgsl", &case("haystacks/shift.wgsl")), Traces::new()?);
    let options = ["--jobs", "1", "-t", "ref", "-t", SWIFTSHADER];
    let mut reduction = desk.command("harried", &options).envs(traces.environment()).spawn().unwrap();
    // The kills are rationed by the gains, so that on a slow machine they do not all hit one job.
    let (mut best, mut ration, mut kills) = (None, 2, 0);
    while reduction.try_wait().unwrap().is_none() {
        let latest = desk.has("harried").then(|| desk.read("harried"));
        if latest != best {
            (best, ration) = (latest, 2);
        }
        if ration > 0 && strike(reduction.id()) {
            (ration, kills) = (ration - 1, kills + 1);
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    let output = reduction.wait_with_output().unwrap();
    assert!(output.status.success() && kills >= 2, "{kills} kills: {output:?}");
    assert_eq!(desk.read("harried"), desk.result(&options).0);
    traces.assert_none_left();
    Ok(())
}

fn a_killed_runner_leaves_nothing_behind() -> Skippable {
    for is_confined in [false, true] {
        let (toolchains, traces) = (TempDir::new().unwrap(), Traces::new()?);
        plant_ocloc(
            toolchains.path(),
            "PATH=/usr/bin:/bin; sleep 600 & while :; do mkdir -p $TMPDIR/$((RANDOM % 9)); done",
        );
        let mut environment = vec![("KERF_TOOLCHAINS", toolchains.path().to_str().unwrap())];
        environment.extend(traces.environment());
        if is_confined {
            need_sandbox()?
        } else {
            environment.push(("PATH", "/nonexistent"))
        }
        let served = Served::start_with(&[], &environment);
        let mut client = served.connect();
        client.start(0, "ocloc:dg2", &job(&kernel("// kerf: timeout 120", "out[0] = 7u;")));
        let is_sleep =
            |id: &u32| std::fs::read_to_string(format!("/proc/{id}/comm")).is_ok_and(|name| name == "sleep\n");
        assert!(comes_true(|| traces.processes().iter().any(is_sleep)), "never happened: the compiler has a child");
        drop(served);
        traces.assert_none_left();
    }
    Ok(())
}

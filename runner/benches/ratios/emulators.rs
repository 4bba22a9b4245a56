//! How long the emulators take for each of `cases/semantics`, beside `ref` on the same file.
//!
//! A target's time is that of a warm run, less that of the same compile without a run. So it has the reading of
//! the PTX or the disassembly in it. Each time is the least of some rounds, since a difference doubles the noise.

use crate::client::{Client, Served, job};
use kerf_model::{Job, Status};
use std::path::Path;
use std::time::{Duration, Instant};

const COMPILERS: [&str; 3] = ["cuda:sm_80", "hip:gfx942,O0", "hip:gfx942,O2"];
const ROUNDS: usize = 3;
const GOAL: Duration = Duration::from_secs(1);

/// Of `ref`, the compile alone and the compile with emulation; `None` if a target is missing.
fn least_times(client: &mut Client, compiler: &str, job: &Job) -> Option<[Duration; 3]> {
    let (targets, mut least) = (["ref", compiler, &format!("{compiler},emu")], [Duration::MAX; 3]);
    for (which, target) in targets.iter().enumerate().cycle().take(3 * ROUNDS) {
        let start = Instant::now();
        let outcome = client.run(target, job).outcome;
        least[which] = least[which].min(start.elapsed());
        if outcome.status == Status::Unavailable {
            return None;
        }
        assert!(matches!(outcome.status, Status::Ran | Status::Compiled), "{target}: {:?}", outcome.message);
    }
    Some(least)
}

pub fn bench() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../cases/semantics");
    let mut files: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    let served = Served::start(&[]);
    let mut client = served.connect();
    for compiler in COMPILERS {
        println!("  {compiler},emu");
        let mut rows = Vec::new();
        for file in &files {
            let job = job(&std::fs::read_to_string(file).unwrap());
            let Some([peer, compile, whole]) = least_times(&mut client, compiler, &job) else { break };
            let (name, own) = (file.file_stem().unwrap().display().to_string(), whole.saturating_sub(compile));
            println!("    {name:<32} {own:>9.2?} / {peer:>9.2?} = {:.1}", own.as_secs_f64() / peer.as_secs_f64());
            rows.push((own, name, peer, whole));
        }
        let Some((slowest, name, ..)) = rows.iter().max() else {
            println!("    skipped: it is not installed");
            continue;
        };
        let (own, peer): (Duration, Duration) =
            (rows.iter().map(|row| row.0).sum(), rows.iter().map(|row| row.2).sum());
        let (standing, whole) = (if *slowest < GOAL { "within" } else { "OVER" }, rows.iter().map(|row| row.3).max());
        println!("    {:<32} {own:>9.2?} / {peer:>9.2?} = {:.1}", "all", own.as_secs_f64() / peer.as_secs_f64());
        println!(
            "    slowest: {name}, {slowest:.2?} ({standing} the goal of {GOAL:?}); with its compile, none over {:.2?}",
            whole.unwrap()
        );
    }
}

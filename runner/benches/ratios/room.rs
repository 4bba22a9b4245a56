//! A room under load: what a flood of endless kernels costs the others, and whether the runner grows.

use crate::client::{Client, job};
use crate::guests::Room;
use crate::print_ratio;
use kerf_protocol::{Greeting, MOST_RUNS_AT_ONCE, Reply};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

const CLIENTS: u32 = 30;
const RUNS_EACH: u32 = 100;
const TARGET: &str = "vulkan:swiftshader";
const ENDLESS: &str = "for (var a = 0u; a < 60000u; a++) { for (var b = 0u; b < 60000u; b++) {
    for (var c = 0u; c < 60000u; c++) { out[0] = out[0] * 3u + c; } } }";

fn kernel(input: u32, body: &str) -> kerf_model::Job {
    job(&format!(
        "// kerf: buffer out u32 = {input}
        @group(0) @binding(0) var<storage, read_write> out: array<u32>;
        @compute @workgroup_size(1) fn main() {{ {body} }}"
    ))
}

/// All clients use the same ids, and each run has a kernel and an answer of its own.
fn checked_runs(mut client: Client, target: &str, number: u32) -> Vec<Duration> {
    let run = |round: u32| {
        let job = kernel(round, &format!("out[0] += {}u;", number * RUNS_EACH));
        let start = Instant::now();
        client.start(round.into(), target, &job);
        let reply = std::iter::repeat_with(|| client.reply()).find(|reply| reply.ends().is_some());
        let Some(Reply::Done { id, answer }) = &reply else { panic!("{reply:?}") };
        let out = answer.outcome.buffers.first().map(|out| &out.bytes[..]);
        assert_eq!((*id, out), (round.into(), Some(&(number * RUNS_EACH + round).to_le_bytes()[..])), "{reply:?}");
        start.elapsed()
    };
    (0..RUNS_EACH).map(run).collect()
}

/// The 95th percentile of a whole class's runs, cold starts included.
fn lesson(room: &Room, target: &str) -> Duration {
    let mut times: Vec<Duration> = std::thread::scope(|scope| {
        let pupils: Vec<_> =
            (0..CLIENTS).map(|number| scope.spawn(move || checked_runs(room.join(), target, number))).collect();
        pupils.into_iter().flat_map(|pupil| pupil.join().unwrap()).collect()
    });
    times.sort();
    println!("  {} right answers on {target}, with a median of {:.2?}", times.len(), times[times.len() / 2]);
    times[times.len() * 95 / 100]
}

/// Keeps as many endless kernels under way as a client may. Gives the times at which they ran out.
fn flood(mut client: Client, is_over: &AtomicBool) -> Vec<Instant> {
    let (endless, mut ends) = (kernel(0, ENDLESS), Vec::new());
    (0..MOST_RUNS_AT_ONCE as u64).for_each(|id| client.start(id, TARGET, &endless));
    while !is_over.load(Ordering::Relaxed) || ends.len() < 2 {
        let reply = client.reply();
        if let Some(id) = reply.ends() {
            assert!(
                matches!(reply, Reply::Done { answer, .. } if answer.outcome.status == kerf_model::Status::Timeout)
            );
            ends.push(Instant::now());
            client.start(id, TARGET, &endless);
        }
    }
    ends
}

pub fn under_flood() {
    let room = Room::open(&["--max-timeout", "2"], &[]);
    let Greeting::Welcome { targets, .. } = room.greet(&room.served.token).1 else { panic!("{}", room.log()) };
    if !targets.iter().any(|target| target.available && target.id.to_string() == TARGET) {
        return println!("  skipped: {TARGET} is not installed");
    }
    let (calm, is_over) = (lesson(&room, TARGET), AtomicBool::new(false));
    let flooder = room.join();
    let (flooded, ends) = std::thread::scope(|scope| {
        let flooder = scope.spawn(|| flood(flooder, &is_over));
        let flooded = scope.spawn(|| lesson(&room, TARGET)).join();
        is_over.store(true, Ordering::Relaxed);
        (flooded.unwrap(), flooder.join().unwrap())
    });
    print_ratio("95th percentile, flooded to calm", [flooded, calm], 3.0);
    // Each takes 2 s, so two that ended closer together would have run side by side.
    let closest = ends.windows(2).map(|pair| pair[1] - pair[0]).min().unwrap();
    let held = if closest >= Duration::from_secs(2) { "one worker" } else { "MORE than one worker" };
    println!("  {} endless kernels ended at least {closest:.2?} apart, so the flood held {held}", ends.len());
}

pub fn memory() {
    let room = Room::open(&[], &[]);
    for lessons in 1..=5 {
        lesson(&room, "ref");
        let status = std::fs::read_to_string(format!("/proc/{}/status", room.served.process.id())).unwrap_or_default();
        let resident =
            status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap_or("an unknown amount").trim();
        println!("  after {} runs, the runner holds {resident}", lessons * CLIENTS * RUNS_EACH);
    }
    let counted = format!(r#"kerf_jobs_total{{device="ref",status="ran"}} {}"#, 5 * CLIENTS * RUNS_EACH);
    assert!(room.metrics().contains(&counted));
}

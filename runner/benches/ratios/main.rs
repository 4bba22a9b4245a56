//! Each benchmark times kerf beside a peer in one run, turn by turn, and prints the ratio.

#[path = "../../tests/kerf/client.rs"]
mod client;
mod compilers;
mod emulators;
#[path = "../../tests/kerf/guests.rs"]
mod guests;
mod hunt;
mod peers;
mod reduction;
mod reference;
mod room;
mod socket;

use std::time::{Duration, Instant};

/// Tells a child process which benchmark it is.
const CHOSEN: &str = "KERF_BENCHMARK";

/// The peers' libraries bring LLVMs and C++ runtimes that clash, so each benchmark gets a process.
fn main() {
    let benchmarks: [(&str, fn()); 16] = [
        ("oclgrind", reference::beside_oclgrind),
        ("tenfold", reference::tenfold),
        ("socket", socket::bench),
        ("nvrtc", compilers::nvrtc),
        ("hiprtc", compilers::hiprtc),
        ("ocloc", compilers::ocloc),
        ("opencl", compilers::opencl),
        ("side-by-side", compilers::side_by_side),
        ("emulators", emulators::bench),
        ("reduce-shift", || reduction::beside_peers("shift", 20.0)),
        ("reduce-loopcap", || reduction::beside_peers("loopcap", 20.0)),
        ("reduce-panic", || reduction::beside_peers("panic", 10.0)),
        ("reduce-tenfold", reduction::tenfold),
        ("hunt", hunt::bench),
        ("room-flood", room::under_flood),
        ("room-memory", room::memory),
    ];
    if let Ok(own) = std::env::var(CHOSEN) {
        return benchmarks.iter().filter(|(name, _)| *name == own).for_each(|(_, bench)| bench());
    }
    let starts: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let all = benchmarks.map(|(name, _)| name);
    let unknown = starts.iter().find(|start| !all.iter().any(|name| name.starts_with(*start)));
    if let Some(unknown) = unknown {
        eprintln!("error: no benchmark starts with `{unknown}`; there are {}", all.join(", "));
        std::process::exit(2);
    }
    for name in all.into_iter().filter(|name| starts.is_empty() || starts.iter().any(|it| name.starts_with(it))) {
        println!("{name}");
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        // The Vulkan loader does not find SwiftShader by itself.
        child.env(CHOSEN, name).env("VK_ADD_DRIVER_FILES", "/usr/lib/chromium/vk_swiftshader_icd.json");
        assert!(child.status().unwrap().success());
    }
}

/// A small kernel that no driver has seen, so that no cache stands in for the compile.
fn variant(number: u32) -> String {
    let unique = (std::process::id() << 10) + number;
    include_str!("../../../cases/semantics/scan_barriers.wgsl").replace("add = 0u", &format!("add = {unique}u"))
}

const WARM_UP_ROUNDS: u32 = 3;

/// The median times of two things that are done in turn. Each gets the round's number.
fn medians(rounds: u32, mut first: impl FnMut(u32), mut second: impl FnMut(u32)) -> [Duration; 2] {
    let time = |work: &mut dyn FnMut(u32), round| {
        let start = Instant::now();
        work(round);
        start.elapsed()
    };
    let times: Vec<_> =
        (0..WARM_UP_ROUNDS + rounds).map(|round| [time(&mut first, round), time(&mut second, round)]).collect();
    [0, 1].map(|which| {
        let mut own: Vec<Duration> = times[WARM_UP_ROUNDS as usize..].iter().map(|pair| pair[which]).collect();
        own.sort();
        own[own.len() / 2]
    })
}

fn print_ratio(name: &str, [own, peer]: [Duration; 2], goal: f64) {
    let ratio = own.as_secs_f64() / peer.as_secs_f64();
    let standing = if ratio <= goal { "within" } else { "OVER" };
    println!("  {name:<34} {own:>9.2?} / {peer:>9.2?} = {ratio:.3}  ({standing} the goal of {goal})");
}

//! `ref` with all its checks, beside Oclgrind with its race detector, and beside itself at a tenth of the work.

use crate::{medians, print_ratio};
use kerf_case::{Case, NoFiles};
use kerf_model::{Job, Status};
use std::alloc::{GlobalAlloc, Layout, System};
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

struct Workload {
    name: &'static str,
    text: &'static str,
    tenfold: [&'static str; 3],
}

const WORKLOADS: [Workload; 2] = [
    Workload {
        name: "hash",
        text: include_str!("../../../cases/bench/hash.wgsl"),
        tenfold: ["dispatch 640", "buffer input u32 = 500", "buffer output u32 = 0*40960"],
    },
    Workload {
        name: "matmul",
        text: include_str!("../../../cases/bench/matmul.wgsl"),
        tenfold: ["dispatch 2560", "buffer input f32 = 0.5*163840", "buffer output f32 = 0*163840"],
    },
];

fn job(text: &str) -> Job {
    Case::read(text, None, &[]).unwrap().plan(&NoFiles).unwrap().job
}

fn run(job: &Job) {
    let outcome = kerf_reference::run(job, kerf_reference::STEP_BUDGET);
    assert_eq!((outcome.status, outcome.undefined), (Status::Ran, Vec::new()));
}

/// Both have one thread, so their times are CPU times.
pub fn beside_oclgrind() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/ratios/oclgrind");
    for Workload { name, text, .. } in WORKLOADS {
        let mut peer = Command::new("oclgrind-kernel");
        peer.args(["--data-races", "--num-threads", "1", &format!("{name}.sim")]).current_dir(&folder);
        let job = job(text);
        let simulate = |_| {
            let output = peer.output().expect("Oclgrind is installed");
            assert!(output.status.success() && output.stderr.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
        };
        print_ratio(name, medians(3, |_| run(&job), simulate), 0.1);
    }
}

pub fn tenfold() {
    for Workload { name, text, tenfold } in WORKLOADS {
        let directives = tenfold.map(|directive| format!("// kerf: {directive}\n")).concat();
        let (large, small) = (job(&(directives + &text.replace("// kerf:", "//"))), job(text));
        print_ratio(&format!("{name}, time"), medians(5, |_| run(&large), |_| run(&small)), 12.0);
        let [large, small] = [large, small].map(|job| {
            let before = HELD.load(Relaxed);
            PEAK.store(before, Relaxed);
            run(&job);
            PEAK.load(Relaxed) - before
        });
        println!("  {name}, peak memory: {large} B / {small} B = {:.2}  (the goal is 12)", large as f64 / small as f64);
    }
}

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

struct Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(HELD.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: the caller's promises are the same for both.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: `alloc` had it from the system's allocator.
        unsafe { System.dealloc(pointer, layout) }
    }
}

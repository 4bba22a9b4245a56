//! What the socket, the worker process and the watchdog add to a warm run of a small kernel. The peer
//! is the same compile and dispatch in this process.

use crate::client::{Served, job};
use crate::{medians, print_ratio, variant};
use kerf_model::{Job, Language, Outcome, Route, Status, TargetOptions};
use kerf_webgpu::Gpu;
use pollster::block_on;

const ROUNDS: u32 = 100;

pub fn bench() {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        flags: wgpu::InstanceFlags::ALLOW_UNDERLYING_NONCOMPLIANT_ADAPTER,
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let adapters = block_on(instance.enumerate_adapters(wgpu::Backends::VULKAN));
    if adapters.is_empty() {
        println!("  skipped: the Vulkan loader finds no device");
    }
    let served = Served::start(&[]);
    let mut client = served.connect();
    let jobs: Vec<Job> = (0..4 * ROUNDS).map(|number| job(&variant(number))).collect();
    let check = |outcome: Outcome| assert_eq!(outcome.status, Status::Ran, "{:?}", outcome.message);
    for adapter in adapters {
        let name = adapter.get_info().name;
        let (gpu, target) = (block_on(Gpu::open(&adapter)).unwrap(), format!("vulkan:\"{name}\""));
        let times = medians(
            ROUNDS,
            |round| check(client.run(&target, &jobs[2 * round as usize]).outcome),
            |round| {
                let job = &jobs[2 * round as usize + 1];
                check(block_on(gpu.run(
                    job,
                    &job.source,
                    &TargetOptions::default(),
                    Route::new(Language::Wgsl),
                    &|_| {},
                )))
            },
        );
        print_ratio(&name, times, 1.5);
    }
}

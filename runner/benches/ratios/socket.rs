//! What the socket, the worker process and the watchdog add to a warm run of a small kernel.

use crate::client::{Served, job};
use crate::{medians, print_ratio};
use kerf_model::{Job, Language, Outcome, Route, Status, TargetOptions};
use kerf_webgpu::Gpu;
use pollster::block_on;

const ROUNDS: u32 = 200;

pub fn bench() {
    println!("A warm run through the socket / the same compile and dispatch in this process");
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
    let template = job(include_str!("../../../cases/semantics/scan_barriers.wgsl"));
    // Every kernel is new, so that no cache in a driver stands in for the compile.
    let start = std::time::UNIX_EPOCH.elapsed().unwrap().subsec_nanos();
    let variant = |number: u32| Job {
        source: template.source.replace("add = 0u", &format!("add = {}u", start + number)),
        ..template.clone()
    };
    let check = |outcome: Outcome| assert_eq!(outcome.status, Status::Ran, "{:?}", outcome.message);
    for adapter in adapters {
        let name = adapter.get_info().name;
        let (gpu, target) = (block_on(Gpu::open(&adapter)).unwrap(), format!("vulkan:\"{name}\""));
        let times = medians(
            ROUNDS,
            |round| check(client.run(&target, &variant(2 * round)).outcome),
            |round| {
                check(block_on(gpu.run(
                    &variant(2 * round + 1),
                    &TargetOptions::default(),
                    Route::new(Language::Wgsl),
                    &|_| {},
                )))
            },
        );
        print_ratio(&name, times, 1.5);
    }
}

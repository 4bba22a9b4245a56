//! The `kerf` binary, used as people and pages use it, on the drivers that are installed.

mod bisect;
mod cases;
mod client;
mod commands;
mod emulated_amdgpu;
mod emulated_findings;
mod emulated_ptx;
mod floats;
mod guests;
mod hunt;
mod kills;
mod known_faults;
mod launches;
mod links;
mod listings;
mod lli;
mod pipe;
mod processes;
mod ptx_folding;
mod queue;
mod random;
mod reduce;
mod reduce_native;
mod reduce_spirv;
mod reduce_wgsl;
mod report;
mod reproducers;
mod room;
mod runners;
mod sandbox;
mod server;
mod simulators;
mod suites;
mod support;
mod targets;
mod vendors;
mod vulkan;

use libtest_mimic::Arguments;

fn main() {
    let tests = [
        // They take longest, so they start first.
        random::tests(),
        bisect::tests(),
        cases::tests(),
        commands::tests(),
        emulated_amdgpu::tests(),
        emulated_ptx::tests(),
        emulated_findings::tests(),
        floats::tests(),
        hunt::tests(),
        kills::tests(),
        launches::tests(),
        links::tests(),
        listings::tests(),
        pipe::tests(),
        ptx_folding::tests(),
        lli::tests(),
        queue::tests(),
        reduce::tests(),
        reduce_native::tests(),
        reduce_spirv::tests(),
        reduce_wgsl::tests(),
        report::tests(),
        reproducers::tests(),
        room::tests(),
        runners::tests(),
        sandbox::tests(),
        server::tests(),
        simulators::tests(),
        suites::tests(),
        targets::tests(),
        vendors::tests(),
        vulkan::tests(),
    ];
    libtest_mimic::run(&Arguments::from_args(), tests.into_iter().flatten().collect()).exit();
}

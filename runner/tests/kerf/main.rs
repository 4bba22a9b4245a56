//! The `kerf` binary, used as people and pages use it, on the drivers that are installed.

mod cases;
mod client;
mod commands;
mod server;
mod support;
mod targets;

use libtest_mimic::Arguments;

fn main() {
    let tests = [cases::tests(), commands::tests(), server::tests(), targets::tests()];
    libtest_mimic::run(&Arguments::from_args(), tests.into_iter().flatten().collect()).exit();
}

//! The emulator on what LLVM assembles and compiles, against values that it had no part in.

mod folded;
mod instructions;
mod kernels;
mod llvm;

use libtest_mimic::{Arguments, Completion, Trial};

fn main() {
    let tests = [instructions::TESTS, folded::TESTS, kernels::TESTS].concat();
    let trial = |(name, test): (&str, fn())| {
        Trial::ignorable_test(name, move || {
            if !llvm::is_installed() {
                return Ok(Completion::ignored_with("clang 22 is not installed"));
            }
            test();
            Ok(Completion::Completed)
        })
    };
    libtest_mimic::run(&Arguments::from_args(), tests.into_iter().map(trial).collect()).exit();
}

macro_rules! tests {
    ($($test:ident),* $(,)?) => {
        pub const TESTS: &[(&str, fn())] = &[$((stringify!($test), $test)),*];
    };
}
use tests;

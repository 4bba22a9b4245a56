//! Compiles the runtime into the shared library that `lli` loads. Stable Cargo cannot depend on such a file.

use std::env::var;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=../lli-runtime/src");
    let (library, target) = (format!("{}/runtime.so", var("OUT_DIR").unwrap()), var("TARGET").unwrap());
    // Elsewhere `lli` could not be confined, or could not load it.
    if !target.ends_with("linux-gnu") {
        return std::fs::write(library, b"").unwrap();
    }
    let mut rustc = Command::new(var("RUSTC").unwrap());
    rustc.args(["../lli-runtime/src/lib.rs", "--crate-name=kerf_lli_runtime", "--crate-type=cdylib", "--edition=2024"]);
    rustc.args(["-Copt-level=2", "-Cpanic=abort", "-Cstrip=symbols", "--target", &target, "-o", &library]);
    rustc.args(var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    assert!(rustc.status().unwrap().success(), "the runtime does not compile");
}

fn main() {
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "wasm32") {
        // Function names would be half of the download.
        println!("cargo::rustc-link-arg-bins=--strip-all");
        // naga and the reference recurse as deep as a kernel nests, and the linker's default is 1 MB.
        println!("cargo::rustc-link-arg-bin=worker=-zstack-size={}", 16 << 20);
    }
    println!("cargo::rerun-if-changed=build.rs");
}

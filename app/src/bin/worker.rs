fn main() {
    #[cfg(target_arch = "wasm32")]
    kerf_app::worker::report_panics();
}

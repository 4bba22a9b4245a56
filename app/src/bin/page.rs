fn main() {
    #[cfg(target_arch = "wasm32")]
    kerf_app::page::mount();
}

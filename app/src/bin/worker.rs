fn main() {
    #[cfg(target_arch = "wasm32")]
    kerf_app::worker::report_panics();
}

/// Called by `worker-loader.ts` for each message. Exported from the library, it would put all of the worker's code
/// into the page too.
#[cfg(target_arch = "wasm32")]
#[wasm_bindgen::prelude::wasm_bindgen(js_name = carryOut)]
pub async fn carry_out(order: Vec<u8>) {
    kerf_app::worker::carry_out(order).await;
}

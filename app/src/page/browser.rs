//! The Rust side of `main.ts`, but for the editor and the listings.

use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_namespace = kerf)]
extern "C" {
    /// It changes with each build, so that no cache serves a stale worker.
    #[wasm_bindgen(js_name = workerScript)]
    pub fn worker_script() -> String;
    pub fn download(name: &str, text: &str);
    /// Gives whether the browser allowed it.
    pub async fn copy(text: &str) -> JsValue;
    pub fn paint(canvas: &web_sys::Element, width: u32, rgba: &[u8]);
    #[wasm_bindgen(js_name = showDialog)]
    pub fn show_dialog(dialog: &web_sys::Element);
    #[wasm_bindgen(js_name = onPaste)]
    pub fn on_paste(take: JsValue);
    #[wasm_bindgen(js_name = isSystemDark)]
    pub fn is_system_dark() -> bool;
    pub fn system() -> String;
    #[wasm_bindgen(js_name = keepForOffline)]
    pub fn keep_for_offline();
    #[wasm_bindgen(js_name = pointAt)]
    pub fn point_at(lines: &[u32]);
    #[wasm_bindgen(js_name = onPointing)]
    pub fn on_pointing(tell: JsValue);
    #[wasm_bindgen(js_name = showTrace)]
    pub fn show_trace(lines: &[u32]);
}

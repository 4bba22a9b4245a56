//! What the page keeps in the browser.

use crate::messages::{RunnerAddress, Source};
use gloo::storage::{LocalStorage, SessionStorage, Storage};
use leptos::prelude::window;
use wasm_bindgen::JsValue;

/// A later format gets a key of its own, so that this release never overwrites what it cannot read.
const WORK_KEY: &str = "kerf.work.v1";
const TOKEN_KEY: &str = "kerf.token";

/// gloo panics where the user has turned storage off.
fn is_allowed() -> bool {
    matches!(window().local_storage(), Ok(Some(_)))
}

/// The text as the user last edited it.
pub fn saved_work() -> Option<Source> {
    is_allowed().then(|| LocalStorage::get(WORK_KEY).ok()).flatten()
}

/// Whether it could be saved.
pub fn save_work(source: &Source) -> bool {
    is_allowed() && LocalStorage::set(WORK_KEY, source).is_ok()
}

/// The runner that serves this page, if the page has been given its token. The token is taken out
/// of the address, so that it is not passed on with it, and kept for as long as the tab.
pub fn runner_address() -> Option<RunnerAddress> {
    let location = window().location();
    let token = match location.hash().ok()?.strip_prefix("#token=") {
        Some(token) => {
            let bare = location.pathname().ok()? + &location.search().ok()?;
            window().history().ok()?.replace_state_with_url(&JsValue::NULL, "", Some(&bare)).ok()?;
            is_allowed().then(|| SessionStorage::set(TOKEN_KEY, token));
            token.to_owned()
        }
        None => is_allowed().then(|| SessionStorage::get(TOKEN_KEY).ok()).flatten()?,
    };
    let scheme = if location.protocol().ok()? == "https:" { "wss" } else { "ws" };
    Some(RunnerAddress { url: format!("{scheme}://{}/ws", location.host().ok()?), token })
}

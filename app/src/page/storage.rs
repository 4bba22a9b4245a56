//! What the page keeps in the browser.

use crate::messages::{RunnerAddress, Source};
use gloo::storage::{LocalStorage, SessionStorage, Storage};
use leptos::prelude::window;
use serde::{Deserialize, Serialize};
use wasm_bindgen::JsValue;

/// A later format gets a key of its own, so that this release never overwrites what it cannot read.
const WORK_KEY: &str = "kerf.work.v1";
const REDUCTIONS_KEY: &str = "kerf.reductions.v1";
const TOKEN_KEY: &str = "kerf.token";
const MOST_ORIGINALS: usize = 8;

/// Kept apart from the user's last edit, which a reduction never overwrites.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Reductions {
    /// What each started from, the latest first.
    pub originals: Vec<Source>,
    /// The smallest case of the latest.
    pub best: Option<Source>,
    /// Whether the editor has that case, so that a reload opens it.
    pub is_open: bool,
}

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

pub fn saved_reductions() -> Reductions {
    is_allowed().then(|| LocalStorage::get(REDUCTIONS_KEY).ok()).flatten().unwrap_or_default()
}

/// Whether it could be saved. Where room is short, the oldest originals give way.
pub fn save_reduction(original: &Source, best: &Source) -> bool {
    let earlier = saved_reductions().originals.into_iter().filter(|earlier| earlier != original);
    let originals = [original.clone()].into_iter().chain(earlier).take(MOST_ORIGINALS).collect();
    let mut reductions = Reductions { originals, best: Some(best.clone()), is_open: true };
    while is_allowed() && !reductions.originals.is_empty() {
        if LocalStorage::set(REDUCTIONS_KEY, &reductions).is_ok() {
            return true;
        }
        reductions.originals.pop();
    }
    false
}

/// From now on a reload opens the user's last edit again.
pub fn close_reduction() {
    let reductions = saved_reductions();
    if reductions.is_open {
        let _ = LocalStorage::set(REDUCTIONS_KEY, Reductions { is_open: false, ..reductions });
    }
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

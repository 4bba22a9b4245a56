//! What the page keeps in the browser.

use super::preferences::Preferences;
use crate::messages::{RunnerAddress, Source};
use gloo::storage::{LocalStorage, SessionStorage, Storage};
use leptos::prelude::window;
use serde::{Deserialize, Serialize};
use wasm_bindgen::JsValue;

/// A later format gets a key of its own, so that this release never overwrites what it cannot read.
const WORK_KEY: &str = "kerf.work.v1";
const REDUCTIONS_KEY: &str = "kerf.reductions.v1";
const SHELF_KEY: &str = "kerf.shelf.v1";
const HUNT_KEY: &str = "kerf.hunt.v1";
const PREFERENCES_KEY: &str = "kerf.preferences.v1";
/// This and the token are kept for as long as the tab.
const OPEN_KEY: &str = "kerf.open.v1";
const TOKEN_KEY: &str = "kerf.token";
const MOST_ORIGINALS: usize = 8;
const MOST_SHELVED: usize = 20;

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

/// What this tab had in its editor, edited or not.
pub fn open_text() -> Option<Source> {
    is_allowed().then(|| SessionStorage::get(OPEN_KEY).ok()).flatten()
}

pub fn save_open_text(source: &Source) {
    if is_allowed() && SessionStorage::set(OPEN_KEY, source).is_err() {
        SessionStorage::delete(OPEN_KEY);
    }
}

/// Work that an edit of another text has taken the place of, the latest first.
pub fn shelved_work() -> Vec<Source> {
    is_allowed().then(|| LocalStorage::get(SHELF_KEY).ok()).flatten().unwrap_or_default()
}

/// Whether it could be saved. Saved work other than `superseded`, such as that from before a link was opened or
/// that of another tab, goes on the shelf, and stays where it is if there is no room for that.
pub fn save_work(source: &Source, superseded: &Source) -> bool {
    save_open_text(source);
    if !is_allowed() {
        return false;
    }
    let displaced = saved_work().filter(|work| work != superseded && work != source);
    if LocalStorage::set(WORK_KEY, source).is_err() {
        return false;
    }
    let Some(displaced) = displaced else { return true };
    // Another tab may have shelved what this edit supersedes.
    let earlier = shelved_work().into_iter().filter(|earlier| *earlier != displaced && earlier != superseded);
    let shelf: Vec<Source> = [displaced.clone()].into_iter().chain(earlier).take(MOST_SHELVED).collect();
    let is_shelved = (1..=shelf.len()).rev().any(|count| LocalStorage::set(SHELF_KEY, &shelf[..count]).is_ok());
    if !is_shelved {
        let _ = LocalStorage::set(WORK_KEY, displaced);
    }
    is_shelved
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

pub fn saved_hunt() -> Option<kerf_hunt::State> {
    is_allowed().then(|| LocalStorage::get(HUNT_KEY).ok()).flatten()
}

/// Whether it could be saved.
pub fn save_hunt(state: Option<&kerf_hunt::State>) -> bool {
    is_allowed() && LocalStorage::set(HUNT_KEY, state).is_ok()
}

pub fn saved_preferences() -> Preferences {
    is_allowed().then(|| LocalStorage::get(PREFERENCES_KEY).ok()).flatten().unwrap_or_default()
}

pub fn save_preferences(preferences: &Preferences) {
    is_allowed().then(|| LocalStorage::set(PREFERENCES_KEY, preferences));
}

/// Takes a token or a link out of the address bar.
pub fn clear_fragment() -> Option<()> {
    let location = window().location();
    let bare = location.pathname().ok()? + &location.search().ok()?;
    window().history().ok()?.replace_state_with_url(&JsValue::NULL, "", Some(&bare)).ok()
}

/// The runner that serves this page, if the page has been given its token. The token is taken out
/// of the address, so that it is not passed on with it, and kept for as long as the tab.
pub fn runner_address() -> Option<RunnerAddress> {
    let location = window().location();
    let token = match location.hash().ok()?.strip_prefix("#token=") {
        Some(token) => {
            clear_fragment()?;
            is_allowed().then(|| SessionStorage::set(TOKEN_KEY, token));
            token.to_owned()
        }
        None => is_allowed().then(|| SessionStorage::get(TOKEN_KEY).ok()).flatten()?,
    };
    let scheme = if location.protocol().ok()? == "https:" { "wss" } else { "ws" };
    Some(RunnerAddress { url: format!("{scheme}://{}/ws", location.host().ok()?), token })
}

//! How the user likes the page.

use super::storage;
use leptos::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    /// `None` follows the system.
    pub is_dark: Option<bool>,
    pub has_large_text: bool,
    /// As in a link.
    pub panes: Option<Vec<String>>,
    /// Where links point; empty for this page.
    pub link_base: String,
}

/// The saved ones. A change is saved and put into effect.
pub fn preferences() -> RwSignal<Preferences> {
    let preferences = RwSignal::new(storage::saved_preferences());
    Effect::watch(move || preferences.get(), |now, _, _| storage::save_preferences(now), false);
    Effect::new(move || {
        let Preferences { is_dark, has_large_text, .. } = *preferences.read();
        let theme = is_dark.map_or("", |is_dark| if is_dark { "dark" } else { "light" });
        let classes = [theme, if has_large_text { "large" } else { "" }].join(" ");
        document().document_element().inspect(|root| root.set_class_name(&classes));
    });
    preferences
}

#[component]
pub fn Switches(preferences: RwSignal<Preferences>) -> impl IntoView {
    let is_dark = move || preferences.read().is_dark.unwrap_or_else(super::browser::is_system_dark);
    let is_large = move || preferences.read().has_large_text;
    let switch_theme = move |_| {
        let wanted = !is_dark();
        preferences.write().is_dark = Some(wanted).filter(|&wanted| wanted != super::browser::is_system_dark());
    };
    view! {
        <button
            class="icon"
            aria-label="Large text"
            title="Large text, for a projector"
            aria-pressed=move || is_large().to_string()
            on:click=move |_| preferences.write().has_large_text ^= true
        >
            <svg viewBox="0 0 20 20" aria-hidden="true">
                <path d="M1.5 16 4.75 8 8 16M2.7 13.5h4.1M9.5 16 14 3.5 18.5 16M11 12.2h6" />
            </svg>
        </button>
        <button class="icon" aria-label="Light or dark" title="Light or dark" on:click=switch_theme>
            <svg viewBox="0 0 20 20" aria-hidden="true">
                <path d="M16.5 12A7 7 0 0 1 8 3.5a7 7 0 1 0 8.5 8.5z" />
            </svg>
        </button>
    }
}

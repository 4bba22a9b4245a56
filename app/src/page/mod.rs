//! What the user sees.

mod browser;
mod checker;
mod coordinator;
mod editor;
mod examples;
mod explorer;
mod follow;
mod gallery;
mod header;
mod hunting;
mod inputs;
mod opening;
mod picker;
mod preferences;
mod reduction;
mod results;
mod runs;
mod sharing;
mod side;
mod source;
mod storage;
mod words;
mod workspace;

use leptos::prelude::*;
use workspace::{Tab, Workspace};

pub fn mount() {
    leptos::mount::mount_to_body(Page);
    browser::keep_for_offline();
}

#[component]
fn Page() -> impl IntoView {
    let workspace = Workspace::restore();
    window_event_listener(leptos::ev::keydown, move |event| {
        if event.key() == "Enter" && (event.ctrl_key() || event.meta_key()) {
            event.prevent_default();
            if event.shift_key() { workspace.reduce() } else { workspace.run() }
        }
    });
    let columns =
        move || if workspace.tab.get() == Tab::Code { workspace.explorer.open.read().len().max(1) } else { 1 };
    view! {
        <header::Header workspace />
        <main style=move || format!("--beside: {}fr", columns())>
            <source::SourceColumn workspace />
            <side::Side workspace />
        </main>
    }
}

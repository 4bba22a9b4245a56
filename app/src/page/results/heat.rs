//! A buffer as a heat map: elements across, targets down. Signs and patterns repeat what the colours say.

use crate::page::words::grouped;
use kerf_verdict::{Shade, Strip, Tile};
use leptos::prelude::*;

/// Each with its class, its sign and its meaning.
const MARKED: [(Shade, &str, &str, &str); 5] = [
    (Shade::Wrong, "wrong", "✗", "wrong"),
    (Shade::Disputed, "disputed", "≠", "differs"),
    (Shade::Undecided, "undecided", "!", "differs, perhaps legally"),
    (Shade::Bounded, "bounded", "≈", "bounded"),
    (Shade::Open, "open", "?", "open"),
];

fn look(shade: Shade) -> (&'static str, &'static str) {
    let plain = if shade == Shade::Blank { "blank" } else { "exact" };
    MARKED.iter().find(|marked| marked.0 == shade).map_or((plain, ""), |marked| (marked.1, marked.2))
}

/// The table has the same for the keyboard and for screen readers.
#[component]
pub fn Heat(
    #[prop(into)] strip: Signal<Strip>,
    columns: Vec<String>,
    /// The offset of the picked element, if it is in this buffer.
    picked: Memo<Option<u64>>,
    on_pick: Callback<Tile>,
    class: &'static str,
) -> impl IntoView {
    let tile = move |&tile: &Tile| {
        let (class, sign) = look(tile.shade);
        view! {
            <i
                class=format!("tile {class}{}", if picked.get() == Some(tile.offset) { " picked" } else { "" })
                style=format!("--heat: {}%", u32::from(tile.heat) * 100 / 255)
                title=format!("Number {}", grouped(tile.element))
                data-sign=sign
                on:click=move |_| on_pick.run(tile)
            ></i>
        }
    };
    let line = move |(column, name): (usize, String)| {
        let tiles = move || strip.read().lines.get(column).map(|line| line.iter().map(tile).collect_view());
        view! {
            <span class="name">{name}</span>
            <span class="tiles">{tiles}</span>
        }
    };
    let ends = move || {
        let elements = strip.read().elements.clone();
        [elements.start, elements.end.saturating_sub(1)].map(|end| view! { <span>{grouped(end)}</span> })
    };
    view! {
        <div class=format!("heat {class}") aria-hidden="true">
            {columns.into_iter().enumerate().map(line).collect_view()}
            <span class="ends">{ends}</span>
        </div>
    }
}

/// Of the kinds that are in the strips.
#[component]
pub fn Legend(strips: [Signal<Strip>; 2]) -> impl IntoView {
    let has = move |shade| strips.iter().any(|it| it.read().lines.iter().flatten().any(|tile| tile.shade == shade));
    let entry = move |(shade, class, sign, meaning): (Shade, &'static str, &'static str, &'static str)| {
        view! {
            <span hidden=move || !has(shade)>
                <i class=format!("tile sample {class}") data-sign=sign></i>
                {meaning}
            </span>
        }
    };
    view! {
        <p class="legend" aria-hidden="true">
            <span>"low" <i class="ramp"></i> "high"</span>
            {MARKED.map(entry)}
        </p>
    }
}

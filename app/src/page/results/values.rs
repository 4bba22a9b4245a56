//! One buffer: its heat map, and a table that scrolls through any number of values.

use super::Tracer;
use super::heat::{Heat, Legend};
use super::table::Table;
use crate::messages::{Element, Order, TILES, Window, WindowQuery, Work};
use crate::page::follow::follow;
use crate::page::runs::Runs;
use crate::page::words::{counted, grouped};
use kerf_verdict::{BufferReport, Strip, Tile};
use leptos::prelude::*;
use std::time::Duration;

/// Up to this many rows are all in the page. Of more, only those in sight are, and the table stays in place
/// while its rows change.
const MOST_PLAIN_ROWS: u64 = 64;
const ROWS_IN_SIGHT: u64 = 6;
/// How far one scrolls for a row, in pixels.
const ROW_TRAVEL: f64 = 40.0;
/// Browsers cap an element's height at a little more.
const LONGEST_TRAVEL: f64 = 16e6;

fn picking(tracer: Tracer, buffer: &str) -> (Memo<Option<u64>>, Callback<u64>) {
    let buffer = StoredValue::new(buffer.to_owned());
    let picked =
        move |_: Option<&_>| tracer.picked.get().filter(|it| it.buffer == *buffer.read_value()).map(|it| it.offset);
    (Memo::new(picked), Callback::new(move |offset| tracer.pick(Element { buffer: buffer.get_value(), offset })))
}

/// What a link has of a buffer.
#[component]
pub fn ReportedValues(tracer: Tracer, buffer: BufferReport) -> impl IntoView {
    let BufferReport { name, ty, columns, values, differing, undecided, first_differences, .. } = buffer;
    let (picked, on_pick) = picking(tracer, &name);
    let different = differing.saturating_add(undecided);
    let part = if (first_differences.len() as u64) < different { "; these are the first" } else { "" };
    view! {
        <section class="values" aria-label=name.clone()>
            <div class="bar">
                <h3>{name.clone()} <span class="quiet">{ty}</span></h3>
                <span class="quiet">{format!("{} of {} differed{part}", grouped(different), counted(values, "value"))}</span>
            </div>
            <div class="scroll" tabindex="0">
                <Table columns rows=first_differences picked on_pick />
            </div>
        </section>
    }
}

#[component]
pub fn Values(runs: Runs, tracer: Tracer, index: usize, buffer: BufferReport) -> impl IntoView {
    let BufferReport { name, ty, columns, values, differing, undecided, bounded, open, .. } = buffer;
    let different = differing + undecided;
    let (picked, on_pick) = picking(tracer, &name);
    let (only_differences, skip) = (RwSignal::new(different > 0), RwSignal::new(0));
    let (window, overview) = (RwSignal::new(Window::default()), RwSignal::new(Strip::default()));
    let total = move || if only_differences.get() { different } else { values };
    let is_long = move || total() > MOST_PLAIN_ROWS;
    let take = move || if is_long() { ROWS_IN_SIGHT } else { total() };
    let travel = move || ((total() - take()) as f64 * ROW_TRAVEL).min(LONGEST_TRAVEL);

    let query = Memo::new(move |_| WindowQuery {
        buffer: index,
        only_differences: only_differences.get(),
        skip: skip.get(),
        take: take(),
    });
    follow(
        Duration::ZERO,
        move || Some(query.get()),
        async move |query| {
            if let Work::Window(Some(latest)) = runs.ask(Order::Window(query)).await {
                window.try_set(latest);
            }
        },
    );
    let has_overview = values > TILES;
    follow(
        Duration::ZERO,
        move || has_overview.then_some(()),
        async move |()| {
            if let Work::Overview(Some(strip)) = runs.ask(Order::Overview(index)).await {
                overview.try_set(strip);
            }
        },
    );

    let scroller = NodeRef::<leptos::html::Div>::new();
    let room = |scroller: &web_sys::Element| f64::from(scroller.scroll_height() - scroller.client_height()).max(1.0);
    let top_of = move |row: u64, scroller: &web_sys::Element| match is_long() {
        true => row as f64 / (total() - take()) as f64 * room(scroller),
        false => row as f64 / total() as f64 * f64::from(scroller.scroll_height()) - ROW_TRAVEL,
    };
    let on_scroll = move |_| {
        let Some(scroller) = scroller.get().filter(|_| is_long()) else { return };
        let top = f64::from(scroller.scroll_top());
        // A pixel may be worth many rows, and a row that was asked for must stay.
        if (top - top_of(skip.get(), &scroller)).abs() > 2.0 {
            skip.set(((top / room(&scroller)).clamp(0.0, 1.0) * (total() - take()) as f64).round() as u64);
        }
    };
    let go_to = move |is_filtered: bool, row: u64| {
        only_differences.set(is_filtered);
        let row = if is_long() { row.min(total() - take()) } else { row };
        skip.set(if is_long() { row } else { 0 });
        request_animation_frame(move || {
            scroller.try_get_untracked().flatten().inspect(|it| it.set_scroll_top(top_of(row, it).round() as i32));
        });
    };
    let on_tile = Callback::new(move |tile: Tile| {
        if !is_long() && only_differences.get() && window.read().rows.iter().any(|row| row.offset == tile.offset) {
            return on_pick.run(tile.offset);
        }
        go_to(false, tile.element);
        on_pick.run(tile.offset);
    });

    let filter = (different > 0).then(|| {
        view! {
            <label>
                <input type="checkbox" prop:checked=only_differences on:change=move |_| go_to(!only_differences.get(), 0) />
                {format!("Only the {} that differ{}", grouped(different), if different == 1 { "s" } else { "" })}
            </label>
        }
    });
    let around = Signal::derive(move || window.read().around.clone());
    let is_all_in_overview = values <= MOST_PLAIN_ROWS && has_overview;
    view! {
        <section class="values" aria-label=name.clone()>
            <div class="bar">
                <h3>{name.clone()} <span class="quiet">{ty}</span></h3>
                <span class="quiet">{counted(values, "value")}</span>
                {filter}
            </div>
            <div class="picture">
                {has_overview.then(|| view! { <Heat strip=overview columns=columns.clone() picked on_pick=on_tile class="overview" /> })}
                {(!is_all_in_overview).then(|| view! { <Heat strip=around columns=columns.clone() picked on_pick=on_tile class="detail" /> })}
                <Legend strips=[overview.into(), around] />
            </div>
            <div class="scroll" class:long=is_long class:tall={bounded + open > 0} tabindex="0" node_ref=scroller on:scroll=on_scroll>
                <div style=move || is_long().then(|| format!("height: calc(100% + {}px)", travel()))>
                    <Table columns rows=Signal::derive(move || window.read().rows.clone()) picked on_pick />
                </div>
            </div>
        </section>
    }
}

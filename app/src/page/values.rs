//! One buffer's values, side by side, a page at a time.

use super::runs::Runs;
use kerf_verdict::{BufferReport, Cell, Mark, Row, RowQuery};
use leptos::prelude::*;

const ROWS_ON_A_PAGE: u64 = 64;

#[component]
pub fn Values(runs: Runs, index: usize, buffer: BufferReport) -> impl IntoView {
    let BufferReport { name, ty, columns, values, differing, undecided, .. } = buffer;
    let different = differing + undecided;
    let (only_differences, skip, rows) = (RwSignal::new(different > 0), RwSignal::new(0), RwSignal::new(Vec::new()));
    let total = move || if only_differences.get() { different } else { values };
    Effect::new(move || {
        let query = RowQuery {
            buffer: index,
            only_differences: only_differences.get(),
            skip: skip.get(),
            take: ROWS_ON_A_PAGE as usize,
        };
        leptos::task::spawn_local(async move { drop(rows.try_set(runs.rows(query).await)) });
    });
    let toggle = move |_| {
        only_differences.update(|only| *only = !*only);
        skip.set(0);
    };
    let filter = (different > 0).then(|| {
        view! {
            <label>
                <input type="checkbox" prop:checked=only_differences on:change=toggle />
                {format!("Only the {different} that differ{}", if different == 1 { "s" } else { "" })}
            </label>
        }
    });
    let page_end = move || total().min(skip.get() + ROWS_ON_A_PAGE);
    view! {
        <section class="values" aria-label=name.clone()>
            <div class="bar">
                <h3>{name.clone()} <span class="quiet">{ty}</span></h3>
                {filter}
                <Show when=move || { total() > ROWS_ON_A_PAGE }>
                    <button aria-label="Previous values" disabled=move || skip.get() == 0 on:click=move |_| *skip.write() -= ROWS_ON_A_PAGE>
                        "‹"
                    </button>
                    <span class="quiet">{move || format!("{}–{} of {}", skip.get() + 1, page_end(), total())}</span>
                    <button aria-label="Next values" disabled=move || page_end() == total() on:click=move |_| *skip.write() += ROWS_ON_A_PAGE>
                        "›"
                    </button>
                </Show>
            </div>
            <div class="scroll" tabindex="0">
                <table>
                    <thead>
                        <tr>
                            <th scope="col">"element"</th>
                            {columns.into_iter().map(|column| view! { <th scope="col">{column}</th> }).collect_view()}
                        </tr>
                    </thead>
                    <tbody>{move || rows.get().into_iter().map(row).collect_view()}</tbody>
                </table>
            </div>
        </section>
    }
}

fn row(row: Row) -> impl IntoView {
    view! {
        <tr>
            <th scope="row" title=format!("{} at byte {}", row.scalar, row.offset)>{row.path}</th>
            {row.cells.into_iter().map(cell).collect_view()}
        </tr>
    }
}

fn cell(cell: Option<Cell>) -> impl IntoView {
    let (class, meaning) = match cell.as_ref().map(|cell| cell.mark) {
        None | Some(Mark::Same) => (None, None),
        Some(Mark::Wrong) => (Some("wrong"), Some("wrong")),
        Some(Mark::Disputed) => (Some("disputed"), Some("differs, and nothing says which is right")),
        Some(Mark::Undecided) => (Some("undecided"), Some("differs, perhaps legally")),
        Some(Mark::Within) => (Some("within"), Some("differs, within what is allowed")),
        Some(Mark::Open) => (Some("open"), Some("the language leaves it to the target")),
    };
    let content = cell.map(|Cell { value, hex, allowed, open, .. }| {
        let allowed = allowed.map(|allowed| view! { <span class="allowed">"allows " {allowed}</span> });
        let open = open.map(|doubt| {
            view! { <span class="allowed" title=format!("It depends on {}", doubt.source())>"open"</span> }
        });
        view! {
            <span class="value">{value}</span>
            <span class="hex">{hex}</span>
            {allowed}
            {open}
        }
    });
    view! { <td class=class title=meaning>{content}</td> }
}

//! Rows of values side by side.

use kerf_verdict::{Cell, Mark, Row};
use leptos::prelude::*;

#[component]
pub fn Table(
    columns: Vec<String>,
    #[prop(into)] rows: Signal<Vec<Row>>,
    /// The offset of the picked element, if it is in this buffer.
    picked: Memo<Option<u64>>,
    on_pick: Callback<u64>,
) -> impl IntoView {
    let row = move |Row { path, offset, scalar, cells }: Row| {
        view! {
            <tr class:picked=picked.get() == Some(offset) on:click=move |_| on_pick.run(offset)>
                <th scope="row">
                    <button title=format!("{scalar} at byte {offset}. Click to see the lines that computed it")>{path}</button>
                </th>
                {cells.into_iter().map(cell).collect_view()}
            </tr>
        }
    };
    view! {
        <table>
            <thead>
                <tr>
                    <th scope="col">"element"</th>
                    {columns.into_iter().map(|column| view! { <th scope="col">{column}</th> }).collect_view()}
                </tr>
            </thead>
            <tbody>{move || rows.get().into_iter().map(row).collect_view()}</tbody>
        </table>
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

//! The control flow of one function of the SPIR-V.

use super::Pane;
use crate::page::browser::point_at;
use kerf_spirv::{EdgeKind, FlowBlock, FlowEdge};
use leptos::prelude::*;

/// The layout's unit is the width of a character, and this is that in `em`.
const UNIT: f32 = 0.6;
const LINE: f32 = 2.0;
const MARGIN: f32 = 2.0;
/// Beyond that a picture tells nothing, and takes the page long to draw.
const MOST_BLOCKS: usize = 400;

#[component]
pub fn Graph(pane: Pane, pointed: RwSignal<Vec<u32>>) -> impl IntoView {
    let chosen = RwSignal::new(String::new());
    let names = Memo::new(move |_| pane.graphs.read().iter().map(|graph| graph.function.clone()).collect::<Vec<_>>());
    let graph = Memo::new(move |_| {
        let graphs = pane.graphs.read();
        graphs.iter().find(|graph| graph.function == *chosen.read()).or(graphs.first()).cloned()
    });
    let functions = move || {
        let option =
            |name: String| view! { <option prop:selected=*chosen.read_untracked() == name>{name.clone()}</option> };
        (names.read().len() > 1).then(|| {
            view! {
                <select class="functions" aria-label="Function" on:change:target=move |event| chosen.set(event.target().value())>
                    {names.get().into_iter().map(option).collect_view()}
                </select>
            }
        })
    };
    let picture = move || {
        let Some(graph) = graph.get() else { return ().into_any() };
        if graph.blocks.len() > MOST_BLOCKS {
            let refusal = format!("This function has {} blocks, and kerf draws {MOST_BLOCKS}.", graph.blocks.len());
            return view! { <p class="waiting">{refusal}</p> }.into_any();
        }
        let (width, height) = (graph.width + 2.0 * MARGIN, graph.height + 2.0 * MARGIN);
        view! {
            <svg
                role="group"
                aria-label=format!("The blocks of {}", graph.function)
                viewBox=format!("-{MARGIN} -{MARGIN} {width} {height}")
                style=format!("width: {}em", width * UNIT)
            >
                <marker id="arrow" viewBox="0 0 6 6" refX="5.5" refY="3" markerWidth="6" markerHeight="6" orient="auto">
                    <path d="M0 0 6 3 0 6z" />
                </marker>
                {graph.edges.iter().map(edge).collect_view()}
                {graph.blocks.into_iter().map(|it| block(it, pane, pointed)).collect_view()}
            </svg>
        }
        .into_any()
    };
    view! {
        <div class="graph" tabindex="0">
            {functions}
            {picture}
        </div>
    }
}

fn edge(FlowEdge { kind, points }: &FlowEdge) -> impl IntoView + use<> {
    let (class, sign) = match kind {
        EdgeKind::Next | EdgeKind::Case => ("edge", ""),
        EdgeKind::True => ("edge good", "T"),
        EdgeKind::False => ("edge bad", "F"),
        EdgeKind::Back => ("edge back", ""),
    };
    let (x, y) = points.first().copied().unwrap_or_default();
    let points: String = points.iter().map(|(x, y)| format!("{x},{y} ")).collect();
    view! {
        <g class=class>
            <polyline points=points marker-end="url(#arrow)" />
            <text x=x - 0.8 y=y + 1.3>{sign}</text>
        </g>
    }
}

fn block(block: FlowBlock, pane: Pane, pointed: RwSignal<Vec<u32>>) -> impl IntoView {
    let FlowBlock { label, summary, lines, x, y, width, height } = block;
    let origins = Memo::new(move |_| {
        let listing = pane.listing.get().unwrap_or_default();
        listing.lines.get(lines.clone()).unwrap_or_default().to_vec()
    });
    let top = y + (height - LINE * (1 + summary.len()) as f32) / 2.0;
    let text = |(index, line): (usize, String)| view! { <text x=x + width / 2.0 y=top + LINE * (index as f32 + 0.78)>{line}</text> };
    let point = move || point_at(&origins.get_untracked());
    view! {
        <g
            class="block"
            class:pointed=move || pointed.read().iter().any(|line| origins.read().contains(line))
            tabindex="0"
            on:mouseenter=move |_| point()
            on:focusin=move |_| point()
            on:mouseleave=|_| point_at(&[])
        >
            <rect x=x y=y width=width height=height rx="0.6" />
            {[label].into_iter().chain(summary).enumerate().map(text).collect_view()}
        </g>
    }
}

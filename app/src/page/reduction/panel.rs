//! How a reduction is getting on, and its buttons.

use super::plot::Plot;
use super::{Figures, Phase, Reducer};
use crate::messages::Reduced;
use crate::page::runs::Waiting;
use crate::page::words::{grouped, with_code};
use kerf_model::Language;
use kerf_verdict::Verdict;
use leptos::prelude::*;

#[component]
pub fn ReductionView(reducer: Reducer) -> impl IntoView {
    move || reducer.phase.get().map(|phase| view! { <Panel reducer phase /> })
}

/// The result in its other language, and for a mismatch, a reduction that is less strict.
fn ways_on(reducer: Reducer, shown: usize) -> impl IntoView {
    let results = reducer.results.read_value();
    let other = |(index, Reduced { language, tokens, .. }): (usize, &Reduced)| {
        let name = if *language == Language::Wgsl { "WGSL" } else { "SPIR-V" };
        let title = format!("The same finding in {tokens} tokens of {name}");
        view! { <button title=title on:click=move |_| reducer.present(index)>"As " {name}</button> }
    };
    let others = results.iter().enumerate().filter(|(index, _)| *index != shown).map(other).collect_view();
    let is_mismatch = results[shown].report.as_ref().is_some_and(|report| report.verdict == Verdict::Mismatch);
    let title = "Go on with any wrong value of the same target, though it may come from another bug";
    let loosen =
        is_mismatch.then(|| view! { <button title=title on:click=move |_| reducer.start_loosely()>"Loosen"</button> });
    (others, loosen)
}

#[component]
fn Panel(reducer: Reducer, phase: Phase) -> impl IntoView {
    let figures = reducer.figures;
    let (state, title, notes) = match phase.clone() {
        Phase::Working => ("working", "Reducing", Vec::new()),
        Phase::Stopped => ("stopped", "Stopped", Vec::new()),
        Phase::Lost(why) => ("stopped", "Stopped", vec![why]),
        Phase::Reopened => ("reopened", "Your last reduction", vec!["the editor has its smallest case".into()]),
        Phase::Done(shown) => ("done", "Reduced", reducer.results.read_value()[shown].notes.clone()),
        Phase::Refused(why) => ("refused", "Not reduced", vec![why]),
    };
    let sizes = move || {
        let (first, last) = figures.with(|it| it.points.first().copied().zip(it.points.last().copied()))?;
        Some(view! {
            <span class="quiet">{grouped(first.tokens as u64)} " → "</span>
            <strong class="tokens">{grouped(last.tokens as u64)}</strong>
            <span class="quiet">" tokens"</span>
        })
    };
    let counts = move || {
        figures.with(|Figures { candidates, target_runs, seconds, .. }| match candidates {
            0 => format!("{seconds:.1} s"),
            _ => format!(
                "{} candidates · {} runs on the targets · {seconds:.1} s",
                grouped(*candidates),
                grouped(*target_runs)
            ),
        })
    };
    let is_working = phase == Phase::Working;
    let has_figures = is_working || !figures.read_untracked().points.is_empty();
    let action = match phase {
        Phase::Working => Some(view! { <button on:click=move |_| reducer.make_way()>"Stop"</button> }.into_any()),
        Phase::Stopped | Phase::Lost(_) | Phase::Reopened => {
            Some(view! { <button on:click=move |_| reducer.start()>"Go on"</button> }.into_any())
        }
        Phase::Done(shown) => Some((move || reducer.is_unedited().then(|| ways_on(reducer, shown))).into_any()),
        Phase::Refused(_) => None,
    };
    view! {
        <section class="reduction" aria-label="Reduction" data-state=state>
            <div class="bar">
                <h2 role="status">{title}</h2>
                <p class="sizes">{sizes}</p>
                {action}
                <Show when=move || reducer.original.read().is_some()>
                    <button title="Back to your own text" on:click=move |_| reducer.undo()>"Undo"</button>
                </Show>
            </div>
            {has_figures.then(|| view! {
                <Plot points=Signal::derive(move || figures.read().points.clone()) seconds=Signal::derive(move || figures.read().seconds) />
                <p class="work">
                    <span class="step">{move || is_working.then(|| format!("{}…", figures.read().step))}</span>
                    <span class="counts">{counts}</span>
                </p>
            })}
            {is_working.then(|| view! { <Waiting runs=reducer.runs /> })}
            <ul class="notes">{notes.iter().map(|note| view! { <li>{with_code(note)}</li> }).collect_view()}</ul>
        </section>
    }
}

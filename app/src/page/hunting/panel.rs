//! A hunt's counts, its buttons, and what it has found.

use crate::messages::Source;
use crate::page::browser::download;
use crate::page::results::tone;
use crate::page::words::{counted, grouped, with_code};
use crate::page::workspace::Workspace;
use kerf_hunt::{Group, State};
use kerf_model::{TargetInfo, TargetKind};
use kerf_verdict::Verdict;
use leptos::prelude::*;

#[component]
pub fn HuntView(workspace: Workspace) -> impl IntoView {
    let Workspace { hunter, runs, .. } = workspace;
    let (state, is_working) = (hunter.state, hunter.is_working);
    let options = move || {
        let all = runs.surroundings.get().map(|it| it.targets).unwrap_or_default();
        let is_offered = |it: &TargetInfo| it.available && it.id.kind != TargetKind::Ref && !it.id.is_pattern();
        let mut targets: Vec<_> = all.into_iter().filter(is_offered).map(|it| it.id).collect();
        let chosen = hunter.target.get();
        targets.extend((!targets.contains(&chosen)).then(|| chosen.clone()));
        targets.into_iter().map(|it| view! { <option selected={it == chosen}>{it.to_string()}</option> }).collect_view()
    };
    let action = move || match (is_working.get(), state.read().is_some()) {
        (true, _) => "Stop hunting",
        (false, true) => "Go on hunting",
        (false, false) => "Start hunting",
    };
    let groups = move || state.with(|state| state.as_ref().map(|it| it.groups.clone()).unwrap_or_default());
    let doing = move || {
        let reducing = state.with(|it| it.as_ref()?.unfinished().next().map(|(_, it)| (it.verdict, it.tokens)));
        is_working.get().then(|| match reducing {
            Some((verdict, tokens)) => {
                format!("Reducing a {}: {} so far…", verdict.name(), counted(tokens as u64, "token"))
            }
            None => "Running kernels…".into(),
        })
    };
    view! {
        <div class="hunt" role="tabpanel" aria-labelledby="Hunt">
            <h2>"Look for new bugs"</h2>
            <p class="quiet">
                "kerf makes random kernels that are well defined, and holds a target against its reference. "
                "It reduces what differs, and groups the duplicates. This browser keeps the findings."
            </p>
            <div class="bar">
                <select
                    aria-label="Target to hunt on"
                    disabled=is_working
                    on:change:target=move |event| event.target().value().parse().into_iter().for_each(|it| hunter.target.set(it))
                >
                    {options}
                </select>
                <button class="primary" on:click=move |_| if is_working.get() { hunter.stop() } else { hunter.start() }>
                    {action}
                </button>
                <Show when=move || state.read().is_some()>
                    <button on:click=move |_| hunter.forget()>"Start over"</button>
                </Show>
                <span class="quiet doing">{doing}</span>
            </div>
            <ul class="notes" role="status">
                {move || hunter.notice.get().map(|notice| view! { <li>{with_code(&notice)}</li> })}
            </ul>
            {move || state.with(|state| state.as_ref().map(counts))}
            <ul class="groups">
                <For each=groups key=|group| (group.name.clone(), group.is_muted) let:group>
                    <Finding workspace group />
                </For>
            </ul>
        </div>
    }
}

fn counts(state: &State) -> impl IntoView + use<> {
    let (kernels, inconclusive) = (state.kernels(), state.count(Verdict::Inconclusive));
    let right = state.count(Verdict::Agree) + state.count(Verdict::Compiled);
    let figures = [
        ("kernels", kernels),
        (if state.count(Verdict::Compiled) > 0 { "agree or compile" } else { "agree" }, right),
        ("inconclusive", inconclusive),
        ("findings", kernels - right - inconclusive),
        ("seconds", state.seconds as u64),
    ];
    let figure = |(name, value): (&'static str, u64)| view! { <div><dt>{name}</dt><dd data-count=name>{grouped(value)}</dd></div> };
    let doubt = state.last_doubt.as_ref().map(|doubt| with_code(&format!("The last inconclusive one was {doubt}")));
    view! {
        <dl class="figures">{figures.map(figure)}</dl>
        <ul class="notes">{doubt.map(|doubt| view! { <li>{doubt}</li> })}</ul>
    }
}

#[component]
fn Finding(workspace: Workspace, group: Group) -> impl IntoView {
    let (hunter, file_name) = (workspace.hunter, group.file_name());
    let Group { name, verdict, suspect, reason, case, tokens, is_muted, notes, .. } = group;
    let (name, source) = (StoredValue::new(name), StoredValue::new(Source { text: case, extension: String::new() }));
    let hits = move || {
        let own =
            |state: &Option<State>| Some(state.as_ref()?.groups.iter().find(|it| it.name == *name.read_value())?.hits);
        counted(hunter.state.with(own).unwrap_or_default().max(1), "kernel")
    };
    let open = move |_| {
        workspace.start_over(&source.read_value());
        workspace.run();
    };
    view! {
        <li class=tone(verdict) class:muted=is_muted>
            <div class="bar">
                <span class="badge">{verdict.name()}</span>
                <strong>{name.get_value()}</strong>
                <span class="spacer"></span>
                <button on:click=open>"Open"</button>
                <button on:click=move |_| download(&file_name, &source.read_value().text)>"Save"</button>
                <button on:click=move |_| hunter.set_muted(&name.get_value(), !is_muted)>
                    {if is_muted { "Unmute" } else { "Mute" }}
                </button>
            </div>
            <p class="quiet">
                {hits} " · " {counted(tokens as u64, "token")} {suspect.map(|suspect| format!(" · suspect: {suspect}"))}
            </p>
            {(!is_muted).then(|| view! {
                <p>{reason}</p>
                <ul class="notes">{notes.iter().map(|note| view! { <li>{with_code(note)}</li> }).collect_view()}</ul>
            })}
        </li>
    }
}

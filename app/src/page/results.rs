//! The verdict, and what each target did.

use super::editor::{DiagnosticItem, Editor, lines_of};
use super::runs::{RunState, Runs};
use super::values::Values;
use crate::messages::Source;
use kerf_model::{Compiler, Diagnostic, Severity, Status};
use kerf_verdict::{Repeats, Report, Standing, TargetReport};
use leptos::prelude::*;

#[component]
pub fn Results(editor: Editor, runs: Runs) -> impl IntoView {
    let is_stale =
        move || matches!(&*runs.state.read(), RunState::Finished { source, .. } if *source != *editor.source.read());
    Effect::new(move || {
        let lines = match &*runs.state.read() {
            RunState::Finished { source, result: Ok(report) } if *source == *editor.source.read() => {
                let faults = report.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
                faults.flat_map(|fault| lines_of(fault, &source.text)).map(|line| line as u32).collect()
            }
            _ => Vec::new(),
        };
        editor.mark_lines(&lines);
    });
    let content = move || match runs.state.get() {
        RunState::Idle => waiting("idle", "Run the kernel to see whether the targets agree."),
        RunState::Running => waiting("running", "Running…"),
        RunState::Reducing => ().into_any(),
        RunState::Stopped => waiting("idle", "Stopped."),
        RunState::Finished { source: Source { text, .. }, result: Ok(report) } => {
            view! { <ReportView editor runs report=*report text /> }.into_any()
        }
        RunState::Finished { source: Source { text, .. }, result: Err(error) } => view! {
            <div class="verdict bad" role="status" data-verdict="error">
                <h2>"not run"</h2>
                {diagnostics(editor, vec![error], &text)}
            </div>
        }
        .into_any(),
    };
    view! {
        <Show when=is_stale>
            <p class="stale">"The text has changed since this run."</p>
        </Show>
        {content}
    }
}

fn waiting(state: &'static str, text: &'static str) -> AnyView {
    view! { <p class=format!("waiting {state}") role="status">{text}</p> }.into_any()
}

fn diagnostics(editor: Editor, list: Vec<Diagnostic>, text: &str) -> impl IntoView + use<> {
    let item = |diagnostic: Diagnostic| {
        let lines = lines_of(&diagnostic, text);
        view! { <DiagnosticItem editor source="" diagnostic lines /> }
    };
    view! { <ul class="diagnostics">{list.into_iter().map(item).collect_view()}</ul> }
}

/// One of kerf's sentences, with what it has in backticks set as code.
pub fn with_code(text: &str) -> impl IntoView + use<> {
    let part = |(index, part): (usize, &str)| match index % 2 {
        0 => part.to_owned().into_any(),
        _ => view! { <code>{part.to_owned()}</code> }.into_any(),
    };
    text.split('`').enumerate().map(part).collect_view()
}

#[component]
fn ReportView(editor: Editor, runs: Runs, report: Report, text: String) -> impl IntoView {
    let tone = match report.verdict.exit_code() {
        0 => "good",
        3 => "unsure",
        _ => "bad",
    };
    let rounds =
        report.repeats.map(|Repeats { seen, of }| view! { <small>{format!(" in {seen} of {of} runs")}</small> });
    let suspect = report.suspect.map(|suspect| view! { <p class="suspect">"Suspect: " <strong>{suspect}</strong></p> });
    let compared = report
        .buffers
        .into_iter()
        .enumerate()
        .filter(|(_, buffer)| buffer.columns.iter().any(|column| column != "expect"));
    view! {
        <div class=format!("verdict {tone}") role="status" data-verdict=report.verdict.name()>
            <h2>{report.verdict.name()} {rounds}</h2>
            <p>{with_code(&report.reason)}</p>
            {suspect}
        </div>
        {diagnostics(editor, report.diagnostics, &text)}
        <ul class="targets">{report.targets.into_iter().map(target).collect_view()}</ul>
        <ul class="notes">{report.notes.iter().map(|note| view! { <li>{with_code(note)}</li> }).collect_view()}</ul>
        {compared.map(|(index, buffer)| view! { <Values runs index buffer /> }).collect_view()}
    }
}

fn target(target: TargetReport) -> impl IntoView {
    let status = target.status.name();
    let (tone, sign, state) = match target.standing {
        Standing::Right => ("good", "✓", status),
        Standing::Wrong => ("bad", "✗", "wrong"),
        Standing::Disputed => ("unsure", "≠", "differs"),
        Standing::Failed => ("bad", "✗", status),
        Standing::Unjudged if matches!(target.status, Status::Ran | Status::Compiled) => ("", "–", status),
        Standing::Unjudged => ("unsure", "–", status),
    };
    let id = target.id.to_string();
    let route = target.route.contains('>').then(|| target.route.replace('>', "›"));
    let command = target.compiler.map(|Compiler { name, options }| format!("$ {name} {}\n", options.join(" ")));
    let resources: String = target.resources.iter().map(|resources| format!(" · {resources}")).collect();
    let log = (command.is_some() || !target.log.is_empty()).then(|| {
        let printed = if target.log.trim().is_empty() { "It printed nothing.".into() } else { target.log };
        view! {
            <details open=tone == "bad">
                <summary>"Log" {resources}</summary>
                <pre>{command} {printed}</pre>
            </details>
        }
    });
    view! {
        <li class=tone data-target=id.clone() data-status=status>
            <span class="sign" aria-hidden="true">{sign}</span>
            <span class="id">{id.clone()}</span>
            <span class="state">{state}</span>
            <span class="route">{route}</span>
            {target.message.map(|message| view! { <pre class="message">{message}</pre> })}
            {target.overruns.into_iter().map(|overrun| view! { <pre class="message">"wrote " {overrun}</pre> }).collect_view()}
            {log}
        </li>
    }
}

//! The verdict, and what each target did.

mod heat;
mod table;
mod textures;
mod tracer;
mod values;

pub use tracer::{TraceBar, Tracer};

use super::editor::{DiagnosticItem, Editor, lines_of};
use super::runs::{RunState, Waiting};
use super::words::with_code;
use super::workspace::{Tab, Workspace};
use crate::messages::Source;
use kerf_link::Reported;
use kerf_model::{Compiler, Diagnostic, Severity, Status};
use kerf_verdict::{BufferReport, Repeats, Report, Standing, TargetReport, Verdict};
use leptos::prelude::*;
use textures::Textures;
use values::{ReportedValues, Values};

const LONGEST_QUOTE: usize = 200;

pub fn tone(verdict: Verdict) -> &'static str {
    match verdict.exit_code() {
        0 => "good",
        3 => "unsure",
        _ => "bad",
    }
}

#[component]
pub fn Results(workspace: Workspace) -> impl IntoView {
    let Workspace { editor, runs, tracer, tab, .. } = workspace;
    let is_stale = Memo::new(move |_| match &*runs.state.read() {
        RunState::Finished { source, .. } | RunState::Reported { source, .. } => *source != *editor.source.read(),
        _ => false,
    });
    Effect::new(move || {
        let state = runs.state.read();
        let lines = state.report().filter(|_| !is_stale.get()).into_iter().flat_map(|(source, report)| {
            let faults = report.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
            faults.flat_map(|fault| lines_of(fault, &source.text)).map(|line| line as u32)
        });
        editor.mark_lines(&lines.collect::<Vec<_>>());
    });
    let content = move || match runs.state.get() {
        RunState::Idle => view! {
            <p class="waiting idle" role="status">
                "Run the kernel to see whether the targets agree, or "
                <button class="link" on:click=move |_| tab.set(Tab::Gallery)>"follow a story"</button> "."
            </p>
        }
        .into_any(),
        RunState::Running => (waiting("running", "Running…"), view! { <Waiting runs /> }).into_any(),
        RunState::Reducing => ().into_any(),
        RunState::Stopped => waiting("idle", "Stopped."),
        RunState::Finished { source: Source { text, .. }, result: Ok(mut report) } => {
            let has_ran = |(_, buffer): &(_, BufferReport)| buffer.columns.iter().any(|column| column != "expect");
            let buffers = std::mem::take(&mut report.buffers).into_iter().enumerate().filter(has_ran);
            view! {
                <ReportView editor report=*report text sender=None>
                    <Textures runs tracer />
                    {buffers.map(|(index, buffer)| view! { <Values runs tracer index buffer /> }).collect_view()}
                </ReportView>
            }
            .into_any()
        }
        RunState::Reported { source: Source { text, .. }, reported } => {
            let Reported { mut report, system, kerf_version } = *reported;
            let buffers = std::mem::take(&mut report.buffers).into_iter().filter(|it| !it.first_differences.is_empty());
            view! {
                <ReportView editor report text sender=Some(format!("kerf {kerf_version} on {system}"))>
                    {buffers.map(|buffer| view! { <ReportedValues tracer buffer /> }).collect_view()}
                </ReportView>
            }
            .into_any()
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
        <Show when=move || is_stale.get()>
            <p class="stale">"The text has changed since this run."</p>
        </Show>
        {content}
    }
}

fn waiting(state: &'static str, text: &'static str) -> AnyView {
    view! { <p class=format!("waiting {state}") role="status">{text}</p> }.into_any()
}

/// One with two places, such as a race, quotes them both.
fn diagnostics(editor: Editor, list: Vec<Diagnostic>, text: &str) -> impl IntoView + use<> {
    let quote = |&line: &usize| {
        let code: String = text.lines().nth(line - 1).unwrap_or_default().trim().chars().take(LONGEST_QUOTE).collect();
        view! { <span><span class="quiet">{format!("{line:>4}  ")}</span> {code} "\n"</span> }
    };
    let item = |diagnostic: Diagnostic| {
        let mut lines = lines_of(&diagnostic, text);
        lines.sort_unstable();
        let quotes = diagnostic
            .other
            .map(|_| view! { <li><pre class="quote">{lines.iter().map(quote).collect_view()}</pre></li> });
        (view! { <DiagnosticItem editor source="" diagnostic lines /> }, quotes)
    };
    view! { <ul class="diagnostics">{list.into_iter().map(item).collect_view()}</ul> }
}

/// With a `sender`, the report is a link's and nothing has been run here. The children are the values.
#[component]
fn ReportView(
    editor: Editor,
    mut report: Report,
    text: String,
    sender: Option<String>,
    children: Children,
) -> impl IntoView {
    let rounds =
        report.repeats.map(|Repeats { seen, of }| view! { <small>{format!(" in {seen} of {of} runs")}</small> });
    let suspect = report.suspect.map(|suspect| view! { <p class="suspect">"Suspect: " <strong>{suspect}</strong></p> });
    // The verdict has said it already.
    report.diagnostics.iter_mut().filter(|it| report.reason.contains(&it.message)).for_each(|it| it.message.clear());
    report.diagnostics.retain(|it| it.span.is_some() || !it.message.is_empty());
    // A failure's message is the news, and otherwise the values are.
    let has_failure = report.targets.iter().any(|target| target.standing == Standing::Failed);
    let targets = view! { <ul class="targets">{report.targets.into_iter().map(target).collect_view()}</ul> };
    let (above, below) = if has_failure { (Some(targets), None) } else { (None, Some(targets)) };
    let is_reported = sender.is_some();
    let sender = sender.map(|it| view! { <p class="sender">"This is what the link's sender saw, with " {it} ". Nothing has been run here."</p> });
    view! {
        <div class=format!("verdict {}", tone(report.verdict)) role="status" data-verdict=report.verdict.name()>
            <h2>{report.verdict.name()} {rounds} {is_reported.then(|| view! { <span class="badge">"reported"</span> })}</h2>
            <p>{with_code(&report.reason)}</p>
            {suspect}
            {sender}
        </div>
        {diagnostics(editor, report.diagnostics, &text)}
        {above}
        {children()}
        {below}
        <ul class="notes">{report.notes.iter().map(|note| view! { <li>{with_code(note)}</li> }).collect_view()}</ul>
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
    let emulated = target.is_emulated().then(|| view! { <span class="badge">"emulated"</span> });
    let lineage = target.lineage.map(|lineage| {
        view! {
            <details class="lineage" open>
                <summary>"The instructions that computed " <code>{lineage.path.clone()}</code></summary>
                <pre tabindex="0">{lineage.lines().join("\n")}</pre>
            </details>
        }
    });
    let route = target.route.contains('>').then(|| target.route.replace('>', "›"));
    let command = target.compiler.map(|Compiler { name, options }| format!("$ {name} {}\n", options.join(" ")));
    let resources: String = target.resources.iter().map(|resources| format!(" · {resources}")).collect();
    let log = (command.is_some() || !target.log.is_empty()).then(|| {
        let printed = if target.log.trim().is_empty() { "It printed nothing.".into() } else { target.log };
        view! {
            <details open=tone == "bad">
                <summary>"Log" {resources}</summary>
                <pre tabindex="0">{command} {printed}</pre>
            </details>
        }
    });
    view! {
        <li class=tone data-target=id.clone() data-status=status>
            <span class="sign" aria-hidden="true">{sign}</span>
            <span class="id">{id.clone()}</span>
            <span class="state">{state} {emulated}</span>
            <span class="route">{route}</span>
            {target.message.map(|message| view! { <pre class="message" tabindex="0">{message}</pre> })}
            {target.overruns.into_iter().map(|overrun| view! { <pre class="message">"wrote " {overrun}</pre> }).collect_view()}
            {lineage}
            {log}
        </li>
    }
}

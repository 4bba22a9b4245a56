//! Handing a case on, as a link or as a bug report.

use super::browser::{copy, download, show_dialog, system};
use super::runs::RunState;
use super::words::{counted, with_code};
use super::workspace::Workspace;
use crate::messages::{Order, Work, WriteUp};
use kerf_link::{Reported, Shared};
use leptos::prelude::*;
use leptos::task::spawn_local;

impl Workspace {
    /// Results travel only with the text that gave them.
    fn reported(self) -> Option<Reported> {
        let now = self.editor.source.read_untracked();
        match &*self.runs.state.read_untracked() {
            RunState::Reported { source, reported } if *source == *now => Some((**reported).clone()),
            RunState::Finished { source, result: Ok(report) } if *source == *now => Some(Reported {
                report: (**report).clone(),
                system: system(),
                kerf_version: env!("CARGO_PKG_VERSION").into(),
            }),
            _ => None,
        }
    }

    fn link(self) -> Result<String, String> {
        let (location, typed) = (window().location(), self.preferences.read_untracked().link_base.clone());
        let here = || location.origin().unwrap_or_default() + &location.pathname().unwrap_or_default();
        let base = kerf_link::check_base(&if typed.trim().is_empty() { here() } else { typed })?;
        let source = self.editor.source.get_untracked();
        let panes = untrack(|| self.explorer.names());
        let shared = Shared { case: source.text, extension: source.extension, reported: self.reported(), panes };
        Ok(kerf_link::encode(&base, &shared))
    }
}

#[component]
pub fn Sharing(workspace: Workspace) -> impl IntoView {
    (view! { <LinkButton workspace /> }, view! { <ReportButton workspace /> })
}

fn copy_and_tell(text: String, status: RwSignal<&'static str>) {
    spawn_local(async move {
        let is_copied = copy(&text).await.is_truthy();
        status.set(if is_copied {
            "Copied."
        } else {
            "The browser does not let the page copy. Select the text instead."
        });
    });
}

#[component]
fn Dialog(title: &'static str, node: NodeRef<leptos::html::Dialog>, children: Children) -> impl IntoView {
    view! {
        <dialog node_ref=node aria-label=title closedby="any">
            <form method="dialog" class="bar">
                <h2>{title}</h2>
                <button class="close" aria-label="Close">"×"</button>
            </form>
            {children()}
        </dialog>
    }
}

#[component]
fn LinkButton(workspace: Workspace) -> impl IntoView {
    let (node, status) = (NodeRef::<leptos::html::Dialog>::new(), RwSignal::new(""));
    let link = RwSignal::new(None::<Result<String, String>>);
    let make = move || {
        let made = workspace.link();
        status.set("");
        made.iter().filter(|made| !kerf_link::needs_file(made)).for_each(|made| copy_and_tell(made.clone(), status));
        link.set(Some(made));
    };
    let open = move |_| {
        make();
        node.get().inspect(|dialog| show_dialog(dialog));
    };
    let set_base = move |base: String| {
        workspace.preferences.write().link_base = base;
        make();
    };
    let content = move || {
        link.get().map(|made| match made {
            Err(why) => view! { <p class="error" role="alert">{with_code(&why)}</p> }.into_any(),
            Ok(link) => view! { <MadeLink link has_results=workspace.reported().is_some() status /> }.into_any(),
        })
    };
    view! {
        <button title="Copy a link to this case, its panes and its results" on:click=open>"Link"</button>
        <Dialog title="A link to this case" node>
            {content}
            <label class="setting">
                "Links point to"
                <input
                    type="url"
                    placeholder="this page"
                    prop:value=move || workspace.preferences.read().link_base.clone()
                    on:change:target=move |event| set_base(event.target().value())
                />
            </label>
        </Dialog>
    }
}

#[component]
fn MadeLink(link: String, has_results: bool, status: RwSignal<&'static str>) -> impl IntoView {
    let contents = if has_results { "the case, its panes and its results" } else { "the case and its panes" };
    let cautions = kerf_link::cautions(&link).iter().map(|it| view! { <li>{with_code(it)}</li> }).collect_view();
    let (size, needs_file) = (counted(link.len() as u64, "character"), kerf_link::needs_file(&link));
    let link = StoredValue::new(link);
    let way = match needs_file {
        true => view! {
            <p>"It is too long to paste. Send it as a file, which any kerf page or command opens."</p>
            <button class="primary" on:click=move |_| download("case.kerf-link", &link.read_value())>"Download the link"</button>
        }
        .into_any(),
        false => view! {
            <input aria-label="The link" readonly prop:value=link.get_value() on:focus:target=|event| event.target().select() />
            <button class="primary" on:click=move |_| copy_and_tell(link.get_value(), status)>"Copy"</button>
        }
        .into_any(),
    };
    view! {
        <div class="row">{way}</div>
        <p class="quiet">
            <strong role="status">{status}</strong>
            {format!(" Its {size} hold {contents}. No server sees them.")}
        </p>
        <ul class="cautions">{cautions}</ul>
    }
}

#[component]
fn ReportButton(workspace: Workspace) -> impl IntoView {
    let Workspace { editor, runs, .. } = workspace;
    let (node, status) = (NodeRef::<leptos::html::Dialog>::new(), RwSignal::new(""));
    let write_up = RwSignal::new(Err(String::new()));
    let is_current = move || matches!(&*runs.state.read(), RunState::Finished { source, result: Ok(_) } if *source == *editor.source.read());
    let open = move |_| {
        status.set("");
        node.get().inspect(|dialog| show_dialog(dialog));
        if !is_current() {
            return write_up.set(Err("A report tells what you have seen yourself, so run the case first.".into()));
        }
        write_up.set(Err("Measuring how often it fails…".into()));
        let link = workspace.link().ok().filter(|link| !kerf_link::needs_file(link));
        spawn_local(async move {
            write_up.set(match runs.ask(Order::WriteUp { link, system: system() }).await {
                Work::WriteUp(Some(written)) => Ok(written),
                Work::WriteUp(None) => Err("A report needs a run of its own, so run the case once more.".into()),
                failure => Err(failure.cause()),
            });
        });
    };
    let content = move || match write_up.get() {
        Err(why) => view! { <p class="waiting" role="status">{why}</p> }.into_any(),
        Ok(WriteUp { markdown, html }) => {
            let (markdown, lack) = (StoredValue::new(markdown), html.clone().err());
            view! {
                <textarea aria-label="The report, as Markdown" readonly prop:value=markdown.get_value()></textarea>
                <div class="row">
                    <button class="primary" on:click=move |_| copy_and_tell(markdown.get_value(), status)>"Copy"</button>
                    <button on:click=move |_| download("report.md", &markdown.read_value())>"Download"</button>
                    <button
                        disabled=lack.is_some()
                        title=lack.clone().unwrap_or("A page that checks this on WebGPU, without kerf".into())
                        on:click=move |_| html.iter().for_each(|html| download("repro.html", html))
                    >
                        "HTML reproducer"
                    </button>
                    <strong role="status" class="quiet">{status}</strong>
                </div>
            }
            .into_any()
        }
    };
    view! {
        <button title="Write the finding up as an issue" on:click=open>"Report"</button>
        <Dialog title="A bug report" node>{content}</Dialog>
    }
}

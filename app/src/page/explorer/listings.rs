//! Keeps each pane's contents up with the text.

use super::subject::Subject;
use super::{Explorer, Pane};
use crate::messages::{AssemblyOrder, Order, Source, Work};
use crate::page::browser::worker_script;
use crate::page::editor::Editor;
use crate::page::follow::follow;
use crate::web_worker::WebWorker;
use kerf_model::Listing;
use kerf_translate::Format;
use leptos::prelude::*;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

const TIMEOUT_SECONDS: f64 = 10.0;
/// A vendor's compiler takes up to a second, so it does not get every keystroke.
const PAUSE_FOR_ASSEMBLY: Duration = Duration::from_millis(300);

pub fn keep_up(explorer: Explorer, editor: Editor, in_sight: Signal<bool>) {
    // One lister serves all panes: on two cores, one for each is slower, since each would parse the text.
    // The assembler has a socket of its own, so that no run holds it up and no stop closes it.
    let [lister, assembler] = [(); 2].map(|()| Rc::new(WebWorker::new(worker_script())));
    let source = move || {
        editor.loaded.track();
        (in_sight.get() && !editor.is_shrinking.get()).then(|| editor.source.get())
    };
    for (slot, pane) in explorer.slots.into_iter().enumerate() {
        let is_open = Memo::new(move |_| explorer.open.read().contains(&slot));
        assemble(explorer, pane, move || source().filter(|_| is_open.get()), Rc::clone(&assembler));
        derive(explorer, pane, Rc::clone(&lister));
    }
    let wanted = move || {
        let own = |&slot: &usize| Some((slot, explorer.slots[slot].subject.read().format()?));
        let panes: Vec<(usize, Format)> = explorer.open.read().iter().filter_map(own).collect();
        source().filter(|_| !panes.is_empty()).map(|source| (source, panes))
    };
    follow(Duration::ZERO, wanted, async move |(source, panes): (Source, Vec<(usize, Format)>)| {
        let listings = list(&lister, &source, panes.iter().map(|(_, format)| *format).collect()).await;
        for ((slot, format), listing) in panes.into_iter().zip(listings) {
            if explorer.slots[slot].subject.read_untracked().format() == Some(format) {
                explorer.slots[slot].take(listing);
            }
        }
    });
}

impl Pane {
    fn take(self, listed: Result<Listing, String>) {
        self.trouble.set(listed.as_ref().err().cloned());
        if let Ok(listing) = listed {
            self.listing.set(Some(Arc::new(listing)));
        }
    }
}

/// If naga dies, each format is tried alone, since one writer's panic should not empty the other panes.
async fn list(lister: &WebWorker, source: &Source, formats: Vec<Format>) -> Vec<Result<Listing, String>> {
    let ask = async |formats| match lister.ask(&Order::List(source.clone(), formats), Some(TIMEOUT_SECONDS)).await {
        Work::Listings(listings) => Ok(listings),
        failure => Err(failure.cause()),
    };
    match ask(formats.clone()).await {
        Ok(listings) => listings,
        Err(cause) if formats.len() == 1 => vec![Err(cause)],
        Err(_) => {
            let mut listings = Vec::new();
            for format in formats {
                listings.push(ask(vec![format]).await.and_then(|mut one| one.remove(0)));
            }
            listings
        }
    }
}

fn assemble(explorer: Explorer, pane: Pane, source: impl Fn() -> Option<Source> + 'static, assembler: Rc<WebWorker>) {
    let may_compile = Memo::new(move |_| explorer.may_compile.get());
    let wanted = move || {
        let Subject::Assembly(level, target) = pane.subject.get() else { return None };
        let source = source().filter(|_| may_compile.get())?;
        Some(AssemblyOrder { source, target, level, address: explorer.runs.address.get() })
    };
    follow(PAUSE_FOR_ASSEMBLY, wanted, async move |order: AssemblyOrder| {
        let subject = Subject::Assembly(order.level, order.target.clone());
        pane.is_compiling.set(true);
        let listed = match assembler.ask(&Order::Assemble(order), None).await {
            Work::Listings(mut one) => one.remove(0),
            failure => Err(failure.cause()),
        };
        pane.is_compiling.set(false);
        if *pane.subject.read_untracked() == subject && explorer.may_compile.get_untracked() {
            pane.take(listed);
        }
    });
}

/// What is made of a listing: its graph, or its difference from another.
fn derive(explorer: Explorer, pane: Pane, lister: Rc<WebWorker>) {
    let wanted = move || {
        let own = pane.listing.get()?;
        if *pane.subject.read() == Subject::Graph {
            return Some(Order::Graph(own.text.clone()));
        }
        let other = explorer.slots[pane.against.get()?].listing.get()?;
        Some(Order::Compare(Box::new([(*other).clone(), (*own).clone()])))
    };
    follow(Duration::ZERO, wanted, async move |order: Order<'static>| {
        match lister.ask(&order, Some(TIMEOUT_SECONDS)).await {
            Work::Graphs(graphs) => pane.graphs.set(graphs),
            Work::Compared(diff) => pane.diff.set(Some(Arc::new(diff))),
            failure => pane.trouble.set(Some(failure.cause())),
        }
    });
}

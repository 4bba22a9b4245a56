//! The inside of a web worker. One binary serves every role; the orders that it gets decide which.

mod check;
mod coordinator;
mod findings;
mod glsl;
mod hunter;
mod listings;
mod naga;
mod notices;
mod reducer;
mod relay;
mod runner;
mod tools;
mod tracer;
mod webgpu;

use crate::messages::{Order, Post, Work};
use crate::web_worker::transferable;
use kerf_model::{Language, Route, Stage};
use kerf_protocol::worker::{Event, Progress};
use kerf_verdict::Selection;
use std::cell::RefCell;
use wasm_bindgen::prelude::*;

thread_local! {
    static PROGRESS: RefCell<Progress> = RefCell::new(Progress::start(Route::new(Language::Wgsl)));
}

fn scope() -> web_sys::DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

fn send(event: Event<Work>) {
    post(&Post::Event(event));
}

fn post(message: &Post) {
    let (message, transfer) = transferable(message);
    scope().post_message_with_transfer(&message, &transfer).expect_throw("bytes can be posted");
}

fn report_progress(stage: Stage, route: Route) {
    let progress = Progress { stage, route };
    PROGRESS.set(progress.clone());
    send(Event::Progress(progress));
}

/// A panic leaves a wasm instance unusable, so the worker reports it and asks to be replaced.
pub fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        let outcome =
            PROGRESS.with_borrow(Progress::clone).panicked(&place, panic.payload_as_str().unwrap_or_default());
        send(Event::Done { result: Work::Outcome(Box::new(outcome)), spent: true });
    }));
}

pub async fn carry_out(bytes: Vec<u8>) {
    let order = kerf_protocol::from_bytes(&bytes).expect("the page and its workers are of one build");
    drop(bytes);
    // A target tells its own stages, and the rest come in the middle of another order.
    if !matches!(order, Order::RunWebgpu(_) | Order::ProbeWebgpu | Order::TakeAnswer(..) | Order::Stop) {
        report_progress(Stage::Kerf, Route::new(Language::Wgsl));
    }
    let result = match order {
        Order::CheckCase(source) => Work::Case(check::case(&source)),
        Order::CheckWithNaga(text) => Work::Naga(check::with_naga(&text)),
        Order::CompileGlsl { source, spirv_minor_version } => Work::Glsl(glsl::compile(&source, spirv_minor_version)),
        Order::RunReference(target, job) => {
            report_progress(Stage::Run, kerf_reference::route(job.language));
            Work::Outcome(Box::new(kerf_reference::run_with(&job, &kerf_reference::Settings::for_target(&target))))
        }
        Order::RunWebgpu(job) => Work::Outcome(Box::new(webgpu::run(&job).await)),
        Order::RunNaga(target, job) => Work::Outcome(Box::new(naga::compile(&target, &job))),
        Order::TranslateToWgsl(job) => Work::Wgsl(naga::to_wgsl(&job)),
        Order::Disassemble(binary) => {
            Work::Disassembled(kerf_spirv::disassemble(&binary).map_err(|error| error.to_string()))
        }
        Order::ProbeWebgpu => Work::Webgpu(webgpu::probe().await),
        Order::Survey(runner) => Work::Surroundings(coordinator::get().survey(runner).await),
        Order::Examine { source, chosen } => coordinator::get().examine(&source, chosen).await,
        Order::Reduce(order) => coordinator::get().reduce(order).await,
        Order::RunReducer { order, targets, named } => {
            Work::Reduced(reducer::run(order, Selection { targets, named }).await)
        }
        Order::Hunt(state, runner) => coordinator::get().hunt(*state, runner).await,
        Order::TakeAnswer(id, answer) => return reducer::take_answer(id, *answer),
        Order::Stop => return coordinator::get().stop(),
        Order::Window(query) => Work::Window(coordinator::get().findings().and_then(|it| it.window(query))),
        Order::Overview(buffer) => Work::Overview(coordinator::get().findings().and_then(|it| it.overview(buffer))),
        Order::Images => Work::Images(coordinator::get().findings().map(|it| it.images()).unwrap_or_default()),
        Order::WriteUp { link, system } => coordinator::get().write_up(link.as_deref(), &system).await,
        Order::List(source, formats) => Work::Listings(listings::list(&source, &formats)),
        Order::Assemble(order) => Work::Listings(vec![coordinator::get().assemble(order).await]),
        Order::Graph(text) => Work::Graphs(kerf_spirv::flow_graphs(&text)),
        Order::Compare(both) => Work::Compared(listings::compare(&both[0], &both[1])),
        Order::Trace(order) => Work::Traced(tracer::trace(order)),
    };
    send(Event::Done { result, spent: webgpu::is_lost() });
}

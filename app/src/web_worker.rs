//! A web worker that is started when needed, and started again after it dies or hangs.

use crate::messages::{Aside, Order, Post, Work};
use futures::StreamExt;
use futures::channel::mpsc;
use futures::future::{Either, select};
use futures::lock::Mutex;
use gloo::events::{EventListener, EventListenerOptions};
use js_sys::{Array, Uint8Array};
use kerf_model::{Answer, Language, Outcome, Route, Stage};
use kerf_protocol::worker::{Event, Progress};
use std::cell::RefCell;
use std::rc::Rc;
use wasm_bindgen::closure::Closure;
use wasm_bindgen::{JsCast, JsValue};

const GPU_IS_HELD: &str = "it gave no answer, but an earlier kernel has not ended and may be holding it up. \
                           Restart the browser to free its GPU";

pub struct WebWorker {
    script: String,
    /// Empty while an order is under way, so that dropping the order's future ends the worker.
    idle: Mutex<Option<Running>>,
    latest: RefCell<Option<web_sys::Worker>>,
    /// Each worker holds a clone while its kernel is on the GPU, also after it was given up.
    gpu: Rc<()>,
}

struct Running {
    worker: web_sys::Worker,
    /// An error tells how the worker died.
    events: mpsc::UnboundedReceiver<Result<Vec<u8>, String>>,
    has_worked: bool,
    gpu: Option<Rc<()>>,
    _listeners: [EventListener; 2],
}

impl WebWorker {
    pub fn new(script: String) -> Self {
        Self { script, idle: Mutex::new(None), latest: RefCell::new(None), gpu: Rc::default() }
    }

    pub async fn wait_until_idle(&self) {
        self.idle.lock().await;
    }

    /// Sends an order that has no answer, without waiting for the one under way.
    pub fn interrupt(&self, order: &Order<'_>) {
        let _ = self.latest.borrow().iter().try_for_each(|worker| send(worker, order));
    }

    /// `timeout_seconds` is for each stage. A death, a panic or a hang comes back as an outcome.
    pub async fn ask(&self, order: &Order<'_>, timeout_seconds: Option<f64>) -> Work {
        self.carry_out(order, timeout_seconds, false, &drop).await.0
    }

    /// For an order that has no time limit, and of which the worker tells as it goes.
    pub async fn ask_and_listen(&self, order: &Order<'_>, hear: impl Fn(Aside)) -> Work {
        self.carry_out(order, None, false, &hear).await.0
    }

    pub async fn run(&self, order: &Order<'_>, timeout_seconds: f64, fresh: bool) -> Answer {
        match self.carry_out(order, Some(timeout_seconds), fresh, &drop).await {
            (Work::Outcome(outcome), fresh) => Answer { outcome: *outcome, fresh },
            _ => unreachable!("a worker answers a job with an outcome"),
        }
    }

    async fn carry_out(
        &self,
        order: &Order<'_>,
        timeout_seconds: Option<f64>,
        fresh: bool,
        hear: &dyn Fn(Aside),
    ) -> (Work, bool) {
        let mut idle = self.idle.lock().await;
        let warm = idle.take().filter(|running| !(fresh && running.has_worked));
        let fresh = !warm.as_ref().is_some_and(|running| running.has_worked);
        let lost = |outcome: Outcome| (Work::Outcome(Box::new(outcome)), fresh);
        let mut progress = Progress::start(Route::new(Language::Wgsl));
        let sent = warm
            .map_or_else(|| Running::start(&self.script), Ok)
            .and_then(|running| send(&running.worker, order).map(|()| running));
        let mut running = match sent {
            Ok(running) => running,
            Err(error) => return lost(progress.died(format!("cannot start a web worker: {error:?}"))),
        };
        let is_for_gpu = matches!(order, Order::RunWebgpu(_));
        let is_gpu_held = Rc::strong_count(&self.gpu) > 1;
        self.latest.replace(Some(running.worker.clone()));
        loop {
            let limit = timeout_seconds.map(|seconds| progress.time_limit(seconds));
            let deadline = limit.map_or(Either::Left(futures::future::pending()), |limit| {
                Either::Right(gloo::timers::future::sleep(limit))
            });
            let Either::Left((event, _)) = select(running.events.next(), deadline).await else {
                return lost(match order {
                    Order::RunWebgpu(job) if is_gpu_held => Outcome::unavailable(job.language, GPU_IS_HELD),
                    _ => progress.timed_out(timeout_seconds.unwrap_or_default()),
                });
            };
            let event = event.unwrap_or_else(|| Err("the worker has gone".into()));
            match event.and_then(|bytes| kerf_protocol::from_bytes(&bytes).map_err(|error| error.to_string())) {
                Ok(Post::Aside(aside)) => hear(aside),
                Ok(Post::Event(Event::Progress(latest))) => {
                    running.gpu = (is_for_gpu && latest.stage == Stage::Run).then(|| Rc::clone(&self.gpu));
                    progress = latest;
                }
                Ok(Post::Event(Event::Done { result, spent })) => {
                    (running.has_worked, running.gpu) = (true, None);
                    // The next one starts now, since a reduction may kill one with each candidate.
                    *idle = if spent { Running::start(&self.script).ok() } else { Some(running) };
                    return (result, fresh);
                }
                Err(cause) => return lost(progress.died(cause)),
            }
        }
    }
}

impl Running {
    fn start(script: &str) -> Result<Self, JsValue> {
        let worker = web_sys::Worker::new(script)?;
        // `worker-loader.ts` sets it, so that the workers of a worker need not compile it again.
        worker.post_message(&js_sys::Reflect::get(&js_sys::global(), &"compiledWasm".into())?)?;
        let (sender, events) = mpsc::unbounded();
        let errors = sender.clone();
        let on_message = EventListener::new(&worker, "message", move |event| {
            let data = event.unchecked_ref::<web_sys::MessageEvent>().data();
            let _ = sender.unbounded_send(data.as_string().map_or_else(|| Ok(Uint8Array::from(data).to_vec()), Err));
        });
        // Left alone, the error would travel on and count as the death of this worker's parent too.
        let on_error = EventListener::new_with_options(
            &worker,
            "error",
            EventListenerOptions::enable_prevent_default(),
            move |event| {
                event.prevent_default();
                let _ = errors.unbounded_send(Err("the worker's script could not be loaded".into()));
            },
        );
        Ok(Self { worker, events, has_worked: false, gpu: None, _listeners: [on_message, on_error] })
    }
}

fn send(worker: &web_sys::Worker, order: &Order<'_>) -> Result<(), JsValue> {
    let (message, transfer) = transferable(order);
    worker.post_message_with_transfer(&message, &transfer)
}

impl Drop for Running {
    /// To end a worker destroys its device, for which Chromium's GPU process waits until the device is
    /// idle, and serves no other meanwhile. So a worker whose kernel may be endless is ended when it answers.
    fn drop(&mut self) {
        let Some(gpu) = self.gpu.take() else { return self.worker.terminate() };
        let worker = self.worker.clone();
        let end = move || {
            worker.terminate();
            drop(gpu);
        };
        self.worker.set_onmessage(Some(Closure::once_into_js(end).unchecked_ref()));
    }
}

/// A message for `postMessage`, and the list that has it moved rather than copied.
pub fn transferable(message: &impl serde::Serialize) -> (Uint8Array, Array) {
    let bytes = Uint8Array::from(&kerf_protocol::to_bytes(message)[..]);
    let transfer = Array::of1(&bytes.buffer());
    (bytes, transfer)
}

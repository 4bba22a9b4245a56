//! The socket to a runner.

use crate::messages::RunnerAddress;
use futures::channel::oneshot;
use futures::future::{Either, select};
use futures::lock::Mutex;
use futures::stream::{SplitSink, SplitStream};
use futures::{SinkExt, StreamExt};
use gloo::net::websocket::Message;
use gloo::net::websocket::futures::WebSocket;
use kerf_model::{Answer, Job, Listing, Outcome, TargetInfo, TargetSpec};
use kerf_protocol::{Greeting, Hello, Level, Reply, Request};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

const GREETING_TIMEOUT: Duration = Duration::from_secs(10);
const ASTRAY: &str = "the runner answered another request";
const LOST: &str = "the connection to the runner was lost";

/// Who waits for which reply; `None` once the socket has closed.
type Waiting = Rc<RefCell<Option<HashMap<u64, oneshot::Sender<Reply>>>>>;

pub struct Runner {
    pub name: String,
    pub targets: Vec<TargetInfo>,
    requests: Mutex<SplitSink<WebSocket, Message>>,
    waiting: Waiting,
    next_id: Cell<u64>,
}

impl Runner {
    pub async fn connect(address: &RunnerAddress) -> Result<Self, String> {
        let unreachable = || "the runner does not answer; is `kerf serve` still running?".to_owned();
        let mut socket = WebSocket::open(&address.url).map_err(|_| unreachable())?;
        let hello = Message::Text(kerf_protocol::to_text(&Hello::new(&address.token, &[])));
        let greet = async {
            socket.send(hello).await.ok()?;
            socket.next().await?.ok()
        };
        let greeting = match select(pin!(greet), gloo::timers::future::sleep(GREETING_TIMEOUT)).await {
            Either::Left((Some(Message::Text(greeting)), _)) => greeting,
            _ => return Err(unreachable()),
        };
        let (name, targets) = match kerf_protocol::from_text(&greeting).map_err(|error| error.to_string())? {
            Greeting::Welcome { runner, targets, .. } => (runner, targets),
            Greeting::Refused { message, .. } => return Err(format!("the runner refused this page: {message}")),
        };
        let (requests, replies) = socket.split();
        let waiting = Rc::new(RefCell::new(Some(HashMap::new())));
        wasm_bindgen_futures::spawn_local(deliver(replies, Rc::clone(&waiting)));
        Ok(Self { name, targets, requests: Mutex::new(requests), waiting, next_id: Cell::new(0) })
    }

    pub fn is_open(&self) -> bool {
        self.waiting.borrow().is_some()
    }

    /// The runner then ends this connection's workers.
    pub async fn close(&self) {
        self.waiting.take();
        let _ = self.requests.lock().await.close().await;
    }

    pub async fn run(&self, target: &TargetSpec, job: &Job, fresh: bool) -> Result<Answer, String> {
        match self.ask(|id| Request::Run { id, target: target.clone(), job: job.clone().into(), fresh }).await? {
            Reply::Done { answer, .. } => Ok(*answer),
            _ => Err(ASTRAY.into()),
        }
    }

    pub async fn list(
        &self,
        target: TargetSpec,
        job: Job,
        level: Level,
    ) -> Result<Result<Listing, Box<Outcome>>, String> {
        match self.ask(|id| Request::List { id, target, job: job.into(), level }).await? {
            Reply::Listed { listing, .. } => Ok(listing),
            _ => Err(ASTRAY.into()),
        }
    }

    async fn ask(&self, request: impl FnOnce(u64) -> Request) -> Result<Reply, String> {
        let id = self.next_id.replace(self.next_id.get() + 1);
        let (sender, reply) = oneshot::channel();
        self.waiting.borrow_mut().as_mut().ok_or(LOST)?.insert(id, sender);
        let request = kerf_protocol::to_bytes(&request(id));
        self.requests.lock().await.send(Message::Bytes(request)).await.map_err(|_| LOST)?;
        match reply.await.map_err(|_| LOST)? {
            Reply::Rejected { message, .. } => Err(message),
            reply => Ok(reply),
        }
    }
}

async fn deliver(mut replies: SplitStream<WebSocket>, waiting: Waiting) {
    while let Some(Ok(Message::Bytes(bytes))) = replies.next().await {
        let Ok(reply) = kerf_protocol::from_bytes(&bytes) else { break };
        let Some(id) = reply.ends() else { continue };
        if let Some(waiter) = waiting.borrow_mut().as_mut().and_then(|waiting| waiting.remove(&id)) {
            let _ = waiter.send(reply);
        }
    }
    waiting.take();
}

//! The client of a runner, for the page and the command line alike.
//!
//! A [`Client`] connects when it is first asked something. It reconnects with back-off and sends unanswered
//! requests again, which is safe since a run changes nothing. Sockets, pipes and clocks are its [`Transport`]'s.

mod answers;
mod driver;
mod greeting;
mod patterns;
mod requests;

pub use greeting::Welcome;
pub use patterns::expand;

use driver::Event;
use futures::channel::{mpsc, oneshot};
use futures::{Sink, Stream, StreamExt};
use kerf_model::{Answer, Job, Language, Listing, Outcome, TargetInfo, TargetSpec};
use kerf_protocol::{Extension, Level, Reply, Request};
use requests::Update;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

const ASTRAY: &str = "the runner answered another request";
const ENDED: &str = "the client has ended";

/// A way to one runner.
pub trait Transport {
    /// What a message about a version gap calls this side, such as "this page".
    const SIDE: &'static str;
    /// How to update this side.
    const UPDATE: &'static str;
    type Outgoing: Sink<Vec<u8>> + Unpin;
    /// An error tells why the connection has ended.
    type Incoming: Stream<Item = Result<Vec<u8>, String>> + Unpin;

    /// Asked at each attempt, since it may have been replaced.
    fn token(&self) -> Result<String, String>;

    /// Connects, sends the hello and gives the greeting. To hang up is to drop both halves.
    fn open(&self, hello: String) -> impl Future<Output = Result<(String, Self::Outgoing, Self::Incoming), String>>;

    fn sleep(&self, time: Duration) -> impl Future<Output = ()>;

    fn tell(&self, news: News);

    /// After how long without a request to hang up.
    fn idle_limit(&self) -> Option<Duration> {
        None
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum News {
    /// With the cause.
    Lost(String),
    Back,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The request was at fault.
    Rejected(String),
    /// No answer came, which says nothing of the request.
    Lost(String),
}

impl Failure {
    pub fn message(self) -> String {
        let (Self::Rejected(message) | Self::Lost(message)) = self;
        message
    }

    pub fn into_outcome(self, language: Language) -> Outcome {
        match self {
            Self::Rejected(why) => Outcome::unavailable(language, why),
            Self::Lost(why) => Outcome::lost(language, why),
        }
    }
}

/// Dropping a request's future cancels the request, and dropping the client hangs up.
pub struct Client {
    events: mpsc::UnboundedSender<Event>,
    next_id: AtomicU64,
}

impl Client {
    /// The future does the work, so the caller must spawn it.
    pub fn new<T: Transport>(transport: T) -> (Self, impl Future<Output = ()>) {
        let (events, received) = mpsc::unbounded();
        (Self { events, next_id: AtomicU64::new(0) }, driver::drive(transport, received))
    }

    /// Without a connection, it tries to make one now, whatever has failed before.
    pub async fn connect(&self) -> Result<Welcome, String> {
        let (sender, welcome) = oneshot::channel();
        let _ = self.events.unbounded_send(Event::Connect(sender));
        welcome.await.map_err(|_| ENDED)?
    }

    /// What a name or a pattern stands for there.
    pub async fn find(&self, target: &TargetSpec) -> Result<Vec<TargetInfo>, Failure> {
        let welcome = self.connect().await.map_err(Failure::Lost)?;
        if !welcome.extensions.contains(&Extension::Find) {
            return Ok(welcome.guess(target));
        }
        match self.ask(|id| Request::Find { id, target: target.clone() }, drop).await? {
            Reply::Found { targets, .. } => Ok(targets),
            _ => Err(Failure::Rejected(ASTRAY.into())),
        }
    }

    /// `waits` is told the place in the runner's queue, and `None` when the wait is over.
    pub async fn run(
        &self,
        target: &TargetSpec,
        job: &Job,
        fresh: bool,
        waits: impl Fn(Option<u32>),
    ) -> Result<Answer, Failure> {
        match self.ask(|id| Request::Run { id, target: target.clone(), job: job.clone().into(), fresh }, waits).await? {
            Reply::Done { answer, .. } => {
                Ok(Answer { outcome: answers::outcome(answer.outcome, target, job)?, fresh: answer.fresh })
            }
            _ => Err(Failure::Rejected(ASTRAY.into())),
        }
    }

    /// The outcome tells why there is no listing.
    pub async fn list(
        &self,
        target: &TargetSpec,
        job: &Job,
        level: Level,
        whole: bool,
    ) -> Result<Result<Listing, Box<Outcome>>, Failure> {
        let request = |id| Request::List { id, target: target.clone(), job: job.clone().into(), level, whole };
        match self.ask(request, drop).await? {
            Reply::Listed { listing: Ok(listing), .. } => Ok(Ok(answers::listing(listing, job))),
            Reply::Listed { listing: Err(outcome), .. } => Ok(Err(answers::outcome(*outcome, target, job)?.into())),
            _ => Err(Failure::Rejected(ASTRAY.into())),
        }
    }

    async fn ask(&self, request: impl FnOnce(u64) -> Request, waits: impl Fn(Option<u32>)) -> Result<Reply, Failure> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let (sender, mut updates) = mpsc::unbounded();
        let _ = self.events.unbounded_send(Event::Ask(id, kerf_protocol::to_bytes(&request(id)), sender));
        let _cancel = CancelOnDrop(self, id);
        loop {
            match updates.next().await.ok_or_else(|| Failure::Lost(ENDED.into()))? {
                Update::Waits(position) => waits(position),
                Update::Reply(Reply::Rejected { message, .. }) => return Err(Failure::Rejected(message)),
                Update::Reply(reply) => return Ok(reply),
                Update::Lost(why) => return Err(Failure::Lost(why)),
            }
        }
    }
}

/// A request that has had its reply is no longer known, so nothing is sent for it.
struct CancelOnDrop<'a>(&'a Client, u64);

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        let _ = self.0.events.unbounded_send(Event::Cancel(self.1));
    }
}

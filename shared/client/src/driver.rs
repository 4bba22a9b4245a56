//! Keeps one connection up for as long as it is wanted.
//!
//! Time is counted in ticks that this task has seen. So a client whose own thread was busy, or whose machine
//! slept, does not take the runner for silent.

use crate::greeting::{self, Kind, Setback, Welcome};
use crate::requests::{Requests, Update};
use crate::{News, Transport};
use futures::channel::{mpsc, oneshot};
use futures::future::{Either, pending, select};
use futures::{FutureExt, Stream, StreamExt, stream};
use kerf_protocol::{Extension, Hello, Reply, Request};
use std::pin::pin;
use std::time::Duration;

pub type Ticks = u64;

const SECOND: Ticks = 2;
const TICK: Duration = Duration::from_millis(1000 / SECOND);
/// How long requests wait for a lost runner. After that they fail at once, until it is back.
const PATIENCE: Ticks = 10 * SECOND;
/// How long a request that has failed at once keeps the attempts going.
const INTEREST: Ticks = 30 * SECOND;
const LONGEST_BACK_OFF: Ticks = 16 * SECOND;
const PING_AFTER: Ticks = 5 * SECOND;
const SILENCE: Ticks = 30 * SECOND;
/// A pong waits behind the frames before it, so the silence may last longer by their size at this rate.
const LEAST_BYTES_A_TICK: usize = 16 << 10;

pub enum Event {
    Connect(oneshot::Sender<Result<Welcome, String>>),
    Ask(u64, Vec<u8>, mpsc::UnboundedSender<Update>),
    Cancel(u64),
    Tick,
}

pub fn back_off(failures: u32) -> Ticks {
    (((1 as Ticks) << failures.min(16)) / 2).min(LONGEST_BACK_OFF)
}

struct Outage {
    since: Ticks,
    why: String,
    has_given_up: bool,
}

#[derive(Default)]
struct State {
    now: Ticks,
    requests: Requests,
    connecting: Vec<oneshot::Sender<Result<Welcome, String>>>,
    last_asked: Ticks,
    outage: Option<Outage>,
    has_connected: bool,
    /// Connections and attempts that have failed since the last reply.
    failures: u32,
}

/// The client's events and the ticks. It yields `None` when the client is gone.
trait Events: Stream<Item = Option<Event>> + Unpin {}
impl<T: Stream<Item = Option<Event>> + Unpin> Events for T {}

pub async fn drive<T: Transport>(transport: T, events: mpsc::UnboundedReceiver<Event>) {
    let ticks = stream::unfold((), |()| transport.sleep(TICK).map(|()| Some((Some(Event::Tick), ()))));
    let mut events = pin!(stream::select(events.map(Some).chain(stream::iter([None])), ticks));
    let mut state = State::default();
    while let Some((welcome, outgoing, incoming)) = state.connect(&transport, &mut events).await {
        if state.outage.take().is_some() && state.has_connected {
            transport.tell(News::Back);
        }
        state.has_connected = true;
        let (frames, to_send) = mpsc::unbounded();
        // When writing fails, the reading half knows better why.
        let writer = pin!(to_send.map(Ok).forward(outgoing).then(|_| pending::<()>()));
        let talk = pin!(state.talk(&welcome, frames, incoming, transport.idle_limit(), &mut events));
        if let Either::Left((Err(why), _)) = select(talk, writer).await {
            transport.tell(News::Lost(why));
        }
    }
}

impl State {
    fn is_wanted(&self) -> bool {
        let is_missed = self.has_connected && self.outage.is_some() && self.now < self.last_asked + INTEREST;
        is_missed || !self.requests.is_empty() || !self.connecting.is_empty()
    }

    /// Gives the frame that cancels a request, if the runner has that request.
    fn take(&mut self, event: Event) -> Option<Vec<u8>> {
        match event {
            Event::Connect(waiter) => self.connecting.push(waiter),
            Event::Ask(id, frame, updates) => {
                // Nobody has been trying, so the runner may long be back.
                let is_forgotten = self.has_connected && !self.is_wanted();
                self.outage.iter_mut().filter(|_| is_forgotten).for_each(|outage| outage.since = self.now);
                self.last_asked = self.now;
                self.requests.add(id, frame, updates);
            }
            Event::Cancel(id) => {
                return self.requests.remove(id).then(|| kerf_protocol::to_bytes(&Request::Cancel { id }));
            }
            Event::Tick => {
                self.now += 1;
                self.connecting.retain(|waiter| !waiter.is_canceled());
            }
        }
        self.mind_patience();
        None
    }

    fn mind_patience(&mut self) {
        if let Some(outage) = self.outage.as_ref().filter(|it| it.has_given_up || self.now >= it.since + PATIENCE) {
            self.requests.give_up(&outage.why);
        }
    }

    /// `None` when the client is gone. A first attempt has no time limit here, since it may stand in a cluster's queue.
    async fn connect<T: Transport>(
        &mut self,
        transport: &T,
        events: &mut impl Events,
    ) -> Option<(Welcome, T::Outgoing, T::Incoming)> {
        'attempts: loop {
            let due = self.now + back_off(self.failures.saturating_sub(1));
            while self.connecting.is_empty() && !(self.is_wanted() && self.now >= due) {
                self.take(events.next().await??);
            }
            let mut attempt = pin!(async {
                transport.open(kerf_protocol::to_text(&Hello::new(&transport.token()?, &Extension::ALL))).await
            });
            let opened = loop {
                match select(attempt.as_mut(), events.next()).await {
                    Either::Left((opened, _)) => break opened,
                    Either::Right((event, _)) => self.take(event??),
                };
                if !self.is_wanted() {
                    continue 'attempts;
                }
            };
            let opened = opened.map_err(|why| Setback { why, kind: Kind::Unreachable });
            match opened.and_then(|(text, outgoing, incoming)| Ok((greeting::read::<T>(&text)?, outgoing, incoming))) {
                Ok(connection) => return Some(connection),
                Err(setback) => self.fail(setback),
            }
        }
    }

    fn fail(&mut self, Setback { why, kind }: Setback) {
        self.failures += 1;
        self.connecting.drain(..).for_each(|waiter| drop(waiter.send(Err(why.clone()))));
        let has_given_up = kind == Kind::Refused || kind == Kind::Unreachable && !self.has_connected;
        let since = self.outage.as_ref().map_or(self.now, |outage| outage.since);
        self.outage = Some(Outage { since, why, has_given_up });
        self.mind_patience();
    }

    /// Until the connection is lost, or no longer wanted.
    async fn talk(
        &mut self,
        welcome: &Welcome,
        frames: mpsc::UnboundedSender<Vec<u8>>,
        mut incoming: impl Stream<Item = Result<Vec<u8>, String>> + Unpin,
        idle_limit: Option<Duration>,
        events: &mut impl Events,
    ) -> Result<(), String> {
        let send = |frame| drop(frames.unbounded_send(frame));
        let can_ping = welcome.extensions.contains(&Extension::Ping);
        let (mut last_heard, mut last_used, mut has_pinged, mut backlog) = (self.now, self.now, false, 0);
        let why = loop {
            if !self.requests.is_empty() || !self.connecting.is_empty() {
                last_used = self.now;
            }
            self.connecting.drain(..).for_each(|waiter| drop(waiter.send(Ok(welcome.clone()))));
            self.requests.take_due(self.now).into_iter().for_each(send);
            backlog = backlog.max(self.requests.bytes_sent());
            if idle_limit.is_some_and(|limit| TICK * (self.now - last_used) as u32 >= limit) {
                return Ok(());
            }
            let silence = self.now - last_heard;
            if can_ping && silence >= SILENCE + (backlog / LEAST_BYTES_A_TICK) as Ticks {
                break format!("the runner has been silent for {} s", silence / SECOND);
            }
            if can_ping && silence >= PING_AFTER && !std::mem::replace(&mut has_pinged, true) {
                send(kerf_protocol::to_bytes(&Request::Ping { id: self.now }));
            }
            match select(incoming.next(), events.next()).await {
                Either::Left((Some(Ok(frame)), _)) => match kerf_protocol::from_bytes::<Reply>(&frame) {
                    Ok(reply) => {
                        (last_heard, has_pinged, backlog) = (self.now, false, 0);
                        if matches!(reply, Reply::Done { .. } | Reply::Listed { .. }) {
                            self.failures = 0;
                        }
                        self.requests.hear(reply, self.now);
                    }
                    Err(error) => break format!("the runner sent {error}"),
                },
                Either::Left((Some(Err(why)), _)) => break why,
                Either::Left((None, _)) => break "the runner closed the connection".into(),
                Either::Right((Some(Some(event)), _)) => self.take(event).into_iter().for_each(send),
                Either::Right(_) => return Ok(()),
            }
        };
        self.failures += 1;
        self.requests.take_back(&why);
        self.outage =
            Some(Outage { since: self.now, why: format!("the connection was lost: {why}"), has_given_up: false });
        Err(why)
    }
}

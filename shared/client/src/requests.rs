//! The requests that have no reply yet, whatever happens to the connection.

use crate::driver::{Ticks, back_off};
use futures::channel::mpsc::UnboundedSender;
use kerf_protocol::{MOST_RUNS_AT_ONCE, Reply};
use std::collections::BTreeMap;

/// A request that is under way whenever a connection ends may be what ends it.
const MOST_LOSSES: u32 = 4;
/// With the back-off, about four minutes of a runner that is busy.
const MOST_REFUSALS: u32 = 20;

pub enum Update {
    Waits(Option<u32>),
    Reply(Reply),
    Lost(String),
}

struct Unanswered {
    frame: Vec<u8>,
    updates: UnboundedSender<Update>,
    /// When to send it; `None` while the runner has it.
    due: Option<Ticks>,
    losses: u32,
    refusals: u32,
}

impl Unanswered {
    fn tell(&self, update: Update) {
        let _ = self.updates.unbounded_send(update);
    }
}

#[derive(Default)]
pub struct Requests(BTreeMap<u64, Unanswered>);

impl Requests {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, id: u64, frame: Vec<u8>, updates: UnboundedSender<Update>) {
        self.0.insert(id, Unanswered { frame, updates, due: Some(0), losses: 0, refusals: 0 });
    }

    /// Tells whether the runner has it.
    pub fn remove(&mut self, id: u64) -> bool {
        self.0.remove(&id).is_some_and(|request| request.due.is_none())
    }

    fn sent(&self) -> impl Iterator<Item = &Unanswered> {
        self.0.values().filter(|request| request.due.is_none())
    }

    pub fn bytes_sent(&self) -> usize {
        self.sent().map(|request| request.frame.len()).sum()
    }

    /// The frames to send now, oldest first.
    pub fn take_due(&mut self, now: Ticks) -> Vec<Vec<u8>> {
        let room = MOST_RUNS_AT_ONCE.saturating_sub(self.sent().count());
        let due = self.0.values_mut().filter(|request| request.due.is_some_and(|due| due <= now));
        let send = |request: &mut Unanswered| {
            request.due = None;
            request.frame.clone()
        };
        due.take(room).map(send).collect()
    }

    /// A reply to no request is one that crossed a cancel.
    pub fn hear(&mut self, reply: Reply, now: Ticks) {
        match reply {
            Reply::Queued { id, position } => {
                self.0.get(&id).iter().for_each(|it| it.tell(Update::Waits(Some(position))))
            }
            Reply::Started { id } => self.0.get(&id).iter().for_each(|it| it.tell(Update::Waits(None))),
            Reply::Busy { id, message } => match self.0.get_mut(&id) {
                Some(request) if request.refusals < MOST_REFUSALS => {
                    request.refusals += 1;
                    request.due = Some(now + back_off(request.refusals));
                }
                _ => self.end(id, Update::Lost(format!("the runner stays busy: {message}"))),
            },
            reply => {
                if let Some(id) = reply.ends() {
                    self.end(id, Update::Reply(reply));
                }
            }
        }
    }

    fn end(&mut self, id: u64, update: Update) {
        if let Some(request) = self.0.remove(&id) {
            request.tell(update);
        }
    }

    /// The connection has ended, so what the runner had is due again.
    pub fn take_back(&mut self, why: &str) {
        self.0.retain(|_, request| {
            request.losses += u32::from(request.due.replace(0).is_none());
            let is_kept = request.losses < MOST_LOSSES;
            request.tell(match is_kept {
                true => Update::Waits(None),
                false => Update::Lost(format!("the connection was lost {MOST_LOSSES} times over this request: {why}")),
            });
            is_kept
        });
    }

    pub fn give_up(&mut self, why: &str) {
        std::mem::take(&mut self.0).values().for_each(|request| request.tell(Update::Lost(why.into())));
    }
}

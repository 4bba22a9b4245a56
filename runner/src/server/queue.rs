//! Whose job a device takes next. It knows no clocks and no workers.
//!
//! Clients take turns: a client's second job comes after everybody's first, and a client goes to the
//! back of a device's line whenever a job of its own starts or ends there.

use std::collections::HashMap;

pub type ClientId = u64;

/// Tickets are handed out in rising order.
pub type Ticket = u64;

#[derive(Clone, Copy)]
pub struct Bounds {
    /// Jobs that one device runs at once.
    pub device_workers: usize,
    /// Jobs that one client runs at once, on all devices together.
    pub client_workers: usize,
    /// Jobs that wait for one device.
    pub length: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// 1 is next.
    Waiting(u32),
    Running,
    /// The line was full.
    TurnedAway,
}

struct Entry {
    ticket: Ticket,
    client: ClientId,
    device: String,
    in_line_since: u64,
}

pub struct Queue {
    bounds: Bounds,
    /// In the order of their tickets.
    waiting: Vec<Entry>,
    running: Vec<Entry>,
    events: u64,
}

impl Queue {
    pub fn new(bounds: Bounds) -> Self {
        Self { bounds, waiting: Vec::new(), running: Vec::new(), events: 0 }
    }

    /// A full line sheds the last job of whoever has most in it, so a flood shuts nobody else out.
    pub fn join(&mut self, client: ClientId, device: &str) -> Ticket {
        self.events += 1;
        let ticket = self.events;
        self.waiting.push(Entry { ticket, client, device: device.into(), in_line_since: ticket });
        self.start_what_can();
        let line: Vec<_> = self.in_turn().into_iter().filter(|&index| self.waiting[index].device == device).collect();
        if let Some(&last) = line.get(self.bounds.length) {
            self.waiting.remove(last);
        }
        ticket
    }

    /// For a job that has ended or is cancelled.
    pub fn leave(&mut self, ticket: Ticket) {
        self.waiting.retain(|entry| entry.ticket != ticket);
        if let Some(index) = self.running.iter().position(|entry| entry.ticket == ticket) {
            let ended = self.running.swap_remove(index);
            self.send_to_back(&ended);
            self.start_what_can();
        }
    }

    /// A ticket that is not here has left or was turned away.
    pub fn places(&self) -> HashMap<Ticket, Place> {
        let mut lengths: HashMap<&str, u32> = HashMap::new();
        let waiting = self.in_turn().into_iter().map(|index| {
            let entry = &self.waiting[index];
            (entry.ticket, Place::Waiting(*lengths.entry(&entry.device).and_modify(|length| *length += 1).or_insert(1)))
        });
        waiting.chain(self.running.iter().map(|entry| (entry.ticket, Place::Running))).collect()
    }

    fn in_turn(&self) -> Vec<usize> {
        let mut counts: HashMap<(ClientId, &str), usize> = HashMap::new();
        let ranks = self.waiting.iter().enumerate().map(|(index, entry)| {
            let round = *counts.entry((entry.client, &entry.device)).and_modify(|count| *count += 1).or_default();
            (round, entry.in_line_since, index)
        });
        let mut ranks: Vec<_> = ranks.collect();
        ranks.sort_unstable();
        ranks.into_iter().map(|(_, _, index)| index).collect()
    }

    fn can_start(&self, entry: &Entry) -> bool {
        self.running.iter().filter(|other| other.device == entry.device).count() < self.bounds.device_workers
            && self.running.iter().filter(|other| other.client == entry.client).count() < self.bounds.client_workers
    }

    fn start_what_can(&mut self) {
        while let Some(index) = self.in_turn().into_iter().find(|&index| self.can_start(&self.waiting[index])) {
            let started = self.waiting.remove(index);
            self.send_to_back(&started);
            self.running.push(started);
        }
    }

    fn send_to_back(&mut self, served: &Entry) {
        self.events += 1;
        for entry in self.waiting.iter_mut().filter(|it| it.client == served.client && it.device == served.device) {
            entry.in_line_since = self.events;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Place::{Running, TurnedAway, Waiting};

    fn queue(device_workers: usize, client_workers: usize, length: usize) -> Queue {
        Queue::new(Bounds { device_workers, client_workers, length })
    }

    fn places<const N: usize>(queue: &Queue, tickets: [Ticket; N]) -> [Place; N] {
        tickets.map(|ticket| queue.places().get(&ticket).copied().unwrap_or(TurnedAway))
    }

    #[test]
    fn clients_take_turns_however_many_jobs_each_has_sent() {
        let mut queue = queue(1, 1, 100);
        for client in [0, 0, 0, 0, 0, 1, 1, 1, 2] {
            queue.join(client, "gpu");
        }
        let mut served = Vec::new();
        while let Some(&Entry { ticket, client, .. }) = queue.running.first() {
            served.push(client);
            queue.leave(ticket);
        }
        assert_eq!(served, [0, 1, 2, 0, 1, 0, 1, 0, 0]);
    }

    #[test]
    fn a_client_holds_no_more_than_its_share_of_all_devices() {
        let mut queue = queue(2, 1, 100);
        let tickets = [(0, "a"), (0, "a"), (0, "b"), (1, "a"), (2, "a"), (3, "b")].map(|(by, on)| queue.join(by, on));
        assert_eq!(places(&queue, tickets), [Running, Waiting(1), Waiting(1), Running, Waiting(2), Running]);
        queue.leave(tickets[3]);
        assert_eq!(places(&queue, [tickets[1], tickets[4]]), [Waiting(1), Running]);
    }

    #[test]
    fn a_full_line_sheds_the_flood_and_not_the_newcomer() {
        let mut queue = queue(1, 1, 2);
        let flood = [0; 4].map(|client| queue.join(client, "gpu"));
        assert_eq!(places(&queue, flood), [Running, Waiting(1), Waiting(2), TurnedAway]);
        let [second, third] = [1, 2].map(|client| queue.join(client, "gpu"));
        assert_eq!(
            places(&queue, [flood[1], second, flood[2], third]),
            [Waiting(1), Waiting(2), TurnedAway, TurnedAway]
        );
    }

    #[test]
    fn those_behind_a_cancelled_job_move_up() {
        let mut queue = queue(1, 1, 100);
        let [_, cancelled, behind] = [0, 1, 2].map(|client| queue.join(client, "gpu"));
        queue.leave(cancelled);
        assert_eq!(places(&queue, [behind]), [Waiting(1)]);
    }
}

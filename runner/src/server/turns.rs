//! Lets jobs wait in the [`Queue`].

use super::queue::{Bounds, ClientId, Place, Queue, Ticket};
use std::collections::HashMap;
use std::sync::Mutex;
use tokio::sync::watch;

pub struct Turns(Mutex<(Queue, HashMap<Ticket, watch::Sender<Place>>)>);

/// A place in line, and then at the device. Dropping it gives that up.
pub struct Turn<'a> {
    turns: &'a Turns,
    ticket: Ticket,
    place: watch::Receiver<Place>,
}

impl Turns {
    pub fn new(bounds: Bounds) -> Self {
        Self(Mutex::new((Queue::new(bounds), HashMap::new())))
    }

    pub fn join(&self, client: ClientId, device: &str) -> Turn<'_> {
        let (teller, place) = watch::channel(Place::TurnedAway);
        let ticket = self.change(|queue, tellers| {
            let ticket = queue.join(client, device);
            tellers.insert(ticket, teller);
            ticket
        });
        Turn { turns: self, ticket, place }
    }

    fn change<T>(&self, change: impl FnOnce(&mut Queue, &mut HashMap<Ticket, watch::Sender<Place>>) -> T) -> T {
        let (queue, tellers) = &mut *self.0.lock().expect("nothing panics with the queue locked");
        let result = change(queue, tellers);
        let places = queue.places();
        for (ticket, teller) in tellers {
            let place = places.get(ticket).copied().unwrap_or(Place::TurnedAway);
            teller.send_if_modified(|told| std::mem::replace(told, place) != place);
        }
        result
    }
}

impl Turn<'_> {
    /// Tells each position on the way. `false` if the line was full.
    pub async fn comes(&mut self, mut tell: impl FnMut(u32)) -> bool {
        loop {
            let place = *self.place.borrow_and_update();
            let Place::Waiting(position) = place else { return place == Place::Running };
            tell(position);
            self.place.changed().await.expect("its teller goes only with the turn");
        }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.turns.change(|queue, tellers| {
            queue.leave(self.ticket);
            tellers.remove(&self.ticket);
        });
    }
}

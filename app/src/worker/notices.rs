//! What the work under way is waiting for, as the page shows it.

use super::post;
use crate::messages::{Aside, Post};
use std::cell::RefCell;
use std::collections::BTreeMap;

/// Nothing is said between two orders, since the page would take it for news of the next.
#[derive(Default)]
pub struct Notices(RefCell<Option<BTreeMap<String, String>>>);

impl Notices {
    pub async fn during<T>(&self, work: impl Future<Output = T>) -> T {
        self.0.replace(Some(BTreeMap::new()));
        let result = work.await;
        self.0.take();
        result
    }

    /// Takes the place of the last notice on that subject.
    pub fn set(&self, subject: &str, text: Option<String>) {
        let Some(all) = &mut *self.0.borrow_mut() else { return };
        let before = match text.clone() {
            Some(text) => all.insert(subject.into(), text),
            None => all.remove(subject),
        };
        if before != text {
            post(&Post::Aside(Aside::Waiting(all.values().cloned().collect())));
        }
    }
}

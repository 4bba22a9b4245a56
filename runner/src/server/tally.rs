//! Counts what each holder has of something scarce, such as connections or bytes.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard};

pub struct Tally<Holder> {
    most_each: usize,
    most_in_all: usize,
    held: Mutex<HashMap<Holder, usize>>,
}

/// Dropping it gives the amount back.
pub struct Share<Holder: Hash + Eq> {
    tally: Arc<Tally<Holder>>,
    holder: Holder,
    amount: usize,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Over {
    OwnLimit,
    CommonLimit,
}

impl<Holder: Hash + Eq> Tally<Holder> {
    pub fn new(most_each: usize, most_in_all: usize) -> Arc<Self> {
        Arc::new(Self { most_each, most_in_all, held: Mutex::default() })
    }

    pub fn take(self: &Arc<Self>, holder: Holder, amount: usize) -> Result<Share<Holder>, Over>
    where
        Holder: Copy,
    {
        let mut held = self.held();
        if held.get(&holder).unwrap_or(&0) + amount > self.most_each {
            return Err(Over::OwnLimit);
        }
        if held.values().sum::<usize>() + amount > self.most_in_all {
            return Err(Over::CommonLimit);
        }
        *held.entry(holder).or_default() += amount;
        Ok(Share { tally: Arc::clone(self), holder, amount })
    }

    pub fn total(&self) -> usize {
        self.held().values().sum()
    }

    fn held(&self) -> MutexGuard<'_, HashMap<Holder, usize>> {
        self.held.lock().expect("nothing panics with a tally locked")
    }
}

impl<Holder: Hash + Eq> Drop for Share<Holder> {
    fn drop(&mut self) {
        let mut held = self.tally.held();
        match held.get_mut(&self.holder) {
            Some(amount) if *amount > self.amount => *amount -= self.amount,
            _ => drop(held.remove(&self.holder)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_limits_hold_and_a_dropped_share_is_forgotten() {
        let tally = Tally::new(3, 4);
        let first = tally.take('a', 3).unwrap();
        assert_eq!(tally.take('a', 1).err(), Some(Over::OwnLimit));
        assert_eq!(tally.take('b', 2).err(), Some(Over::CommonLimit));
        drop(first);
        assert!(tally.held().is_empty());
        assert!(tally.take('b', 2).is_ok());
    }
}

//! Remembers who has touched each byte. Workgroups run one after another, so two records a byte are enough.

use crate::marks::numbered;
use std::collections::HashMap;

numbered! {
    /// Atomic updates of one kind leave the same value in any order, but for `Atomic` itself.
    Access { Plain, Atomic, Add, And, Or, Xor, Min, Max, UnsignedMin, UnsignedMax }
}

/// An invocation at one moment.
#[derive(Clone, Copy, Default)]
pub struct Moment {
    /// Counted from 1.
    pub group: u32,
    pub lane: u32,
    /// Goes up at each barrier.
    pub epoch: u32,
}

/// The reads or the writes of one byte.
#[derive(Clone, Copy, Default)]
struct Record {
    /// The latest workgroup's first access since its last barrier.
    first: Moment,
    line: u32,
    has_other_lane: bool,
    has_other_group: bool,
    /// Plain as soon as one was, and `Atomic` for a mixture.
    access: Option<Access>,
}

impl Record {
    fn is_unordered_with(&self, now: Moment) -> bool {
        let is_rival = self.first.epoch == now.epoch && (self.has_other_lane || self.first.lane != now.lane);
        self.access.is_some() && (self.has_other_group || self.first.group != now.group || is_rival)
    }

    fn add(&mut self, now: Moment, access: Access, line: u32) {
        if self.is_unordered_with(now) {
            self.has_other_group |= self.first.group != now.group;
            self.has_other_lane = true;
            self.access = self.access.map(|own| if own == access { own } else { own.min(access).min(Access::Atomic) });
        } else {
            *self = Self { first: now, line, access: Some(access), ..Self::default() };
        }
    }
}

const PAGE: usize = 256;

/// For one object, through one pass.
#[derive(Default)]
pub struct History {
    /// For each byte, its reads and its writes.
    pages: HashMap<usize, Box<[[Record; 2]; PAGE]>>,
}

pub enum Conflict {
    None,
    /// Among atomics, whose order decides what the byte holds.
    Order,
    /// With the access on this line.
    Race(u32),
}

impl History {
    fn records(&mut self, byte: usize) -> &mut [Record; 2] {
        &mut self.pages.entry(byte / PAGE).or_insert_with(|| Box::new([Default::default(); PAGE]))[byte % PAGE]
    }

    pub fn read(&mut self, byte: usize, now: Moment, access: Access, line: u32) -> Conflict {
        let [reads, writes] = self.records(byte);
        reads.add(now, access, line);
        let has_plain = access == Access::Plain || writes.access == Some(Access::Plain);
        if has_plain && writes.is_unordered_with(now) { Conflict::Race(writes.line) } else { Conflict::None }
    }

    /// Racing stores of one value do no harm.
    pub fn write(&mut self, byte: usize, now: Moment, access: Access, line: u32, changes: bool) -> Conflict {
        let [reads, writes] = self.records(byte);
        let has_plain = |record: &Record| access == Access::Plain || record.access == Some(Access::Plain);
        let conflict = match writes.is_unordered_with(now) {
            _ if reads.is_unordered_with(now) && has_plain(reads) => Conflict::Race(reads.line),
            true if has_plain(writes) && (changes || writes.access != Some(access)) => Conflict::Race(writes.line),
            true if !has_plain(writes) && (access == Access::Atomic || writes.access != Some(access)) => {
                Conflict::Order
            }
            _ => Conflict::None,
        };
        writes.add(now, access, line);
        conflict
    }
}

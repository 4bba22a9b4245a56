//! Data races: concurrent accesses to the same bytes, of which one writes and one is not atomic.
//!
//! Each grain of shared memory remembers its latest write and two reads. That is enough: if any earlier
//! read is concurrent with a write, one of the two is. A racing read gives poison, so it is undefined only
//! if its value is used. One that came before its write is poisoned in the next run, with hindsight.

use super::clock::{Horizon, Phase};
use super::findings::Race;
use super::memory::{Kind, read_bits};
use super::pointers::Spot;
use super::{Lane, Machine};
use crate::arithmetic::{Mark, Value};
use kerf_model::Doubt;
use std::collections::HashMap;
use std::ops::Range;

/// 10 bits of lane, 22 of instruction, 3 flags and 29 bits of phase. Zero is no access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access(u64);

const ATOMIC: u64 = 1 << 32;
/// The write did not change the bytes.
const SILENT: u64 = 1 << 33;
/// Others wrote the same value concurrently.
const ECHOED: u64 = 1 << 34;

impl Access {
    #[inline(always)]
    pub fn new(phase: Phase, pc: usize, lane: Lane) -> Self {
        Self(u64::from(phase) << 35 | (pc as u64) << 10 | u64::from(lane))
    }

    /// For one that was made with lane 0.
    #[inline(always)]
    pub fn by(self, lane: Lane) -> Self {
        Self(self.0 | u64::from(lane))
    }

    pub fn atomic(self) -> Self {
        Self(self.0 | ATOMIC)
    }

    #[inline(always)]
    pub fn lane(self) -> Lane {
        self.0 as Lane & 0x3ff
    }

    pub fn pc(self) -> usize {
        (self.0 as u32 >> 10) as usize
    }

    #[inline(always)]
    pub fn phase(self) -> Phase {
        (self.0 >> 35) as Phase
    }

    #[inline(always)]
    fn has(self, flag: u64) -> bool {
        self.0 & flag != 0
    }

    #[inline(always)]
    pub fn conflicts(self, later: Self, horizon: &Horizon) -> bool {
        horizon.is_concurrent(self.phase(), self.lane() == later.lane()) && self.0 & later.0 & ATOMIC == 0
    }
}

/// The invocations of the current workgroup that wrote one value to one place.
struct Echo {
    first: Access,
    last: Access,
    lanes: [u64; 16],
}

/// Each list has one entry for each grain, or none until it is needed.
#[derive(Default)]
pub struct Shadow {
    /// Whether this pass has several invocations and can write here.
    pub is_watched: bool,
    /// Whether hindsight knows of a write that races with an earlier read.
    pub has_foreseen: bool,
    grains: usize,
    writes: Vec<u64>,
    reads: Vec<[u64; 2]>,
    echoes: HashMap<usize, Echo>,
}

impl Shadow {
    pub fn watch(&mut self, is_watched: bool, grains: usize) {
        (self.is_watched, self.grains) = (is_watched, grains);
    }

    pub fn start_workgroup(&mut self) {
        if !self.echoes.is_empty() {
            self.echoes = HashMap::new();
        }
    }

    #[inline(always)]
    fn write_at(&self, grain: usize) -> Access {
        Access(self.writes.get(grain).copied().unwrap_or(0))
    }

    #[inline(always)]
    fn note_read(&mut self, grain: usize, read: Access, horizon: &Horizon) {
        if self.reads.is_empty() {
            self.reads = vec![[0; 2]; self.grains];
        }
        let [first, second] = &mut self.reads[grain];
        let earlier = Access(*first);
        // One from another workgroup is concurrent with all that is to come. A plain one outranks an atomic.
        if earlier.phase() < horizon.barrier && !horizon.is_concurrent(earlier.phase(), false) {
            *first = read.0;
        } else if earlier.has(ATOMIC) && !read.has(ATOMIC) {
            (*first, *second) = (read.0, *first);
        } else if earlier.lane() != read.lane() {
            *second = read.0;
        }
    }

    /// Notes a read, unless it may race.
    #[inline(always)]
    pub fn try_read(&mut self, grains: Range<usize>, read: Access, horizon: &Horizon) -> bool {
        for grain in grains {
            if self.has_foreseen || self.write_at(grain).conflicts(read, horizon) {
                return false;
            }
            self.note_read(grain, read, horizon);
        }
        true
    }

    #[inline(always)]
    fn note_write(&mut self, grain: usize, write: Access, is_silent: bool, horizon: &Horizon) {
        // Others may still see what it was before the earlier write.
        let since = if horizon.birth < horizon.workgroup { horizon.birth } else { horizon.barrier };
        let earlier = self.write_at(grain);
        let has_changed = earlier.phase() >= since && !earlier.has(SILENT);
        self.writes[grain] = write.0 | if is_silent && !has_changed { SILENT } else { 0 };
    }

    /// Notes a write, unless it may race.
    #[inline(always)]
    pub fn try_write(&mut self, grain: usize, write: Access, is_silent: bool, horizon: &Horizon) -> bool {
        if self.writes.is_empty() {
            self.writes = vec![0; self.grains];
        }
        let (earlier, [first, second]) = (self.write_at(grain), self.reads.get(grain).copied().unwrap_or_default());
        let is_contested = earlier.has(ECHOED)
            || earlier.conflicts(write, horizon)
            || Access(first).conflicts(write, horizon)
            || Access(second).conflicts(write, horizon);
        if !is_contested {
            self.note_write(grain, write, is_silent, horizon);
        }
        !is_contested
    }

    /// Whether the reader has itself written the value, or waited for one that has.
    fn has_seen_echo(&self, grain: usize, read: Access, horizon: &Horizon) -> bool {
        let lane = usize::from(read.lane());
        self.echoes
            .get(&grain)
            .is_some_and(|it| it.lanes[lane / 64] >> (lane % 64) & 1 != 0 || !it.first.conflicts(read, horizon))
    }

    fn note_echo(&mut self, grain: usize, write: Access, horizon: &Horizon) {
        let earlier = self.write_at(grain);
        self.writes[grain] |= ECHOED;
        for write in [earlier, write].into_iter().filter(|write| write.phase() >= horizon.workgroup) {
            let echo = self.echoes.entry(grain).or_insert(Echo { first: write, last: write, lanes: [0; 16] });
            echo.last = write;
            echo.lanes[usize::from(write.lane()) / 64] |= 1 << (write.lane() % 64);
        }
    }
}

impl Machine<'_, '_> {
    #[inline(always)]
    fn horizon_at(&self, spot: Spot) -> Horizon {
        self.ledger.clock.horizon(self.regions[spot.variable].kind == Kind::Buffer)
    }

    /// Rules out the rarer ways in which two accesses can be in order.
    fn truly_races(&mut self, earlier: Access, later: Access, spot: Spot, size: usize) -> bool {
        let clock = &self.ledger.clock;
        if clock.subgroup_orders(earlier.phase(), [earlier.lane(), later.lane()], self.subgroup_size) {
            return false;
        }
        if !clock.may_have_published(earlier.phase()) {
            return true;
        }
        // A lock makes it legal, but leaves open who came first.
        self.may_write(spot.variable, spot.at..spot.at + size, Doubt::AtomicOrder, later.lane());
        self.regions[spot.variable].cells.observed = true;
        false
    }

    /// Returns poison for a read that races.
    #[inline(always)]
    pub(super) fn check_read(&mut self, read: Access, spot: Spot, size: usize) -> Mark {
        let (horizon, region) = (self.horizon_at(spot), &mut self.regions[spot.variable]);
        if region.shadow.try_read(region.marks.grains(spot.at, size), read, &horizon) {
            return Mark::Exact;
        }
        self.racing_read(read, spot, size, &horizon)
    }

    #[inline(never)]
    fn racing_read(&mut self, read: Access, spot: Spot, size: usize, horizon: &Horizon) -> Mark {
        let mut mark = Mark::Exact;
        for grain in self.regions[spot.variable].marks.grains(spot.at, size) {
            let shadow = &mut self.regions[spot.variable].shadow;
            shadow.note_read(grain, read, horizon);
            let write = shadow.write_at(grain);
            let is_harmless = write.has(SILENT) || (write.has(ECHOED) && shadow.has_seen_echo(grain, read, horizon));
            if write.conflicts(read, horizon) && self.truly_races(write, read, spot, size) {
                let race = if is_harmless { Race::SameValue } else { Race::Read };
                mark = mark.join(self.race(race, spot, read, (write, None)));
            }
            if let Some((write, workgroup)) = self.ledger.hindsight.write_after(spot.variable, grain, read, horizon) {
                mark = mark.join(self.race(Race::Read, spot, read, (write, Some(workgroup))));
            }
        }
        mark
    }

    /// Returns what the memory then holds.
    #[inline(always)]
    pub(super) fn check_write(&mut self, write: Access, spot: Spot, size: usize, mut value: Value) -> Value {
        let (horizon, region) = (self.horizon_at(spot), &mut self.regions[spot.variable]);
        let is_silent = read_bits(&region.bytes, spot.at, size) == value.bits
            && !matches!(region.marks.get(spot.at, size), Mark::Unwritten);
        for grain in region.marks.grains(spot.at, size) {
            if self.regions[spot.variable].shadow.try_write(grain, write, is_silent, &horizon) {
                continue;
            }
            if self.racing_write(write, (spot, size, grain), is_silent, &horizon) {
                let old = self.regions[spot.variable].marks.get(spot.at, size);
                value = if old == value.mark { value } else { value.depending_on(old) };
            } else {
                self.regions[spot.variable].shadow.note_write(grain, write, is_silent, &horizon);
            }
        }
        value
    }

    /// Returns whether it only repeats a concurrent write.
    #[inline(never)]
    fn racing_write(
        &mut self,
        write: Access,
        (spot, size, grain): (Spot, usize, usize),
        is_silent: bool,
        horizon: &Horizon,
    ) -> bool {
        let shadow = &self.regions[spot.variable].shadow;
        let (earlier, reads) = (shadow.write_at(grain), shadow.reads.get(grain).copied().unwrap_or_default());
        let echo = shadow.echoes.get(&grain).map_or([earlier; 2], |echo| [echo.first, echo.last]);
        let rival = [earlier, echo[0], echo[1]].into_iter().find(|rival| rival.conflicts(write, horizon));
        if let Some(read) = reads.map(Access).into_iter().find(|read| read.conflicts(write, horizon))
            && self.truly_races(read, write, spot, size)
        {
            self.race(if is_silent { Race::SameValue } else { Race::Read }, spot, read, (write, None));
            if !is_silent {
                self.ledger.hindsight.learn_write(spot.variable, grain, write, *horizon, self.workgroup);
            }
        }
        if let Some(rival) = rival
            && self.truly_races(rival, write, spot, size)
        {
            self.race(if is_silent { Race::SameWrites } else { Race::Writes }, spot, write, (rival, None));
            if is_silent {
                self.regions[spot.variable].shadow.note_echo(grain, write, horizon);
                return true;
            }
        }
        self.regions[spot.variable].shadow.echoes.remove(&grain);
        false
    }
}

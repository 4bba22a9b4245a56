//! What a run learns about atomics too late to mark the values that they have already returned.
//!
//! The first invocation to draw a ticket cannot know that others will follow. So the facts are kept
//! here, and the job runs again with them, until a run learns nothing new.

use super::atomics::Phase;
use super::memory::Smear;
use crate::arithmetic::{Bound, Mark};
use crate::ir::VariableId;
use std::collections::HashMap;

/// After this many runs, or facts, all that atomics return is taken to be doubtful.
const MOST_RUNS: u32 = 3;
const MOST_CONTESTS: usize = 1 << 20;

/// An atomic, and the phase in which invocations compete for it.
pub type Contest = (VariableId, usize, Phase);

#[derive(Default)]
pub struct Hindsight {
    /// With the most that the atomic can hold in any order, where that is known.
    contests: HashMap<Contest, Option<u64>>,
    smears: HashMap<(Phase, VariableId), Smear>,
    runs: u32,
    learned: bool,
    doubts_everything: bool,
}

impl Hindsight {
    pub fn learn_contest(&mut self, contest: Contest, most: Option<u64>) {
        if self.contests.len() >= MOST_CONTESTS {
            self.learned = true;
            return;
        }
        let known = self.contests.entry(contest).or_insert_with(|| {
            self.learned = true;
            most
        });
        let merged = known.zip(most).map(|(known, most)| known.max(most));
        self.learned |= std::mem::replace(known, merged) != merged;
    }

    pub fn learn_smear(&mut self, pass: Phase, variable: VariableId, smear: &Smear) {
        self.learned |= self.smears.entry((pass, variable)).or_default().widen(smear);
    }

    /// The mark of what an atomic returns, given that of the value in memory.
    pub fn judge(&self, (variable, at, phase): Contest, pass: Phase, stored: Mark) -> Mark {
        if self.doubts_everything {
            return stored.join(Mark::ATOMIC_ORDER);
        }
        if self.runs == 0 {
            return stored;
        }
        let mark = self.smears.get(&(pass, variable)).map_or(stored, |smear| smear.cover(at, stored));
        match [pass, phase].iter().find_map(|&phase| self.contests.get(&(variable, at, phase))) {
            Some(&Some(most)) if mark.is_certain() => Mark::ATOMIC_ORDER.bounded(Bound::up_to(most)),
            Some(_) => mark.join(Mark::ATOMIC_ORDER),
            None => mark,
        }
    }

    pub fn asks_for_another_run(&mut self) -> bool {
        let again = std::mem::take(&mut self.learned) && !self.doubts_everything;
        self.runs += 1;
        self.doubts_everything = self.runs >= MOST_RUNS || self.contests.len() >= MOST_CONTESTS;
        again
    }
}

//! What a run learns too late to mark the values that it has already read.
//!
//! The first invocation to draw a ticket cannot know that others will follow, nor a reader that a racing
//! write is to come. So the facts are kept here, and the job runs again with them, until a run learns
//! nothing new.

use super::clock::{Horizon, Phase};
use super::races::Access;
use super::smears::Smears;
use crate::arithmetic::{Mark, Value, integer_between};
use crate::ir::VariableId;
use kerf_model::{Doubt, Scalar};
use std::collections::{HashMap, HashSet};

/// After this many runs, or contests, all that atomics return is taken to be open.
const MOST_RUNS: u32 = 4;
const MOST_FACTS: usize = 1 << 20;
const MOST_WRITES_TO_ONE_PLACE: usize = 64;

/// An atomic, and the phase in which invocations compete for it.
pub type Contest = (VariableId, usize, Phase);

/// A write that races with an earlier read.
struct Foreseen {
    write: Access,
    horizon: Horizon,
    workgroup: u64,
}

/// Memory is known by its variable and its [birth](Horizon::birth).
#[derive(Default)]
pub struct Hindsight {
    /// With the most that the atomic can hold in any order, where that is known.
    contests: HashMap<Contest, Option<u64>>,
    smears: HashMap<(VariableId, Phase), Smears>,
    writes: HashMap<(VariableId, Phase, usize), Vec<Foreseen>>,
    raced: HashSet<(VariableId, Phase)>,
    runs: u32,
    learned: bool,
    doubts_everything: bool,
}

impl Hindsight {
    pub fn learn_contest(&mut self, contest: Contest, most: Option<u64>) {
        if self.contests.len() >= MOST_FACTS {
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

    pub fn learn_smears(&mut self, variable: VariableId, birth: Phase, smears: &Smears) {
        for (bytes, why) in smears.iter() {
            self.learned |= self.smears.entry((variable, birth)).or_default().add(bytes, why);
        }
    }

    /// Every run makes the same accesses, so the first finds them all.
    pub fn learn_write(&mut self, variable: VariableId, grain: usize, write: Access, horizon: Horizon, workgroup: u64) {
        if self.runs == 0 && self.writes.len() < MOST_FACTS {
            let known = self.writes.entry((variable, horizon.birth, grain)).or_default();
            if known.len() < MOST_WRITES_TO_ONE_PLACE {
                known.push(Foreseen { write, horizon, workgroup });
            }
            self.raced.insert((variable, horizon.birth));
            self.learned = true;
        }
    }

    /// What a variable starts with: its smears, and whether a write will race with an earlier read.
    pub fn foresee(&self, variable: VariableId, birth: Phase) -> (Smears, bool) {
        if self.runs == 0 {
            return Default::default();
        }
        (self.smears.get(&(variable, birth)).cloned().unwrap_or_default(), self.raced.contains(&(variable, birth)))
    }

    /// A write that is to come and races with this read, and its workgroup.
    pub fn write_after(
        &self,
        variable: VariableId,
        grain: usize,
        read: Access,
        now: &Horizon,
    ) -> Option<(Access, u64)> {
        let known = self.writes.get(&(variable, now.birth, grain)).filter(|_| self.runs > 0)?;
        let found =
            known.iter().find(|it| read.phase() <= it.write.phase() && read.conflicts(it.write, &it.horizon))?;
        Some((found.write, found.workgroup))
    }

    /// What an atomic returns, given the value in memory.
    pub fn judge(&self, (variable, at, phase): Contest, pass: Phase, ty: Scalar, stored: Value) -> Value {
        let unordered = stored.depending_on(Mark::Open(Doubt::AtomicOrder));
        if self.runs == 0 || self.doubts_everything {
            return if self.doubts_everything { unordered } else { stored };
        }
        match [pass, phase].iter().find_map(|&phase| self.contests.get(&(variable, at, phase))) {
            Some(&Some(most)) if stored.mark.is_certain() => {
                integer_between(ty, stored.bits, (0, most.into()), Doubt::AtomicOrder)
            }
            Some(_) => unordered,
            None => stored,
        }
    }

    pub fn asks_for_another_run(&mut self) -> bool {
        let again = std::mem::take(&mut self.learned) && !self.doubts_everything;
        if again {
            self.runs += 1;
            self.doubts_everything = self.runs >= MOST_RUNS || self.contests.len() >= MOST_FACTS;
        }
        again
    }
}

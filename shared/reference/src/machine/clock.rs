//! What happens before what. Accesses that nothing puts in order are *concurrent*.

use super::Lane;
use crate::ir::Memories;

/// A stretch of a workgroup's run. Later ones are larger, throughout the job, and none is zero.
pub type Phase = u32;

/// Where one kind of memory was last put in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Horizon {
    /// What came before is over and done with: the start of the pass, or of the workgroup for its own memory.
    pub birth: Phase,
    /// What came before was done by another workgroup.
    pub workgroup: Phase,
    pub barrier: Phase,
}

impl Horizon {
    #[inline(always)]
    pub fn is_concurrent(&self, phase: Phase, is_same_lane: bool) -> bool {
        if phase >= self.barrier { !is_same_lane } else { phase >= self.birth && phase < self.workgroup }
    }
}

#[derive(Clone, Copy)]
struct Started {
    phase: Phase,
    /// Its latest fence.
    fence: Phase,
}

#[derive(Default)]
pub struct Clock {
    pub now: Phase,
    /// A phase that no workgroup has, which stands for the whole pass.
    pub pass: Phase,
    /// Of this pass, in order.
    workgroups: Vec<Started>,
    of_workgroup_memory: Phase,
    of_buffers: Phase,
    /// What fences have asked the next barrier to order as well.
    fenced: Memories,
    /// For each subgroup, its latest barrier of its own. Empty if there was none.
    of_subgroups: Vec<Phase>,
    latest_atomic: Phase,
}

impl Clock {
    fn tick(&mut self) -> Phase {
        self.now += 1;
        self.now
    }

    pub fn start_pass(&mut self) {
        self.pass = self.tick();
        self.workgroups.clear();
    }

    pub fn start_workgroup(&mut self) {
        self.barrier(Memories { workgroup: true, buffers: true });
        self.workgroups.push(Started { phase: self.now, fence: 0 });
        self.of_subgroups.clear();
    }

    pub fn barrier(&mut self, memories: Memories) {
        let (now, fenced) = (self.tick(), std::mem::take(&mut self.fenced));
        if memories.workgroup || fenced.workgroup {
            self.of_workgroup_memory = now;
        }
        if memories.buffers || fenced.buffers {
            self.of_buffers = now;
        }
    }

    pub fn subgroup_barrier(&mut self, subgroup: usize) {
        self.of_subgroups.resize(self.of_subgroups.len().max(subgroup + 1), 0);
        self.of_subgroups[subgroup] = self.tick();
    }

    pub fn fence(&mut self, memories: Memories) {
        self.fenced.workgroup |= memories.workgroup;
        self.fenced.buffers |= memories.buffers;
        let now = self.tick();
        self.workgroups.last_mut().into_iter().for_each(|current| current.fence = now);
    }

    pub fn atomic(&mut self) {
        self.latest_atomic = self.now;
    }

    #[inline(always)]
    pub fn horizon(&self, is_buffer: bool) -> Horizon {
        let workgroup = self.workgroups.last().map_or(self.pass, |current| current.phase);
        match is_buffer {
            true => Horizon { birth: self.pass, workgroup, barrier: self.of_buffers },
            false => Horizon { birth: workgroup, workgroup, barrier: self.of_workgroup_memory },
        }
    }

    /// The place in this pass's order of the workgroup that had that phase.
    pub fn workgroup_at(&self, phase: Phase) -> usize {
        self.workgroups.partition_point(|started| started.phase <= phase).saturating_sub(1)
    }

    /// Whether a barrier of their common subgroup has come since one of the two lanes made an access.
    pub fn subgroup_orders(&self, phase: Phase, lanes: [Lane; 2], size: u32) -> bool {
        let [first, second] = lanes.map(|lane| usize::from(lane) / size as usize);
        first == second
            && phase >= self.horizon(false).workgroup
            && self.of_subgroups.get(first).is_some_and(|&barrier| phase < barrier)
    }

    /// Whether an access may have been handed on by a release, an atomic and an acquire. Which atomic
    /// it was is not followed, so a race between workgroups that use fences can be missed.
    pub fn may_have_published(&self, phase: Phase) -> bool {
        let (theirs, Some(ours)) = (self.workgroups[self.workgroup_at(phase)], self.workgroups.last()) else {
            return false;
        };
        theirs.fence > phase && ours.fence != 0 && self.latest_atomic > phase && self.latest_atomic >= ours.phase
    }
}

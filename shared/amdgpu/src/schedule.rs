//! Gives the waves of a dispatch their turns, always in the same order.

use crate::Error;
use crate::control::Next;
use crate::dispatch::Grid;
use crate::instruction::{Instruction, Program};
use crate::memory::{JUNK, Memory};
use crate::wave::{LANES, VECTORS, Wave};

/// Instructions in a turn. Turns end so that a wave that waits for another in a loop lets it run.
const TURN: usize = 4096;
/// A workgroup that has had so many turns may be waiting for a later one, which is then started beside it.
const PATIENCE: u64 = 64;
const MOST_RESIDENT_BYTES: usize = 256 << 20;

/// Sees each instruction that is run.
pub trait Observer {
    fn before(&mut self, _wave: &Wave, _instruction: &Instruction) {}
    fn after(&mut self, _wave: &Wave, _text: &str) {}
}

impl Observer for () {}

struct Workgroup {
    id: [u32; 3],
    shared: Vec<u8>,
    /// Those that have not ended.
    waves: Vec<Wave>,
}

/// `started` counts the waves of all dispatches.
pub fn run(
    grid: &Grid,
    program: &Program,
    memory: &mut Memory,
    started: &mut u64,
    observer: &mut impl Observer,
) -> Result<(), Error> {
    let [width, height, depth] = grid.workgroups;
    let mut ids = (0..depth).flat_map(|z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])));
    let workgroup_bytes = grid.shared_bytes + grid.waves_in_workgroup() * LANES * (grid.scratch_bytes + 4 * VECTORS);
    let (mut resident, mut turns) = (Vec::new(), 0);
    loop {
        let has_room = (resident.len() + 1) * workgroup_bytes <= MOST_RESIDENT_BYTES;
        if (resident.is_empty() || (turns >= PATIENCE && has_room))
            && let Some(id) = ids.next()
        {
            let waves = (0..grid.waves_in_workgroup()).map(|index| grid.wave(id, index, *started + index as u64));
            resident.push(Workgroup { id, shared: vec![JUNK; grid.shared_bytes], waves: waves.collect() });
            *started += grid.waves_in_workgroup() as u64;
            turns = 0;
        }
        if resident.is_empty() {
            return Ok(());
        }
        for workgroup in &mut resident {
            workgroup.take_turn(program, memory, observer)?;
            turns += 1;
        }
        resident.retain(|workgroup| !workgroup.waves.is_empty());
    }
}

impl Workgroup {
    fn take_turn(&mut self, program: &Program, memory: &mut Memory, observer: &mut impl Observer) -> Result<(), Error> {
        for wave in self.waves.iter_mut().filter(|wave| !wave.is_at_barrier) {
            for _ in 0..TURN {
                let index = wave.next;
                let instruction = program.instruction(index)?;
                observer.before(wave, instruction);
                let next = instruction.execute(wave, &mut self.shared, memory);
                wave.next = match next.map_err(|error| program.blame(index, self.id, error))? {
                    Next::Following => index + 1,
                    Next::Address(to) => program.index_of(to).map_err(|error| program.blame(index, self.id, error))?,
                };
                observer.after(wave, program.text(index));
                wave.steps += 1;
                if wave.is_at_barrier || wave.has_ended {
                    break;
                }
            }
        }
        // A barrier does not wait for waves that have ended.
        self.waves.retain(|wave| !wave.has_ended);
        if self.waves.iter().all(|wave| wave.is_at_barrier) {
            self.waves.iter_mut().for_each(|wave| wave.is_at_barrier = false);
        }
        Ok(())
    }
}

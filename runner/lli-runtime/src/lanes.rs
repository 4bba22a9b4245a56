//! Runs the invocations of a pass, one at a time. Those that wait for each other have a thread each.

use crate::exchange::{self, Offer};
use crate::machine::machine;
use crate::marks::Fault;
use std::cell::RefCell;
use std::sync::mpsc::{Receiver, Sender, channel};

const STACK_BYTES: usize = 1 << 20;

/// Why an invocation has given up its turn.
#[derive(Clone, Copy)]
pub enum Pause {
    /// With its line.
    Barrier(u32),
    Exchange(Offer),
    End,
}

/// A number and its mark.
pub type Marked = (u64, u32);

#[derive(Default)]
pub struct Lane {
    /// As [`crate::Id`] orders them.
    pub ids: [u32; 8],
    /// Its private objects, oldest first.
    pub stack: Vec<usize>,
    /// Of the number that it was last handed.
    pub mark: u32,
    /// A digest of the loop heads and calls that it has passed.
    pub path: u64,
    turns: Option<(Sender<Pause>, Receiver<Marked>)>,
}

thread_local! {
    pub static LANE: RefCell<Lane> = RefCell::default();
}

pub fn pause(why: Pause) -> Marked {
    LANE.with_borrow(|lane| {
        let (pauses, turns) = lane.turns.as_ref().expect("a kernel that waits is given threads");
        pauses.send(why).expect("the scheduler outlives its lanes");
        turns.recv().expect("the scheduler outlives its lanes")
    })
}

/// The rewriter lays it out as nine words.
#[repr(C)]
pub struct Pass {
    workgroups: [u32; 3],
    size: [u32; 3],
    packet: u32,
    wave: u32,
    has_waiting: u32,
}

fn places([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}

pub fn dispatch(kernel: extern "C" fn(), pass: &Pass) {
    machine().begin_pass();
    for [i, j, k] in places(pass.workgroups) {
        machine().begin_group();
        let lanes = places(pass.size).zip(0..).map(|([x, y, z], index)| Lane {
            ids: [x, y, z, i, j, k, pass.packet, index % pass.wave],
            ..Lane::default()
        });
        if pass.has_waiting != 0 {
            run_side_by_side(kernel, lanes, pass.wave as usize);
            continue;
        }
        for (lane, index) in lanes.zip(0..) {
            machine().now.lane = index;
            LANE.set(lane);
            kernel();
        }
    }
}

fn run_side_by_side(kernel: extern "C" fn(), lanes: impl Iterator<Item = Lane>, wave_size: usize) {
    let (pauses, paused) = channel();
    let start = |lane: Lane| {
        let ((turn, turns), pauses) = (channel(), pauses.clone());
        let run = move || {
            turns.recv().expect("the scheduler outlives its lanes");
            LANE.set(Lane { turns: Some((pauses.clone(), turns)), ..lane });
            kernel();
            pauses.send(Pause::End).expect("the scheduler outlives its lanes");
        };
        if std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run).is_err() {
            machine().stop(Fault::TooLarge, 0, 0);
        }
        turn
    };
    let turns: Vec<Sender<Marked>> = lanes.map(start).collect();
    let resume = |index: usize, answer: Marked| {
        machine().now.lane = index as u32;
        turns[index].send(answer).expect("it has not ended");
        paused.recv().expect("a lane always says why it stops")
    };
    loop {
        let mut all: Vec<Pause> = (0..turns.len()).map(|index| resume(index, (0, 0))).collect();
        for (number, wave) in all.chunks_mut(wave_size).enumerate() {
            let mut is_in_step = true;
            while wave.iter().any(|pause| matches!(pause, Pause::Exchange(_))) {
                let offer = |pause: &Pause| if let Pause::Exchange(offer) = pause { Some(*offer) } else { None };
                let mut offers: Vec<Option<Offer>> = wave.iter().map(offer).collect();
                offers.resize(wave_size, None);
                is_in_step &= exchange::is_one_operation(&offers);
                for lane in (0..wave.len()).filter(|&lane| offers[lane].is_some()) {
                    wave[lane] = resume(number * wave_size + lane, exchange::answer(&offers, lane, is_in_step));
                }
            }
        }
        let barrier = |pause: &Pause| if let Pause::Barrier(line) = pause { Some(*line) } else { None };
        let Some(line) = all.iter().find_map(barrier) else { return };
        if all.iter().any(|pause| barrier(pause) != Some(line)) {
            machine().stop(Fault::Barrier, line, 0);
        }
        machine().now.epoch += 1;
    }
}

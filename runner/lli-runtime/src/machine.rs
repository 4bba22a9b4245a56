//! The memory of a run, and the invocation whose turn it is.

use crate::marks::{Fault, Taint};
use crate::races::{Access, Conflict, History, Moment};
use crate::wire::{END_FILE, Kind, Object, START_FILE, State, Stop};
use std::ops::Range;
use std::sync::{LazyLock, Mutex, MutexGuard};

const OFFSET_BITS: u32 = 40;
/// An object starts in the middle of its range of addresses, so that a pointer may also lie before it.
const START: i64 = 1 << (OFFSET_BITS - 1);
/// A read this near to a buffer lands in the guard bytes that every target gives it.
const GUARD_BYTES: i64 = 4096;
/// More than a device gives one invocation.
const MOST_PRIVATE_BYTES: u64 = 1 << 20;

pub fn address(object: usize) -> u64 {
    (object as u64) << OFFSET_BITS | START as u64
}

/// The object and the offset in it.
pub fn locate(address: u64) -> (usize, i64) {
    ((address >> OFFSET_BITS) as usize, (address & ((1 << OFFSET_BITS) - 1)) as i64 - START)
}

#[derive(Default)]
pub struct Machine {
    pub state: State,
    /// One for each object that the run started with.
    histories: Vec<History>,
    free: Vec<usize>,
    pub now: Moment,
}

/// Only one invocation runs at a time, so nothing ever waits here.
pub fn machine() -> MutexGuard<'static, Machine> {
    static MACHINE: LazyLock<Mutex<Machine>> = LazyLock::new(|| {
        let state = std::fs::read(START_FILE).ok().and_then(|bytes| State::from_bytes(&bytes));
        let state = state.expect("kerf has written the objects");
        let histories = state.objects.iter().map(|_| History::default()).collect();
        Mutex::new(Machine { state, histories, ..Machine::default() })
    });
    MACHINE.lock().expect("a panic ends the process")
}

impl Machine {
    pub fn end(&mut self) -> ! {
        self.state.objects.truncate(self.histories.len());
        std::process::exit(i32::from(std::fs::write(END_FILE, self.state.to_bytes()).is_err()))
    }

    pub fn stop(&mut self, fault: Fault, line: u32, detail: u64) -> ! {
        self.state.stop = Some(Stop { fault, line, detail });
        self.end()
    }

    pub fn begin_pass(&mut self) {
        self.histories.fill_with(History::default);
    }

    pub fn begin_group(&mut self) {
        self.now.group += 1;
        for (object, history) in self.state.objects.iter_mut().zip(&mut self.histories) {
            if object.kind == Kind::Shared {
                object.set_marks(0..object.bytes.len(), Taint::Uninitialised.at(0));
                *history = History::default();
            }
        }
    }

    pub fn allocate(&mut self, size: u64, line: u32) -> usize {
        if size > MOST_PRIVATE_BYTES || self.state.objects.len() >> (64 - OFFSET_BITS) > 0 {
            self.stop(Fault::TooLarge, line, 0);
        }
        let mut object = Object::new(Kind::Private, vec![0; size as usize]);
        object.set_marks(0..size as usize, Taint::Uninitialised.at(line));
        let Some(index) = self.free.pop() else {
            self.state.objects.push(object);
            return self.state.objects.len() - 1;
        };
        self.state.objects[index] = object;
        index
    }

    pub fn release(&mut self, index: usize) {
        self.state.objects[index] = Object::new(Kind::Private, Vec::new());
        self.free.push(index);
    }

    pub fn span(&self, address: u64, size: u64) -> Option<(usize, Range<usize>)> {
        let (index, offset) = locate(address);
        let start = usize::try_from(offset).ok()?;
        let end = start.checked_add(size.try_into().ok()?)?;
        (end <= self.state.objects.get(index)?.bytes.len()).then_some((index, start..end))
    }

    /// Each byte with its mark.
    pub fn read(&mut self, address: u64, size: u64, access: Access, line: u32) -> Vec<(u8, u32)> {
        let Some((index, range)) = self.span(address, size) else { return self.read_outside(address, size, line) };
        if self.state.objects[index].kind != Kind::Constant
            && let Some(history) = self.histories.get_mut(index)
        {
            for byte in range.clone() {
                if let Conflict::Race(other) = history.read(byte, self.now, access, line) {
                    self.stop(Fault::Race, line, other.into());
                }
            }
        }
        let Object { bytes, marks, .. } = &self.state.objects[index];
        // Shared memory was declared on no line in particular.
        let placed = |mark: u32| if mark == Taint::Uninitialised.at(0) { Taint::Uninitialised.at(line) } else { mark };
        range.map(|at| (bytes[at], marks.get(at).copied().map_or(0, placed))).collect()
    }

    pub fn is_near_buffer(&self, address: u64, size: u64) -> bool {
        let (index, offset) = locate(address);
        self.state.objects.get(index).is_some_and(|object| {
            let end = offset.saturating_add_unsigned(size);
            object.kind == Kind::Buffer && offset >= -GUARD_BYTES && end <= object.bytes.len() as i64 + GUARD_BYTES
        })
    }

    /// A compiler cannot know where a buffer ends, so a read just past it does harm only if its value is used.
    fn read_outside(&mut self, address: u64, size: u64, line: u32) -> Vec<(u8, u32)> {
        if !self.is_near_buffer(address, size) {
            self.stop(Fault::Read, line, address);
        }
        if self.state.stray_read == 0 {
            self.state.stray_read = line;
        }
        vec![(0, Taint::OutOfBounds.at(line)); size as usize]
    }

    pub fn write(&mut self, address: u64, values: &[(u8, u32)], access: Access, line: u32) {
        let Some((index, range)) = self.span(address, values.len() as u64) else {
            self.stop(Fault::Write, line, address)
        };
        if self.state.objects[index].kind == Kind::Constant {
            self.stop(Fault::Constant, line, address);
        }
        for (at, &(byte, mut mark)) in range.zip(values) {
            let object = &mut self.state.objects[index];
            let (changes, old_mark) = (object.bytes[at] != byte, object.marks.get(at).copied().unwrap_or(0));
            match self.histories.get_mut(index).map(|history| history.write(at, self.now, access, line, changes)) {
                Some(Conflict::Race(other)) => self.stop(Fault::Race, line, other.into()),
                Some(Conflict::Order) => mark = mark.max(old_mark).max(Taint::AtomicOrder.at(line)),
                _ => {}
            }
            (object.bytes[at], object.is_written) = (byte, true);
            object.set_marks(at..at + 1, mark);
        }
    }
}

//! The two files in `lli`'s folder: the objects at the start, and how the run ended.

use crate::marks::{Fault, numbered};

pub const START_FILE: &str = "start";
pub const END_FILE: &str = "end";

numbered! {
    Kind {
        /// One of the case's, which the kernel gets a pointer to.
        Buffer,
        Variable,
        Constant,
        /// LDS, which each workgroup finds uninitialised.
        Shared,
        Private,
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object {
    pub kind: Kind,
    pub bytes: Vec<u8>,
    /// One for each byte, or none while all are 0.
    pub marks: Vec<u32>,
    pub is_written: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stop {
    pub fault: Fault,
    pub line: u32,
    /// The mark of what was used, the line of a race's other access, or the address.
    pub detail: u64,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct State {
    /// The first stands for the null pointer.
    pub objects: Vec<Object>,
    pub stop: Option<Stop>,
    /// The worst mark of an open number that chose a branch or an address.
    pub sway: u32,
    /// The line of the first read just outside a buffer, or 0.
    pub stray_read: u32,
}

impl Object {
    pub fn new(kind: Kind, bytes: Vec<u8>) -> Self {
        Self { kind, bytes, marks: Vec::new(), is_written: false }
    }

    pub fn set_marks(&mut self, range: std::ops::Range<usize>, mark: u32) {
        if mark != 0 && self.marks.is_empty() {
            self.marks = vec![0; self.bytes.len()];
        }
        self.marks.get_mut(range).unwrap_or_default().fill(mark);
    }
}

impl State {
    pub fn to_bytes(&self) -> Vec<u8> {
        let words = |words: &[u64]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>();
        let stop = self.stop.map_or([u64::MAX, 0, 0], |it| [it.fault as u64, it.line.into(), it.detail]);
        let mut all = [words(&stop), words(&[self.sway.into(), self.stray_read.into()])].concat();
        for Object { kind, bytes, marks, is_written } in &self.objects {
            all.extend(words(&[*kind as u64, (*is_written).into(), bytes.len() as u64, marks.len() as u64]));
            all.extend(bytes);
            all.extend(marks.iter().flat_map(|mark| mark.to_le_bytes()));
        }
        all
    }

    pub fn from_bytes(mut rest: &[u8]) -> Option<Self> {
        fn word(rest: &mut &[u8]) -> Option<u64> {
            Some(u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?))
        }
        let rest = &mut rest;
        let (fault, line, detail) = (word(rest)?, word(rest)? as u32, word(rest)?);
        let stop = Fault::numbered(fault as u32).map(|fault| Stop { fault, line, detail });
        let mut state = Self { stop, sway: word(rest)? as u32, stray_read: word(rest)? as u32, objects: Vec::new() };
        while !rest.is_empty() {
            let (kind, is_written) = (Kind::numbered(word(rest)? as u32)?, word(rest)? != 0);
            let (size, marked) = (word(rest)? as usize, word(rest)? as usize);
            let bytes = rest.split_off(..size)?.to_vec();
            let marks =
                rest.split_off(..marked.checked_mul(4)?)?.as_chunks().0.iter().map(|it| u32::from_le_bytes(*it));
            state.objects.push(Object { kind, bytes, marks: marks.collect(), is_written });
        }
        Some(state)
    }
}

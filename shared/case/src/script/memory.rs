//! Follows the bytes of a script's buffers through the buffers of a job.
//!
//! A store is bytes that never change: what the script gave, or what one dispatch left. A script's
//! buffer is a patchwork of stores, so writing and copying move nothing. Bytes are transferred only
//! when a dispatch needs them, or is about to overwrite a store that is still wanted.
//!
//! Offsets count from the start of a script's buffer, which no command changes for any byte.

use super::expectation::Expectation;
use super::pipeline::{Use, View};
use super::segments::Segments;
use kerf_model::limits::{self, Limit};
use kerf_model::{Binding, Buffer, Scalar, Slot, Space, Span, Transfer};
use kerf_script::{Script, ScriptError};
use std::collections::HashSet;
use std::ops::Range;

/// `REPEAT` and rectangles let a short script ask for a lot.
const STEPS: Limit = Limit { most: 1 << 25, unit: "numbers to check and pieces to copy" };
const BUFFERS: Limit = Limit { most: 4096, unit: "buffers and states of buffers" };

pub type Result<T> = std::result::Result<T, ScriptError>;

pub struct Memory<'a> {
    pub script: &'a Script,
    /// The one that is being played.
    pub command: Span,
    /// For each buffer of the script.
    pub contents: Vec<Segments>,
    pub stores: Vec<Store>,
    pub buffers: Vec<JobBuffer>,
    mirrors: Vec<Mirror>,
    names: HashSet<String>,
    /// For the next dispatch.
    transfers: Vec<Transfer>,
    runs: usize,
    steps: u64,
    bytes: u64,
    /// Of the stores that have an expectation.
    pub expected_bytes: u64,
}

pub struct Store {
    /// The script's buffer that it began in.
    pub owner: usize,
    pub range: Range<usize>,
    /// Whether the script gave its bytes, and no dispatch.
    pub is_given: bool,
    /// Those bytes, but for a buffer's first ones until they are needed.
    given: Option<Vec<u8>>,
    /// The buffer of the job that has it.
    pub place: Option<usize>,
    /// Whether it must outlive its place in its own buffer.
    pub is_kept: bool,
    pub expectation: Option<Expectation>,
}

pub struct JobBuffer {
    pub buffer: Buffer,
    /// The script's buffer and the part of it that this stands for.
    pub view: View,
    /// The one type of number that a shader declares in it.
    pub scalar: Option<Scalar>,
}

/// The buffer of the job that dispatches get for a view.
struct Mirror {
    buffer: usize,
    holds: Segments,
    /// What the last dispatch left in it, and after how many runs.
    own: Option<(usize, usize)>,
}

impl<'a> Memory<'a> {
    pub fn new(script: &'a Script) -> Self {
        let first = |(owner, buffer): (usize, &kerf_script::Buffer)| Store::given(owner, 0..buffer.size as usize, None);
        Self {
            script,
            command: Span::default(),
            contents: (0..script.buffers.len()).map(Segments::new).collect(),
            stores: script.buffers.iter().enumerate().map(first).collect(),
            buffers: Vec::new(),
            mirrors: Vec::new(),
            names: HashSet::new(),
            transfers: Vec::new(),
            runs: 0,
            steps: 0,
            bytes: 0,
            expected_bytes: 0,
        }
    }

    pub fn malformed(&self, cause: impl Into<String>) -> ScriptError {
        ScriptError::malformed(self.command, cause)
    }

    pub fn spend(&mut self, steps: u64) -> Result<()> {
        self.steps = self.steps.saturating_add(steps);
        STEPS.check(self.steps).map_err(|cause| self.malformed(cause))
    }

    pub fn write(&mut self, buffer: usize, offset: usize, bytes: &[u8]) {
        let range = offset..offset + bytes.len();
        self.contents[buffer].set(range.clone(), self.stores.len());
        self.stores.push(Store::given(buffer, range, Some(bytes.to_vec())));
    }

    pub fn copy(&mut self, from: usize, to: usize) -> Result<()> {
        for (_, store) in self.pieces(from, 0..self.script.buffers[from].size as usize)? {
            self.stores[store].is_kept = true;
        }
        self.contents[to] = self.contents[from].clone();
        Ok(())
    }

    /// The stores that have that part of a script's buffer now.
    pub fn pieces(&mut self, buffer: usize, range: Range<usize>) -> Result<Vec<(Range<usize>, usize)>> {
        let pieces = if range.is_empty() { Vec::new() } else { self.contents[buffer].within(range) };
        self.spend(16 * pieces.len() as u64).map(|()| pieces)
    }

    /// Part of a store that the script gave.
    pub fn given(&mut self, store: usize, range: Range<usize>) -> &[u8] {
        let Store { owner, range: whole, given, .. } = &mut self.stores[store];
        let bytes = given.get_or_insert_with(|| self.script.buffers[*owner].bytes());
        &bytes[range.start - whole.start..range.end - whole.start]
    }

    /// One dispatch: what to bind, and what to copy before it.
    pub fn run(&mut self, uses: &[Use]) -> Result<(Vec<Binding>, Vec<Transfer>)> {
        let (mut bindings, mut written) = (Vec::new(), Vec::new());
        for used @ &Use { slot, element, space, .. } in uses {
            let buffer = if space == Space::Immediate {
                self.push_constants(used)?
            } else {
                let mirror = self.mirror(used)?;
                written.extend(Some(mirror).filter(|mirror| space == Space::ReadWrite && !written.contains(mirror)));
                self.mirrors[mirror].buffer
            };
            bindings.push(Binding { buffer, slot, element, space });
        }
        self.runs += 1;
        for mirror in written {
            self.preserve(mirror)?;
            let (store, place) = (self.stores.len(), self.mirrors[mirror].buffer);
            let JobBuffer { buffer, view: View { buffer: owner, range, .. }, .. } = &mut self.buffers[place];
            buffer.space = Space::ReadWrite;
            self.contents[*owner].set(range.clone(), store);
            self.stores.push(Store {
                is_given: false,
                place: Some(place),
                ..Store::given(*owner, range.clone(), None)
            });
            self.mirrors[mirror] = Mirror { buffer: place, holds: Segments::new(store), own: Some((store, self.runs)) };
        }
        Ok((bindings, std::mem::take(&mut self.transfers)))
    }

    /// They are part of a dispatch's command, so no transfer can fill them.
    fn push_constants(&mut self, used: &Use) -> Result<usize> {
        let size = used.view.range.len().max(used.declared_size).next_multiple_of(4);
        limits::SHARED_BYTES.check(size as u64).map_err(|_| self.malformed("no device has so many push constants"))?;
        self.spend(size as u64)?;
        let mut bytes = vec![0; size];
        for (range, store) in self.pieces(used.view.buffer, used.view.range.clone())? {
            if !self.stores[store].is_given {
                return Err(ScriptError::unsupported(self.command, "push constants that an earlier run wrote"));
            }
            bytes[range.clone()].copy_from_slice(self.given(store, range));
        }
        let is_same = |it: &JobBuffer| it.buffer.space == Space::Immediate && it.buffer.bytes == bytes;
        if let Some(known) = self.buffers.iter().position(is_same) {
            return Ok(known);
        }
        let index = self.allocate(used.view.clone(), "")?;
        let buffer = &mut self.buffers[index].buffer;
        (buffer.space, buffer.bytes) = (Space::Immediate, bytes);
        Ok(index)
    }

    /// The view's mirror, with what the script's buffer holds now.
    fn mirror(&mut self, used: &Use) -> Result<usize> {
        let View { buffer: owner, range: whole, .. } = &used.view;
        let known = self.mirrors.iter().position(|mirror| self.buffers[mirror.buffer].view == used.view);
        self.spend(self.mirrors.len() as u64 / 16)?;
        let mirror = known.unwrap_or(self.mirrors.len());
        if known.is_none() {
            let index = self.allocate(used.view.clone(), "")?;
            let JobBuffer { buffer, scalar, .. } = &mut self.buffers[index];
            (buffer.slot, *scalar) = (used.slot, used.scalar);
            buffer.space = if used.space == Space::Uniform { Space::Uniform } else { Space::ReadOnly };
            self.mirrors.push(Mirror { buffer: index, holds: Segments::new(usize::MAX), own: None });
        }
        let to = self.mirrors[mirror].buffer;
        for (range, store) in self.pieces(*owner, whole.clone())? {
            if self.mirrors[mirror].holds.within(range.clone()) == [(range.clone(), store)] {
                continue;
            }
            let to_offset = range.start - whole.start;
            if known.is_none() && self.stores[store].is_given {
                let mut bytes = std::mem::take(&mut self.buffers[to].buffer.bytes);
                bytes[to_offset..][..range.len()].copy_from_slice(self.given(store, range.clone()));
                self.buffers[to].buffer.bytes = bytes;
            } else {
                self.preserve(mirror)?;
                let (from, from_offset) = (self.place(store)?, range.start - self.stores[store].range.start);
                self.transfers.push(Transfer { from, from_offset, to, to_offset, bytes: range.len() });
            }
            self.mirrors[mirror].holds.set(range, store);
        }
        Ok(mirror)
    }

    /// Before a mirror changes, what is wanted of it moves to a buffer of its own.
    fn preserve(&mut self, mirror: usize) -> Result<()> {
        let Mirror { buffer: from, own, .. } = self.mirrors[mirror];
        let Some((store, runs)) = own.filter(|&(store, _)| self.stores[store].is_kept) else { return Ok(()) };
        let view = View { texture: None, ..self.buffers[from].view.clone() };
        let bytes = view.range.len();
        let to = self.allocate(view, &format!("@{runs}"))?;
        self.buffers[to].scalar = self.buffers[from].scalar;
        self.transfers.push(Transfer { from, from_offset: 0, to, to_offset: 0, bytes });
        (self.stores[store].place, self.mirrors[mirror].own) = (Some(to), None);
        Ok(())
    }

    /// The buffer of the job that has a store. What the script gave gets one when it is first asked for.
    pub fn place(&mut self, store: usize) -> Result<usize> {
        let Store { owner, range, place, .. } = &self.stores[store];
        if let Some(place) = *place {
            return Ok(place);
        }
        let range = range.clone();
        let place = self.allocate(View { buffer: *owner, range: range.clone(), texture: None }, "@given")?;
        self.buffers[place].buffer.bytes = self.given(store, range).to_vec();
        self.stores[store].place = Some(place);
        Ok(place)
    }

    fn allocate(&mut self, view: View, suffix: &str) -> Result<usize> {
        self.bytes += view.range.len() as u64;
        let within = limits::BUFFER_BYTES.check(self.bytes).and(BUFFERS.check(self.buffers.len() as u64 + 1));
        within.map_err(|cause| self.malformed(cause))?;
        let offset = if view.range.start > 0 { format!("+{}", view.range.start) } else { String::new() };
        let plain = format!("{}{offset}{suffix}", self.script.buffers[view.buffer].name);
        let numbered = (self.buffers.len()..).map(|number| format!("{plain}#{number}"));
        let name = [plain.clone()].into_iter().chain(numbered).find(|name| self.names.insert(name.clone()));
        let (name, bytes) = (name.expect("the numbers do not end"), vec![0; view.range.len()]);
        let buffer = Buffer { name, slot: Slot::default(), space: Space::ReadOnly, bytes, texture: view.texture };
        self.buffers.push(JobBuffer { buffer, view, scalar: None });
        Ok(self.buffers.len() - 1)
    }
}

impl Store {
    fn given(owner: usize, range: Range<usize>, given: Option<Vec<u8>>) -> Self {
        Self { owner, range, is_given: true, given, place: None, is_kept: false, expectation: None }
    }
}

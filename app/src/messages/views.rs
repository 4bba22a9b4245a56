//! What the page asks for in order to draw, and gets.

use super::Source;
use kerf_verdict::{Row, Strip};
use serde::{Deserialize, Serialize};

/// Some rows of one buffer of the last examination.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct WindowQuery {
    /// An index into the report's buffers.
    pub buffer: usize,
    pub only_differences: bool,
    pub skip: u64,
    pub take: u64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Window {
    pub rows: Vec<Row>,
    /// The elements around the first row, one to a tile.
    pub around: Strip,
}

/// How many tiles a line of a heat map has at most.
pub const TILES: u64 = 32;
pub const OVERVIEW_TILES: u64 = 64;

/// One number of an output.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Element {
    pub buffer: String,
    pub offset: u64,
}

#[derive(Serialize, Deserialize)]
pub struct TraceOrder {
    pub source: Source,
    pub element: Element,
    pub subgroup_size: Option<u32>,
}

/// How `ref` came by an element.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Traced {
    /// Which invocation wrote it, in a sentence.
    pub summary: String,
    pub lines: Vec<u32>,
    pub seen: Vec<Seen>,
}

/// One expression in that invocation, as `values.ts` takes it: with offsets in UTF-16 units.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    pub from: usize,
    pub to: usize,
    pub values: Vec<String>,
    pub count: usize,
}

/// A finding, written up.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct WriteUp {
    pub markdown: String,
    /// The reproducer, or why the case has none for a browser.
    pub html: Result<String, String>,
}

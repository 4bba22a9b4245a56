//! The control-flow graphs of a listing, laid out for drawing.
//!
//! ```text
//! text --read--> blocks --grid--> a row and a column for each --draw--> boxes and lines
//! ```
//!
//! A character is 1 wide, and a line of text 2 high.

mod draw;
mod grid;
mod read;

use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FlowGraph {
    pub function: String,
    pub width: f32,
    pub height: f32,
    pub blocks: Vec<FlowBlock>,
    pub edges: Vec<FlowEdge>,
}

/// A box, from its top left corner, that holds the label and the summary.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FlowBlock {
    pub label: String,
    /// Up to three short lines.
    pub summary: Vec<String>,
    /// Of the listing, counted from 0.
    pub lines: Range<usize>,
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub height: f32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FlowEdge {
    pub kind: EdgeKind,
    /// From the bottom of one block to the top of another, through no block.
    pub points: Vec<(f32, f32)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EdgeKind {
    Next,
    True,
    False,
    Case,
    /// To the start of a loop.
    Back,
}

/// One for each function of a [listing](crate::Module::listing) that has a body, the entry points first.
pub fn flow_graphs(listing_text: &str) -> Vec<FlowGraph> {
    let mut functions = read::functions(listing_text);
    functions.sort_by_key(|function| !function.is_entry);
    functions.iter().map(|function| draw::graph(function, &grid::Grid::new(&function.blocks))).collect()
}

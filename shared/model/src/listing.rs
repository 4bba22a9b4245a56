//! A kernel in another form, tied line by line to the case.

use crate::{Compiler, Resources};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub text: String,
    /// For each line of `text`, the line of the case's text that it comes from, counted from 1, or else 0.
    /// Empty if the format has no map.
    pub lines: Vec<u32>,
    pub resources: Vec<Resources>,
    pub compiler: Option<Compiler>,
}

impl Listing {
    /// One with no map.
    pub fn plain(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    /// Adds one line to a listing that has a map.
    pub fn push(&mut self, line: &str, origin: u32) {
        self.text.extend([line, "\n"]);
        self.lines.push(origin);
    }

    /// Adds an empty line, unless it would be the first or follow another.
    pub fn push_gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.push("", 0);
        }
    }
}

/// One after another, with an empty line between them.
impl FromIterator<Listing> for Listing {
    fn from_iter<I: IntoIterator<Item = Listing>>(parts: I) -> Self {
        let (mut whole, mut has_map) = (Self::default(), false);
        for mut part in parts {
            has_map |= !part.lines.is_empty();
            whole.push_gap();
            part.lines.resize(part.text.lines().count(), 0);
            part.text.lines().zip(part.lines).for_each(|(line, origin)| whole.push(line, origin));
            whole.resources.extend(part.resources);
            whole.compiler = whole.compiler.or(part.compiler);
        }
        if !has_map {
            whole.lines.clear();
        }
        whole
    }
}

/// Finds the lines of many places in one text.
pub struct LineIndex(Vec<usize>);

impl LineIndex {
    pub fn new(text: &str) -> Self {
        Self(text.match_indices('\n').map(|(at, _)| at).collect())
    }

    /// Counted from 1.
    pub fn line(&self, offset: usize) -> u32 {
        self.0.partition_point(|&end| end < offset) as u32 + 1
    }
}

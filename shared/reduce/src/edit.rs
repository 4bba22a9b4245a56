//! Changes to a kernel's text, and its size.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

/// Replacements that only make sense together. None overlaps another.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Edit(pub Vec<(Range<usize>, String)>);

impl Edit {
    pub fn replace(range: Range<usize>, text: impl Into<String>) -> Self {
        Self(vec![(range, text.into())])
    }

    pub fn remove(range: Range<usize>) -> Self {
        Self::replace(range, "")
    }

    #[must_use]
    pub fn and(mut self, range: Range<usize>, text: impl Into<String>) -> Self {
        self.0.push((range, text.into()));
        self
    }

    pub fn touches(&self, other: &Range<usize>) -> bool {
        self.0.iter().any(|(range, _)| range.start < other.end && other.start < range.end)
    }

    /// Equal for the same change to the same line, wherever that has moved.
    pub fn identity(&self, text: &str) -> u64 {
        let mut hasher = DefaultHasher::new();
        for (range, new) in &self.0 {
            let line = text[..range.start].rfind('\n').map_or(0, |at| at + 1);
            (text[line..range.start].trim_start(), &text[range.clone()], new).hash(&mut hasher);
        }
        hasher.finish()
    }
}

/// Makes the edits, but for any that overlaps an earlier one. Insertions at one place keep their order.
pub fn apply<'a>(text: &str, edits: impl IntoIterator<Item = &'a Edit>) -> String {
    let mut taken = BTreeMap::<(usize, usize, usize), &str>::new();
    for Edit(changes) in edits {
        let is_free = |range: &Range<usize>| {
            taken.range(..(range.end, 0, 0)).next_back().is_none_or(|(it, _)| it.1 <= range.start)
        };
        if changes.iter().all(|(range, _)| is_free(range)) {
            changes.iter().for_each(|(range, new)| _ = taken.insert((range.start, range.end, taken.len()), new));
        }
    }
    let (mut result, mut done) = (String::with_capacity(text.len()), 0);
    for ((start, end, _), new) in taken {
        result.extend([&text[done..start.max(done)], new]);
        done = end.max(done);
    }
    result + &text[done..]
}

/// Words and single punctuation marks.
pub fn count_tokens(text: &str) -> usize {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let starts = text.chars().scan(' ', |last, c| Some((std::mem::replace(last, c), c)));
    starts.filter(|&(last, c)| !(c.is_whitespace() || (is_word(last) && is_word(c)))).count()
}

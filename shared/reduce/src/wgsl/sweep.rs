//! Removes what an edit has left unused, so that it costs no runs of its own.

use super::format::format;
use super::outline::{Action, Kind, Outline};
use crate::edit::{self, Edit};
use std::collections::{HashMap, HashSet};

/// A compiler can fail on code that nothing uses, so the more thorough ways are not always safe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sweep {
    Nothing,
    /// Only what holds no code.
    Gentle,
    Thorough,
}

impl Sweep {
    /// `roots` are the functions that must stay. Gives up on text that does not parse.
    pub fn tidy(self, text: &str, roots: &[String]) -> Option<String> {
        if self == Self::Nothing {
            return Some(format(text));
        }
        let mut text = text.to_owned();
        loop {
            let outline = Outline::new(&text)?;
            let edits: Vec<_> =
                self.unused_items(&outline, roots).into_iter().chain(self.unused_locals(&outline)).collect();
            if edits.is_empty() {
                return Some(format(&text));
            }
            text = edit::apply(&text, &edits);
        }
    }

    fn unused_items(self, outline: &Outline, roots: &[String]) -> Vec<Edit> {
        let by_name: HashMap<&str, usize> =
            outline.items.iter().enumerate().map(|(id, item)| (item.name.as_str(), id)).collect();
        let is_root = |id: &usize| {
            let item = &outline.items[*id];
            let holds_code = match item.kind {
                Kind::Function { .. } => item.body.len() > 1 || outline.expressions_in(&item.place).count() > 1,
                Kind::Structure => false,
                _ => item.name.is_empty() || outline.expressions_in(&item.place).count() > 1,
            };
            roots.contains(&item.name) || (self == Self::Gentle && holds_code)
        };
        let mut waiting: Vec<usize> = (0..outline.items.len()).filter(is_root).collect();
        let mut used = HashSet::new();
        while let Some(id) = waiting.pop() {
            if used.insert(id) {
                waiting.extend(outline.words_in(&outline.items[id].place).filter_map(|word| by_name.get(word)));
            }
        }
        let unused = outline.items.iter().enumerate().filter(|(id, _)| !used.contains(id));
        unused.map(|(_, item)| Edit::remove(item.place.clone())).collect()
    }

    /// From the end, so that a chain of them goes at once.
    fn unused_locals(self, outline: &Outline) -> Vec<Edit> {
        let (mut removed, mut edits) = (HashSet::new(), Vec::new());
        for (id, statement) in outline.statements.iter().enumerate().rev() {
            let is_removable = match statement.action {
                Action::Declare(local) => {
                    let (local, rest) =
                        (&outline.locals[local], statement.place.end..outline.items[statement.item].place.end);
                    let is_value = statement.expressions.iter().all(|&it| outline.expressions[it].operands.is_empty());
                    // A constant may be named in a type or a `case`, where the outline does not look.
                    local.uses.iter().all(|&it| removed.contains(&outline.expressions[it].statement))
                        && (is_value || (self == Self::Thorough && !outline.has_effects(&statement.place)))
                        && (local.binding != super::outline::Binding::Const
                            || !outline.words_in(&rest).any(|word| word == local.name))
                }
                Action::Block => statement.blocks[0].is_empty(),
                _ => false,
            };
            if is_removable && !outline.is_header(id) {
                removed.insert(Some(id));
                edits.push(Edit::remove(statement.place.clone()));
            }
        }
        edits
    }
}

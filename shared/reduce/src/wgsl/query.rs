//! Questions about an outline that several passes ask.

use super::outline::{Action, Expression, Form, Item, Kind, Outline, Place};
use kerf_reference::wgsl_syntax::Class;
use std::collections::HashSet;

pub fn contains(outer: &Place, inner: &Place) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

impl<'a> Outline<'a> {
    pub fn item(&self, name: &str) -> Option<&Item> {
        self.items.iter().find(|item| item.name == name)
    }

    pub fn is_function(&self, name: &str) -> bool {
        self.item(name).is_some_and(|item| matches!(item.kind, Kind::Function { .. }))
    }

    pub fn words_in(&self, place: &Place) -> impl Iterator<Item = &'a str> {
        let source = self.source;
        self.tokens_in(place).iter().filter(|token| token.class == Class::Word).map(move |token| token.text(source))
    }

    /// A name that the module does not have, like this one.
    pub fn fresh_name(&self, wish: &str, taken: &HashSet<String>) -> String {
        let is_free =
            |name: &String| !taken.contains(name) && !self.words_in(&(0..self.source.len())).any(|word| word == name);
        (1..)
            .map(|count| if count == 1 { wish.into() } else { format!("{wish}{count}") })
            .find(is_free)
            .unwrap_or_default()
    }

    /// The expressions within a place, each before its parts.
    pub fn expressions_in(&self, place: &Place) -> impl Iterator<Item = (usize, &Expression)> {
        let first = self.expressions.partition_point(|it| it.place.start < place.start);
        let place = place.clone();
        self.expressions.iter().enumerate().skip(first).take_while(move |(_, it)| it.place.start < place.end)
    }

    /// `a.b[i]`, from its `a` or `a.b`.
    pub fn whole_access(&self, mut id: usize) -> usize {
        while let Some(parent) = self.expressions[id].parent
            && self.expressions[parent].form == Form::Access
            && self.expressions[parent].operands[0] == id
        {
            id = parent;
        }
        id
    }

    /// Whether the variable that this name stands for may be written here.
    pub fn is_written(&self, name: usize) -> bool {
        let whole = self.whole_access(name);
        let Expression { parent, statement, .. } = self.expressions[whole];
        match (parent, statement.map(|it| &self.statements[it])) {
            (Some(parent), _) => self.expressions[parent].form == Form::Unary { takes_address: true },
            (None, Some(statement)) => {
                matches!(statement.action, Action::Assign { .. }) && statement.expressions[0] == whole
            }
            (None, None) => false,
        }
    }

    /// Whether evaluating it can do more than give a value.
    pub fn has_effects(&self, place: &Place) -> bool {
        let acts = |name: &str| self.is_function(name) || name.starts_with("atomic") || name == "workgroupUniformLoad";
        self.expressions_in(place).any(|(_, it)| matches!(&it.form, Form::Call(name) if acts(name)))
    }

    /// An expression's text, fit to stand in for another.
    pub fn text_in_place_of(&self, new: usize, old: usize) -> String {
        let text = self.text(&self.expressions[new].place);
        let is_loose = matches!(self.expressions[new].form, Form::Binary | Form::Unary { .. });
        if is_loose && self.needs_parentheses(old) { format!("({text})") } else { text.into() }
    }

    /// Whether an operator in this one's place would have to be in parentheses.
    pub fn needs_parentheses(&self, id: usize) -> bool {
        self.expressions[id].parent.map(|it| &self.expressions[it]).is_some_and(|parent| match parent.form {
            Form::Binary | Form::Unary { .. } => true,
            Form::Access => parent.operands[0] == id,
            _ => false,
        })
    }

    pub fn is_header(&self, statement: usize) -> bool {
        self.statements[statement]
            .parent
            .is_some_and(|parent| self.statements[parent].header.contains(&Some(statement)))
    }

    /// The block that a statement is in. One in the header of a `for` is in none.
    pub fn siblings(&self, statement: usize) -> &[usize] {
        let own = &self.statements[statement];
        let Some(parent) = own.parent else { return &self.items[own.item].body };
        self.statements[parent].blocks.iter().find(|block| block.contains(&statement)).map_or(&[], Vec::as_slice)
    }

    /// From the first statement of a block to its last.
    pub fn place_of(&self, block: &[usize]) -> Place {
        let ends = block.first().zip(block.last());
        ends.map_or(0..0, |(&first, &last)| self.statements[first].place.start..self.statements[last].place.end)
    }

    /// A part of a list, with the comma after it.
    pub fn with_comma(&self, place: &Place) -> Place {
        place.start..place.end + usize::from(self.source[place.end..].starts_with(','))
    }
}

//! Guesses where names are declared. A wrong guess costs a compile or a gain, since the targets have the last word.

use super::lex::{Kind, words};
use super::tree::{ATTRIBUTES, Run, Tree};
use kerf_model::Language;
use std::collections::HashSet;

const BEFORE_VALUES: [&str; 9] = ["return", "else", "case", "goto", "do", "sizeof", "if", "while", "switch"];
const QUALIFIERS: [&str; 10] =
    ["const", "volatile", "global", "local", "constant", "private", "__global", "__local", "__constant", "__private"];
const TYPES: [&str; 10] = ["void", "bool", "char", "short", "int", "long", "float", "double", "unsigned", "signed"];

/// An entry point as its definition names it: `scale` of `math::scale<float>`.
pub fn plain_name(entry: &str) -> &str {
    words(entry.split('<').next().unwrap_or(entry)).last().unwrap_or(entry)
}

impl<'a> Tree<'a> {
    /// Whether it is a word, and no member.
    pub fn is_name(&self, at: usize) -> bool {
        self.is(at, Kind::Word)
            && ![".", "->", "::"].contains(&self.before(at))
            && !self.text(at).starts_with(['.', '@'])
            && !TYPES.contains(&self.text(at))
            && !ATTRIBUTES.contains(&self.text(at))
    }

    fn follows_type(&self, at: usize) -> bool {
        at > 0 && self.is(at - 1, Kind::Word) && !BEFORE_VALUES.contains(&self.before(at))
    }

    /// The name that this token all but surely declares. In PTX, writing a register counts.
    pub fn declared(&self, at: usize) -> Option<&'a str> {
        if self.directive(at) == Some("define") {
            return words(self.text(at)).nth(1);
        }
        if !self.is_name(at) || !["=", ";", ",", "(", ")", "[", "{", ":"].contains(&self.text(at + 1)) {
            return None;
        }
        let stars = (0..at).rev().take_while(|&it| ["*", "&"].contains(&self.text(it))).count();
        let is_declared = match self.language {
            Language::Wgsl => self.follows_type(at) || self.text(at + 1) == ":",
            Language::Ptx => self.follows_type(at) && !self.before(at).starts_with('@') || self.text(at + 1) == ":",
            _ if stars == 0 => self.follows_type(at) && !QUALIFIERS.contains(&self.before(at)),
            _ => TYPES.contains(&self.before(at - stars)) || at > stars && self.follows_type(at - stars - 1),
        };
        is_declared.then(|| self.text(at))
    }

    fn may_declare(&self, at: usize) -> bool {
        let is_c = !matches!(self.language, Language::Wgsl | Language::Ptx);
        self.declared(at).is_some()
            || self.follows_type(at)
            || is_c && ["*", "&", ">", ">>", "}"].contains(&self.before(at))
            || is_c && self.before(at) == "," && !["(", ")"].contains(&self.text(at + 1))
            || self.language == Language::Wgsl && self.before(at) == ">"
    }

    /// What a statement declares for those after it.
    pub fn exports(&self, run: &Run) -> Vec<&'a str> {
        match self.function(run) {
            Some((name, _)) if !(run.start..name).any(|at| self.text(at) == "operator") => vec![self.text(name)],
            Some(_) => Vec::new(),
            None => self.units(run.clone()).iter().filter_map(|unit| self.declared(unit.start)).collect(),
        }
    }

    pub fn mentions(&self, name: &str, run: Run) -> Vec<usize> {
        run.filter(|&at| self.text(at) == name && self.is_name(at)).collect()
    }

    /// Those of the names that are used, and declared nowhere.
    pub fn dangling(&self, names: &HashSet<String>) -> HashSet<String> {
        let (mut used, mut declared) = (HashSet::new(), HashSet::new());
        for at in self.all() {
            declared.extend(self.declared(at));
            let is_in_own_scope = self.before(at) == "::" && names.contains(self.before(at - 1));
            // Only WGSL, and a label, may use a name before its declaration.
            if (self.is_name(at) || is_in_own_scope) && used.insert(self.text(at)) && self.may_declare(at) {
                declared.insert(self.text(at));
            }
        }
        used.difference(&declared).filter_map(|&name| names.get(name).cloned()).collect()
    }
}

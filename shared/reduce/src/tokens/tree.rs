//! A kernel's brackets and statements, found without a grammar. Any text has them, valid or not.

use super::lex::{Kind, Token, is_word_part, lex, words};
use crate::edit::Edit;
use kerf_model::Language;
use std::ops::Range;

pub const CONTROL: [&str; 7] = ["if", "else", "for", "while", "do", "switch", "loop"];
pub const ATTRIBUTES: [&str; 4] = ["__attribute__", "__launch_bounds__", "__declspec", "__align__"];
const TYPE_STARTS: [&str; 5] = ["struct", "class", "union", "enum", "typedef"];

/// Indices of tokens.
pub type Run = Range<usize>;

pub struct Statement {
    pub run: Run,
    /// How many blocks are around it.
    pub depth: usize,
    /// Whether it is outside every function and type.
    pub is_item: bool,
    /// Where the block around it ends.
    pub scope_end: usize,
}

pub struct Tree<'a> {
    pub source: &'a str,
    pub language: Language,
    pub tokens: Vec<Token>,
    /// Outer ones first.
    pub statements: Vec<Statement>,
    /// For each opening bracket that is closed.
    closers: Vec<Option<usize>>,
    /// For each brace that opens statements, and not a list of values.
    opens_block: Vec<bool>,
}

impl<'a> Tree<'a> {
    pub fn new(source: &'a str, language: Language) -> Self {
        let tokens = lex(source, language);
        let (closers, opens_block) = (vec![None; tokens.len()], vec![false; tokens.len()]);
        let mut tree = Self { source, language, tokens, statements: Vec::new(), closers, opens_block };
        tree.match_brackets();
        tree.split(tree.all(), 0, true);
        let mut next = 0;
        while let Some(Statement { run, depth, is_item, .. }) = tree.statements.get(next) {
            let (depth, holds_items) = (depth + 1, *is_item && tree.is_namespace(run));
            for block in tree.blocks_within(run.clone()) {
                tree.split(block, depth, holds_items);
            }
            next += 1;
        }
        tree
    }

    fn match_brackets(&mut self) {
        let (mut open, mut last_end) = (Vec::new(), 0);
        for at in self.all() {
            let opener = match self.text(at) {
                "(" | "[" | "{" => {
                    open.push(at);
                    continue;
                }
                ";" => {
                    last_end = at;
                    continue;
                }
                ")" => "(",
                "]" => "[",
                "}" => "{",
                _ => continue,
            };
            let Some(start) = open.pop_if(|start| self.text(*start) == opener) else { continue };
            self.closers[start] = Some(at);
            let is_empty_body = at == start + 1 && !["=", ",", "(", "{", "return"].contains(&self.before(start));
            let has_block_head = [")", "else", "do"].contains(&self.before(start)) && self.text(at + 1) != ";";
            if opener == "{" && (last_end > start || is_empty_body || has_block_head || self.language == Language::Wgsl)
            {
                (self.opens_block[start], last_end) = (true, at);
            }
        }
    }

    fn split(&mut self, scope: Run, depth: usize, is_item: bool) {
        let mut start = scope.start;
        for unit in self.units(scope.clone()) {
            if unit.end == scope.end || self.ends_statement(start, &unit) {
                self.statements.push(Statement { run: start..unit.end, depth, is_item, scope_end: scope.end });
                start = unit.end;
            }
        }
    }

    fn ends_statement(&self, start: usize, unit: &Run) -> bool {
        let (first, next, is_wgsl) = (self.text(start), self.text(unit.end), self.language == Language::Wgsl);
        if self.opens_block[unit.start] {
            let is_type = !is_wgsl && TYPE_STARTS.contains(&first) && self.before(unit.start) != ")";
            return !(is_type || [";", "else", ",", "("].contains(&next) || (first, next) == ("do", "while"));
        }
        match self.text(unit.start) {
            ";" => next != "else",
            ":" => !is_wgsl && (first == "case" || unit.start == start + 1),
            _ => unit.start == start && self.is(start, Kind::Line),
        }
    }

    /// The contents of the outermost blocks, also of those inside other brackets.
    fn blocks_within(&self, run: Run) -> Vec<Run> {
        let (mut blocks, mut at) = (Vec::new(), run.start);
        while at < run.end {
            blocks.extend(self.block(at));
            at = self.block(at).map_or(at, |block| block.end) + 1;
        }
        blocks
    }

    pub fn all(&self) -> Run {
        0..self.tokens.len()
    }

    /// Empty past the end.
    pub fn text(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |token| &self.source[token.place.clone()])
    }

    pub fn before(&self, at: usize) -> &'a str {
        self.text(at.wrapping_sub(1))
    }

    pub fn is(&self, at: usize, kind: Kind) -> bool {
        self.tokens.get(at).is_some_and(|token| token.kind == kind)
    }

    /// What the brackets that open here hold.
    pub fn inside(&self, at: usize) -> Option<Run> {
        Some(at + 1..(*self.closers.get(at)?)?)
    }

    pub fn block(&self, at: usize) -> Option<Run> {
        self.inside(at).filter(|_| self.opens_block[at])
    }

    /// Each token outside brackets, and each pair of brackets with what it holds.
    pub fn units(&self, run: Run) -> Vec<Run> {
        let unit = |at: usize| (at < run.end).then(|| at..self.closers[at].unwrap_or(at) + 1);
        std::iter::successors(unit(run.start), |last| unit(last.end)).collect()
    }

    /// The parts between these marks.
    pub fn separated(&self, run: Run, is_separator: impl Fn(&str) -> bool) -> Vec<Run> {
        let units = self.units(run);
        let parts = units.split(|unit| is_separator(self.text(unit.start)));
        parts.filter_map(|part| Some(part.first()?.start..part.last()?.end)).collect()
    }

    pub fn is_namespace(&self, run: &Run) -> bool {
        self.text(run.start) == "namespace" || self.text(run.start) == "extern" && self.text(run.start + 2) == "{"
    }

    /// The token that names the function which this statement defines, and its body.
    pub fn function(&self, run: &Run) -> Option<(usize, Run)> {
        let units = self.units(run.clone());
        let is_name = |&at: &usize| {
            self.is(at, Kind::Word)
                && self.text(at + 1) == "("
                && !self.text(at).starts_with(['@', '.'])
                && !ATTRIBUTES.contains(&self.text(at))
        };
        let name = units.iter().map(|unit| unit.start).find(is_name)?;
        Some((name, self.block(units.last()?.start)?)).filter(|_| !CONTROL.contains(&self.text(run.start)))
    }

    /// Such as `define`, if this token is a line for the preprocessor.
    pub fn directive(&self, at: usize) -> Option<&'a str> {
        words(self.text(at).strip_prefix('#').filter(|_| self.is(at, Kind::Line))?).next()
    }

    pub fn place(&self, run: &Run) -> Range<usize> {
        let start = self.tokens.get(run.start).map_or(self.source.len(), |token| token.place.start);
        start..if run.is_empty() { start } else { self.tokens[run.end - 1].place.end }
    }

    pub fn spelling(&self, run: &Run) -> &'a str {
        &self.source[self.place(run)]
    }

    /// Each run gives way to its text, which does not grow together with its neighbours.
    pub fn edit<S: AsRef<str>>(&self, changes: impl IntoIterator<Item = (Run, S)>) -> Edit {
        let gap = |left: &str, right: &str| {
            let is_operator = |c: char| "+-*/%&|^<>=!:.".contains(c);
            let would_join = |is: &dyn Fn(char) -> bool| left.ends_with(is) && right.starts_with(is);
            if would_join(&is_word_part) || would_join(&is_operator) { " " } else { "" }
        };
        let change = |(run, text): (Run, S)| {
            let (place, text) = (self.place(&run), text.as_ref());
            let (left, right) = (&self.source[..place.start], &self.source[place.end..]);
            let padded = match text {
                "" => gap(left, right).into(),
                _ if text.contains('#') => format!("\n{text}\n"),
                _ => [gap(left, text), text, gap(text, right)].concat(),
            };
            (place, padded)
        };
        Edit(changes.into_iter().map(change).collect())
    }

    pub fn replace(&self, run: Run, text: &str) -> Edit {
        self.edit([(run, text)])
    }

    pub fn remove(&self, run: Run) -> Edit {
        self.replace(run, "")
    }
}

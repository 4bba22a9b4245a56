//! Names inside a function.

use std::collections::HashMap;

pub struct Scopes<T> {
    /// For each name its declarations, innermost last, with their depth and serial number.
    visible: HashMap<String, Vec<(usize, usize, T)>>,
    /// The names that each open scope declares.
    open: Vec<Vec<String>>,
    declared: usize,
}

impl<T> Default for Scopes<T> {
    fn default() -> Self {
        Self { visible: HashMap::new(), open: Vec::new(), declared: 0 }
    }
}

impl<T> Scopes<T> {
    pub fn enter(&mut self) {
        self.open.push(Vec::new());
    }

    pub fn leave(&mut self) {
        for name in self.open.pop().unwrap_or_default() {
            self.visible.get_mut(&name).and_then(Vec::pop);
        }
    }

    /// Returns false if the innermost scope has the name already.
    pub fn declare(&mut self, name: &str, meaning: T) -> bool {
        let shadowed = self.visible.entry(name.into()).or_default();
        let is_new = shadowed.last().is_none_or(|&(depth, ..)| depth != self.open.len());
        shadowed.push((self.open.len(), self.declared, meaning));
        self.open.last_mut().into_iter().for_each(|names| names.push(name.into()));
        self.declared += 1;
        is_new
    }

    /// The serial number of the next declaration.
    pub fn next_serial(&self) -> usize {
        self.declared
    }

    pub fn find(&self, name: &str) -> Option<(usize, &T)> {
        self.visible.get(name)?.last().map(|(_, serial, meaning)| (*serial, meaning))
    }
}

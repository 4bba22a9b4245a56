//! Hands out identifiers. The user's are kept unless C has a use for them, and invented ones give way to the user's.
//!
//! No name hides another, so an expression means the same wherever its text ends up.

use super::reserved::{is_reserved_at_file_scope, is_reserved_everywhere, looks_like_a_macro};
use naga::{Function, Module, TypeInner};
use std::collections::{BTreeSet, HashMap, HashSet};

#[derive(Default)]
pub struct Names {
    /// Every name in the module, and every name handed out.
    seen: HashSet<String>,
    visible: HashSet<String>,
    last_number: HashMap<String, u32>,
    /// Names in use that a vendor's header might define.
    pub possible_macros: BTreeSet<String>,
}

fn names_in(function: &Function) -> impl Iterator<Item = &String> {
    (function.name.iter())
        .chain(function.arguments.iter().flat_map(|argument| &argument.name))
        .chain(function.local_variables.iter().flat_map(|(_, local)| &local.name))
        .chain(function.named_expressions.values())
}

/// Letters beyond ASCII become their code points. naga's own types have punctuation in their names.
fn in_ascii(name: &str) -> String {
    let spell = |letter: char| match letter {
        _ if letter.is_ascii_alphanumeric() => letter.to_string(),
        _ if letter.is_ascii() => "_".to_owned(),
        _ => format!("u{:04x}", u32::from(letter)),
    };
    name.strip_prefix("__").unwrap_or(name).trim_end_matches('>').chars().map(spell).collect()
}

impl Names {
    pub fn new(module: &Module) -> Self {
        let functions = module.functions.iter().map(|(_, function)| function);
        let functions = functions.chain(module.entry_points.iter().map(|entry| &entry.function));
        let members = module.types.iter().flat_map(|(_, ty)| match &ty.inner {
            TypeInner::Struct { members, .. } => &members[..],
            _ => &[],
        });
        let all = (functions.flat_map(names_in))
            .chain(members.flat_map(|member| &member.name))
            .chain(module.types.iter().flat_map(|(_, ty)| &ty.name))
            .chain(module.constants.iter().flat_map(|(_, constant)| &constant.name))
            .chain(module.global_variables.iter().flat_map(|(_, global)| &global.name));
        Self { seen: all.cloned().collect(), ..Self::default() }
    }

    /// For a user's function, type or constant.
    pub fn at_file_scope(&mut self, name: &str) -> String {
        let name = self.keep_or_escape(name, is_reserved_at_file_scope(name) || self.visible.contains(name));
        self.show(name)
    }

    /// For a user's variable, value or parameter. It is taken until it is released.
    pub fn local(&mut self, name: &str) -> String {
        let name = self.keep_or_escape(name, is_reserved_everywhere(name) || self.visible.contains(name));
        self.show(name)
    }

    /// For a struct's member, which in C++ would hide a type of the same name.
    pub fn member(&mut self, name: &str, is_a_type: bool) -> String {
        self.keep_or_escape(name, is_reserved_everywhere(name) || is_a_type)
    }

    /// A name that nothing else has.
    pub fn invent(&mut self, stem: &str) -> String {
        let name = if self.seen.contains(stem) { self.numbered(&format!("{stem}_")) } else { stem.to_owned() };
        self.show(name)
    }

    /// The stem with the next number that is free.
    pub fn numbered(&mut self, stem: &str) -> String {
        let number = self.last_number.entry(stem.to_owned()).or_default();
        loop {
            *number += 1;
            let name = format!("{stem}{number}");
            if self.seen.insert(name.clone()) {
                return name;
            }
        }
    }

    pub fn release(&mut self, name: &str) {
        self.visible.remove(name);
    }

    fn show(&mut self, name: String) -> String {
        self.seen.insert(name.clone());
        self.visible.insert(name.clone());
        name
    }

    fn keep_or_escape(&mut self, name: &str, is_taken: bool) -> String {
        let ascii = in_ascii(name);
        let name = if is_taken || ascii != name { self.numbered(&format!("{ascii}_")) } else { ascii };
        if looks_like_a_macro(&name) {
            self.possible_macros.insert(name.clone());
        }
        name
    }
}

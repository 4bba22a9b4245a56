//! Leaves of a CUDA or HIP file what a run-time compiler accepts, with every line in its place.
//!
//! Host functions, host variables and host headers are blanked out. Where there were any, so are
//! the types and constants that no device code mentions, since they may need those headers.

use super::items::{Form, Item};
use super::kernels::{self, Entry};
use super::lexer::{self, Token};
use super::preprocess::Unit;
use super::{Dialect, stand_ins, syntax};
use kerf_model::Exports;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

const DEVICE_WORDS: [&str; 5] = ["__global__", "__device__", "__constant__", "__shared__", "__managed__"];
const HOST_NAMESPACES: [&str; 8] = ["std", "thrust", "torch", "at", "c10", "boost", "cv", "testing"];

pub struct Device {
    pub source: String,
    /// The text of each token that a compiler may see.
    pub words: HashSet<Rc<str>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Device,
    /// Kept if device code mentions it.
    Either,
    Host,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Kept,
    /// Kept, and `__host__ __device__` goes before it.
    Annotated,
    Dropped,
}

pub fn select(unit: &Unit, items: &[Item], entries: &[Entry], exports: &Exports, dialect: Dialect) -> Device {
    let mut fates = vec![Fate::Kept; unit.tokens.len()];
    let named = entries.iter().flat_map(|(_, tokens)| tokens.clone());
    let named = named.chain(exports.kernels.iter().flat_map(|kernel| lexer::tokens(&kernel.name)));
    let mut words = with_macro_bodies(unit, named.map(|token| token.text).chain(unit.unread_words.iter().cloned()));
    if dialect == Dialect::Opencl {
        words.extend(unit.tokens.iter().map(|token| token.text.clone()));
        return Device { source: unit.text.clone(), words };
    }
    let sides = sides(unit, items, dialect);
    items.iter().for_each(|item| settle_functions(item, &mut fates));
    let is_kept = reach(unit, items, &sides, &fates, &mut words);
    let mut declared = HashSet::new();
    for (item, is_kept) in items.iter().zip(is_kept) {
        if !is_kept {
            fates[item.range()].fill(Fate::Dropped);
        } else if item.namespace.is_empty() && item.form != Form::Remark {
            declared.extend(item.names().into_iter().map(|name| &*name.text));
        }
    }
    let kept = unit.tokens.iter().zip(&fates).filter(|(_, fate)| **fate != Fate::Dropped).map(|(token, _)| token);
    let prelude = stand_ins::prelude(unit, &kept.collect::<Vec<_>>(), &words, &declared, dialect);
    Device { source: prelude + &rewrite(unit, &fates), words }
}

fn with_macro_bodies(unit: &Unit, words: impl Iterator<Item = Rc<str>>) -> HashSet<Rc<str>> {
    let (mut pending, mut seen) = (words.collect::<Vec<_>>(), HashSet::new());
    while let Some(word) = pending.pop() {
        if seen.insert(word.clone()) {
            pending.extend(unit.macros.get(&word).iter().flat_map(|it| &it.body).map(|token| token.text.clone()));
        }
    }
    seen
}

fn sides(unit: &Unit, items: &[Item], dialect: Dialect) -> Vec<Side> {
    let kernels: HashSet<&str> = items
        .iter()
        .filter(|item| kernels::is_kernel(item, dialect))
        .flat_map(Item::names)
        .map(|name| &*name.text)
        .collect();
    let is_program = items.iter().flat_map(Item::names).any(|name| name.is("main"))
        || unit.tokens.windows(2).any(|pair| pair[0].is("<<") && pair[1].is("<") || pair[0].is("hipLaunchKernelGGL"));
    let device_code = items.iter().filter(|item| item.says(&DEVICE_WORDS));
    let device_names: HashSet<&str> = device_code.clone().flat_map(Item::names).map(|name| &*name.text).collect();
    let calls =
        device_code.flat_map(|item| item.tokens.windows(3)).filter(|it| !it[0].is_any(&[".", "->"]) && it[2].is("("));
    let called: HashSet<&str> = calls.map(|it| &*it[1].text).filter(|name| !device_names.contains(name)).collect();
    let side = |item: &Item| {
        let is_among = |names: &HashSet<&str>| item.names().iter().any(|name| names.contains(&*name.text));
        let is_operator = item.names().iter().any(|name| name.is("operator"));
        match item.form {
            Form::Broken => Side::Device,
            Form::Function if item.says(&["__host__"]) && item.says(&["__device__"]) && !is_operator => Side::Either,
            _ if item.says(&DEVICE_WORDS) => Side::Device,
            Form::Function if item.says(&["template"]) && is_among(&kernels) => Side::Device,
            Form::Function if item.says(&["constexpr", "consteval"]) => Side::Either,
            // Written for a compiler option that makes it a device function, or a mistake for the compiler to name.
            Form::Function if !is_program && is_among(&called) => Side::Device,
            Form::Function => Side::Host,
            Form::Variable if !is_constant(item) || stand_ins::needs_host_library(item.tokens) => Side::Host,
            Form::Remark if syntax::is_at(item.declaration(), 1, "namespace") => {
                let path = &item.declaration()[2..];
                let is_hosts = path
                    .first()
                    .is_some_and(|first| first.is_any(&HOST_NAMESPACES) && (path.len() > 1 || !first.is("std")));
                if is_hosts { Side::Host } else { Side::Device }
            }
            Form::Remark if item.says(&["using"]) && stand_ins::needs_host_library(item.tokens) => Side::Host,
            Form::Remark if item.says(&["static_assert"]) && !is_program => Side::Device,
            Form::Variable | Form::Type | Form::Remark => Side::Either,
        }
    };
    let sides: Vec<Side> = items.iter().map(side).collect();
    let has_host_code = sides.contains(&Side::Host) || !unit.host_includes.is_empty();
    sides.into_iter().map(|side| if side == Side::Either && !has_host_code { Side::Device } else { side }).collect()
}

fn is_constant(item: &Item) -> bool {
    let head = syntax::split_initializer(item.declaration()).0;
    let last = syntax::outer(head).filter(|&at| head[at].is_any(&["const", "*"])).last();
    item.says(&["constexpr"]) || last.is_some_and(|at| head[at].is("const"))
}

/// Makes `constexpr` functions callable from the device, and drops the host's member functions.
fn settle_functions(item: &Item, fates: &mut [Fate]) {
    let is_plain = |item: &Item| item.form == Form::Function && !item.says(&DEVICE_WORDS);
    if is_plain(item) && item.says(&["constexpr", "consteval"]) && !item.says(&["__host__"]) {
        let tokens = item.declaration();
        let keyword = tokens.iter().position(|token| token.is_any(&["constexpr", "consteval"])).unwrap_or(0);
        fates[item.offset + item.start + keyword] = Fate::Annotated;
    }
    for member in &item.members {
        if is_plain(member) && !member.says(&["constexpr", "consteval", "default", "delete"]) {
            fates[member.range()].fill(Fate::Dropped);
        } else {
            settle_functions(member, fates);
        }
    }
}

/// Which items are kept. `words` gains all that they say.
fn reach(unit: &Unit, items: &[Item], sides: &[Side], fates: &[Fate], words: &mut HashSet<Rc<str>>) -> Vec<bool> {
    let mut waiting: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, item) in items.iter().enumerate().filter(|(index, _)| sides[*index] == Side::Either) {
        item.names().into_iter().for_each(|name| waiting.entry(&name.text).or_default().push(index));
    }
    let mut pending: Vec<usize> = (0..items.len()).filter(|&index| sides[index] == Side::Device).collect();
    // An operator is used without its name.
    pending
        .extend(words.iter().map(|word| &**word).chain(["operator"]).filter_map(|word| waiting.remove(word)).flatten());
    let mut is_kept = vec![false; items.len()];
    while let Some(index) = pending.pop() {
        if std::mem::replace(&mut is_kept[index], true) {
            continue;
        }
        for at in items[index].range().filter(|&at| fates[at] != Fate::Dropped) {
            let word = &unit.tokens[at].text;
            words.insert(word.clone());
            pending.extend(waiting.remove(&**word).into_iter().flatten());
        }
    }
    is_kept
}

fn rewrite(unit: &Unit, fates: &[Fate]) -> String {
    // Each edit blanks a range and writes its text at the start.
    let mut edits: Vec<(Range<usize>, String)> = Vec::new();
    let (mut at, mut follows_dropped) = (0, false);
    // The tokens of one use of a macro share their text, so they are settled together.
    for group in unit.tokens.chunk_by(|token, next| next.span.start < token.span.end) {
        let own = &fates[at..at + group.len()];
        let range = group[0].span.start as usize..group[group.len() - 1].span.end as usize;
        let is_dropped = own.iter().all(|fate| *fate == Fate::Dropped);
        let crosses_files = |last: &Range<usize>| unit.text[last.end..range.start].contains("#line");
        match edits.last_mut() {
            Some((last, _)) if is_dropped && follows_dropped && !crosses_files(last) => last.end = range.end,
            _ if own.iter().all(|fate| *fate == Fate::Kept) => {}
            _ => edits.push((range, respelled(group, own))),
        }
        (at, follows_dropped) = (at + group.len(), is_dropped);
    }
    let mut bytes = unit.text.clone().into_bytes();
    let blank =
        |bytes: &mut [u8]| bytes.iter_mut().filter(|byte| !b"\r\n".contains(byte)).for_each(|byte| *byte = b' ');
    edits.iter().for_each(|(range, _)| blank(&mut bytes[range.clone()]));
    // A definition or a condition inside a host function still counts for what follows.
    unit.directives.iter().for_each(|range| bytes[range.clone()].copy_from_slice(&unit.text.as_bytes()[range.clone()]));
    unit.host_includes.iter().for_each(|range| blank(&mut bytes[range.clone()]));
    let (mut text, mut copied) = (Vec::new(), 0);
    for (range, replacement) in &edits {
        text.extend(&bytes[copied..range.start]);
        text.extend(replacement.bytes());
        copied = range.start;
    }
    text.extend(&bytes[copied..]);
    String::from_utf8_lossy(&text).into_owned()
}

fn respelled(tokens: &[Token], fates: &[Fate]) -> String {
    let kept = tokens.iter().zip(fates).filter_map(|(token, fate)| match fate {
        Fate::Kept => Some(token.clone()),
        Fate::Annotated => Some(Token { text: format!("__host__ __device__ {}", token.text).into(), ..token.clone() }),
        Fate::Dropped => None,
    });
    lexer::spell(&kept.collect::<Vec<_>>())
}

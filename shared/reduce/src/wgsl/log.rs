//! Writes a kernel that logs the values of some expressions, in the order in which each invocation gets them.

use super::outline::{Item, Outline};
use super::values::Known;
use crate::edit::{self, Edit};
use kerf_case::Parts;
use kerf_model::Scalar;
use kerf_reference::trace::Invocation;
use std::collections::BTreeMap;

pub const LOG: &str = "kerf_log";

/// A place in the log, and the wrong word that the kernel is made to go on with there.
pub type Injection = (u64, u32);

#[derive(Clone, Copy)]
pub enum Logged {
    Value,
    /// Twice the site's number from 1, and one more for all words of a value but its first.
    Site,
    Time,
}

pub struct Log<'a> {
    pub known: &'a Known<'a>,
    pub sites: &'a [usize],
    /// Only its workgroup logs.
    pub writer: Invocation,
    /// For each invocation.
    pub words: u64,
    pub logged: Logged,
    pub injections: &'a [Injection],
}

/// The bindings of group 0 that a kernel surely has not taken.
pub fn free_bindings(kernel: &str) -> impl Iterator<Item = u32> {
    let taken: Vec<u32> = match kerf_reference::read_wgsl(kernel) {
        Ok(module) => module
            .interface()
            .resources
            .iter()
            .map(|it| it.slot)
            .filter(|it| it.group == 0)
            .map(|it| it.binding)
            .collect(),
        Err(_) => Vec::new(),
    };
    (0..).filter(move |binding| !taken.contains(binding) && !kernel.contains(&format!("@binding({binding})")))
}

/// How the entry point names a built-in value, if it has it.
fn builtin(outline: &Outline, entry: &Item, builtin: &str) -> Option<String> {
    let name_in = |text: &str| {
        let rest = text.split(&format!("@builtin({builtin})")).nth(1)?;
        Some(rest.split(':').next()?.split(' ').next_back()?.to_owned())
    };
    entry.parameters.iter().map(|&it| &outline.locals[it]).find_map(|parameter| {
        let text = outline.text(&parameter.place);
        let member = || name_in(outline.text(&outline.item(text.rsplit(' ').next()?)?.inside));
        name_in(text).or_else(|| Some(format!("{}.{}", parameter.name, member()?)))
    })
}

impl Log<'_> {
    /// A function that logs a value of this type and gives it back.
    fn logger(&self, number: usize, ty: &str, scalar: Scalar, count: usize) -> String {
        let rows = if ty.starts_with("mat") { usize::from(ty.as_bytes()[5] - b'0') } else { count };
        let note = |index: usize| {
            let part = match ty.get(..3) {
                Some("mat") => format!("v[{}][{}]", index / rows, index % rows),
                Some("vec") => format!("v[{index}]"),
                _ => "v".into(),
            };
            let (word, wrong) = match scalar {
                Scalar::Bool => (format!("u32({part})"), "bool(wrong)".into()),
                Scalar::F16 => (format!("bitcast<u32>(f32({part}))"), "f16(bitcast<f32>(wrong))".into()),
                _ => (format!("bitcast<u32>({part})"), format!("bitcast<{scalar}>(wrong)")),
            };
            let inject = |(place, bits): &Injection| {
                format!("if kerf_at == {place}u && kerf_end > 0u {{ let wrong = {bits}u; {part} = {wrong}; }}")
            };
            self.injections.iter().map(inject).collect::<String>()
                + &format!("kerf_note({word}, site + {}u);", u32::from(index > 0))
        };
        let binding = if self.injections.is_empty() { "let" } else { "var" };
        let notes: String = (0..count).map(note).collect();
        format!("fn kerf_probe{number}(given: {ty}, site: u32) -> {ty} {{ {binding} v = given; {notes} return v; }}\n")
    }

    pub fn instrument(&self, parts: &Parts) -> Option<String> {
        let (known, outline, words) = (self.known, &self.known.outline, self.words);
        let (mut edits, mut loggers, mut tail) = (Vec::new(), BTreeMap::new(), String::new());
        for (index, &id) in self.sites.iter().enumerate() {
            let (ty, numbers, next) = (&known.fact(id)?.ty, &known.site(id)?.first, loggers.len());
            let number = *loggers.entry(ty).or_insert_with(|| {
                tail += &self.logger(next, ty, numbers[0].scalar, numbers.len());
                next
            });
            let (place, site) = (&outline.expressions[id].place, 2 * index + 2);
            edits.push(
                Edit::replace(place.start..place.start, format!(" kerf_probe{number}("))
                    .and(place.end..place.end, format!(", {site}u)")),
            );
        }
        let entry = outline.item(&parts.passes[self.writer.pass].0)?;
        let mut input = |name, ty| {
            builtin(outline, entry, name).unwrap_or_else(|| {
                let start = entry.parameter_list.start;
                edits.push(Edit::replace(start..start, format!("@builtin({name}) kerf_{name}: {ty}, ")));
                format!("kerf_{name}")
            })
        };
        let (lane, workgroup) = (input("local_invocation_index", "u32"), input("workgroup_id", "vec3u"));
        let [x, y, z] = self.writer.workgroup;
        let is_chosen = format!("all({workgroup} == vec3u({x}, {y}, {z}))");
        let start = format!("kerf_at = {lane} * {words}u; kerf_end = select(0u, kerf_at + {words}u, {is_chosen});");
        edits.insert(0, Edit::replace(entry.inside.start..entry.inside.start, start));
        let logged = ["word", "site", "atomicAdd(&kerf_clock, 1u)"][self.logged as usize];
        // Without a branch a driver compiles it much faster, but other workgroups would then write too.
        let store = match parts.passes[..] {
            [(_, [1, 1, 1])] => format!("{LOG}[select(kerf_end - 1u, kerf_at, kerf_at < kerf_end)] = {logged};"),
            _ => format!("if kerf_at < kerf_end {{ {LOG}[kerf_at] = {logged}; }}"),
        };
        Some(format!(
            "{}{tail}@group(0) @binding({}) var<storage, read_write> {LOG}: array<u32>;
            var<private> kerf_at: u32; var<private> kerf_end: u32; var<workgroup> kerf_clock: atomic<u32>;
            fn kerf_note(word: u32, site: u32) {{ {store} kerf_at++; }}",
            edit::apply(outline.source, &edits),
            free_bindings(outline.source).next()?,
        ))
    }
}

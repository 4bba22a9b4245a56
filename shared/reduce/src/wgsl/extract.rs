//! Makes a kernel of just the first wrong value and a few statements before it.
//!
//! Whatever those read from further back gets the value that `ref` saw. That is never a literal at first,
//! which would let a compiler fold the bug away, but a `var`, or else a load from a buffer.

use super::format::format;
use super::log::free_bindings;
use super::outline::{Action, Binding, Form, Kind, Outline, Place};
use super::probe::FirstWrong;
use super::query::contains;
use super::sweep::Sweep;
use super::values::{Known, compose, literal, short_name};
use crate::candidate::Candidate;
use crate::edit::{self, Edit};
use kerf_case::{Parts, spell};
use kerf_model::Scalar;
use kerf_reference::trace::Number;
use kerf_reference::wgsl_syntax::lex;
use std::collections::{BTreeMap, HashSet};

/// Where the values from further back come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inputs {
    Variables,
    Buffer,
    /// Variables, but the kernel's own buffers are still read, in case their layout is the trouble.
    OwnBuffers,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Style {
    pub inputs: Inputs,
    pub sweep: Sweep,
    /// Whether each evaluation gets an element of its own, and not only the last.
    pub keeps_every_value: bool,
}

/// Runs of statements that end with the wrong value's own, or with one around it. The smallest come first.
pub fn windows<'a>(known: &'a Known, wrong: &FirstWrong) -> Vec<&'a [usize]> {
    let outline = &known.outline;
    let mut windows = Vec::new();
    for last in
        std::iter::successors(outline.expressions[wrong.expression].statement, |&it| outline.statements[it].parent)
    {
        let block = outline.siblings(last);
        let Some(end) = block.iter().position(|&it| it == last) else { continue };
        let lengths = (0..usize::BITS).map(|power| 1 << power).take_while(|&length| length <= end).chain([end + 1]);
        windows.extend(lengths.map(|length| &block[end + 1 - length..=end]));
    }
    windows
}

struct Extraction<'a> {
    known: &'a Known<'a>,
    style: Style,
    /// The code that is kept.
    places: Vec<Place>,
    names: HashSet<String>,
    inputs: (String, Vec<u32>),
    /// Of the locals from before the window, in their order.
    declarations: BTreeMap<usize, String>,
    /// By falling time, so that of two values for one place the earlier stays.
    stores: BTreeMap<std::cmp::Reverse<u64>, String>,
    edits: Vec<Edit>,
}

impl Extraction<'_> {
    fn name(&mut self, wish: &str) -> String {
        let name = self.known.outline.fresh_name(wish, &self.names);
        self.names.insert(name.clone());
        name
    }

    /// The first value of an expression, in a form that the style allows.
    fn value(&mut self, id: usize) -> Option<String> {
        let (ty, numbers, (name, words)) = (&self.known.fact(id)?.ty, &self.known.site(id)?.first, &mut self.inputs);
        compose(ty, numbers, |number @ &Number { scalar, bits, .. }| {
            if self.style.inputs != Inputs::Buffer || scalar.size() != 4 {
                return Some(literal(number));
            }
            words.push(bits as u32);
            let load = format!("{name}[{}]", words.len() - 1);
            Some(match scalar {
                Scalar::U32 => load,
                Scalar::Bool => format!("bool({load})"),
                _ => format!("bitcast<{scalar}>({load})"),
            })
        })
    }

    /// Puts a variable of its own in place of an expression that had one value.
    fn freeze(&mut self, id: usize, wish: &str) -> Option<()> {
        let time = self.known.site(id).filter(|site| site.is_steady)?.time;
        let (value, name) = (self.value(id)?, self.name(&format!("{wish}_value")));
        self.stores.insert(std::cmp::Reverse(time), format!("var {name} = {value};"));
        self.edits.push(Edit::replace(self.known.outline.expressions[id].place.clone(), name));
        Some(())
    }

    /// Gives the part of a variable that is read here its value beforehand. Tells which expression that was.
    fn restore(&mut self, name: usize) -> Option<(u64, usize, String)> {
        let outline = &self.known.outline;
        let steps = std::iter::successors(Some(name), |&it| {
            outline.expressions[it].parent.filter(|_| outline.whole_access(it) != it)
        });
        let read = steps.into_iter().find(|&it| self.known.first_value(it).is_some())?;
        Some((self.known.site(read)?.time, read, self.value(read)?))
    }

    /// `a[3].b` for `a[i].b`.
    fn path(&self, id: usize) -> Option<String> {
        let (outline, expression) = (&self.known.outline, &self.known.outline.expressions[id]);
        Some(match expression.operands[..] {
            [] => outline.text(&expression.place).into(),
            [whole, index] => format!("{}[{}]", self.path(whole)?, self.known.first_value(index)?),
            _ => {
                let whole = expression.operands[0];
                self.path(whole)? + outline.text(&(outline.expressions[whole].place.end..expression.place.end))
            }
        })
    }

    /// Makes the kept code independent of all that ran before it.
    fn cut_loose(&mut self, site: usize) {
        let (known, outline) = (self.known, &self.known.outline);
        let all: Vec<_> = self.places.iter().flat_map(|place| outline.expressions_in(place)).collect();
        let written: HashSet<&str> = all
            .iter()
            .filter(|(id, it)| it.operands.is_empty() && outline.is_written(*id))
            .map(|(_, it)| outline.text(&it.place))
            .collect();
        let (mut frozen_to, mut earliest) = (0, BTreeMap::new());
        for (id, expression) in all.into_iter() {
            let (text, whole) = (outline.text(&expression.place), outline.whole_access(id));
            match &expression.form {
                _ if expression.place.start < frozen_to => {}
                Form::Call(name) if id != site && outline.is_function(name) && self.freeze(id, name).is_some() => {
                    frozen_to = expression.place.end
                }
                Form::Global if let Some(Kind::Variable { is_bound }) = outline.item(text).map(|item| item.kind) => {
                    let stays = written.contains(text) || (is_bound && self.style.inputs == Inputs::OwnBuffers);
                    if !stays && self.freeze(whole, text).is_some() {
                        frozen_to = outline.expressions[whole].place.end;
                    } else if !is_bound && let Some((time, read, value)) = self.restore(id) {
                        self.stores.extend(
                            self.path(read).map(|path| (std::cmp::Reverse(time), format!("{path} = {value};"))),
                        );
                    }
                }
                &Form::Local(local)
                    if outline.locals[local].binding != Binding::Const
                        && outline.locals[local].place.start < self.places[0].start =>
                {
                    let ty = known.fact(id).map_or("", |fact| &fact.ty);
                    self.declarations.entry(local).or_insert_with(|| format!("var {text}: {};", short_name(ty)));
                    match self.restore(id) {
                        Some((time, read, _))
                            if read == id && earliest.get(&local).is_some_and(|&other| other < time) => {}
                        Some((time, read, value)) if read == id => {
                            earliest.insert(local, time);
                            self.declarations.insert(local, format!("var {text} = {value};"));
                        }
                        Some((time, read, value)) => self.stores.extend(
                            self.path(read).map(|path| (std::cmp::Reverse(time), format!("{path} = {value};"))),
                        ),
                        None => {}
                    }
                }
                _ => {}
            }
        }
    }

    fn edited(&self, place: &Place, extra: &[Edit]) -> String {
        let inside = extra.iter().chain(&self.edits).filter(|edit| contains(place, &edit.0[0].0));
        let moved: Vec<_> = inside
            .map(|Edit(it)| Edit::replace(it[0].0.start - place.start..it[0].0.end - place.start, &it[0].1))
            .collect();
        edit::apply(self.known.outline.text(place), &moved)
    }
}

/// `known` has the survey of this window of `base`.
pub fn extract(known: &Known, base: &Candidate, wrong: &FirstWrong, window: &[usize], style: Style) -> Option<Parts> {
    let (outline, id) = (&known.outline, known.bare(wrong.expression));
    let (site, own) = (&outline.expressions[id].place, outline.expressions[id].statement?);
    let (count, statement) = (known.site(id)?.count, &outline.statements[own]);
    if style.keeps_every_value && count == 1 {
        return None;
    }
    // Of its own statement only the value is needed, unless that runs again.
    let (whole, is_last) = (outline.place_of(window), window.last() == Some(&own));
    let kept = if is_last { whole.start..statement.place.start } else { whole };
    let places = [kept.clone()].into_iter().chain(is_last.then(|| site.clone())).collect();
    let (names, declarations, stores, edits) = Default::default();
    let mut parts = Extraction { known, style, places, names, inputs: Default::default(), declarations, stores, edits };
    parts.inputs.0 = parts.name("inputs");
    let (output, next) = (parts.name("result"), parts.name("next"));
    parts.cut_loose(id);

    let (ty, mut value) = (known.fact(id)?.ty.replace("bool", "u32"), parts.edited(site, &[]));
    if ty != known.fact(id)?.ty {
        value = format!("{ty}({value})");
    }
    let (ty, store, counter) = match style.keeps_every_value {
        true => (
            format!("array<{ty}, {count}>"),
            format!("{output}[{next}] = {value}; {next}++;"),
            format!("var {next} = 0;"),
        ),
        false => (short_name(&ty), format!("{output} = {value};"), String::new()),
    };
    let returns = outline.statements.iter().filter(|it| it.action == Action::Return && contains(&kept, &it.place));
    let mut extra: Vec<_> = returns.map(|it| Edit::replace(it.place.clone(), "return;")).collect();
    extra.insert(0, Edit::replace(statement.place.start..statement.place.start, store));
    let constants = outline
        .locals
        .iter()
        .filter(|it| it.item == statement.item && it.binding == Binding::Const && it.place.end <= kept.start);
    let prologue = constants
        .map(|it| outline.text(&it.place))
        .chain(parts.declarations.values().chain(parts.stores.values()).map(String::as_str));
    let body = prologue.collect::<String>() + &counter + &parts.edited(&kept, &extra);

    let entries = outline.items.iter().filter(|item| item.kind == Kind::Function { is_entry: true });
    let module = edit::apply(outline.source, &entries.map(|item| Edit::remove(item.place.clone())).collect::<Vec<_>>());
    let (entry, (inputs, words)) = (&base.parts.passes[wrong.invocation.pass].0, &parts.inputs);
    let kernel = format!("{module}@compute @workgroup_size(1) fn {entry}() {{ {body} }}");
    let kernel = style.sweep.tidy(&kernel, std::slice::from_ref(entry))?;
    // The user's own name for the output is the better one, once nothing else has it.
    let has = |name: &str| lex(&kernel).iter().any(|token| token.text(&kernel) == name);
    let name = base.plan.job.outputs().map(|it| &it.name).find(|name| !has(name)).unwrap_or(&output);
    let is_kept = |line: &&String| {
        let subject = line.split([' ', '.', '[']).nth(1).unwrap_or_default();
        let buffer = base.plan.job.buffers.iter().find(|it| it.name == subject || it.slot.to_string() == subject);
        buffer.is_none_or(|buffer| has(&buffer.name))
    };
    let mut directives: Vec<String> = base.parts.directives.iter().filter(is_kept).cloned().collect();
    let mut bindings = free_bindings(&kernel);
    let mut buffers = format!("@group(0) @binding({}) var<storage, read_write> {output}: {ty};", bindings.next()?);
    if has(inputs) {
        buffers += &format!("@group(0) @binding({}) var<storage> {inputs}: array<u32>;", bindings.next()?);
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        directives.push(format!("buffer {inputs} u32 = {}", spell(&bytes, Scalar::U32)));
    }
    let start = Outline::new(&kernel)?.items.first()?.place.start;
    let (kernel, output) =
        (format(&rename(&[&kernel[..start], &buffers, &kernel[start..]].concat(), &output, name)), name);
    let numbers = known.site(id)?.first.len() as u64 * if style.keeps_every_value { count } else { 1 };
    directives.push(format!("buffer {output} = 0{}", if numbers > 1 { format!("*{numbers}") } else { String::new() }));
    Some(Parts { kernel, passes: vec![(entry.clone(), [1; 3])], directives, language: base.parts.language })
}

fn rename(kernel: &str, old: &str, new: &str) -> String {
    let names = lex(kernel).into_iter().filter(|token| token.text(kernel) == old);
    edit::apply(kernel, &names.map(|token| Edit::replace(token.span.range(), new)).collect::<Vec<_>>())
}

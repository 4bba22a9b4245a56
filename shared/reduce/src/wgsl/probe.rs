//! Finds the first value that a target gets wrong, in one run: every statement logs what it computes.

use super::outline::{Action, Form, Item, Outline};
use super::values::{Known, is_composite};
use crate::Host;
use crate::candidate::Candidate;
use crate::edit::{self, Edit};
use crate::search::Search;
use kerf_case::Parts;
use kerf_model::Scalar;
use kerf_reference::Settings;
use kerf_reference::trace::Invocation;
use kerf_verdict::Difference;
use std::collections::BTreeMap;

/// What one invocation evaluates more often than this is not logged. Its effect shows in what follows.
const MOST_EVALUATIONS: u64 = 512;
const QUICK_SITES: usize = 200;
const MOST_WORDS: u64 = 1 << 20;

pub struct FirstWrong {
    pub expression: usize,
    pub invocation: Invocation,
    /// Which evaluation in that invocation it is, from 1.
    pub count: u64,
    pub differences: Vec<Difference>,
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

/// Which sites are logged. Fewer disturb an optimiser less, and are quicker to compile.
#[derive(Clone, Copy)]
pub enum Share {
    /// All of a kernel of common size, and of a larger one as many, with every function's result.
    Quick,
    /// Only where that is more.
    All,
    Third(usize),
}

impl Share {
    fn of(self, known: &Known, sites: Vec<usize>) -> Vec<usize> {
        let outline = &known.outline;
        let is_result = |id: usize| {
            outline.expressions[id].statement.is_some_and(|it| outline.statements[it].action == Action::Return)
        };
        let stride = (sites.len() / QUICK_SITES).max(1);
        let is_chosen = |&(index, id): &(usize, usize)| match self {
            Self::Quick => index % stride == 0 || is_result(id),
            Self::All => stride > 1,
            Self::Third(which) => index % 3 == which,
        };
        sites.into_iter().enumerate().filter(is_chosen).map(|(_, id)| id).collect()
    }
}

/// The values that statements store, test, return or pass on.
pub fn sites(known: &Known, invocations: u64) -> Vec<usize> {
    let outline = &known.outline;
    let is_wanted = |&id: &usize| {
        let Some(statement) = outline.expressions[id].statement.filter(|&it| !outline.is_header(it)) else {
            return false;
        };
        let statement = &outline.statements[statement];
        let root = std::iter::successors(Some(id), |&it| outline.expressions[it].parent).last();
        let is_plain = match statement.action {
            Action::Assign { .. } => root == statement.expressions.get(1).copied(),
            Action::Loop => false,
            _ => root == statement.expressions.first().copied(),
        };
        let is_passed =
            |parent: usize| matches!(&outline.expressions[parent].form, Form::Call(name) if outline.is_function(name));
        is_plain && outline.expressions[id].parent.is_none_or(is_passed)
    };
    let can_log = |&id: &usize| {
        known.fact(id).zip(known.site(id)).is_some_and(|(fact, site)| {
            let is_narrow = site.first.iter().all(|number| number.scalar.size() <= 4);
            let is_simple = is_composite(&fact.ty) || fact.ty == site.first[0].scalar.name();
            !fact.is_constant && is_narrow && is_simple && site.count <= MOST_EVALUATIONS * invocations
        })
    };
    (0..outline.expressions.len()).filter(is_wanted).filter(can_log).collect()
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

/// A function that logs a value of this type and gives it back. Only the first word is tagged with the site.
fn logger(number: usize, ty: &str, scalar: Scalar, count: usize) -> String {
    let rows = if ty.starts_with("mat") { usize::from(ty.as_bytes()[5] - b'0') } else { count };
    let note = |index: usize| {
        let part = match ty.get(..3) {
            Some("mat") => format!("v[{}][{}]", index / rows, index % rows),
            Some("vec") => format!("v[{index}]"),
            _ => "v".into(),
        };
        let word = match scalar {
            Scalar::Bool => format!("u32({part})"),
            Scalar::F16 => format!("bitcast<u32>(f32({part}))"),
            _ => format!("bitcast<u32>({part})"),
        };
        format!("kerf_note({word}, site + {}u);", u32::from(index > 0))
    };
    format!(
        "fn kerf_probe{number}(v: {ty}, site: u32) -> {ty} {{ {} return v; }}\n",
        (0..count).map(note).collect::<String>()
    )
}

/// The kernel that logs into `words` for each invocation of one workgroup. `logged` is `word`, `site` or the time.
fn instrument(
    known: &Known,
    base: &Candidate,
    sites: &[usize],
    writer: Invocation,
    words: u64,
    logged: &str,
) -> Option<String> {
    let outline = &known.outline;
    let (mut edits, mut loggers, mut tail) = (Vec::new(), BTreeMap::new(), String::new());
    for (index, &id) in sites.iter().enumerate() {
        let (ty, numbers, next) = (&known.fact(id)?.ty, &known.site(id)?.first, loggers.len());
        let number = *loggers.entry(ty).or_insert_with(|| {
            tail += &logger(next, ty, numbers[0].scalar, numbers.len());
            next
        });
        let place = &outline.expressions[id].place;
        edits.push(
            Edit::replace(place.start..place.start, format!(" kerf_probe{number}("))
                .and(place.end..place.end, format!(", {}u)", 2 * index + 2)),
        );
    }
    let entry = outline.item(&base.parts.passes[writer.pass].0)?;
    let mut input = |name, ty| {
        builtin(outline, entry, name).unwrap_or_else(|| {
            let start = entry.parameter_list.start;
            edits.push(Edit::replace(start..start, format!("@builtin({name}) kerf_{name}: {ty}, ")));
            format!("kerf_{name}")
        })
    };
    let (lane, workgroup, [x, y, z]) =
        (input("local_invocation_index", "u32"), input("workgroup_id", "vec3u"), writer.workgroup);
    let start = format!(
        "kerf_at = {lane} * {words}u; kerf_end = select(0u, kerf_at + {words}u, all({workgroup} == vec3u({x}, {y}, {z})));"
    );
    edits.insert(0, Edit::replace(entry.inside.start..entry.inside.start, start));
    // Without a branch a driver compiles it much faster, but other workgroups would then write too.
    let store = match base.parts.passes[..] {
        [(_, [1, 1, 1])] => format!("kerf_log[select(kerf_end - 1u, kerf_at, kerf_at < kerf_end)] = {logged};"),
        _ => format!("if kerf_at < kerf_end {{ kerf_log[kerf_at] = {logged}; }}"),
    };
    Some(format!(
        "{}{tail}@group(0) @binding({}) var<storage, read_write> kerf_log: array<u32>;
        var<private> kerf_at: u32; var<private> kerf_end: u32; var<workgroup> kerf_clock: atomic<u32>;
        fn kerf_note(word: u32, site: u32) {{ {store} kerf_at++; }}",
        edit::apply(outline.source, &edits),
        free_bindings(outline.source).next()?,
    ))
}

/// `known` has the survey of `base`, whose passes end with the writer's.
pub async fn first_wrong(
    search: &mut Search<'_, impl Host>,
    known: &Known<'_>,
    base: &Candidate,
    writer: Invocation,
    share: Share,
) -> Option<FirstWrong> {
    let job = &base.plan.job;
    let size = kerf_reference::read_wgsl(&base.parts.kernel)
        .ok()?
        .workgroup_size(&job.passes[writer.pass].entry, &job.constants)
        .ok()?;
    let width = size.iter().map(|&it| u64::from(it)).product::<u64>();
    let invocations = width * job.passes[writer.pass].workgroups.iter().map(|&it| u64::from(it)).product::<u64>();
    let sites = Some(share.of(known, sites(known, invocations))).filter(|sites| !sites.is_empty())?;
    let total: u64 =
        sites.iter().filter_map(|&id| known.site(id)).map(|site| site.count * site.first.len() as u64).sum();
    let words = (total.min(4 * total.div_ceil(invocations) + 256) + 2).min(MOST_WORDS / width);
    let settings = Settings { step_budget: 32 * search.settings().step_budget, ..search.settings() };
    let read = |logged| {
        let mut parts = Parts { kernel: instrument(known, base, &sites, writer, words, logged)?, ..base.parts.clone() };
        parts.directives.push(format!("buffer kerf_log u32 = 0*{}", words * width));
        Candidate::read(parts, &settings, Some(&Default::default())).map(|it| it.0).filter(|it| it.reference.is_some())
    };
    let mut logging = read("word")?;
    let log = logging.plan.outputs.iter().position(|it| logging.plan.job.buffers[it.buffer].name == "kerf_log")?;
    let others = logging.plan.outputs.iter_mut().enumerate().filter(|(index, _)| *index != log);
    others.for_each(|(_, output)| output.tolerance = Some(kerf_case::Tolerance::Ignore));
    search.progress.candidates += 1;
    search.progress.target_runs += 1;
    let wrong = logging.provoke(search.host, &search.signature.culprits[0], logging.reference.as_ref(), false).await?;
    let place = |it: &Difference| (it.leaf.offset as u64 / 4 % words, it.leaf.offset as u64 / 4 / words);
    let column = |logged| {
        let bytes = read(logged)?.reference?.outcome.buffers.swap_remove(log).bytes;
        Some(bytes.as_chunks().0.iter().map(|it| u32::from_le_bytes(*it)).collect::<Vec<_>>())
    };
    // One invocation's wrong value may come from another's. `ref` runs them in an order that keeps to the barriers.
    let times = if width > 1 { column("atomicAdd(&kerf_clock, 1u)")? } else { Vec::new() };
    let wrong_places = wrong.iter().map(place).filter(|&(position, _)| position + 1 < words);
    let time = |(position, lane): (u64, u64)| times.get((lane * words + position) as usize).copied();
    let tags = column("site")?;
    let is_logged = |&(position, lane): &(u64, u64)| tags[(lane * words + position) as usize] != 0;
    let (position, lane) = wrong_places.filter(is_logged).min_by_key(|&it| (time(it), it))?;
    let tags = &tags[(lane * words) as usize..][..=position as usize];
    let tag = tags.last()? & !1;
    Some(FirstWrong {
        expression: *sites.get((tag / 2).checked_sub(1)? as usize)?,
        invocation: Invocation { index: lane as u32, ..writer },
        count: tags.iter().filter(|&&it| it == tag).count() as u64,
        differences: wrong.into_iter().filter(|it| place(it) == (position, lane)).collect(),
    })
}

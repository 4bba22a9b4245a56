//! Turns away candidates that would only waste a compile, and the commonest ways into undefined behaviour.

use super::format::format;
use super::lex::words;
use super::tree::Tree;
use kerf_model::Language;
use std::collections::HashSet;

const BARRIERS: [&str; 6] = ["__syncthreads", "__syncwarp", "barrier", "work_group_barrier", "bar", "workgroupBarrier"];
const SHARED_MEMORY: [&str; 5] = ["__shared__", "local", "__local", "shared", "workgroup"];

/// What the best kernel has, and a candidate must not do worse.
pub struct Screen {
    language: Language,
    required: Vec<String>,
    declared: HashSet<String>,
    dangling: HashSet<String>,
    /// Only where the finding needs the kernel to run.
    hazards: Option<Hazards>,
}

struct Hazards {
    unset_values: usize,
    barriers: usize,
}

impl Hazards {
    fn of(tree: &Tree) -> Self {
        let barriers = words(tree.source).filter(|word| BARRIERS.contains(word)).count();
        Self { unset_values: unset_variables(tree) + missing_returns(tree), barriers }
    }
}

/// Local variables without an initial value, whose next mention does not write them.
fn unset_variables(tree: &Tree) -> usize {
    let is_written = |at: usize| {
        let mut next = at + 1;
        while ["[", "."].contains(&tree.text(next)) {
            next = tree.inside(next).map_or(next + 2, |index| index.end + 1);
        }
        tree.text(next) == "=" || tree.before(at) == "&"
    };
    let locals = tree.statements.iter().filter(|it| !it.is_item && it.run.clone().all(|at| tree.text(at) != "="));
    let first_uses = locals.flat_map(|it| {
        let first_use = |name| tree.mentions(name, it.run.end..it.scope_end).first().copied();
        tree.exports(&it.run).into_iter().filter_map(first_use)
    });
    first_uses.filter(|&at| tree.language != Language::Ptx && !is_written(at)).count()
}

fn missing_returns(tree: &Tree) -> usize {
    let lacks_return = |run: &super::tree::Run| {
        let (name, body) = tree.function(run)?;
        let last = tree.statements.iter().rfind(|it| it.scope_end == body.end).map_or(0..0, |it| it.run.clone());
        let is_void = tree.language == Language::Ptx || (run.start..name).any(|at| tree.text(at) == "void");
        (!is_void && last.into_iter().all(|at| tree.text(at) != "return")).then_some(())
    };
    tree.statements.iter().filter_map(|statement| lacks_return(&statement.run)).count()
}

impl Screen {
    /// Every candidate must still mention the `entries`.
    pub fn new(tree: &Tree, entries: &[String], must_run: bool) -> Self {
        // A compiler does not mind a register that nothing writes.
        let declared = tree.all().filter_map(|at| tree.declared(at)).filter(|it| must_run || !it.starts_with('%'));
        let declared = declared.map(String::from).collect();
        let required = entries.iter().filter(|entry| words(tree.source).any(|word| word == *entry)).cloned().collect();
        let hazards = must_run.then(|| Hazards::of(tree));
        Self { language: tree.language, required, dangling: tree.dangling(&declared), declared, hazards }
    }

    /// The text formatted, if it is worth a compile.
    pub fn tidy(&self, text: &str) -> Option<String> {
        let tree = Tree::new(text, self.language);
        let is_as_safe = |best: &Hazards| {
            let own = Hazards::of(&tree);
            own.unset_values <= best.unset_values
                && (own.barriers >= best.barriers || !words(text).any(|word| SHARED_MEMORY.contains(&word)))
        };
        let is_hopeful = self.required.iter().all(|name| words(text).any(|word| word == name))
            && tree.dangling(&self.declared).is_subset(&self.dangling)
            && self.hazards.as_ref().is_none_or(is_as_safe);
        is_hopeful.then(|| format(&tree))
    }
}

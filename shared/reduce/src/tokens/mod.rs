//! Reduces a kernel by its tokens and brackets: CUDA, HIP, OpenCL C, PTX, and WGSL that kerf's reader refuses.
//!
//! Only a compiler can tell whether a candidate is valid. So the large cuts come first, and `screen`
//! turns away what plainly cannot compile.

mod expressions;
mod format;
mod inlining;
mod lex;
mod names;
mod screen;
mod statements;
mod traced;
mod tree;

use crate::edit::Edit;
use crate::search::Search;
use crate::{Failure, Host};
use kerf_model::Language;
use kerf_reference::trace::Survey;
use screen::Screen;
use tree::Tree;

/// The formatted kernel, and the text of each function to keep, with all its overloads.
pub fn normalize(kernel: &str, language: Language, keep: &[String]) -> Result<(String, Vec<String>), String> {
    let once = format::format(&Tree::new(kernel, language));
    // The first has dropped `#line`s, which stood between statements.
    let kernel = format::format(&Tree::new(&once, language));
    let (tree, mut protected) = (Tree::new(&kernel, language), Vec::new());
    for name in keep {
        let is_named = |run: &&_| tree.function(run).is_some_and(|(at, _)| tree.text(at) == names::plain_name(name));
        let count = protected.len();
        protected
            .extend(tree.statements.iter().map(|it| &it.run).filter(is_named).map(|run| tree.spelling(run).into()));
        if protected.len() == count {
            return Err(format!("the kernel has no function `{name}` to keep"));
        }
    }
    Ok((kernel, protected))
}

pub async fn reduce(search: &mut Search<'_, impl Host>) {
    let passes = search.best.parts.passes.iter().map(|(entry, _)| entry);
    let roots = passes.chain(&search.options.keep).map(|name| names::plain_name(name).into()).collect();
    let mut passes = Passes { roots, must_run: !search.signature.is_in_compiler(), search };
    loop {
        while passes.cut_statements().await || passes.cut_expressions().await {}
        passes.search.forget_losses();
        // Stray tokens are as likely to change what a kernel means as to leave it valid.
        let has_gained = !passes.must_run && passes.sparing_casts("removing tokens", expressions::runs).await;
        if !(passes.cut_statements().await || has_gained) {
            return;
        }
    }
}

struct Passes<'s, 'a, H> {
    search: &'s mut Search<'a, H>,
    roots: Vec<String>,
    must_run: bool,
}

impl<H: Host> Passes<'_, '_, H> {
    fn tree(&self) -> Tree<'_> {
        Tree::new(&self.search.best.parts.kernel, self.search.best.parts.language)
    }

    async fn in_groups(&mut self, step: &str, largest: usize, find: impl Fn(&Tree) -> Vec<Edit>) -> bool {
        let screen = Screen::new(&self.tree(), &self.roots, self.must_run);
        let find = |search: &Search<H>| find(&Tree::new(&search.best.parts.kernel, search.best.parts.language));
        self.search.pass_in_groups(step, largest, find, |text| screen.tidy(&text)).await
    }

    async fn together(&mut self, step: &str, find: impl Fn(&Tree) -> Vec<Edit>) -> bool {
        self.in_groups(step, usize::MAX, find).await
    }

    /// For edits of which most fail, so that groups of them would too.
    async fn singly(&mut self, step: &str, find: impl Fn(&Tree) -> Vec<Edit>) -> bool {
        self.in_groups(step, 1, find).await
    }

    /// A conversion that an error is about is easier to see while it is written out.
    async fn sparing_casts(&mut self, step: &str, find: impl Fn(&Tree) -> Vec<Edit>) -> bool {
        let errors = self.search.signature.culprits.iter().filter_map(|culprit| match &culprit.failure {
            Failure::Stopped { place, .. } => Some(place),
            _ => None,
        });
        let quoted = errors.flat_map(|error| error.split(['"', '\'']).skip(1).step_by(2));
        let casts: Vec<String> = quoted.map(|name| format!("({name})")).collect();
        let spare = |tree: &Tree| {
            let places = casts.iter().flat_map(|cast| tree.source.match_indices(cast));
            let (places, mut edits) = (Vec::from_iter(places.map(|(at, cast)| at..at + cast.len())), find(tree));
            edits.retain(|edit| !places.iter().any(|place| edit.touches(place)));
            edits
        };
        self.singly(step, spare).await
    }

    async fn drop_unused(&mut self) -> bool {
        let roots = self.roots.clone();
        self.together("dropping unused declarations", |tree| statements::unused_items(tree, &roots)).await
    }

    async fn cut_statements(&mut self) -> bool {
        let mut has_gained = self.drop_unused().await;
        has_gained |= self.singly("resolving conditions", statements::conditions).await;
        has_gained |= self.together("emptying functions", statements::empty_bodies).await;
        let mut depth = 1;
        while self.tree().statements.iter().any(|statement| statement.depth == depth) {
            has_gained |= self.drop_unused().await;
            has_gained |= self.together("removing statements", |tree| statements::removals(tree, depth)).await;
            depth += 1;
        }
        has_gained |= self.drop_unused().await;
        has_gained |= self.together("removing declarations", |tree| statements::removals(tree, 0)).await;
        has_gained |= self.together("flattening blocks", statements::unwrappings).await;
        has_gained | self.together("dropping parameters", inlining::parameters).await
    }

    /// Any other number would change what the kernel computes, which the guard against sliding forbids.
    async fn put_in_traced_values(&mut self) -> bool {
        if self.search.best.parts.language != Language::Ptx || !self.must_run {
            return false;
        }
        let screen = Screen::new(&self.tree(), &self.roots, self.must_run);
        let find = |search: &Search<H>| {
            let (job, kernel) = (&search.best.plan.job, &search.best.parts.kernel);
            let survey = search.best.reference.as_ref().and_then(|_| Survey::new(job, &search.settings(), None).ok());
            traced::values(
                &Tree::new(kernel, Language::Ptx),
                &survey.unwrap_or_default(),
                job.source.len() - kernel.len(),
            )
        };
        self.search.pass_in_groups("putting in traced values", 1, find, |text| screen.tidy(&text)).await
    }

    async fn cut_expressions(&mut self) -> bool {
        let must_run = self.must_run;
        let mut has_gained = false;
        // An instruction has no expressions.
        if self.search.best.parts.language != Language::Ptx {
            has_gained |= self.together("replacing expressions", |tree| expressions::numbers(tree, must_run)).await;
            has_gained |= self.singly("dropping operands", |tree| expressions::operands(tree, must_run)).await;
            has_gained |= self.sparing_casts("hoisting arguments", |tree| expressions::hoisted(tree, must_run)).await;
        }
        has_gained |= self.put_in_traced_values().await;
        has_gained |= self.singly("inlining definitions", inlining::definitions).await;
        has_gained | self.together("shortening lists", |tree| expressions::elements(tree, must_run)).await
    }
}

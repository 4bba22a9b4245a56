//! Reduces LLVM IR by judging what `llvm-reduce` proposes. The host runs that program.

mod bypass;

use crate::edit::Edit;
use crate::search::{Search, digest};
use crate::{Host, Tools};
use kerf_native::read_llvm;
use std::collections::HashSet;

/// The module without its comments, its blank lines and its file's name.
fn bare(module: &str) -> String {
    let mut text = String::new();
    for line in module.lines().filter(|line| !line.starts_with("source_filename")) {
        let mut is_quoted = false;
        let comment = line.find(|c| {
            is_quoted ^= c == '"';
            c == ';' && !is_quoted
        });
        let code = line[..comment.unwrap_or(line.len())].trim_end();
        if !code.is_empty() {
            text.extend([code, "\n"]);
        }
    }
    format!("{}\n", text.trim_end())
}

/// A function's words, but for the numbers of attribute groups and metadata, which change as others go.
fn definition<'a>(module: &'a str, name: &str) -> Option<Vec<&'a str>> {
    let heads = [format!("@{name}("), format!("@\"{name}\"(")];
    let is_head = |line: &str| line.trim_start().starts_with("define") && heads.iter().any(|it| line.contains(it));
    let lines = module.lines().skip_while(|line| !is_head(line)).take_while(|line| line.trim() != "}");
    let words: Vec<_> = lines.flat_map(str::split_whitespace).filter(|word| !word.starts_with(['#', '!'])).collect();
    (!words.is_empty()).then_some(words)
}

/// `case` without the directives that only say what would hold anyway.
pub fn without_needless_directives(case: &str) -> String {
    let has_one_kernel = read_llvm(case).kernels.len() == 1;
    let is_needless =
        |line: &str| line == "; kerf: dispatch 1\n" || has_one_kernel && line.starts_with("; kerf: entry ");
    case.split_inclusive('\n').filter(|line| !is_needless(line)).collect()
}

/// `llvm-reduce` prints these anew each time: the target's own layout, and the attributes of intrinsics.
async fn drop_boilerplate(search: &mut Search<'_, impl Host>) {
    let module = search.best.parts.kernel.clone();
    let is_group = |word: &str| word.strip_prefix('#').is_some_and(|number| number.parse::<u32>().is_ok());
    let plain = |line: &str| match line.starts_with("declare") && line.contains("@llvm.") {
        true => line.split(' ').filter(|word| !is_group(word)).collect::<Vec<_>>().join(" "),
        false => line.into(),
    };
    let lines: Vec<String> = module.lines().filter(|line| !line.starts_with("target datalayout")).map(plain).collect();
    let uses = |group: &str| lines.iter().flat_map(|line| line.split([' ', ','])).filter(|word| *word == group).count();
    let is_unused =
        |line: &str| line.strip_prefix("attributes ").and_then(|it| it.split(' ').next()).map(uses) == Some(1);
    let kept = lines.iter().filter(|line| !is_unused(line)).flat_map(|line| [line, "\n"]);
    search.first_of([search.with_kernel(kept.collect())]).await;
}

fn count_undefined(module: &str) -> usize {
    module
        .split([' ', ',', '(', ')', '>', '\n'])
        .filter(|word| ["poison", "undef", "unreachable"].contains(word))
        .count()
}

/// No text is protected as it is written, since `llvm-reduce` prints the module anew.
pub fn normalize(module: &str, keep: &[String]) -> Result<(String, Vec<String>), String> {
    match keep.iter().find(|name| definition(module, name).is_none()) {
        Some(name) => Err(format!("the kernel has no function `{name}` to keep")),
        None => Ok((bare(module), Vec::new())),
    }
}

/// Tells whether anything was gained.
async fn cut_arithmetic(search: &mut Search<'_, impl Host>) -> bool {
    type FindEdits = fn(&str) -> Vec<Edit>;
    let passes: [(_, FindEdits); 4] = [
        ("removing stores", bypass::store_edits),
        ("bypassing arithmetic", |module| bypass::edits(module, 0)),
        ("merging equal instructions", bypass::twin_edits),
        ("bypassing arithmetic", |module| bypass::edits(module, 1)),
    ];
    let mut has_gained = false;
    for (step, find) in passes {
        has_gained |= search.pass(step, |search| find(&search.best.parts.kernel), bypass::tidy).await;
    }
    has_gained
}

/// Gives a note if `llvm-reduce` broke off, and an error if it never began.
pub async fn reduce(search: &mut Search<'_, impl Host>) -> Result<Option<String>, String> {
    let may_bypass =
        search.host.tools().has_llvm_reduce() && search.options.keep.is_empty() && search.best.reference.is_some();
    while may_bypass && cut_arithmetic(search).await {}
    search.begin("running llvm-reduce");
    let (host, module, must_run) = (search.host, search.best.parts.kernel.clone(), !search.signature.is_in_compiler());
    // Most of what it proposes changes only code that it has made dead. If the finding needs none, that is swept
    // away first, and those proposals are then all one.
    let sweeps = may_bypass && bypass::tidy(module.clone()).as_ref() == Some(&module);
    // It first proposes the module as it is.
    let mut first = None;
    // Many of its passes change nothing, and ask all the same.
    let mut passed = HashSet::new();
    let is_interesting = async |proposal: &str| {
        let proposal = sweeps.then(|| bypass::tidy(bare(proposal))).flatten().unwrap_or_else(|| bare(proposal));
        let key = digest(&search.with_kernel(proposal.clone()));
        if passed.contains(&key) {
            return true;
        }
        let (first, kernels) = (&*first.get_or_insert_with(|| proposal.clone()), read_llvm(&proposal).kernels);
        search.best.parts.passes.iter().all(|(entry, _)| kernels.iter().any(|kernel| kernel.name == *entry))
            && search.options.keep.iter().all(|name| definition(&proposal, name) == definition(first, name))
            && !(must_run && count_undefined(&proposal) > count_undefined(first))
            && search.judge(search.with_kernel(proposal)).await
            && passed.insert(key)
    };
    let result = host.tools().run_llvm_reduce(&module, is_interesting).await;
    if first.is_some() {
        drop_boilerplate(search).await;
    }
    match result {
        Err(cause) if first.is_none() => Err(cause),
        result => Ok(result.err()),
    }
}

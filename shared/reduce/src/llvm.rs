//! Reduces LLVM IR by judging what `llvm-reduce` proposes. The host runs that program.

use crate::Host;
use crate::search::{Search, digest};
use kerf_native::read_llvm;
use std::collections::HashSet;

/// The module without its comments and its file's name.
fn bare(module: &str) -> String {
    let mut text = String::new();
    for line in module.lines().filter(|line| !line.starts_with("source_filename")) {
        let mut is_quoted = false;
        let comment = line.find(|c| {
            is_quoted ^= c == '"';
            c == ';' && !is_quoted
        });
        let code = line[..comment.unwrap_or(line.len())].trim_end();
        if !code.is_empty() || comment.is_none() && !text.is_empty() && !text.ends_with("\n\n") {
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

/// Gives a note if `llvm-reduce` broke off, and an error if it never began.
pub async fn reduce(search: &mut Search<'_, impl Host>) -> Result<Option<String>, String> {
    search.begin("running llvm-reduce");
    let (host, module, must_run) = (search.host, search.best.parts.kernel.clone(), !search.signature.is_in_compiler());
    // It first proposes the module as it is.
    let mut first = None;
    // Many of its passes change nothing, and ask all the same.
    let mut passed = HashSet::new();
    let is_interesting = async |proposal: &str| {
        let proposal = bare(proposal);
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
    match host.run_llvm_reduce(&module, is_interesting).await {
        Err(cause) if first.is_none() => Err(cause),
        result => Ok(result.err()),
    }
}

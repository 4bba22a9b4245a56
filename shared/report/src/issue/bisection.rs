//! Which toolchain and which pass a finding comes with.

use super::markdown::{block, code, one_line, prose, table};
use super::{commands, extension};
use crate::Finding;
use kerf_bisect::{Bisection, Passes, State, Toolchain};

/// With the longest case, logs and link, the issue is then still short enough.
const MOST_TOOLCHAINS: usize = 12;

/// Empty if there was only one toolchain, and no pass to search.
pub fn section(finding: &Finding, bisection: &Bisection) -> Vec<String> {
    let Bisection { target, history, passes, .. } = bisection;
    let (has_history, has_passes) =
        (history.toolchains.len() > 1, !matches!(passes.answer, Passes::Unsupported { .. }));
    let item = |label: &str, sentences: Vec<String>| {
        let sentences: Vec<String> = sentences.iter().take(MOST_TOOLCHAINS).map(|it| prose(it)).collect();
        format!("- **{label}:** {}", sentences.join(" "))
    };
    let mut items = Vec::from_iter(has_history.then(|| item("Toolchains", history.sentences())));
    items.extend(has_passes.then(|| item("Passes", passes.sentences())));
    if items.is_empty() {
        return items;
    }
    items.extend(bisection.premises().iter().map(|premise| format!("- {}", prose(premise))));
    let mut blocks = vec![format!("Of {}:", code(&target.to_string())), items.join("\n")];
    if (2..=MOST_TOOLCHAINS).contains(&history.toolchains.len()) {
        let head = ["Toolchain", "Result"].map(String::from).to_vec();
        blocks.push(table(&[head].into_iter().chain(history.toolchains.iter().map(row)).collect::<Vec<_>>()));
    }
    blocks.extend(command(finding, bisection));
    blocks
}

fn row(Toolchain { name, state, remark, .. }: &Toolchain) -> Vec<String> {
    let result = if *state == State::Bad { "**bad**" } else { state.name() };
    let remark = remark.as_ref().map(|remark| format!(": {}", prose(&one_line(remark, 160))));
    vec![prose(name), format!("{result}{}", remark.unwrap_or_default())]
}

/// It runs the limits that are the evidence.
fn command(finding: &Finding, Bisection { passes, taken_as_right, .. }: &Bisection) -> Option<String> {
    let limited = match &passes.answer {
        Passes::Found { good, bad, .. } => vec![good, bad],
        Passes::Unskippable { bad, .. } => vec![bad],
        _ => return None,
    };
    let mut targets = commands::targets(finding);
    targets.retain(|&target| !finding.report().accuses(target) || taken_as_right.as_ref() == Some(target));
    targets.extend(limited);
    Some(block("sh", &commands::command(finding, &format!("case.{}", extension(finding)), &targets)))
}

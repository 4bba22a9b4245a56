//! How a reader sees the finding for themselves.

use super::markdown::{block, code, link};
use super::{extension, is_cut};
use crate::{Finding, Reproducer, quote};
use kerf_model::{Status, TargetKind, TargetSpec};
use kerf_verdict::Trial;

/// With the longest case and logs, the issue is then still short enough.
const MOST_LINK_BYTES: usize = 24_000;

pub fn section(finding: &Finding, reproducer: Option<&Reproducer>) -> Vec<String> {
    let mut blocks = Vec::new();
    if let Some(Reproducer { form, command, .. }) = reproducer {
        blocks.push(format!("Without kerf, in the folder of the attached reproducer ({}):", form.description()));
        blocks.push(block("sh", command));
    }
    let file = format!("case.{}", extension(finding));
    let address = finding.link.filter(|address| address.len() <= MOST_LINK_BYTES);
    let (in_page, here): (Vec<_>, Vec<_>) = targets(finding).into_iter().partition(|target| is_only_in_page(target));
    let culprits = finding.culprits();
    let needs_page = !culprits.is_empty() && culprits.iter().all(|trial| is_only_in_page(&trial.target));
    if !in_page.is_empty() {
        let names: Vec<String> = in_page.iter().map(|target| code(&target.to_string())).collect();
        let open = if address.is_some() { "open the link" } else { "open the case in the page of `kerf serve`" };
        let names = names.join(" and ");
        blocks.push(format!("Only kerf's page has {names}: {open}, choose the targets above and press Run."));
    }
    if !needs_page && !here.is_empty() {
        let whole = if is_cut(finding) { "the whole case" } else { "the case above" };
        blocks.push(format!("With kerf, and {whole} saved as `{file}`:"));
        blocks.push(block("sh", &command(finding, &file, &here)));
    }
    blocks.extend(address.map(|address| match link("Open this case in kerf", address) {
        Some(link) => format!("{link}. Any kerf page or command takes that link, whatever its host."),
        None => format!("Any kerf page or command takes this link:\n\n{}", block("text", address)),
    }));
    if finding.link.is_some() && address.is_none() {
        blocks.push("The case is too large for a link in an issue, so it needs to be attached.".into());
    }
    blocks
}

fn is_only_in_page(target: &TargetSpec) -> bool {
    target.kind == TargetKind::Webgpu || (target.kind == TargetKind::Vulkan && target.device.as_deref() == Some("naga"))
}

/// Those that had a part in the verdict.
pub fn targets<'a>(finding: &Finding<'a>) -> Vec<&'a TargetSpec> {
    let first_reference = finding.references().next().map(|trial| &trial.target);
    let has_part = |trial: &&Trial| match trial.outcome.status {
        // kerf adds one for each further subgroup size by itself.
        _ if trial.is_reference() => Some(&trial.target) == first_reference,
        Status::Unavailable | Status::Unsupported => trial.named && !finding.report().verdict.is_finding(),
        _ => true,
    };
    finding.examination.trials.iter().filter(has_part).map(|trial| &trial.target).collect()
}

pub fn command(finding: &Finding, file: &str, targets: &[&TargetSpec]) -> String {
    let mut words = vec!["kerf".into(), "run".into(), file.to_owned()];
    words.extend(targets.iter().flat_map(|target| ["--target".into(), target.to_string()]));
    if finding.runs_needed() > finding.plan.repeat {
        words.extend(["--set".into(), format!("repeat {}", finding.runs_needed())]);
    }
    quote::shell_line(words.iter().map(String::as_str))
}

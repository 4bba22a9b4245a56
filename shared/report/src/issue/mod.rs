//! A finding as a short issue in Markdown. It stays within the 65,536 characters that GitHub takes.

mod bisection;
mod commands;
mod markdown;
mod observed;
mod soundness;
mod title;

pub(crate) use title::title;

use crate::finding::compiler_options;
use crate::{Finding, Reproducer};
use kerf_bisect::Bisection;
use kerf_model::Status;
use kerf_verdict::{Repeats, Standing, TargetReport, Verdict};
use markdown::{block, code, folded, prose, table};

const MOST_OPEN_LINES: usize = 60;
const MOST_OPEN_BYTES: usize = 4000;
const MOST_CASE_BYTES: usize = 20_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Issue {
    pub title: String,
    /// It starts with the title as a heading.
    pub markdown: String,
}

pub fn issue(finding: &Finding) -> Issue {
    issue_with_reproducer(finding, None)
}

/// The issue then says how to run the reproducer, which goes with it as an attachment.
pub fn issue_with_reproducer(finding: &Finding, reproducer: Option<&Reproducer>) -> Issue {
    issue_with_bisection(finding, reproducer, None)
}

/// The issue then also says which toolchain and which pass the finding comes with.
pub fn issue_with_bisection(finding: &Finding, reproducer: Option<&Reproducer>, bisected: Option<&Bisection>) -> Issue {
    let title = title(finding);
    let mut blocks = vec![format!("# {}", prose(&title)), summary(finding)];
    for (heading, section) in [
        ("Kernel", kernel(finding)),
        ("Expected and observed", observed::section(finding)),
        ("Routes and versions", routes(finding)),
        ("To reproduce", commands::section(finding, reproducer)),
        ("Bisection", bisected.map(|it| bisection::section(finding, it)).unwrap_or_default()),
        ("Undefined behaviour", soundness::section(finding)),
    ] {
        blocks.extend((!section.is_empty()).then(|| format!("## {heading}")).into_iter().chain(section));
    }
    Issue { title, markdown: blocks.join("\n\n") + "\n" }
}

fn summary(finding: &Finding) -> String {
    let report = finding.report();
    let mut lines = vec![format!("- **Verdict:** {}; {}.", report.verdict.name(), prose(&report.reason))];
    lines.extend(report.suspect.iter().map(|suspect| format!("- **Suspect:** {}", prose(suspect))));
    let emulated = finding.culprits().into_iter().filter(|trial| trial.is_emulated());
    lines.extend(emulated.map(|trial| {
        let name = code(&trial.target.to_string());
        format!("- **Emulated:** {name} ran the compiler's output on the CPU, in kerf's emulator, and on no GPU.")
    }));
    let Repeats { seen, of } = report.repeats.unwrap_or(Repeats { seen: 1, of: 1 });
    let runs = if of == 1 { "run" } else { "runs" };
    if !finding.culprits().is_empty() || report.verdict == Verdict::KerfFault {
        lines.push(format!("- **Failure rate:** {seen} of {of} {runs}"));
        return lines.join("\n");
    }
    let standing = match report.verdict {
        Verdict::Inconclusive => "Nothing was decided, so there is no bug to file yet.".into(),
        _ => format!("kerf found no target at fault in {of} {runs}, so there is no bug to file."),
    };
    let absent = report.targets.iter().filter(|target| target.status == kerf_model::Status::Unavailable);
    lines.extend(
        absent.filter_map(|it| {
            Some(format!("- **Not run:** {}", prose(&format!("{}: {}", it.id, it.message.as_ref()?))))
        }),
    );
    format!("{standing}\n\n{}", lines.join("\n"))
}

/// One that is safe in a file's name and after a fence.
pub(crate) fn extension(finding: &Finding) -> String {
    let is_plain = !finding.extension.is_empty() && finding.extension.chars().all(|it| it.is_ascii_alphanumeric());
    if is_plain { finding.extension } else { kerf_case::text_extension(finding.plan.job.language) }.into()
}

fn is_cut(finding: &Finding) -> bool {
    finding.case.len() > MOST_CASE_BYTES
}

fn kernel(finding: &Finding) -> Vec<String> {
    let (case, language, lines) = (finding.case, extension(finding), finding.case.lines().count());
    let hint = "`kerf reduce` makes it smaller, and is worth running before this is filed.";
    if is_cut(finding) {
        let start = block(&language, &head(case, MOST_OPEN_LINES, MOST_OPEN_BYTES));
        let size = format!("The case has {lines} lines and {} bytes, so only its start is here. {hint}", case.len());
        vec![size, folded("The start of the case", &start)]
    } else if lines > MOST_OPEN_LINES || case.len() > MOST_OPEN_BYTES {
        vec![folded(&format!("The case, {lines} lines"), &block(&language, case)), hint.into()]
    } else {
        vec![block(&language, case)]
    }
}

fn head(text: &str, lines: usize, bytes: usize) -> String {
    let start = &text[..text.floor_char_boundary(bytes)];
    start.split_inclusive('\n').take(lines).collect()
}

fn routes(finding: &Finding) -> Vec<String> {
    let result = |target: &TargetReport| -> String {
        match target.standing {
            Standing::Right => "right".into(),
            Standing::Wrong => "**wrong**".into(),
            Standing::Disputed => "**differs**".into(),
            Standing::Failed => format!("**{}**", target.status.name()),
            Standing::Unjudged => target.status.name().into(),
        }
    };
    let row = |target: &TargetReport| {
        let has_route = target.status != Status::Unavailable && target.route.contains('>');
        let result = result(target) + if target.is_emulated() { ", emulated" } else { "" };
        vec![code(&target.id.to_string()), result, if has_route { code(&target.route) } else { String::new() }]
    };
    let head = ["Target", "Result", "Route"].map(String::from).to_vec();
    let rows: Vec<_> = [head].into_iter().chain(finding.report().targets.iter().map(row)).collect();
    let mut facts = Vec::new();
    for trial in &finding.examination.trials {
        let options = compiler_options(trial);
        if !options.is_empty() {
            facts.push(format!("- Options for {}: {}", code(&trial.target.to_string()), code(&options.join(" "))));
        }
    }
    facts.push(format!("- System: {}", prose(finding.system)));
    facts.push(format!("- Found with kerf {}", env!("CARGO_PKG_VERSION")));
    vec![table(&rows), facts.join("\n")]
}

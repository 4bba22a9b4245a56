//! What is known of whether the kernel itself is at fault.

use super::markdown::{code, one_line, prose};
use crate::Finding;
use kerf_model::{Diagnostic, Language, Severity, Status};

const MOST_REMARKS: usize = 4;

pub fn section(finding: &Finding) -> Vec<String> {
    let report = finding.report();
    let references = finding.references().map(|trial| &trial.outcome);
    let checked = match references.clone().find(|outcome| outcome.status != Status::Ran).or(references.clone().next()) {
        _ if references.clone().any(|outcome| !outcome.undefined.is_empty()) => {
            "kerf's reference interpreter, `ref`, found undefined behaviour in the kernel.".into()
        }
        _ if finding.plan.job.passes.is_empty() => "Not checked: kerf cannot run this kernel.".into(),
        _ if !finding.plan.job.language.has_reference() => {
            "Not checked: kerf has no reference interpreter for this language.".into()
        }
        None => "Not checked: kerf's reference interpreter, `ref`, was not among the targets.".into(),
        Some(outcome) if outcome.status != Status::Ran => format!(
            "Not checked: kerf's reference interpreter, `ref`, did not finish ({}).",
            prose(outcome.message.as_deref().unwrap_or(outcome.status.name()))
        ),
        Some(_) if finding.plan.job.language == Language::Llvm => {
            "None found. kerf ran the kernel on these inputs under `lli`, and checked for poison, `undef` and \
             uninitialised values that are used, division by zero, accesses out of bounds, data races and barriers \
             that not all invocations reach. It did not check `noalias`, `readonly`, `memory(...)` or TBAA."
                .into()
        }
        Some(_) => "None found. kerf's reference interpreter, `ref`, ran the kernel on these inputs and checked for \
                    data races, barriers that not all invocations reach, writes out of bounds, and the use of values \
                    that are uninitialised or read out of bounds."
            .into(),
    };
    let mut remarks: Vec<String> =
        report.diagnostics.iter().take(MOST_REMARKS).map(|it| diagnostic(it, &finding.plan.job.source)).collect();
    if report.diagnostics.len() > MOST_REMARKS {
        remarks.push(format!("- And {} more, which `kerf run` lists.", report.diagnostics.len() - MOST_REMARKS));
    }
    if report.bounded_bytes > 0 {
        let bytes = report.bounded_bytes;
        remarks.push(format!("- {bytes} bytes of the result were held against all that float rounding allows."));
    }
    if report.open_bytes > 0 {
        remarks.push(format!("- {} bytes of the result may legally vary, and were left out.", report.open_bytes));
    }
    [checked, remarks.join("\n")].into_iter().filter(|block| !block.is_empty()).collect()
}

/// It quotes the line, whose number in the case as shown may be another.
fn diagnostic(Diagnostic { severity, message, span, .. }: &Diagnostic, source: &str) -> String {
    let line = span.and_then(|span| source.lines().nth(span.line(source) - 1));
    let place = line.map(|line| format!(" at {}", code(&one_line(line, 100)))).unwrap_or_default();
    format!("- {}{place}: {}", if *severity == Severity::Error { "Error" } else { "Warning" }, prose(message))
}

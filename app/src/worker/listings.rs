//! The text of the explorer's panes.

use super::{glsl, report_progress};
use crate::messages::Source;
use imara_diff::{Algorithm, Diff, InternedInput};
use kerf_case::{Case, CaseError, NoFiles};
use kerf_model::{Constant, Diagnostic, Language, Listing, Route, Stage};
use kerf_translate::{Emission, EmitError, Format, NAGA};
use std::ops::Range;

type Listed = Result<Listing, String>;

pub fn list(source: &Source, formats: &[Format]) -> Vec<Listed> {
    // Most kernels need nothing of `ref`'s reader, which would add a third to each keystroke. It explains failures.
    let quick = Case::entry_as_written(source.text.as_bytes(), &source.options())
        .map(|entry| of_wgsl(&source.text, Ok((entry, Vec::new())), formats))
        .filter(|listings| listings.iter().all(Result::is_ok));
    quick.unwrap_or_else(|| of_case(source, formats))
}

fn of_case(source: &Source, formats: &[Format]) -> Vec<Listed> {
    let say = |diagnostic: &Diagnostic| diagnostic.with_line(&source.text);
    let listings = match source.read(&glsl::InThisWorker) {
        Ok(case) if case.language() == Language::Wgsl => Ok(of_wgsl(&source.text, case.pipeline(), formats)),
        Ok(case) => of_other(&case, formats),
        // naga may take a kernel that `ref` does not.
        Err(error) if error.remainder.as_ref().is_some_and(|plan| plan.job.language == Language::Wgsl) => {
            Ok(of_wgsl(&source.text, Err(error), formats))
        }
        Err(error) => Err(error),
    };
    listings.unwrap_or_else(|error| vec![Err(say(&error.diagnostic)); formats.len()])
}

fn enter_naga() {
    report_progress(Stage::Translate, Route::new(Language::Wgsl).through(NAGA, &[Stage::Translate], None));
}

fn of_wgsl(text: &str, pipeline: Result<(String, Vec<Constant>), CaseError>, formats: &[Format]) -> Vec<Listed> {
    let pipeline = pipeline.map_err(|error| error.diagnostic.with_line(text));
    let (entry, constants) = pipeline.clone().unwrap_or_default();
    let emission = Emission {
        source: kerf_case::kernel_source(text),
        format: Format::Ir,
        entry,
        constants,
        bounds_checks: true,
        zero_workgroup_memory: true,
        capabilities: None,
    };
    let lack = |format: &Format| pipeline.as_ref().err().filter(|_| format.is_of_one_entry());
    let possible: Vec<Format> = formats.iter().copied().filter(|format| lack(format).is_none()).collect();
    enter_naga();
    let mut listed = kerf_translate::list(&emission, &possible).into_iter();
    let listing = |format| match lack(format) {
        Some(why) => Err(why.clone()),
        None => listed.next().expect("each format is answered").map_err(|error| explain(error, Some(text))),
    };
    formats.iter().map(listing).collect()
}

fn of_other(case: &Case, formats: &[Format]) -> Result<Vec<Listed>, CaseError> {
    let job = case.plan(&NoFiles)?.job;
    if job.modules.is_empty() {
        // In its own language, a native kernel is shown as its compiler gets it.
        let listing = |format: &Format| match format.name() == job.language.name() {
            true => Ok(Listing { text: job.source.clone(), ..Listing::default() }),
            false => Err("kerf translates only WGSL and SPIR-V for Vulkan. Choose this kernel's assembly".into()),
        };
        return Ok(formats.iter().map(listing).collect());
    }
    enter_naga();
    let listed = kerf_translate::list_spirv(&job, formats).into_iter();
    Ok(listed.map(|listing| listing.map_err(|error| explain(error, None))).collect())
}

/// Without a `text`, a span is in something that naga made.
fn explain(error: EmitError, text: Option<&str>) -> String {
    match (error, text) {
        (EmitError::Read(why) | EmitError::Unsupported(why), Some(text)) => why.with_line(text),
        (EmitError::Read(why) | EmitError::Unsupported(why), None) => why.message,
        (EmitError::Write(why), _) => format!("{NAGA} cannot write it: {why}"),
    }
}

/// Both listings in one, each line behind its sign and with its own source line.
pub fn compare(before: &Listing, after: &Listing) -> Listing {
    let input = InternedInput::new(before.text.as_str(), after.text.as_str());
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_lines(&input);
    let mut both = Listing::default();
    let mut add = |sign: char, listing: &Listing, tokens: &[imara_diff::Token], lines: Range<u32>| {
        for line in lines.map(|line| line as usize) {
            both.text += &format!("{sign} {}\n", input.interner[tokens[line]].trim_end_matches('\n'));
            both.lines.push(listing.lines.get(line).copied().unwrap_or(0));
        }
    };
    let mut next = 0;
    for hunk in diff.hunks() {
        add(' ', after, &input.after, next..hunk.after.start);
        next = hunk.after.end;
        add('−', before, &input.before, hunk.before);
        add('+', after, &input.after, hunk.after);
    }
    add(' ', after, &input.after, next..input.after.len() as u32);
    both
}

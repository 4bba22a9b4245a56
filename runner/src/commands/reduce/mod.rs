//! `kerf reduce`

mod checkpoint;
mod host;

use crate::case_file::{CaseFile, CaseOptions};
use crate::examining::Malformed;
use crate::exit;
use crate::llvm_reduce;
use crate::output::json::VERSION;
use crate::output::{diagnostic, terminal};
use crate::pool::Pool;
use crate::selection::select;
use crate::signals::Interruption;
use crate::trust::{ONLY_REF, Trust};
use anyhow::Result;
use checkpoint::Checkpoint;
use host::Terminal;
use kerf_model::{Language, TargetSpec};
use kerf_reduce::{Input, Options, Reduction, Refusal};
use kerf_verdict::Selection;
use serde_json::json;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A case file, a link, or - for standard input; it is never changed
    case: PathBuf,
    /// Where to run [default: the case's targets, else every device]
    #[arg(short, long = "target", value_name = "TARGET")]
    targets: Vec<TargetSpec>,
    /// Where the smallest case so far is kept
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    case_options: CaseOptions,
    /// Test this many candidates at once; the result is the same [default: 1, or one for each equal device]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// How long to wait for a runner that is lost, before stopping so that --resume can go on
    #[arg(long, value_name = "SECONDS", default_value_t = kerf_reduce::USUAL_WAIT_SECONDS)]
    wait: u64,
    /// Leave this function as it is
    #[arg(long, value_name = "FUNCTION")]
    keep: Vec<String>,
    /// Keep a candidate if this shell command succeeds, in place of asking targets; its file is "$1" and "$KERF_CASE"
    #[arg(long, value_name = "CMD", conflicts_with = "targets")]
    test: Option<String>,
    /// Take any wrong value of the same target, though it may come from another bug
    #[arg(long)]
    loose: bool,
    /// Go on from what an earlier run left in OUT
    #[arg(long)]
    resume: bool,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

pub async fn execute(arguments: Arguments) -> Result<u8> {
    let original = CaseFile::open(&arguments.case)?;
    let trust = original.trust(&arguments.case_options);
    if trust == Trust::Withheld {
        return refuse(&original.name, &arguments, &Refusal::Unfit(ONLY_REF.into()));
    }
    let checkpoint = Checkpoint::new(&original, &arguments.case_options, arguments.output.clone())?;
    let name = original.name.clone();
    let (file, case_options) = match checkpoint.earlier(arguments.resume)? {
        Some(earlier) => (earlier, &CaseOptions::default()),
        None => (original, &arguments.case_options),
    };
    let pool = Pool::trusting(trust).await?;
    let (input, selection) = match prepare(&file, case_options, &arguments, &pool).await {
        Ok(prepared) => prepared,
        Err(error) => return Malformed::of(&file, error).show(arguments.json),
    };
    let options = Options {
        jobs: arguments.jobs.map_or(0, NonZeroUsize::get),
        wait_seconds: arguments.wait,
        keep: arguments.keep.clone(),
        has_own_test: arguments.test.is_some(),
        is_loose: arguments.loose,
    };
    if input.language() == Language::Llvm
        && let Err(advice) = llvm_reduce::find()
    {
        return refuse(&name, &arguments, &Refusal::Unfit(advice));
    }
    let mut interruption = Interruption::catch()?;
    let host = Terminal::new(pool, checkpoint, input.language(), arguments.test.clone());
    let result = tokio::select! {
        biased;
        () = interruption.wait() => None,
        error = host.trouble() => return Err(error),
        result = kerf_reduce::reduce(input, &selection, &options, &host) => Some(result),
    };
    host.clear();
    match result {
        Some(Ok(reduction)) => {
            host.checkpoint.finish(&reduction.case)?;
            write_result(&name, &arguments, &host, Some(&reduction)).map(|()| 0)
        }
        Some(Err(Refusal::Lost(why))) => {
            diagnostic::print_error(&why);
            write_result(&name, &arguments, &host, None).map(|()| exit::RUNNER_LOST)
        }
        Some(Err(refusal)) => refuse(&name, &arguments, &refusal),
        None => write_result(&name, &arguments, &host, None).map(|()| exit::INTERRUPTED),
    }
}

async fn prepare(
    file: &CaseFile,
    options: &CaseOptions,
    arguments: &Arguments,
    pool: &Pool,
) -> Result<(Input, Selection), kerf_model::Diagnostic> {
    let input = Input::new(file.read(options), file).map_err(|error| error.diagnostic)?;
    let selection = match arguments.test {
        Some(_) => Selection { targets: Vec::new(), named: false },
        None => select(&arguments.targets, &input.plan, pool).await?,
    };
    Ok((input, selection))
}

fn refuse(name: &str, arguments: &Arguments, refusal: &Refusal) -> Result<u8> {
    let (mut stdout, report) = (anstream::stdout(), refusal.report());
    if arguments.json {
        let (verdict, reason) = report.map(|report| (report.verdict, &report.reason)).unzip();
        let error = json!({"message": refusal.to_string(), "line": null});
        writeln!(
            stdout,
            "{}",
            json!({"version": VERSION, "case": name, "verdict": verdict, "reason": reason, "error": error})
        )?;
    }
    diagnostic::print_error(&format!("{name}: {refusal}"));
    Ok(if matches!(refusal, Refusal::Unfit(_)) { exit::MALFORMED } else { exit::INCONCLUSIVE })
}

/// Without a reduction, it was interrupted.
fn write_result(name: &str, arguments: &Arguments, host: &Terminal, reduction: Option<&Reduction>) -> Result<()> {
    let (mut stdout, (progress, seconds, first_run_seconds)) = (anstream::stdout(), host.figures());
    let (report, output) = (reduction.and_then(|it| it.report.as_ref()), arguments.output.display().to_string());
    let notes = reduction.map_or(&[][..], |it| &it.notes);
    let wgsl = reduction.and_then(|it| it.wgsl.as_ref());
    let wgsl_output = wgsl.map(|it| host.checkpoint.add_beside(&it.case, "wgsl")).transpose()?;
    let wgsl_output = wgsl_output.map(|path| path.display().to_string());
    if arguments.json {
        let result = json!({
            "version": VERSION, "case": name, "output": output, "finished": reduction.is_some(),
            "verdict": report.map(|it| it.verdict), "suspect": report.and_then(|it| it.suspect.as_ref()),
            "first_tokens": progress.first_tokens, "tokens": progress.tokens,
            "candidates": progress.candidates, "target_runs": progress.target_runs,
            "seconds": seconds, "first_run_seconds": first_run_seconds, "notes": notes, "wgsl_output": wgsl_output,
        });
        return Ok(writeln!(stdout, "{result}")?);
    }
    if let Some((reduction, report)) = reduction.zip(report) {
        let reduced = CaseFile::of_text(output.clone(), &reduction.case);
        terminal::write_report(&mut stdout, &reduced, report)?;
        writeln!(stdout)?;
    }
    let work = format!(
        "{} candidates and {} runs on the targets in {seconds:.1} s",
        progress.candidates, progress.target_runs
    );
    match reduction {
        Some(_) => writeln!(stdout, "{output}: {} tokens, from {}; {work}", progress.tokens, progress.first_tokens)?,
        None if first_run_seconds.is_none() => writeln!(stdout, "stopped before the first run had ended")?,
        None => writeln!(stdout, "stopped at {} tokens, which {output} has; --resume goes on", progress.tokens)?,
    }
    if let Some((wgsl, path)) = wgsl.zip(wgsl_output) {
        writeln!(stdout, "{path}: the same finding in {} tokens of WGSL", wgsl.progress.tokens)?;
    }
    Ok(notes.iter().try_for_each(|note| writeln!(stdout, "  note: {note}"))?)
}

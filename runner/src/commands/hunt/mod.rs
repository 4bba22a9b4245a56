//! `kerf hunt`

mod host;
mod muting;
mod summary;

use super::choice::one_of;
use crate::exit;
use crate::hunt_folder::Folder;
use crate::output::diagnostic::print_error;
use crate::pool::{MOST_IDLE_WORKERS, Pool};
use crate::selection::select;
use crate::signals::Interruption;
use crate::trust::Trust;
use anyhow::{Error, Result, anyhow, ensure};
use host::Terminal;
use kerf_hunt::{Feature, Hunt, LANGUAGES, Limits, State};
use kerf_model::{Language, TargetKind, TargetSpec};
use kerf_reduce::Tools;
use kerf_verdict::Verdict;
use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// Where to run, beside ref [default: every device]
    #[arg(short, long = "target", value_name = "TARGET")]
    targets: Vec<TargetSpec>,
    /// The folder for the findings, and for what --resume needs
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Begin no kernel after this long [default: go on until Ctrl-C]
    #[arg(long, value_name = "N")]
    seconds: Option<NonZeroU32>,
    /// Stop once the hunt has had this many kernels, with those before --resume
    #[arg(long, value_name = "N")]
    kernels: Option<NonZeroU64>,
    /// The same seed gives the same kernels on the same targets [default: a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Make kernels only in this language [default: each that a target reads]
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = one_of(LANGUAGES.map(|it| (it.name(), it))))]
    language: Option<Language>,
    /// Leave these out of every kernel
    #[arg(long, value_name = "FEATURE", value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = one_of(Feature::ALL.map(|it| (it.name(), it))))]
    without: Vec<Feature>,
    /// Only count this bug: a case that shows it, a folder of such cases, or the name of one of the hunt's groups
    #[arg(long, value_name = "KNOWN")]
    mute: Vec<PathBuf>,
    /// Go on with the hunt in DIR
    #[arg(long)]
    resume: bool,
    /// Have this many kernels under way at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// How long to wait for a runner that is lost, before stopping so that --resume can go on
    #[arg(long, value_name = "SECONDS", default_value_t = kerf_reduce::USUAL_WAIT_SECONDS)]
    wait: u64,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

pub async fn execute(arguments: Arguments) -> Result<u8> {
    let (folder, mut interruption) = (Folder::open(arguments.output.clone())?, Interruption::catch()?);
    let earlier = folder.earlier(arguments.resume)?;
    let host = Terminal::new(Pool::trusting(Trust::Own).await?, folder, earlier.clone());
    let result = tokio::select! {
        biased;
        () = interruption.wait() => Ok(Some(exit::INTERRUPTED)),
        error = host.trouble() => Err(error),
        result = hunt(earlier, &arguments, &host) => result,
    };
    let (state, stop) = (host.finish()?, result?);
    let Some(state) = state else { return Ok(exit::INTERRUPTED) };
    summary::write(&state, &host.folder, arguments.json, stop.is_none())?;
    let has = |is_meant: fn(Verdict) -> bool| state.groups.iter().any(|it| !it.is_muted && is_meant(it.verdict));
    let has_finding = has(Verdict::is_finding) || state.unfinished().next().is_some();
    let is_blind = state.count(Verdict::Inconclusive) == state.kernels();
    Ok(stop.unwrap_or(match () {
        () if has(|verdict| verdict == Verdict::KerfFault) => exit::OWN_FAULT,
        () if has_finding => exit::FINDING,
        () if is_blind => exit::INCONCLUSIVE,
        () => 0,
    }))
}

/// Gives an exit code if it has stopped short of its limits.
async fn hunt(earlier: Option<State>, arguments: &Arguments, host: &Terminal) -> Result<Option<u8>> {
    let mut state = settle(earlier, arguments, &host.pool).await?;
    let known = muting::gather(&arguments.mute, &mut state)?;
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let limits = Limits {
        seconds: arguments.seconds.map(|seconds| seconds.get().into()),
        kernels: arguments.kernels.map(NonZeroU64::get),
        jobs: arguments.jobs.map_or(cores.min(MOST_IDLE_WORKERS / (state.targets.len() + 1)), NonZeroUsize::get),
        wait_seconds: arguments.wait,
    };
    let names: Vec<String> = state.targets.iter().map(ToString::to_string).collect();
    let hunt = Hunt::new(state.clone(), limits, host).await.map_err(Error::msg)?;
    host.tools.tell(&format!("hunting on {} with seed {}", names.join(", "), state.seed));
    muting::apply(known, &hunt, host).await;
    for group in state.groups.iter().filter(|group| !group.is_muted) {
        host.add_missing_report(group).await;
    }
    Ok(hunt.run().await.err().map(|why| {
        host.tools.bar.suspend(|| print_error(&why));
        exit::RUNNER_LOST
    }))
}

/// What the command line gives replaces what a resumed hunt had.
async fn settle(earlier: Option<State>, arguments: &Arguments, pool: &Pool) -> Result<State> {
    let seed = arguments.seed.map_or_else(|| getrandom::u32().map(u64::from), Ok).map_err(Error::msg)?;
    let mut state = earlier.unwrap_or_else(|| State::new(seed, Vec::new()));
    ensure!(arguments.seed.is_none() || seed == state.seed, "the hunt to resume has the seed {}", state.seed);
    if let Some(language) = arguments.language {
        state.languages = vec![language];
    }
    if !arguments.without.is_empty() {
        state.without = arguments.without.iter().copied().collect();
    }
    let named = if arguments.targets.is_empty() { &state.targets } else { &arguments.targets };
    let plan = kerf_hunt::probe(state.languages.first().copied().unwrap_or(Language::Wgsl), None);
    let selection = select(named, &plan, pool).await.map_err(|error| anyhow!(error.message))?;
    state.targets = selection.targets.into_iter().filter(|target| target.kind != TargetKind::Ref).collect();
    Ok(state)
}

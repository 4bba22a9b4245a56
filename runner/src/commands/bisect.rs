//! `kerf bisect`

use crate::case_file::{CaseFile, CaseOptions};
use crate::examining::{Depth, Malformed, examine};
use crate::exit;
use crate::output::{json, progress, terminal};
use crate::pool::Pool;
use crate::trust::Trust;
use anyhow::Result;
use indicatif::ProgressBar;
use kerf_bisect::{Bisection, Host};
use kerf_case::Plan;
use kerf_model::{Answer, Job, TargetInfo, TargetSpec};
use kerf_verdict::{Bench, Examination, Verdict};
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

#[derive(clap::Args)]
pub struct Arguments {
    /// A case file, a link, or - for standard input
    case: PathBuf,
    /// What to bisect; of several, the first at fault, and the others judge it [default: the case's targets]
    #[arg(short, long = "target", value_name = "TARGET")]
    targets: Vec<TargetSpec>,
    #[command(flatten)]
    case_options: CaseOptions,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

pub async fn execute(arguments: Arguments) -> Result<u8> {
    let (mut stdout, name) = (anstream::stdout(), CaseFile::name_of(&arguments.case));
    let file = match CaseFile::open(&arguments.case) {
        Ok(file) => file,
        Err(error) => return Malformed::unreadable(&arguments.case, &error).show(arguments.json),
    };
    let pool = Pool::trusting(file.trust(&arguments.case_options)).await?;
    let bar = progress::start("", "running the case as it is");
    let (plan, examination) =
        match examine(&file, &arguments.case_options, &arguments.targets, &pool, Depth::Issue).await {
            Ok(examined) => examined,
            Err(error) => {
                bar.finish_and_clear();
                return Malformed::of(&file, error).show(arguments.json);
            }
        };
    let bisection = Workers { pool: &pool, bar: bar.clone(), deadline: None }.bisect(&plan, &examination).await;
    bar.finish_and_clear();
    match &bisection {
        _ if arguments.json => json::write_bisection(&mut stdout, &name, &examination.report, bisection.as_ref())?,
        Some(bisection) => terminal::write_bisection(&mut stdout, &name, bisection)?,
        None => {
            terminal::write_report(&mut stdout, &file, &examination.report)?;
            let why = match examination.report.verdict {
                _ if pool.trust == Trust::Withheld => "the link is not trusted",
                Verdict::Undefined | Verdict::KerfFault => "no target can be judged on this kernel",
                _ => "no target was found at fault, under any of its toolchains",
            };
            writeln!(stdout, "\nThere is nothing to bisect: {why}.")?;
        }
    }
    Ok(match bisection {
        Some(bisection) if bisection.has_answer() => 0,
        _ if examination.report.verdict == Verdict::KerfFault => exit::OWN_FAULT,
        _ => exit::INCONCLUSIVE,
    })
}

/// Shows no progress, and starts no run after `patience`.
pub async fn quietly(
    plan: &Plan,
    examination: &Examination,
    pool: &Pool,
    patience: Option<Duration>,
) -> Option<Bisection> {
    let deadline = patience.map(|patience| Instant::now() + patience);
    Workers { pool, bar: ProgressBar::hidden(), deadline }.bisect(plan, examination).await
}

struct Workers<'a> {
    pool: &'a Pool,
    bar: ProgressBar,
    deadline: Option<Instant>,
}

impl Workers<'_> {
    async fn bisect(&self, plan: &Plan, examination: &Examination) -> Option<Bisection> {
        // Even to list a runner's toolchains is more than a link may ask.
        if self.pool.trust == Trust::Withheld {
            return None;
        }
        kerf_bisect::bisect(plan, examination, self).await
    }
}

impl Bench for Workers<'_> {
    async fn run(&self, target: &TargetSpec, job: &Job, fresh: bool) -> Answer {
        self.bar.set_message(target.to_string());
        self.pool.run(target, job, fresh).await
    }
}

impl Host for Workers<'_> {
    async fn find(&self, target: &TargetSpec) -> Vec<TargetInfo> {
        self.pool.find(target).await.unwrap_or_default()
    }

    fn is_out_of_time(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() > deadline)
    }
}

//! The search for a limit with which the target is good, and bad with one pass more.

use crate::Host;
use crate::limit::{self, Line, Pass, limited};
use crate::probe::{Fault, Probe, Prober, State};
use kerf_model::{Stage, Status, TargetKind, TargetSpec};
use serde::Serialize;
use std::collections::BTreeMap;

/// Enough to find both ends of a stretch of thousands of limits that cannot be judged.
const MOST_SKIPPED: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PassSearch {
    /// The target, or if that is good, its newest toolchain that is bad.
    pub target: TargetSpec,
    pub compiler: Option<String>,
    #[serde(flatten)]
    pub answer: Passes,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "answer", rename_all = "kebab-case")]
pub enum Passes {
    /// Good with the limit `number - 1` and bad with `number`, each twice.
    Found {
        number: u32,
        /// One, unless the case is compiled in parts, each of which counts from 1.
        candidates: Vec<Pass>,
        good: TargetSpec,
        bad: TargetSpec,
        remark: Option<String>,
    },
    /// Between these limits nothing could be judged, or there was no time. Even 0 need not be known to be good.
    Range { last_good: Option<u32>, first_bad: u32, why: String },
    /// Bad with the limit 0.
    Unskippable {
        bad: TargetSpec,
        /// The suspects among the route's other steps.
        other_steps: Vec<String>,
        remark: Option<String>,
    },
    /// The compiler fails before it reaches a pass that can be skipped.
    BeforePasses,
    /// The runs contradict each other, or were cut short.
    Unknown { why: String },
    /// The target has no passes that kerf can limit.
    Unsupported { why: String },
}

impl Passes {
    pub fn is_answer(&self) -> bool {
        !matches!(self, Self::Unknown { .. } | Self::Unsupported { .. })
    }
}

pub async fn search<H: Host>(prober: &Prober<'_, H>, fault: &Fault) -> PassSearch {
    let mut search = Search { prober, fault, tried: BTreeMap::new() };
    let answer = search.run().await.unwrap_or_else(|why| search.cut_short(why));
    let compiler = fault.trial.outcome.route.compiler.as_ref().map(|compiler| compiler.name.clone());
    PassSearch { target: fault.trial.target.clone(), compiler, answer }
}

struct Search<'a, H> {
    prober: &'a Prober<'a, H>,
    fault: &'a Fault,
    /// By their limits.
    tried: BTreeMap<u32, Probe>,
}

impl<H: Host> Search<'_, H> {
    /// The error is why it cannot go on.
    async fn run(&mut self) -> Result<Passes, String> {
        let (target, outcome) = (&self.fault.trial.target, &self.fault.trial.outcome);
        let unsupported = |why: String| Ok(Passes::Unsupported { why });
        if !matches!(target.kind, TargetKind::Cuda | TargetKind::Hip | TargetKind::Opencl | TargetKind::Ocloc) {
            return unsupported(format!("`{}` targets take no options for LLVM", target.kind.name()));
        } else if outcome.stage == Some(Stage::Translate) {
            return unsupported("the kernel does not get as far as the compiler".into());
        }
        let whole = self.probe(limit::NONE).await?;
        let count = Line::all_in(&whole.outcome.log).map(|line| line.number).max();
        match (whole.state, whole.outcome.status, count) {
            (_, Status::Unsupported, _) => return unsupported(whole.remark.unwrap_or_default()),
            (State::Good, ..) => return Err("the finding does not show again once LLVM counts its passes".into()),
            (State::Skipped, ..) => return Err(whole.remark.unwrap_or_default()),
            // What a compiler has printed may be lost when it is stopped.
            (_, Status::Timeout, _) | (.., Some(_)) => {}
            _ if outcome.stage == Some(Stage::Compile) => return Ok(Passes::BeforePasses),
            _ => return unsupported("the compiler names no passes when it is given a limit".into()),
        }
        if self.try_limit(0).await? != State::Bad {
            self.find_bad_limit(count).await?;
        }
        while let Some(next) = self.next_limit() {
            self.try_limit(next).await?;
        }
        self.conclude().await
    }

    async fn probe(&self, limit: i64) -> Result<Probe, String> {
        if self.prober.host.is_out_of_time() {
            return Err("there was no time for more".into());
        }
        let probe = self.prober.probe(&self.limited(limit)).await;
        if probe.outcome.status == Status::Unavailable { Err(probe.remark.unwrap_or_default()) } else { Ok(probe) }
    }

    fn limited(&self, limit: impl Into<i64>) -> TargetSpec {
        limited(&self.fault.trial.target, limit.into())
    }

    async fn try_limit(&mut self, limit: u32) -> Result<State, String> {
        let mut probe = self.probe(limit.into()).await?;
        // They may be large, and have been judged.
        probe.outcome.buffers.clear();
        Ok(self.tried.entry(limit).insert_entry(probe).get().state)
    }

    /// Without the count of passes, it doubles the limit for as long as some pass is still skipped.
    async fn find_bad_limit(&mut self, count: Option<u32>) -> Result<(), String> {
        let mut limit = count.unwrap_or(1);
        while self.try_limit(limit).await? != State::Bad {
            let skips_some = Line::all_in(&self.tried[&limit].outcome.log).any(|line| !line.has_run);
            limit = (limit.checked_mul(2).filter(|&doubled| skips_some && i32::try_from(doubled).is_ok()))
                .ok_or("the finding does not show again with every pass; `repeat` helps if it comes and goes")?;
        }
        Ok(())
    }

    fn limits(&self, state: State) -> impl DoubleEndedIterator<Item = u32> {
        self.tried.iter().filter(move |(_, probe)| probe.state == state).map(|(limit, _)| *limit)
    }

    /// The last good limit and the first bad one.
    fn bounds(&self) -> Option<(Option<u32>, u32)> {
        let bad = self.limits(State::Bad).next()?;
        Some((self.limits(State::Good).rfind(|&good| good < bad), bad))
    }

    /// The middle of a gap between the limits that were tried. Skipped ones mostly lie together, so the gaps at
    /// both ends come first, and then the widest.
    fn next_limit(&self) -> Option<u32> {
        let (good, bad) = self.bounds().filter(|_| self.limits(State::Skipped).count() < MOST_SKIPPED)?;
        let tried: Vec<u32> = self.tried.range(good.unwrap_or(0)..=bad).map(|(limit, _)| *limit).collect();
        let gaps = tried.array_windows().filter(|&&[low, high]| high - low > 1);
        let &[low, high] = gaps.max_by_key(|&&[low, high]| (Some(low) == good || high == bad, high - low))?;
        Some(low.midpoint(high))
    }

    async fn conclude(&self) -> Result<Passes, String> {
        let (good, number) = self.bounds().expect("a bad limit has been found");
        if good != number.checked_sub(1) {
            let (limit, skipped) = self.tried.range(..number).next_back().expect("0 has been tried");
            return Err(format!("with the limit {limit}, {}", skipped.remark.as_deref().unwrap_or_default()));
        }
        for limit in good.into_iter().chain([number]) {
            if self.probe(limit.into()).await?.state != self.tried[&limit].state {
                let why = format!("two runs with the limit {limit} differ; `repeat` helps if the bug comes and goes");
                return Ok(Passes::Unknown { why });
            }
        }
        let (bad, remark) = (self.limited(number), self.tried[&number].remark.clone());
        Ok(match good {
            Some(good) => {
                Passes::Found { number, candidates: self.candidates(number), good: self.limited(good), bad, remark }
            }
            None => Passes::Unskippable { bad, other_steps: self.other_steps(), remark },
        })
    }

    fn cut_short(&self, why: String) -> Passes {
        match self.bounds() {
            Some((last_good, first_bad @ 1..)) => Passes::Range { last_good, first_bad, why },
            _ => Passes::Unknown { why },
        }
    }

    /// The good run names the pass that it skips, in case the bad one has left no log.
    fn candidates(&self, number: u32) -> Vec<Pass> {
        let named_at = |limit: u32| {
            let lines = Line::all_in(&self.tried[&limit].outcome.log).filter(|line| line.number == number);
            let mut passes: Vec<Pass> = lines.map(Line::pass).collect();
            passes.dedup();
            passes
        };
        [number, number - 1].into_iter().map(named_at).find(|passes| !passes.is_empty()).unwrap_or_default()
    }

    fn other_steps(&self) -> Vec<String> {
        let (route, suspect) = (&self.fault.trial.outcome.route, self.fault.suspect.as_deref().unwrap_or_default());
        let is_compiler = |tool: &String| route.compiler.as_ref().is_some_and(|compiler| compiler.name == *tool);
        let tools = route.steps.iter().map(|step| &step.tool);
        tools.filter(|tool| !is_compiler(tool) && suspect.contains(tool.as_str())).cloned().collect()
    }
}

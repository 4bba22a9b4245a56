//! Bisections of planted faults.

mod history;
mod limit;
mod passes;

use kerf_bisect::{Bisection, EVERY_TOOLCHAIN, Host, bisect};
use kerf_case::{Case, NoFiles};
use kerf_model::{Answer, Compiler, Contents, Job, Language, Outcome, Route, Stage, Status, TargetInfo, TargetSpec};
use kerf_verdict::{Bench, Selection, examine};
use std::cell::Cell;

const EXPECT: &str = "// kerf: expect out u32 = 7";
const PASSES: u32 = 1000;

#[derive(Clone, Copy, PartialEq)]
enum Deed {
    Stores(u32),
    Fails(Status, Stage, &'static str),
}

const RIGHT: Deed = Deed::Stores(7);
const WRONG: Deed = Deed::Stores(8);
const UNFIT: Deed = Deed::Fails(Status::Unsupported, Stage::Start, "no such architecture");
const CRASH: Deed = Deed::Fails(Status::Crash, Stage::Compile, "Assertion `x` failed");
const OTHER_CRASH: Deed = Deed::Fails(Status::Crash, Stage::Compile, "Assertion `y` failed");

/// A compiler in the versions from 1.0 on, of which the last is the default.
struct Planted<F> {
    versions: usize,
    /// Of the version's index and the passes that run.
    deed: F,
    runs: Cell<u32>,
    most_runs: u32,
}

fn planted<F: Fn(usize, u32) -> Deed>(versions: usize, deed: F) -> Planted<F> {
    Planted { versions, deed, runs: Cell::new(0), most_runs: u32::MAX }
}

impl<F: Fn(usize, u32) -> Deed> Planted<F> {
    fn version(&self, target: &TargetSpec) -> usize {
        target.options.toolchain.as_ref().map_or(self.versions - 1, |name| name[2..].parse().unwrap())
    }

    fn row(&self, id: TargetSpec) -> TargetInfo {
        let detail = format!("cc 1.{}, any architecture", self.version(&id));
        TargetInfo::new(id, Ok(detail))
    }

    fn bisect_with(&self, directives: &str, targets: &str) -> Option<Bisection> {
        let text = format!(
            "{directives}\n// kerf: buffer out u32 = 0\n// kerf: workgroup 1\n__global__ void k(unsigned* out) {{}}"
        );
        let plan = Case::read(&text, Some("hip"), &[]).unwrap().plan(&NoFiles).unwrap();
        let selection = Selection { targets: TargetSpec::parse_list(targets).unwrap(), named: true };
        pollster::block_on(async { bisect(&plan, &examine(&plan, &selection, self).await, self).await })
    }

    fn bisect(&self) -> Bisection {
        self.bisect_with(EXPECT, "hip").unwrap()
    }
}

impl<F: Fn(usize, u32) -> Deed> Bench for Planted<F> {
    async fn run(&self, target: &TargetSpec, _: &Job, _: bool) -> Answer {
        self.runs.update(|runs| runs + 1);
        let flag = kerf_bisect::limit::split(&target.options.flags).0;
        let limit = flag.and_then(|flag| flag.rsplit('=').next()?.parse().ok()).unwrap_or(PASSES).min(PASSES);
        let (version, name) = (self.version(target), format!("cc 1.{}", self.version(target)));
        let mut route = Route::new(Language::Hip).through(&name, &[Stage::Compile, Stage::Run], None);
        route.compiler = Some(Compiler { name, options: Vec::new() });
        let line = |number| {
            let not = if number > limit { "NOT " } else { "" };
            format!("BISECT: {not}running pass ({number}) pass-{number} on function (k)\n")
        };
        let passes: String = (1..=PASSES).filter(|_| flag.is_some()).map(line).collect();
        let mut outcome = match (self.deed)(version, limit) {
            Deed::Stores(value) => {
                let contents = Contents { name: "out".into(), bytes: value.to_le_bytes().into(), certainty: None };
                Outcome { log: passes, ..Outcome::ran(route, vec![contents]) }
            }
            Deed::Fails(status @ Status::Crash, stage, message) => {
                let log = format!("{passes}{message}\n#0 0x00{version}10 in fold ()\n");
                Outcome { log, ..Outcome::failed(route, status, stage, "it died") }
            }
            Deed::Fails(status, stage, message) => Outcome::failed(route, status, stage, message),
        };
        outcome.device = Some(self.row(target.clone()).detail);
        outcome.into()
    }
}

impl<F: Fn(usize, u32) -> Deed> Host for Planted<F> {
    async fn find(&self, target: &TargetSpec) -> Vec<TargetInfo> {
        if target.options.toolchain.as_deref() != Some(EVERY_TOOLCHAIN) {
            return vec![self.row(target.clone())];
        }
        let under = |version| {
            let mut id = target.clone();
            id.options.toolchain = Some(format!("1.{version}"));
            self.row(id)
        };
        (0..self.versions).map(under).collect()
    }

    fn is_out_of_time(&self) -> bool {
        self.runs.get() >= self.most_runs
    }
}

//! Issues and reproducers of planted findings. The runner's and the page's tests build and run the programs.

mod issues;
mod reproducers;

use kerf_case::{Case, NoFiles, Plan};
use kerf_model::{Contents, Language, Outcome, Route, Stage, Status};
use kerf_report::Finding;
use kerf_verdict::{Examination, Trial, judge};

struct Planted {
    case: String,
    plan: Plan,
    examination: Examination,
}

impl Planted {
    /// `ref`, and one target whose outcome `spoil` makes of a right one.
    fn new(case: &str, target: &str, spoil: impl FnOnce(&mut Outcome)) -> Self {
        let plan = Case::read(case, None, &[]).unwrap().plan(&NoFiles).unwrap();
        let reference = kerf_reference::run(&plan.job, kerf_reference::STEP_BUDGET);
        let buffers = reference.buffers.iter().map(|it| Contents { certainty: None, ..it.clone() }).collect();
        let stages = [Stage::Translate, Stage::Compile, Stage::Run];
        let mut outcome = Outcome::ran(Route::new(Language::Wgsl).through("driver 1.0", &stages, None), buffers);
        spoil(&mut outcome);
        let trial = |target: &str, outcome| Trial { target: target.parse().unwrap(), named: true, outcome };
        let trials = vec![trial("ref", reference), trial(target, outcome)];
        Self { case: case.into(), examination: Examination { report: judge(&plan, &trials), trials }, plan }
    }

    fn finding(&self) -> Finding<'_> {
        let Self { case, plan, examination } = self;
        Finding { case, extension: "wgsl", plan, examination, link: None, system: "A system" }
    }
}

fn kernel(directives: &str, body: &str) -> String {
    format!(
        "{directives}
// kerf: buffer out u32 = 1 2 3 4
@group(0) @binding(0) var<storage, read_write> out: array<u32>;
@compute @workgroup_size(1) fn main() {{ {body} }}\n"
    )
}

fn wrong(outcome: &mut Outcome) {
    outcome.buffers[0].bytes[0] += 1;
}

fn failing(status: Status, stage: Stage, message: &str) -> impl FnOnce(&mut Outcome) {
    move |outcome| *outcome = Outcome::failed(outcome.route.clone(), status, stage, message)
}

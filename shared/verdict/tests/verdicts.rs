//! The table of verdicts and the naming of suspects, with faults that the tests plant.

use kerf_case::{Case, NoFiles, Plan};
use kerf_model::{
    Answer, Certainty, Contents, Diagnostic, Doubt, Job, Language, Outcome, Route, Scalar, Stage, Status, TargetSpec,
};
use kerf_verdict::{
    Bench, Examination, Mark, Repeats, Report, Selection, Shade, Sheet, Trial, Verdict, examine, examine_remainder,
    images, judge,
};
use std::cell::RefCell;
use std::ops::ControlFlow;

const A: &str = "vulkan:a";
const B: &str = "vulkan:b";

fn plan_of(element: &str, directives: &[&str]) -> Plan {
    let directives: String = directives.iter().map(|line| format!("// kerf: {line}\n")).collect();
    let kernel = format!(
        "// kerf: buffer out u32 = 0*4
        struct Cell {{ id: u32, speed: vec2f }}
        @group(0) @binding(0) var<storage, read_write> out: array<{element}>;
        @compute @workgroup_size(1) fn main() {{ out[0] = {element}(); }}"
    );
    Case::read(&(directives + &kernel), None, &[]).unwrap().plan(&NoFiles).unwrap()
}

fn plan(directives: &[&str]) -> Plan {
    plan_of("u32", directives)
}

fn route(target: &str) -> Route {
    let (route, all) = (Route::new(Language::Wgsl), [Stage::Translate, Stage::Compile, Stage::Run]);
    match target.split_once(':') {
        Some((_, driver)) => route.through("naga", &all, Some("spirv")).through(driver, &all[1..], None),
        None => route.through(target, &all, None),
    }
}

fn ran(target: &str, words: [u32; 4]) -> Trial {
    let certainty = (target == "ref").then(|| Certainty { written: true, ..Certainty::default() });
    let contents =
        Contents { name: "out".into(), bytes: words.iter().flat_map(|word| word.to_le_bytes()).collect(), certainty };
    Trial { target: target.parse().unwrap(), named: true, outcome: Outcome::ran(route(target), vec![contents]) }
}

fn ran_floats(target: &str, floats: [f32; 4]) -> Trial {
    ran(target, floats.map(f32::to_bits))
}

fn failed(target: &str, status: Status, stage: Stage) -> Trial {
    Trial {
        target: target.parse().unwrap(),
        named: true,
        outcome: Outcome::failed(route(target), status, stage, "planted"),
    }
}

fn doubting(mut reference: Trial, bytes: std::ops::Range<usize>, doubt: Doubt) -> Trial {
    reference.outcome.buffers[0].certainty.as_mut().unwrap().doubts.push((bytes, doubt));
    reference
}

const RIGHT: [u32; 4] = [1, 2, 3, 4];
const WRONG: [u32; 4] = [1, 2, 9, 4];
const EXPECT: &str = "expect out u32 = 1 2 3 4";

#[track_caller]
fn check(plan: &Plan, trials: &[Trial], verdict: Verdict, suspect: Option<&str>) -> Report {
    let report = judge(plan, trials);
    assert_eq!((report.verdict, report.suspect.as_deref()), (verdict, suspect), "{}", report.reason);
    report
}

#[test]
fn two_results_or_one_and_an_expect_agree() {
    assert_eq!(check(&plan(&[]), &[ran(A, RIGHT), ran(B, RIGHT)], Verdict::Agree, None).compared_bytes, 16);
    assert_eq!(check(&plan(&["expect out u32 = 1 2"]), &[ran(A, WRONG)], Verdict::Agree, None).compared_bytes, 8);
}

#[test]
fn the_suspect_is_what_the_evidence_leaves() {
    let (bare, expected, reference) = (plan(&[]), plan(&[EXPECT]), || ran("ref", RIGHT));
    let mismatch = |plan, trials: &[Trial], suspect| drop(check(plan, trials, Verdict::Mismatch, Some(suspect)));
    mismatch(&bare, &[reference(), ran(A, WRONG)], "naga or a");
    mismatch(&bare, &[reference(), ran(A, WRONG), ran(B, RIGHT)], "a");
    mismatch(&bare, &[reference(), ran(A, WRONG), ran(B, WRONG)], "naga");
    mismatch(&bare, &[reference(), ran(A, WRONG), ran(B, [7; 4])], "naga or a or b");
    mismatch(&bare, &[reference(), ran("webgpu", WRONG), ran(A, RIGHT)], "webgpu");
    mismatch(&bare, &[reference(), ran("webgpu", WRONG), ran(A, WRONG)], "ref or webgpu or naga or a");
    mismatch(&bare, &[ran(A, WRONG), ran(B, RIGHT), ran("vulkan:c", RIGHT)], "a or b or c");
    mismatch(&expected, &[ran(A, WRONG), ran(B, RIGHT)], "a");
    mismatch(&expected, &[ran("ref", WRONG), ran(A, WRONG)], "the expect");
    mismatch(&expected, &[ran("webgpu", WRONG), ran(A, WRONG)], "the expect");
    mismatch(&expected, &[ran("ref", WRONG), ran(A, RIGHT)], "ref or naga or a or the expect");
}

#[test]
fn a_translator_is_cleared_only_by_the_language_that_it_wrote() {
    let through = |target, words, output| {
        let mut trial = ran(target, words);
        trial.outcome.route.steps[0].output = Option::map(output, String::from);
        trial
    };
    let mismatch =
        |a, b, suspect| drop(check(&plan(&[]), &[ran("ref", RIGHT), a, b], Verdict::Mismatch, Some(suspect)));
    mismatch(ran(A, WRONG), through("opencl:c", RIGHT, None), "naga or a");
    mismatch(ran(A, WRONG), through("metal:m", RIGHT, Some("msl")), "naga or a");
    mismatch(ran(A, RIGHT), through("opencl:c", WRONG, None), "c");
    let imported = |mut trial: Trial| {
        trial.outcome.route.steps.insert(0, through(A, RIGHT, Some("wgsl")).outcome.route.steps[0].clone());
        trial
    };
    mismatch(imported(through("metal:m", WRONG, Some("msl"))), imported(through("opencl:c", RIGHT, None)), "naga or m");
}

#[test]
fn the_first_row_that_applies_wins() {
    let plan = plan(&[]);
    let mut undefined = ran("ref", RIGHT);
    undefined.outcome.undefined.push(Diagnostic::error("planted"));
    let died = |stage| failed(B, Status::Crash, stage);
    check(&plan, &[undefined.clone(), ran(A, WRONG), died(Stage::Kerf)], Verdict::KerfFault, None);
    check(&plan, &[undefined.clone(), ran(A, WRONG), died(Stage::Translate)], Verdict::Crash, Some("naga"));
    check(&plan, &[undefined, ran(A, WRONG), died(Stage::Run)], Verdict::Undefined, None);
    check(&plan, &[ran("ref", RIGHT), ran(A, WRONG), died(Stage::Run)], Verdict::Mismatch, Some("naga or a"));
    check(&plan, &[ran("ref", RIGHT), ran(A, RIGHT), died(Stage::Run)], Verdict::Crash, Some("b"));
    check(&plan, &[ran("ref", RIGHT), failed(A, Status::Timeout, Stage::Run)], Verdict::Timeout, Some("naga or a"));
    check(&plan, &[failed(A, Status::CompileError, Stage::Translate)], Verdict::CompileError, Some("naga"));
    check(&plan, &[failed("ref", Status::Crash, Stage::Run), ran(A, RIGHT)], Verdict::KerfFault, None);
}

#[test]
fn what_was_not_compared_does_not_agree() {
    let inconclusive = |plan: &Plan, trials: &[Trial], why: &str| {
        let reason = check(plan, trials, Verdict::Inconclusive, None).reason;
        assert!(reason.contains(why), "{reason}");
    };
    let (bare, mut unwritten) = (plan(&[]), ran("ref", [0; 4]));
    unwritten.outcome.buffers[0].certainty = Some(Certainty::default());
    let absent = failed(B, Status::Unavailable, Stage::Start);
    inconclusive(&bare, &[ran(A, RIGHT)], "stands alone");
    inconclusive(&bare, &[], "no target ran");
    inconclusive(&bare, &[ran("ref", RIGHT), ran(A, RIGHT), absent.clone()], "vulkan:b is not available");
    inconclusive(&bare, &[ran(A, [0; 4]), ran(B, [0; 4])], "wrote nothing");
    inconclusive(&bare, &[unwritten, ran(A, [0; 4])], "wrote nothing");
    inconclusive(
        &bare,
        &[failed("ref", Status::Timeout, Stage::Run), failed(A, Status::Timeout, Stage::Run)],
        "endless",
    );
    inconclusive(&plan(&["tolerance out ignore"]), &[ran(A, RIGHT), ran(B, WRONG)], "ignored");
    let breaking = Plan { may_be_refused: true, ..bare.clone() };
    inconclusive(&breaking, &[ran("ref", RIGHT), failed(A, Status::CompileError, Stage::Translate)], "breaks a rule");
    check(&bare, &[ran("ref", RIGHT), ran(A, RIGHT), Trial { named: false, ..absent }], Verdict::Agree, None);
    check(&bare, &[ran("ref", [0; 4]), ran(A, [0; 4])], Verdict::Agree, None);
}

/// The third float may lie between these.
fn bounding(mut reference: Trial, low: f32, high: f32) -> Trial {
    let certainty = reference.outcome.buffers[0].certainty.as_mut().unwrap();
    certainty.bounded.push((8..12, Scalar::F32));
    [certainty.low, certainty.high] = [low, high].map(|bound| bound.to_le_bytes().repeat(4));
    reference
}

#[test]
fn a_float_must_lie_in_its_interval() {
    let (floats, third) = (plan_of("f32", &[]), |target, value| ran_floats(target, [1.0, 2.0, value, 4.0]));
    let reference = || bounding(third("ref", 3.0), 2.5, 3.25);
    let report = check(&floats, &[reference(), third(A, 2.5), third(B, 3.25)], Verdict::Agree, None);
    assert_eq!((report.compared_bytes, report.bounded_bytes, report.open_bytes), (16, 4, 0));
    for outside in [3.250_000_2, 2.499_999_8, f32::NAN] {
        let report = check(&floats, &[reference(), third(A, outside), third(B, 3.1)], Verdict::Mismatch, Some("a"));
        let cells: Vec<_> = report.buffers[0].first_differences[0].cells.iter().flatten().collect();
        assert_eq!(
            (cells[0].allowed.as_deref(), cells[1].mark, cells[2].mark),
            (Some("2.5 to 3.25"), Mark::Wrong, Mark::Within)
        );
    }
    let zeros = [ran_floats("ref", [0.0, f32::NAN, 1.0, 1.0]), ran_floats(A, [-0.0, -f32::NAN, 1.0, 1.0])];
    check(&floats, &zeros, Verdict::Agree, None);
}

#[test]
fn what_is_open_is_left_out_counted_and_explained() {
    let open = |bytes| doubting(ran("ref", RIGHT), bytes, Doubt::AtomicOrder);
    let report = check(&plan(&[]), &[open(8..12), ran(A, WRONG)], Verdict::Agree, None);
    assert_eq!((report.compared_bytes, report.open_bytes), (12, 4));
    assert!(report.notes[0].starts_with("4 bytes are open and left out: they depend on the order"), "{report:?}");
    check(&plan(&[]), &[open(0..8), ran(A, WRONG)], Verdict::Mismatch, Some("naga or a"));
    check(&plan(&[]), &[open(0..16), ran(A, RIGHT)], Verdict::Inconclusive, None);
    let one = [doubting(ran("ref", [7, 0, 0, 0]), 0..4, Doubt::AtomicOrder), ran(A, [7, 0, 0, 0])];
    check(&plan(&["tolerance out 16"]), &one, Verdict::Inconclusive, None);
    check(&plan(&[EXPECT]), &[open(0..16), ran(A, RIGHT)], Verdict::Agree, None);
    check(&plan(&[EXPECT]), &[open(8..12), ran(A, WRONG)], Verdict::Inconclusive, None);
}

#[test]
fn without_a_judge_a_difference_that_may_be_legal_is_inconclusive() {
    let pair = [ran_floats(B, [1.0, 2.0, 3.0, 4.0]), ran_floats(A, [1.0, 2.0, 3.000_000_2, 4.0])];
    check(&plan_of("f32", &[]), &pair, Verdict::Inconclusive, None);
    check(&plan_of("f32", &["expect out f32 = 1 2 3 4"]), &pair, Verdict::Mismatch, Some("a"));
    check(&Plan { may_vary: true, ..plan(&[]) }, &[ran(B, RIGHT), ran(A, WRONG)], Verdict::Inconclusive, None);
}

/// Every target stores its subgroup size. `a` has 8; `b` may have 16 or 64, and stores this.
struct Subgroups(u32);

impl Bench for Subgroups {
    async fn run(&self, target: &TargetSpec, _: &Job, _: bool) -> Answer {
        let (name, stored, sizes) = match (target.device.as_deref(), target.options.subgroup) {
            (Some("a"), _) => (A, 8, vec![8]),
            (Some(_), _) => (B, self.0, vec![16, 64]),
            (None, size) => ("ref", size.unwrap(), Vec::from_iter(size)),
        };
        Outcome { subgroup_sizes: sizes, ..ran(name, [stored; 4]).outcome }.into()
    }
}

#[test]
fn each_target_is_judged_at_its_own_subgroup_size() {
    let selection = Selection { targets: TargetSpec::parse_list("ref vulkan:a vulkan:b").unwrap(), named: true };
    let plan = Plan { uses_subgroups: true, ..plan(&[]) };
    let report = |stored| pollster::block_on(examine(&plan, &selection, &Subgroups(stored))).report;
    let ids: Vec<_> = report(16).targets.iter().map(|target| target.id.to_string()).collect();
    assert_eq!(ids, ["ref", "ref,subgroup=16", A, B]);
    assert_eq!([16, 64, 8].map(|stored| report(stored).verdict), [Verdict::Agree, Verdict::Agree, Verdict::Mismatch]);
}

#[test]
fn a_tolerance_decides() {
    let base = [-1e-45, 2.0, 3.0, 4.0];
    for (rule, within, beyond) in [
        ("2ulp", [1e-45, 2.0, 3.000_000_5, 4.0], [0.0, 2.0, 3.000_000_7, 4.0]),
        ("0.5", [0.4, 2.0, 3.0, 4.5], [0.0, 2.0, 3.0, f32::NAN]),
        ("nmse 0.01", [0.5, 2.0, 3.0, 4.0], [0.6, 2.0, 3.0, 4.0]),
        ("nmse 0.01", [0.5, 2.0, 3.0, 4.0], [0.0, 2.0, 3.0, f32::NAN]),
        ("unordered", [4.0, 3.0, -1e-45, 2.0], [4.0, 3.0, 2.0, 2.0]),
    ] {
        let plan = plan_of("f32", &[&format!("tolerance out {rule}")]);
        check(&plan, &[ran_floats("ref", base), ran_floats(A, within)], Verdict::Agree, None);
        check(&plan, &[ran_floats("ref", base), ran_floats(A, beyond)], Verdict::Mismatch, Some("naga or a"));
    }
    let reordered = [doubting(ran("ref", RIGHT), 8..12, Doubt::AtomicOrder), ran(A, WRONG)];
    check(&plan(&["tolerance out 1ulp"]), &reordered, Verdict::Agree, None);
    let counted = plan(&["tolerance out unordered", "expect out u32 = 9"]);
    check(
        &counted,
        &[doubting(ran("ref", [9, 1, 2, 3]), 4..16, Doubt::AtomicOrder), ran(A, [9, 3, 1, 2])],
        Verdict::Agree,
        None,
    );
}

#[test]
fn a_difference_is_shown_by_index_and_field_and_padding_is_not_compared() {
    let trials = [ran("ref", [1, 0, 0, 1.5f32.to_bits()]), ran(A, [1, 0xdead, 0, 2.5f32.to_bits()])];
    let report = check(&plan_of("Cell", &[]), &trials, Verdict::Mismatch, Some("naga or a"));
    let [row] = &report.buffers[0].first_differences[..] else { panic!("{report:?}") };
    let cells: Vec<_> =
        row.cells.iter().flatten().map(|cell| (cell.value.as_str(), cell.hex.as_str(), cell.mark)).collect();
    assert_eq!((row.path.as_str(), report.compared_bytes), ("out[0].speed.y", 12));
    assert_eq!(cells, [("1.5", "0x3fc00000", Mark::Same), ("2.5", "0x40200000", Mark::Wrong)]);
}

/// `ref` is right. The other target gives these answers in turn, from a warm worker unless asked otherwise.
struct Script {
    answers: RefCell<Vec<Trial>>,
    asked_fresh: RefCell<Vec<bool>>,
}

impl Script {
    fn new(answers: impl DoubleEndedIterator<Item = Trial>) -> Self {
        Self { answers: RefCell::new(answers.rev().collect()), asked_fresh: RefCell::default() }
    }
}

impl Bench for Script {
    async fn run(&self, target: &TargetSpec, _: &Job, fresh: bool) -> Answer {
        if target.to_string() == "ref" {
            return ran("ref", RIGHT).outcome.into();
        }
        self.asked_fresh.borrow_mut().push(fresh);
        Answer { outcome: self.answers.borrow_mut().pop().unwrap().outcome, fresh }
    }
}

fn selection() -> Selection {
    Selection { targets: TargetSpec::parse_list("ref vulkan:a vulkan:a").unwrap(), named: true }
}

fn examined(plan: &Plan, answers: &[[u32; 4]]) -> (Report, Vec<bool>) {
    let script = Script::new(answers.iter().map(|&words| ran(A, words)));
    (pollster::block_on(examine(plan, &selection(), &script)).report, script.asked_fresh.take())
}

#[test]
fn a_finding_must_show_again_in_a_fresh_worker() {
    for (answers, verdict, asked_fresh) in [
        (&[RIGHT][..], Verdict::Agree, &[false][..]),
        (&[WRONG, WRONG], Verdict::Mismatch, &[false, true]),
        (&[WRONG, RIGHT], Verdict::Inconclusive, &[false, true]),
    ] {
        let (report, asked) = examined(&plan(&[]), answers);
        assert_eq!((report.verdict, &asked[..]), (verdict, asked_fresh));
    }
}

#[test]
fn repeats_are_counted() {
    let (report, _) = examined(&plan(&["repeat 5"]), &[RIGHT, WRONG, RIGHT, WRONG, RIGHT]);
    assert_eq!((report.verdict, report.repeats), (Verdict::Mismatch, Some(Repeats { seen: 2, of: 5 })));
}

fn examination(plan: &Plan, trials: Vec<Trial>) -> Examination {
    Examination { report: judge(plan, &trials), trials }
}

/// A trial whose output has these bytes.
fn ran_with(target: &str, bytes: Vec<u8>) -> Trial {
    let mut trial = ran(target, RIGHT);
    trial.outcome.buffers[0].bytes = bytes;
    trial
}

#[test]
fn a_tile_of_a_heat_map_stands_for_its_gravest_number() {
    let plan = plan(&[]);
    let found = examination(&plan, vec![doubting(ran("ref", RIGHT), 0..4, Doubt::AtomicOrder), ran(A, [7, 2, 3, 9])]);
    let sheet = Sheet::new(&plan, &found, 0);
    assert_eq!([sheet.difference(0), sheet.difference(1)], [Some(3), None]);
    let tiles = |column: usize, most| {
        let strip = sheet.open(&plan, &found).strip(0..100, most);
        strip.lines[column].iter().map(|tile| (tile.element, tile.shade, tile.heat)).collect::<Vec<_>>()
    };
    assert_eq!(
        tiles(0, 8),
        [(0, Shade::Open, 0), (1, Shade::Exact, 85), (2, Shade::Exact, 170), (3, Shade::Exact, 255)]
    );
    assert_eq!(tiles(1, 2), [(0, Shade::Open, 255), (3, Shade::Wrong, 255)]);
}

#[test]
fn any_element_is_found_without_walking_to_it() {
    let kernel = "struct Cell { id: u32, turn: mat2x3f, pairs: array<vec2f, 2> }
        struct Grid { used: vec3u, cells: array<Cell> }
        @group(0) @binding(0) var<storage, read_write> out: Grid;
        @compute @workgroup_size(1) fn main() { out.used.x = 1u; }";
    let plan = Case::read(kernel, None, &[]).unwrap().plan(&NoFiles).unwrap();
    let bytes = &plan.job.buffers[0].bytes;
    let found = examination(&plan, vec![ran_with("ref", bytes.clone())]);
    let mut walked = Vec::new();
    let _ = plan.outputs[0].ty.visit_leaves(0, bytes.len(), &mut |leaf| {
        walked.push((leaf.offset as u64, leaf.scalar));
        ControlFlow::Continue(())
    });
    let sheet = Sheet::new(&plan, &found, 0);
    let rows = (0..).map_while(|element| sheet.open(&plan, &found).row(element));
    assert_eq!(rows.map(|row| (row.offset, row.scalar)).collect::<Vec<_>>(), walked);
}

#[test]
fn a_wrong_texel_shows_even_between_those_that_are_drawn() {
    let kernel = "// kerf: texture out rgba8unorm 400 2
        @group(0) @binding(0) var out: texture_storage_2d<rgba8unorm, write>;
        @compute @workgroup_size(1) fn main() { textureStore(out, vec2(0), vec4f()); }";
    let plan = Case::read(kernel, None, &[]).unwrap().plan(&NoFiles).unwrap();
    let right = [10, 20, 30, 0].repeat(800);
    let mut wrong = right.clone();
    wrong[4 * 404 + 3] = 200;
    let drawn = images(&plan, &examination(&plan, vec![ran_with("ref", right), ran_with(A, wrong)]));
    let summary: Vec<_> = drawn.iter().map(|image| (&*image.caption, image.width, image.wrong_texels)).collect();
    assert_eq!(summary, [("ref", 134, 0), (A, 134, 1)]);
    assert_eq!(drawn[1].rgba[..8], [10, 20, 30, 255, 255, 0, 80, 255]);
}

#[test]
fn a_compiler_may_refuse_an_invalid_kernel_but_not_die_on_it() {
    let error = Case::read("fn f() { nowhere(); }", None, &[]).err().unwrap();
    let verdict = |status| {
        let script = Script::new(std::iter::repeat_n(failed(A, status, Stage::Translate), 2));
        pollster::block_on(examine_remainder(&error, &selection(), &script))
            .map(|examination| examination.report.verdict)
    };
    assert_eq!(verdict(Status::CompileError), None);
    assert_eq!(verdict(Status::Crash), Some(Verdict::Crash));
}

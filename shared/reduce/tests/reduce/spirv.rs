//! SPIR-V, for Vulkan and for OpenCL.

use crate::support::*;
use kerf_case::{Case, NoFiles};
use kerf_model::{Answer, Job, Outcome, Stage, Status, TargetSpec};
use kerf_reduce::{Host, Input, Options, Progress, Reduction, Tools, reduce};
use kerf_translate::{Emission, Format};
use kerf_verdict::{Bench, Selection, Verdict};

const HAYSTACK: &str = include_str!("../../../../cases/haystacks/no_bug.wgsl");
const ROW_SUMS: &str = include_str!("row_sums.spvasm");

/// naga's SPIR-V of a case, with its directives.
fn module(wgsl: &str) -> String {
    let emission = Emission {
        source: wgsl.into(),
        format: Format::Spvasm,
        entry: "main".into(),
        constants: Vec::new(),
        bounds_checks: true,
        zero_workgroup_memory: true,
        capabilities: None,
    };
    let directives = wgsl.lines().filter_map(|line| Some(format!("; kerf:{}\n", line.strip_prefix("// kerf:")?)));
    directives.collect::<String>() + std::str::from_utf8(&kerf_translate::emit(&emission).unwrap()).unwrap()
}

fn instructions(case: &str) -> usize {
    case.lines().filter(|line| !line.is_empty() && !line.starts_with(';')).count()
}

/// No target may be given a module that is invalid, or that leaves a value to the driver.
fn check(job: &Job) {
    let read = kerf_reference::read_spirv(&kerf_spirv::Module::load(job.binary()).unwrap());
    assert!(read.is_ok() && !job.source.contains("OpUndef"), "{:?}\n{}", read.err(), job.source);
}

/// A device whose compiler changes each line of the module so.
fn miscompiled(job: &Job, rewrite: impl Fn(&str) -> String) -> Outcome {
    check(job);
    let source: String = job.source.lines().map(|line| rewrite(line) + "\n").collect();
    let modules = Case::read(&source, None, &[]).and_then(|case| case.plan(&NoFiles)).unwrap().job.modules;
    honest(&Job { source, modules, ..job.clone() })
}

fn confusing(right: &'static str, wrong: &'static str) -> Planted<'static> {
    Planted::new(move |_, job| miscompiled(job, |line| line.replace(right, wrong)))
}

fn crashing(on: impl Fn(&str) -> bool + 'static) -> Planted<'static> {
    Planted::new(move |_, job| {
        check(job);
        if on(&job.source) { failed(job, Status::Crash, Stage::Compile, "SIGSEGV") } else { honest(job) }
    })
}

#[track_caller]
fn assert_reduced(host: &Planted, reduction: &Reduction, most: (usize, u64), kept: &str, verdict: Verdict) {
    let Reduction { case, progress, .. } = reduction;
    println!("{kept}: {} instructions, {progress:?}\n{case}", instructions(case));
    assert!(instructions(case) <= most.0 && progress.target_runs <= most.1 && case.contains(kept));
    assert_eq!(host.verdict(case), verdict);
}

#[test]
fn a_wrong_instruction_is_found_among_thousands() {
    let case = module(HAYSTACK);
    assert!(instructions(&case) > 2000);
    for (right, wrong) in [
        ("OpShiftRightLogical", "OpShiftRightArithmetic"),
        ("OpBitReverse", "OpNot"),
        ("OpBitCount", "OpCopyObject"),
        ("OpUMod", "OpSRem"),
        (" UMax", " SMax"),
        ("OpUGreaterThan ", "OpSGreaterThan "),
    ] {
        let host = confusing(right, wrong);
        assert_reduced(&host, &host.reduce(&case), (40, 30), right, Verdict::Mismatch);
    }
}

#[test]
fn a_value_that_is_wrong_in_one_round_of_one_invocation_is_extracted() {
    let wgsl = "// kerf: dispatch 2 2
// kerf: buffer input f32 = 1*45 -2.5 1*18
@group(0) @binding(0) var<storage> input: array<f32>;
@group(0) @binding(1) var<storage, read_write> output: array<f32, 16>;
fn lowered(x: f32) -> vec2f { if x > 100.0 { return vec2f(); } return floor(vec2f(x, 2.0)); }
@compute @workgroup_size(2, 2) fn main(@builtin(global_invocation_id) id: vec3u) {
  let own = id.y * 4u + id.x;
  for (var i = 0u; i < 4u; i++) { output[own] += lowered(input[own * 4u + i]).x; }
}";
    let host = confusing(" Floor ", " Trunc ");
    let reduction = host.reduce(&module(wgsl));
    assert_reduced(&host, &reduction, (40, 20), "-2.5", Verdict::Mismatch);
    assert!(reduction.case.contains("LocalSize 1 1 1") && !reduction.case.contains("OpLoopMerge"));
}

#[test]
fn a_fault_that_folding_hides_gets_its_operands_from_a_buffer() {
    let host = Planted::new(|_, job| {
        let is_constant = |id: &str| job.source.contains(&format!("{id} = OpConstant"));
        let is_folded = |line: &str| line.rsplit(' ').next().is_some_and(is_constant);
        miscompiled(job, |line| if is_folded(line) { line.into() } else { line.replace("OpBitReverse", "OpNot") })
    });
    assert_reduced(&host, &host.reduce(&module(HAYSTACK)), (35, 30), "OpLoad", Verdict::Mismatch);
}

#[test]
fn a_fault_that_needs_a_loop_keeps_one() {
    let host = Planted::new(|_, job| {
        let wrong = if job.source.contains("OpLoopMerge") { "OpULessThanEqual " } else { "OpULessThan " };
        miscompiled(job, |line| line.replace("OpULessThan ", wrong))
    });
    assert_reduced(&host, &host.reduce(&module(HAYSTACK)), (55, 100), "OpLoopMerge", Verdict::Mismatch);
}

#[test]
fn a_kernel_for_opencl_loses_its_loop_its_call_and_its_parameters() {
    let host = confusing("OpUMod", "OpUDiv");
    assert_reduced(&host, &host.reduce(ROW_SUMS), (20, 20), "%folded = OpUMod", Verdict::Mismatch);
    let host = Planted::new(|_, job| match job.source.contains("%limit = ") {
        true => miscompiled(job, |line| line.replace("%uint 1000", "%uint 999")),
        false => honest(job),
    });
    assert_reduced(&host, &host.reduce(ROW_SUMS), (20, 20), "OpConstant %uint 1800", Verdict::Mismatch);
}

#[test]
fn directives_follow_the_parameters_that_stay() {
    let host = crashing(|source| source.contains("%cells %") && source.contains("= OpLoad %uint"));
    let reduction = host.reduce(ROW_SUMS);
    assert_reduced(&host, &reduction, (28, 60), "OpLoad", Verdict::Crash);
    let position =
        reduction.case.lines().filter(|it| it.contains("OpFunctionParameter")).position(|it| it.contains("%cells"));
    assert!(position < Some(2) && reduction.case.contains(&format!("buffer {} u32 = 1", position.unwrap())));
}

#[test]
fn a_crash_is_reduced_whatever_it_needs() {
    for needed in [&["OpBitReverse"][..], &["OpSwitch", "OpLoopMerge"], &["OpFunctionCall", "OpVectorShuffle"]] {
        let host = crashing(move |source| needed.iter().all(|op| source.contains(op)));
        assert_reduced(&host, &host.reduce(&module(HAYSTACK)), (45, 200), needed[0], Verdict::Crash);
    }
}

#[test]
fn a_crash_on_an_unused_declaration_keeps_it() {
    let case = ROW_SUMS.replace("%triple =", "%double = OpTypeFloat 64\n%triple =");
    let host = crashing(|source| source.contains("OpTypeFloat 64"));
    assert_reduced(&host, &host.reduce(&case), (16, 80), "OpCapability Float64", Verdict::Crash);
}

#[test]
fn a_kept_function_stays_as_it_is() {
    let host = confusing("OpIMul", "OpISub");
    let keeping =
        |name: &str| host.try_reduce(ROW_SUMS, FAULTY, &Options { keep: vec![name.into()], ..Options::default() });
    let (case, own) = (keeping("fold").unwrap().case, ROW_SUMS.lines().skip_while(|it| !it.starts_with("%fold =")));
    assert!(own.take(12).all(|line| case.contains(line)) && !case.contains("OpPhi"), "{case}");
    assert_eq!(keeping("unfold").unwrap_err().to_string(), "the module has no function `unfold` to keep");
}

/// A host with naga, and with a validator that wants one piece of text.
struct Equipped(Planted<'static>, &'static str);

impl Bench for Equipped {
    async fn run(&self, target: &TargetSpec, job: &Job, fresh: bool) -> Answer {
        self.0.run(target, job, fresh).await
    }
}

impl Host for Equipped {
    fn tools(&self) -> &impl Tools {
        self
    }

    fn report(&self, progress: &Progress, gain: Option<&str>) {
        self.0.report(progress, gain);
    }
}

impl Tools for Equipped {
    fn seconds(&self) -> f64 {
        self.0.seconds()
    }

    async fn pause(&self, seconds: f64) {
        self.0.pause(seconds).await;
    }

    async fn to_wgsl(&self, job: &Job) -> Option<(String, String)> {
        kerf_translate::spirv::to_wgsl(job, &job.passes[0]).ok()
    }

    async fn objection(&self, job: &Job) -> Option<String> {
        (!job.source.contains(self.1)).then(|| "it is refused".into())
    }
}

impl Equipped {
    fn reduce(&self, text: &str) -> Reduction {
        let input = Input::new(Case::read(text, None, &[]), &NoFiles).unwrap();
        let selection = Selection { targets: TargetSpec::parse_list(FAULTY).unwrap(), named: true };
        pollster::block_on(reduce(input, &selection, &Options::default(), self)).unwrap()
    }
}

#[test]
fn the_result_is_offered_as_wgsl_only_with_the_same_wrong_value() {
    let with_wgsl = |wrong: &'static str| {
        let host = Planted::new(move |_, job| match job.modules.is_empty() {
            true => rewritten(job, |source| source.replace("reverseBits(", wrong)),
            false => miscompiled(job, |line| line.replace("OpBitReverse", "OpNot")),
        });
        let host = Equipped(host, "");
        let wgsl = host.reduce(&module(HAYSTACK)).wgsl;
        assert!(host.0.gains.borrow().iter().all(|gain| gain.contains("OpMemoryModel")));
        wgsl.inspect(|wgsl| assert_eq!(host.0.verdict(&wgsl.case), Verdict::Mismatch))
    };
    assert!(with_wgsl("~(").is_some_and(|wgsl| wgsl.case.contains("reverseBits(") && wgsl.progress.tokens < 60));
    assert!(with_wgsl("reverseBits(").is_none() && with_wgsl("countOneBits(").is_none());
}

#[test]
fn a_result_that_the_validator_refuses_gives_way_to_an_earlier_one() {
    let reduction = Equipped(confusing("OpUMod", "OpUDiv"), "Float64").reduce(ROW_SUMS);
    assert!(reduction.case.contains("Float64") && !reduction.case.contains("OpPhi"), "{}", reduction.case);
    assert_eq!(reduction.notes, ["a smaller case was given up, since it is refused"]);
    let reduction = Equipped(confusing("OpUMod", "OpUDiv"), "Float16").reduce(ROW_SUMS);
    assert_eq!(reduction.notes, ["it is refused; it refuses the first case too"]);
}

//! Who is suspected when a target is emulated, with faults that the tests plant.

use kerf_case::{Case, NoFiles};
use kerf_model::{
    AMDGPU_EMULATOR, Certainty, Compiler, Contents, Language, Outcome, PTX_EMULATOR, Route, Stage, Status, TargetKind,
    TargetSpec,
};
use kerf_verdict::{Report, Trial, Verdict, judge};

/// `name` is a target, and a real device names its architecture with `arch=`.
fn ran(name: &str, value: u8) -> Trial {
    let (target, route): (TargetSpec, _) = (name.parse().unwrap(), Route::new(Language::Wgsl));
    let (is_cuda, is_reference) = (target.kind == TargetKind::Cuda, target.kind == TargetKind::Ref);
    let architecture = target.options.arch.as_deref().or(target.device.as_deref());
    let (output, last) = match (target.options.emulated, is_cuda) {
        (true, true) => (Some("ptx"), PTX_EMULATOR),
        (true, false) => (architecture, AMDGPU_EMULATOR),
        (false, _) => (architecture, "driver"),
    };
    let options = Vec::from_iter(target.options.optimisation.map(|level| format!("-O{level}")));
    let route = match is_reference {
        true => route.through("ref", &[Stage::Run], None),
        false => Route { compiler: Some(Compiler { name: "cc".into(), options }), ..route }
            .through("cc", &[Stage::Compile, Stage::Run], output)
            .through(last, &[Stage::Run], None),
    };
    let certainty = is_reference.then(|| Certainty { written: true, ..Certainty::default() });
    let contents = Contents { name: "out".into(), bytes: vec![value, 0, 0, 0], certainty };
    Trial { target, named: true, outcome: Outcome::ran(route, vec![contents]) }
}

fn report(directive: &str, trials: &[Trial]) -> Report {
    let kernel = "@group(0) @binding(0) var<storage, read_write> out: u32;
        @compute @workgroup_size(1) fn main() { out = 1u; }";
    judge(&Case::read(&format!("{directive}\n{kernel}"), None, &[]).unwrap().plan(&NoFiles).unwrap(), trials)
}

#[test]
fn only_another_level_of_the_same_code_clears_the_emulator() {
    let (o0, both) = ("hip:gfx950,O0,emu", "cc or kerf's AMDGPU emulator");
    for (wrong, right, suspect) in [
        (&[o0][..], &[][..], both),
        (&[o0], &["hip:gfx950,O2,emu"], "cc at O0"),
        (&["hip:gfx950,emu"], &[o0], "cc at its default level"),
        (&[o0, "hip:gfx950,O1,emu"], &["hip:gfx950,O2,emu"], "cc at O0 or cc at O1"),
        (&[o0, "hip:gfx950,O2,emu"], &[], both),
        (&[o0], &["hip:gfx942,O2,emu"], both),
        (&[o0], &["hip,O2,arch=gfx950"], both),
        (&["hip,O0,arch=gfx950"], &["hip,O2,arch=gfx950"], "cc at O0"),
        (&["hip,O0,arch=gfx950"], &[o0], "driver"),
        // The emulator has not seen what ptxas made.
        (&["cuda,arch=sm_80"], &["cuda:sm_80,emu"], "cc or driver"),
    ] {
        let trials = ["ref"].iter().chain(right).map(|it| ran(it, 1)).chain(wrong.iter().map(|it| ran(it, 2)));
        let report = report("", &trials.collect::<Vec<_>>());
        assert_eq!(
            (report.verdict, report.suspect.as_deref()),
            (Verdict::Mismatch, Some(suspect)),
            "{wrong:?} {right:?}"
        );
    }
}

#[test]
fn an_emulator_that_alone_is_left_is_a_fault_of_kerf() {
    let report = report("", &[ran("ref", 1), ran("hip,O0,arch=gfx950", 1), ran("hip:gfx950,O0,emu", 2)]);
    assert_eq!((report.verdict, report.suspect.as_deref()), (Verdict::KerfFault, Some(AMDGPU_EMULATOR)));
}

#[test]
fn without_a_judge_both_the_compiler_and_the_emulator_stay() {
    let report = report("", &[ran("hip:gfx950,O0,emu", 1), ran("hip:gfx950,O2,emu", 2)]);
    assert_eq!(report.suspect.unwrap(), "cc or kerf's AMDGPU emulator");
}

#[test]
fn ref_and_the_ptx_emulator_can_be_wrong_together() {
    let suspect = |other| report("// kerf: expect out u32 = 2", &[ran("ref", 1), ran(other, 1)]).suspect.unwrap();
    assert_eq!(suspect("cuda:sm_80,emu"), format!("the expect or {PTX_EMULATOR}"));
    assert_eq!(suspect("hip:gfx942,emu"), "the expect");
}

#[test]
fn a_slow_emulation_blames_nobody() {
    let mut slow = ran("hip:gfx950,O0,emu", 1);
    slow.outcome = Outcome::failed(slow.outcome.route, Status::Timeout, Stage::Run, "planted");
    let report = report("", &[ran("ref", 1), slow, ran("hip:gfx950,O2,emu", 1)]);
    assert_eq!((report.verdict, report.suspect), (Verdict::Inconclusive, None));
    assert_eq!(report.targets[1].state(), "timeout (emulated)");
}

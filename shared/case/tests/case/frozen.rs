//! Saved cases and links rely on these values. A change that fails here breaks them.

use crate::*;

/// The buffers of a plan, as the golden files have them.
fn dump(plan: &Plan) -> String {
    plan.job.buffers.iter().map(|buffer| format!("{} {}\n", buffer.name, const_hex::encode(&buffer.bytes))).collect()
}

#[test]
fn the_golden_case_of_version_1_gives_the_same_bytes() {
    let plan = try_plan(include_str!("../golden/v1.wgsl"), &[], &NoFiles).unwrap();
    assert_eq!(dump(&plan), include_str!("../golden/v1.buffers.txt"));
    assert_eq!((plan.job.passes.len(), plan.repeat, plan.job.timeout_seconds), (2, 2, 10.0));
}

#[test]
fn random_is_splitmix64() {
    // The first outputs of the generator for seed 0, as its authors publish them.
    assert_eq!(
        words(&plan(&["buffer input u64 = random(2, 0)"]), "input"),
        [0x7b1d_cdaf, 0xe220_a839, 0xa1b9_65f4, 0x6e78_9e6a]
    );
}

#[test]
fn random_stays_in_its_range() {
    let plan = plan(&["buffer input i32 = random(999, 5, -2..2)", "buffer output f16 = random(998, 5, 1..1.002)"]);
    let mut integers: Vec<i32> = words(&plan, "input").into_iter().map(|word| word as i32).collect();
    integers.sort_unstable();
    integers.dedup();
    assert_eq!(integers, [-2, -1, 0, 1]);
    assert!(bytes(&plan, "output").chunks(2).all(|half| matches!(half, [0 | 1, 0x3c])));
}

#[test]
fn defaults_are_never_zero_and_uniform_integers_are_small() {
    let plan = plan(&[]);
    assert!(words(&plan, "input").iter().all(|word| (1..256).contains(word)));
    assert_ne!(words(&plan, "input"), words(&plan, "output"));
    assert!((2..16).contains(&words(&plan, "params")[3]));
    assert!(floats(&plan, "points").chunks(4).all(|point| point[..3].iter().all(|float| float.is_normal())));
}

#[test]
fn init_writes_exactly_the_defaults_and_keeps_the_text() {
    for before in [
        text(&[]),
        text(&["dispatch 99", "buffer params.count = 1", "expect output u32 = 1*500"]).replace('\n', "\r\n"),
    ] {
        let init = |text: &str| Case::read(text, None, &[]).unwrap().with_directives(&NoFiles).unwrap();
        let after = init(&before);
        let (bare, written) = (try_plan(&before, &[], &NoFiles).unwrap(), try_plan(&after, &[], &NoFiles).unwrap());
        assert_eq!(dump(&written), dump(&bare));
        assert!(written.defaulted.is_empty() && after.ends_with(&before));
        assert_eq!(after.contains('\r'), before.contains('\r'));
        assert_eq!(init(&after), after);
    }
}

#[test]
fn init_chooses_an_entry_and_fills_in_overrides() {
    let kernel = "override n: u32; @compute @workgroup_size(n) fn a() {} @compute @workgroup_size(1) fn b() {}";
    let text = Case::read(kernel, None, &[]).unwrap().with_directives(&NoFiles).unwrap();
    assert_eq!(
        text,
        format!("// kerf: version 1\n// kerf: entry a\n// kerf: dispatch 1\n// kerf: scalar n u32 = 1\n{kernel}")
    );
}

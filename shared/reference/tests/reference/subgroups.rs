//! Subgroup operations at a given size.

use crate::support::{job, kernel, picture, words};
use kerf_model::Outcome;
use kerf_reference::{Settings, run_with};

fn outcome(subgroup_size: u32, text: &str) -> Outcome {
    let source = format!("enable subgroups; diagnostic(off, subgroup_uniformity); {}", kernel(8, text));
    run_with(&job(&source, [1; 3]), &Settings { subgroup_size, ..Settings::default() })
}

#[test]
fn each_operation_stays_within_its_subgroup() {
    for (size, expression, expected) in [
        (4, "subgroupAdd(lane)", [6, 6, 6, 6, 22, 22, 22, 22]),
        (8, "subgroupAdd(lane)", [28; 8]),
        (32, "subgroupMax(lane)", [7; 8]),
        (4, "subgroupExclusiveAdd(lane)", [0, 0, 1, 3, 0, 4, 9, 15]),
        (4, "subgroupInclusiveMul(vec2(1, lane + 1)).y", [1, 2, 6, 24, 5, 30, 210, 1680]),
        (4, "subgroupBallot(lane % 3 == 0).x", [9, 9, 9, 9, 4, 4, 4, 4]),
        (4, "u32(subgroupElect()) + 2 * u32(subgroupAny(lane == 5))", [1, 0, 0, 0, 3, 2, 2, 2]),
        (4, "subgroupBroadcast(lane, 2) + 10 * subgroupBroadcastFirst(lane)", [2, 2, 2, 2, 46, 46, 46, 46]),
        (8, "subgroupShuffleXor(lane, 5)", [5, 4, 7, 6, 1, 0, 3, 2]),
        (8, "quadSwapY(lane) + 10 * quadBroadcast(lane, 1)", [12, 13, 10, 11, 56, 57, 54, 55]),
    ] {
        let outcome = outcome(size, &format!("output[lane] = {expression};"));
        assert_eq!(words(&outcome, "output")[..8], expected, "{expression}");
        assert_eq!(picture(&outcome, "output", 8), "........", "{expression}");
    }
}

#[test]
fn what_depends_on_absent_invocations_is_open() {
    for (text, expected) in [
        ("output[lane] = subgroupShuffleUp(lane, 1);", "s...s..."),
        ("output[lane] = subgroupShuffle(lane, lane);", "....ssss"),
        ("if lane < 6 { output[lane] = subgroupAdd(lane); } workgroupBarrier();", "....ss.."),
    ] {
        assert_eq!(picture(&outcome(4, text), "output", 8), expected, "{text}");
    }
}

//! What is known of each word: `.` is exact and `b` bounded. The rest are open: by `r`ounding, a function's
//! `a`ccuracy, a `n`on-finite float, being `u`nspecified, `s`ubgroups or the `o`rder of atomics.

use crate::support::{buffer, job, kernel, picture, ran, run_body};
use kerf_model::{Leaf, Leeway, Scalar};

const FLOATS: &str = "@group(1) @binding(0) var<storage, read_write> floats: array<f32>;";

#[test]
fn a_float_is_exact_only_if_every_target_must_compute_it() {
    for (expression, expected) in [
        ("one * 1.5 * 1.5 + 1.0", "."),
        ("dot(vec3(one, -2, 3), vec3(4.5, 5, -6)) * 0.25 - floor(one * 2.5)", "."),
        ("one * 1.00000011920928955078125 - 1", "b"),
        ("select(sin(one), one, true)", "."),
        ("clamp(one, 2, 3) + max(one, 4)", "."),
        ("one * 0.1", "b"),
        ("one + 16777216.0", "b"),
        ("one * 0x1p70 - 0x1p70 + 1", "b"),
        ("one * 0x1p100 * 0x1p-100 * 0x1p100", "n"),
        ("one / 2", "b"),
        ("sqrt(one)", "b"),
        ("f32(input[1] + 16777216)", "b"),
        ("f32(u32(sin(one)) + 1)", "."),
        ("clamp(one, 3 * one, 2)", "."),
        ("one * 0x1p127 * 2", "n"),
        ("sin(4 * one)", "a"),
        ("f32(f16(one * 2049))", "b"),
    ] {
        let outcome = run_body(1, &format!("let one = f32(input[1]); floats[0] = {expression}; --- {FLOATS}"));
        assert_eq!(picture(&outcome, "floats", 1), expected, "{expression}");
    }
}

/// The expected bounds are worked out from the accuracy table of WGSL.
#[test]
fn an_interval_holds_what_the_specification_allows_and_little_more() {
    let (sine, step) = (1f32.sin(), f32::EPSILON);
    for (expression, inside, outside) in [
        ("sin(one)", [sine - 0.000_488, sine + 0.000_488], [sine - 0.000_49, sine + 0.000_49]),
        ("3 * one / (2 * one)", [1.5 - 2.0 * step, 1.5 + 2.0 * step], [1.5 - 12.0 * step, 1.5 + 12.0 * step]),
        ("exp2(one * 1.5)", [8f32.sqrt() - 10.0 * step, 8f32.sqrt() + 10.0 * step], [2.828_42, 2.828_43]),
        ("one * 0x1p30 + 1 - 0x1p30", [0.0, 1.0], [-1024.0, 1024.0]),
        ("mix(one * 999.1 - 0.3, one * 3.1, one)", [3.099_94, 3.100_06], [3.09, 3.11]),
        ("one * 0x1p-126 * 0.5", [0.0, f32::MIN_POSITIVE / 2.0], [-1e-30, 1e-30]),
    ] {
        let outcome = run_body(1, &format!("let one = f32(input[1]); floats[0] = {expression}; --- {FLOATS}"));
        let leeway =
            buffer(&outcome, "floats").certainty.as_ref().unwrap().leeway(Leaf { offset: 0, scalar: Scalar::F32 });
        let (Leeway::Bounded(low, high), Scalar::F32) = leeway else { panic!("{expression}: {leeway:?}") };
        let bounds = f32::from_bits(low as u32)..=f32::from_bits(high as u32);
        assert!(inside.iter().all(|it| bounds.contains(it)), "{expression}: {bounds:?}");
        assert!(!outside.iter().any(|it| bounds.contains(it)), "{expression}: {bounds:?}");
    }
}

#[test]
fn products_are_open_if_their_sum_overflows_once_it_is_factored() {
    for (expression, expected) in [("huge * quarter + huge * quarter", "n"), ("mix(3, -5, quarter)", ".")] {
        let text = format!("let quarter = 0.25f; let huge = 0x1p127f; floats[0] = {expression}; --- {FLOATS}");
        assert_eq!(picture(&run_body(1, &text), "floats", 1), expected, "{expression}");
    }
}

#[test]
fn doubt_reaches_whatever_a_branch_or_an_address_could_change() {
    for (text, expected) in [
        ("var x = 1u; var y = 2u; if open { x = 5; } output[0] = x; output[1] = y;", "r.."),
        ("var x = 1u; if open { x = 5; } x = 6; output[0] = x;", "..."),
        ("output[0] = 1; if open { output[2] = 1; } output[1] = 1;", "..r"),
        ("if !open { return; } output[0] = 1;", "r.."),
        ("var n = 0u; while open && n < 3 { n++; } output[1] = n;", ".r."),
        ("output[0] = f(open); output[1] = f(true); --- fn f(c: bool) -> u32 { if c { return 1; } return 2; }", "r.."),
        (
            "var x = 0u; if open { f(&x); } output[0] = x; output[1] = g; --- var<private> g: u32; fn f(p: ptr<function, u32>) { *p = 1; g = 1; }",
            "rr.",
        ),
        ("var a = array(1u, 2); a[u32(open)] = 7; output[0] = a[1]; output[1] = input[u32(open)];", "rr."),
        ("if open { w = 1; } workgroupBarrier(); output[2] = w; --- var<workgroup> w: u32;", "..r"),
        ("if open { output[0] = 1; } --- @compute @workgroup_size(1) fn later() { output[1] = 2; }", "r.."),
    ] {
        let outcome = run_body(1, &format!("let open = sin(f32(input[1])) > 0.8415; {text}"));
        assert_eq!(picture(&outcome, "output", 3), expected, "{text}");
    }
}

#[test]
fn atomics_are_doubtful_where_their_order_shows() {
    for (width, workgroups, text, cells, output) in [
        (
            4,
            2,
            "atomicAdd(&cells[0], lane); atomicSub(&cells[0], 1); atomicMax(&cells[1], lane); atomicStore(&cells[2], 1);",
            "...",
            "...",
        ),
        (2, 1, "output[lane] = atomicAdd(&cells[0], 1);", "...", "oo."),
        (1, 2, "atomicMax(&cells[1], atomicAdd(&cells[0], 1));", ".o.", "..."),
        (2, 1, "output[lane] = atomicAdd(&cells[lane], 1) + atomicLoad(&cells[2]);", "...", "..."),
        (2, 1, "atomicStore(&cells[0], lane); atomicAdd(&cells[1], 1); atomicMax(&cells[1], 1);", "oo.", "..."),
        (2, 1, "atomicCompareExchangeWeak(&cells[0], 0, lane + 1);", "o..", "..."),
        (
            2,
            1,
            "atomicAdd(&w, 1); workgroupBarrier(); output[lane] = atomicLoad(&w); --- var<workgroup> w: atomic<u32>;",
            "...",
            "...",
        ),
        (2, 1, "atomicAdd(&cells[0], 1); storageBarrier(); output[lane] = atomicLoad(&cells[0]);", "...", "..."),
        (2, 2, "atomicAdd(&cells[0], 1); storageBarrier(); atomicMax(&cells[1], atomicLoad(&cells[0]));", ".o.", "..."),
        (2, 1, "atomicStore(&cells[1 + atomicAdd(&cells[0], 1)], lane);", ".oo", "..."),
        (
            2,
            1,
            "if lane == 0 { output[0] = atomicLoad(&cells[0]); } else if sin(f32(lane)) > 0.8415 { atomicAdd(&cells[0], 1); }",
            "r..",
            "r..",
        ),
    ] {
        let outcome = ran(&job(&kernel(width, text), [workgroups, 1, 1]));
        assert_eq!([picture(&outcome, "cells", 3), picture(&outcome, "output", 3)], [cells, output], "{text}");
    }
}

#[test]
fn a_buffer_is_written_even_by_a_store_that_changes_nothing() {
    let outcome = run_body(1, "output[0] = 0; _ = atomicLoad(&cells[0]);");
    let written = |name| buffer(&outcome, name).certainty.as_ref().unwrap().written;
    assert_eq!([written("output"), written("cells")], [true, false]);
}

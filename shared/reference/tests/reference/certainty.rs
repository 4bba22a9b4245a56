//! Which words are doubtful: `.` is certain, `r` depends on rounding and `o` on the order of atomics.

use crate::support::{buffer, job, kernel, ran, run_body};
use kerf_model::{Doubt, Outcome};

fn picture(outcome: &Outcome, name: &str, words: usize) -> String {
    let certainty = buffer(outcome, name).certainty.as_ref().unwrap();
    let letter = |word| match certainty.doubt_at(4 * word) {
        None => '.',
        Some(Doubt::Rounding) => 'r',
        Some(Doubt::AtomicOrder) => 'o',
        Some(Doubt::Unspecified) => 'u',
    };
    (0..words).map(letter).collect()
}

#[test]
fn a_float_is_certain_only_if_every_target_must_compute_it() {
    for (expression, expected) in [
        ("one * 1.5 * 1.5 + 1.0", "."),
        ("dot(vec3(one, -2, 3), vec3(4.5, 5, -6)) * 0.25 - floor(one * 2.5)", "."),
        ("one * 1.00000011920928955078125 - 1", "."),
        ("select(sin(one), one, true)", "."),
        ("clamp(one, 2, 3) + max(one, 4)", "."),
        ("one * 0.1", "r"),
        ("one + 16777216.0", "r"),
        ("one * 0x1p70 - 0x1p70 + 1", "r"),
        ("one * 0x1p100 * 0x1p-100 * 0x1p100", "r"),
        ("one / 2", "r"),
        ("sqrt(one)", "r"),
        ("f32(input[1] + 16777216)", "r"),
        ("f32(u32(sin(one)) + 1)", "r"),
        ("clamp(one, 3 * one, 2)", "r"),
        ("max(bitcast<f32>(input[1]), one)", "r"),
        ("one * 0x1p127 * 2", "r"),
        ("one - 1", "r"),
        ("f32(f16(one * 2049))", "r"),
    ] {
        let outcome = run_body(1, &format!("let one = f32(input[1]); output[0] = bitcast<u32>({expression});"));
        assert_eq!(picture(&outcome, "output", 1), expected, "{expression}");
    }
}

#[test]
fn products_are_doubtful_if_their_sum_overflows_once_it_is_factored() {
    for (expression, expected) in [
        ("huge * quarter + huge * quarter", "r"),
        ("mix(huge, -huge, zero)", "r"),
        ("f32(half * f16(zero) + half * f16(zero)) + 1", "r"),
        ("huge * quarter + 0x1p125", "."),
        ("mix(3, -5, quarter)", "."),
    ] {
        let text = format!(
            "let zero = f32(input[0]); let quarter = 0.25f; let huge = 0x1p127f; let half = 65504h;
            output[0] = bitcast<u32>({expression});"
        );
        assert_eq!(picture(&run_body(1, &text), "output", 1), expected, "{expression}");
    }
}

#[test]
fn doubt_reaches_whatever_a_branch_or_an_address_could_change() {
    for (text, expected) in [
        ("var x = 1u; var y = 2u; if open { x = 5; } output[0] = x; output[1] = y;", "r.."),
        ("var x = 1u; if open { x = 5; } x = 6; output[0] = x;", "..."),
        ("output[0] = 1; if open { output[2] = 1; } output[1] = 1;", "rrr"),
        ("if !open { return; } output[0] = 1;", "rrr"),
        ("var n = 0u; while open && n < 3 { n++; } output[1] = n;", ".r."),
        ("output[0] = f(open); output[1] = f(true); --- fn f(c: bool) -> u32 { if c { return 1; } return 2; }", "r.."),
        (
            "var x = 0u; if open { f(&x); } output[0] = x; output[1] = g; --- var<private> g: u32; fn f(p: ptr<function, u32>) { *p = 1; g = 1; }",
            "rr.",
        ),
        ("var a = array(1u, 2); a[u32(open)] = 7; output[0] = a[1]; output[1] = input[u32(open)];", "rr."),
        ("if open { w = 1; } workgroupBarrier(); output[2] = w; --- var<workgroup> w: u32;", "..r"),
        ("if open { output[0] = 1; } --- @compute @workgroup_size(1) fn later() { output[1] = 2; }", "r.r"),
    ] {
        let outcome = run_body(1, &format!("let open = sin(f32(input[1])) > 2; {text}"));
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
        (1, 2, "output[0] = atomicAdd(&cells[0], 1);", "...", "o.."),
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
        (2, 2, "atomicAdd(&cells[0], 1); storageBarrier(); output[lane] = atomicLoad(&cells[0]);", "...", "oo."),
        (2, 1, "atomicStore(&cells[1 + atomicAdd(&cells[0], 1)], lane);", ".oo", "..."),
        (
            2,
            1,
            "if lane == 0 { output[0] = atomicLoad(&cells[0]); } else if sin(f32(lane)) > 2 { atomicAdd(&cells[0], 1); }",
            "rrr",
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

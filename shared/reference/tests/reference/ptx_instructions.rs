//! Single instructions of PTX. The values are worked out from its manual; the runner's tests hold many more
//! against ptxas.

use crate::ptx_support::*;
use crate::support::{attempt, buffer, picture};
use kerf_model::{Leaf, Leeway, Scalar, Status};
use kerf_reference::emulate_ptx;

#[track_caller]
fn gives(code: &str, expected: u32) {
    check(1, &format!("{code}; st.global.b32 [%out], %r1;"), &[expected]);
}

#[test]
fn bytes_are_permuted_in_every_mode() {
    let permuted =
        |mode: &str, selector: u32| format!("mov.b32 %r2, {selector}; prmt.b32{mode} %r1, 0x33221100, 0x77e65544, %r2");
    for (mode, expected) in [
        (".f4e", [0x3322_1100, 0x4433_2211, 0x5544_3322, 0xe655_4433]),
        (".b4e", [0x55e6_7700, 0xe677_0011, 0x7700_1122, 0x0011_2233]),
        (".rc8", [0, 0x1111_1111, 0x2222_2222, 0x3333_3333]),
        (".ecl", [0x3322_1100, 0x3322_1111, 0x3322_2222, 0x3333_3333]),
        (".ecr", [0, 0x1111_1100, 0x2222_1100, 0x3322_1100]),
        (".rc16", [0x1100_1100, 0x3322_3322, 0x1100_1100, 0x3322_3322]),
    ] {
        (4..).zip(expected).for_each(|(selector, expected)| gives(&permuted(mode, selector), expected));
    }
    gives(&permuted("", 0x1_e9_63), 0xff00_e633);
    gives("prmt.b32 %r1, 0x33221100, 0x77e65544, 0x1e963", 0xff00_e633);
}

#[test]
fn a_truth_table_applied_to_its_own_inputs_is_itself() {
    for table in 0..256 {
        gives(&format!("lop3.b32 %r1, 0xf0f0f0f0, 0xcccccccc, 0xaaaaaaaa, {table}"), table * 0x0101_0101);
    }
    gives("lop3.and.b32 _|%p1, 1, 2, 4, (0xF0 | 0xCC) & ~0xAA, 1; selp.b32 %r1, 7, 8, %p1", 7);
}

#[test]
fn integers_keep_to_the_manual_at_their_edges() {
    for (code, expected) in [
        ("bmsk.wrap.b32 %r1, 33, 2", 6),
        ("bmsk.clamp.b32 %r1, 28, 40", 0xf000_0000),
        ("bmsk.clamp.b32 %r1, 32, 4", 0),
        ("bmsk.wrap.b32 %r1, 4, 32", 0),
        ("sad.s32 %r1, -5, 7, 100", 112),
        ("sad.u32 %r1, -5, 7, 12", 0),
        ("mad.hi.s32 %r1, -2, 0x40000001, 10", 9),
        ("mad.hi.u32 %r1, -2, 0x40000001, 10", 0x4000_000a),
        ("cvt.pack.sat.s16.s32 %r1, -40000, 40000", 0x8000_7fff),
        ("cvt.pack.sat.u4.s32.b32 %r1, 99, -1, 0x12345678", 0x3456_78f0),
        ("fns.b32 %r1, 0xaaaaaaaa, 3, 1", 3),
        ("fns.b32 %r1, 0xaaaaaaaa, 2, -1", 1),
        ("fns.b32 %r1, 0xaaaaaaaa, 2, 0", !0),
        ("fns.b32 %r1, -1, 0, 32", 31),
        ("fns.b32 %r1, -1, 0, 33", !0),
        ("add.cc.u32 %r2, -1, 1; addc.cc.u32 %r2, -1, 0; addc.u32 %r1, 5, 0", 6),
        ("sub.cc.u32 %r2, 0, 1; subc.cc.u32 %r2, 0, 0; subc.u32 %r1, 5, 0", 4),
        ("sub.cc.u32 %r2, 1, 1; subc.u32 %r1, 5, 0", 5),
        ("max.relu.s16x2 %r1, 0xfffe0005, 0xfffd0009", 9),
        ("add.u16x2 %r1, 0x0001ffff, 0x00020001", 0x0003_0000),
        ("setp.lt.and.s32 %p1|%p2, 1, 0, !%p3; mov.b32 %r1, 010", 8),
        ("setp.lt.or.s32 %p1|%p2, 1, 0, 0; selp.b32 %r1, 0b11, WARP_SZ, %p2", 3),
        ("st.global.b8 [%out+8], 0x80; ld.global.s8 %r1, [%out+8]", 0xffff_ff80),
        ("mov.b32 {%h1, %h2}, 0x11112222; mov.b32 %r1, {%h2, %h1}", 0x2222_1111),
        ("{ .reg .v2 .u32 v; mov.v2.u32 v, {1, 2}; sub.u32 %r1, v.y, v.r; }", 1),
        ("atom.global.dec.u32 %r2, [%out], 9; atom.global.inc.u32 %r1, [%out], 9", 9),
    ] {
        gives(code, expected);
    }
}

#[test]
fn floats_are_rounded_once_and_as_they_are_told() {
    for (code, expected) in [
        ("add.rm.f32 %r1, 1.0, -1.0", 0x8000_0000),
        ("add.rp.f32 %r1, 1.0, 1e-30", 0x3f80_0001),
        ("mul.rz.f32 %r1, 3e38, 3e38", 0x7f7f_ffff),
        ("mul.rn.ftz.f32 %r1, -1e-20, 1e-20", 0x8000_0000),
        ("sqrt.rm.f32 %r1, 2.0", 0x3fb5_04f3),
        ("sqrt.rp.f32 %r1, 2.0", 0x3fb5_04f4),
        ("sqrt.rp.f32 %r1, 4.0", 0x4000_0000),
        ("div.rz.f32 %r1, 1.0, 3.0", 0x3eaa_aaaa),
        // The product is a tie, which only the tiny addend breaks.
        ("fma.rn.f32 %r1, 0f3f800800, 0f3f800800, 1e-30", 0x3f80_1001),
        ("fma.rp.f64 %d1, 1.0, 1.0, 1e-300; cvt.u32.u64 %r1, %d1", 1),
        ("cvt.rzi.s32.f32 %r1, 3e9", 0x7fff_ffff),
        ("cvt.rni.s32.f32 %r1, 0f7fc00000", 0),
        ("cvt.rni.s32.f64 %r1, 0d7ff8000000000000", 0x8000_0000),
        ("cvt.rn.satfinite.relu.f16x2.f32 %r1, 1e9, -1.0", 0x7bff_0000),
        ("cvt.rn.bf16x2.f32 %r1, 1.00390625, 1.01171875", 0x3f80_3f82),
        ("min.f32 %r1, 0f7fc00000, 2.0", 0x4000_0000),
        ("max.xorsign.abs.f32 %r1, -3.0, 2.0", 0xc040_0000),
        ("mov.b32 %r2, 0x3c004000; mov.b32 %r3, 0x7e004000; set.neu.u32.f16x2 %r1, %r2, %r3", 0xffff_0000),
        ("ex2.approx.f32 %r1, 0fff800000", 0),
    ] {
        gives(code, expected);
    }
}

/// The least and the greatest bits that `ref` allows `%f1`.
fn bounds(code: &str) -> Option<[u64; 2]> {
    let outcome = judged(&job(1, &format!("{code}; st.global.f32 [%out], %f1;")));
    let (contents, leaf) = (buffer(&outcome, "out"), Leaf { offset: 0, scalar: Scalar::F32 });
    match contents.certainty.as_ref().unwrap().leeway(leaf).0 {
        Leeway::Exact => Scalar::F32.read(&contents.bytes, 0).map(|bits| [bits; 2]),
        Leeway::Bounded(low, high) => Some([low, high]),
        Leeway::Open(_) => None,
    }
}

#[test]
fn only_what_names_no_rounding_may_be_fused() {
    // Fused, the square of 1 + 2^-12 keeps its 2^-24.
    let sum = |product: &str, between: &str, sum: &str| {
        bounds(&format!("mul{product}.f32 %f2, 0f3f800800, 0f3f800800; {between} sub{sum}.f32 %f1, %f2, 1.0"))
    };
    let (apart, fused) = (0x3a00_0000, 0x3a00_0400);
    assert_eq!(sum("", "", ""), Some([apart, fused]));
    assert_eq!(sum("", "mov.b32 %r1, %f2; neg.f32 %f2, %r1; neg.f32 %f2, %f2;", ""), Some([apart, fused]));
    assert!(sum("", "add.u32 %f2, %f2, %r0;", "").is_none_or(|[low, high]| low <= apart && fused <= high));
    assert_eq!([sum(".rn", "", ""), sum("", "", ".rn")], [Some([apart; 2]); 2]);
    assert_eq!(bounds("mul.f32 %f1, 0f3f800800, 0f3f800800"), Some([0x3f80_1000; 2]));
}

#[test]
fn an_approximation_has_the_manuals_error_and_passes_it_on() {
    for (code, most_steps) in [
        ("rcp.approx.f32 %f1, 3.0", 4),
        ("div.full.f32 %f1, 1.0, 3.0", 6),
        ("ex2.approx.ftz.f32 %f1, 0.3", 6),
        ("rsqrt.approx.f32 %f1, 3.0", 4),
        ("lg2.approx.f32 %f1, 10.0", 8),
        ("sin.approx.f32 %f1, 1.0", 24),
        ("tanh.approx.f32 %f1, 1.0", 13_000),
        ("sqrt.approx.f32 %f2, 3.0; fma.rn.f32 %f1, %f2, 3.0, 0.25", 4),
    ] {
        let [low, high] = bounds(code).unwrap();
        assert!((1..=most_steps).contains(&(high - low)), "{code}: {low:#x} to {high:#x}");
    }
    assert_eq!(bounds("ex2.approx.f32 %f2, 3.3; cvt.rmi.f32.f32 %f1, %f2"), Some([9f32.to_bits().into(); 2]));
    assert_eq!(bounds("sin.approx.f32 %f1, 1000.0"), None);
    assert_eq!(bounds("add.rn.f32 %f1, 0f7f800000, 0fff800000"), None);
}

#[test]
fn what_the_manual_leaves_to_the_gpu_is_open() {
    let code = "div.u32 %r1, 5, %r0; st.global.b32 [%out], %r1; st.global.b32 [%out+4], %r7;
                mov.u32 %r1, %warpid; st.global.b32 [%out+8], %r1; st.global.b32 [%out+12], 1;";
    assert_eq!(picture(&judged(&job(1, code)), "out", 4), "uuu.");
    let addresses = "add.u64 %d1, %own, 8; st.global.u64 [%out], %d1; sub.u64 %d2, %d1, %out; st.u32 [%out+8], %d2;
                     and.b64 %d2, %d1, 15; st.u32 [%out+12], %d2; cvt.u32.u64 %r1, %d1; st.u32 [%out+16], %r1;";
    assert_eq!(picture(&judged(&job(1, addresses)), "out", 5), "uu..u");
}

#[test]
fn what_is_unknown_is_refused_by_its_name_if_it_can_run() {
    for (code, named) in [
        ("vadd4.u32.u32.u32 %r1, %r2, %r3, %r4;", "`vadd4.u32.u32.u32`"),
        ("tex.1d.v4.s32.s32 {%r1, %r2, %r3, %r4}, [t, {%r5}];", "`tex.1d.v4.s32.s32`"),
        ("add.wild.u32 %r1, 1, 2;", "`.wild`"),
        ("fma.rn.oob.f16 %h1, %h1, %h1, %h1;", "`.oob`"),
        ("cvt.rna.tf32.f32 %r1, %f1;", "`cvt.rna.tf32.f32`"),
        ("mov.u32 %r1, %clock;", "`%clock`"),
        ("bar.sync 1, 32;", "for a part of a block"),
        ("bar.arrive 1, 64;", "`bar.arrive`"),
        ("call malloc;", "`malloc`"),
        ("call again; --- .func again() { call again; }", "recursion"),
        ("add.u32 %r1, %r9, 1;", "`%r9`"),
        ("add.u32 %r1, 1;", "this many operands"),
        ("add.u64 %d1, %r1, 1;", "does not fit"),
    ] {
        let outcome = attempt(&job(64, code));
        assert_eq!(outcome.status, Status::Unsupported, "{code}");
        assert!(outcome.message.as_ref().unwrap().contains(named), "{code}: {:?}", outcome.message);
        assert!(
            emulate_ptx(&job(64, code))
                .is_err_and(|(status, why)| status == Status::Unsupported && why.contains(named))
        );
        check(1, &format!("st.global.b32 [%out], 1; ret; {code}"), &[1]);
        // The emulator need not know what no thread gets to.
        assert!(emulate_ptx(&job(64, &format!("setp.eq.u32 %p1, %r0, %r0; @%p1 ret; {code}"))).is_ok(), "{code}");
    }
}

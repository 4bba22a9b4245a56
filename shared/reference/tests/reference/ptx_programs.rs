//! PTX's control flow, memory and warps, and what the emulator makes of a fault.

use crate::ptx_support::*;
use crate::support::{attempt, draw, picture};
use kerf_model::{Job, Question, Status};
use kerf_reference::emulate_ptx;

const CALLS: &str = "
    { .param .b32 a; .param .b32 r; st.param.b32 [a], %r0; call (r), triple, (a); ld.param.b32 %r1, [r]; }
    setp.eq.u32 %p1, %r0, 3; @%p1 call quit;
    mov.u64 %d1, add_one; t: .callprototype (.reg .b32 _) _ (.reg .b32 _); call (%r1), %d1, (%r1), t;
    ways: .branchtargets store, twice, store; brx.idx %r0, ways;
    twice: { bra twice; add.u32 %r1, %r1, 100; twice: shl.b32 %r1, %r1, 1; }
    store: st.global.u32 [%own], %r1;
    ---
    .func (.param .b32 r) triple(.param .b32 a) {
        .reg .b32 x; .reg .b64 p; mov.u64 p, a; cvta.local.u64 p, p; ld.u32 x, [p]; mul.lo.u32 x, x, 3; st.param.b32 [r], x;
    }
    .func (.reg .b32 r) add_one(.reg .b32 a) { add.u32 r, a, 1; ret; }
    .func leave() { exit; } .func quit() { call leave; trap; }";

#[test]
fn calls_pass_values_every_way_and_an_exit_leaves_all_callers() {
    check(4, CALLS, &[1, 8, 7, 0]);
}

#[test]
fn each_level_of_recursion_has_its_own_registers_and_locals() {
    let code = "add.u32 %r1, %r0, 8; call (%r1), fibonacci, (%r1); st.global.u32 [%own], %r1; ---
        .func (.reg .b32 r) of_less(.reg .b32 n, .reg .b32 by) { sub.u32 n, n, by; call (r), fibonacci, (n); }
        .func (.reg .b32 r) fibonacci(.reg .b32 n) {
            .local .u32 first; .reg .b32 x; .reg .pred p; mov.b32 r, n; setp.lt.u32 p, n, 2; @p ret;
            call (x), of_less, (n, 1); st.local.u32 [first], x;
            call (r), of_less, (n, 2); ld.local.u32 x, [first]; add.u32 r, r, x;
        }";
    check(3, code, &[21, 34, 55]);
}

#[test]
fn every_state_space_is_reached_by_name_by_short_address_and_by_generic_address() {
    let code = ".local .align 4 .b8 stack[8];
        mov.u32 %r1, tile; st.shared.u32 [%r1+4], 11; cvta.shared.u64 %d1, tile; ld.u32 %r2, [%d1+4];
        mov.u32 %r1, extra; add.u32 %r1, %r1, 16; st.shared.u32 [%r1+-4], 12; ld.shared.u32 %r3, [alias+12];
        cvta.local.u64 %d1, stack; st.u32 [%d1+4], 13; cvta.to.local.u64 %d1, %d1; ld.local.u32 %r4, [%d1+4];
        ld.global.u64 %d1, [pointers+8]; ld.u32 %r5, [%d1]; st.global.v4.u32 [%out], {%r2, %r3, %r4, %r5};
        ld.global.u64 %d1, [pointers]; ld.const.u32 %r1, [%d1+8]; st.global.u32 [%out+16], %r1;
        --- .shared .u32 tile[2]; .extern .shared .align 16 .b8 extra[]; .extern .shared .align 4 .b8 alias[];
        .const .u32 table[][2] = {{1}, {15, 14}}; .global .u64 pointers[2] = {table, generic(table)+12};";
    check(1, code, &[11, 12, 13, 14, 15]);
}

#[test]
fn a_modules_variable_lasts_from_pass_to_pass() {
    let once = job(1, "atom.global.add.u32 %r1, [count], 5; st.global.u32 [%out], %r1; --- .global .u32 count = 2;");
    let thrice = Job { passes: vec![once.passes[0].clone(); 3], ..once };
    assert_eq!(crate::support::words(&judged(&thrice), "out")[0], 12);
}

#[test]
fn a_block_that_is_written_before_its_arms_still_joins_them() {
    let code = "bra start; join: activemask.b32 %r1; st.global.u32 [%own], %r1; ret;
                start: setp.eq.u32 %p1, %r0, 1; @%p1 bra odd; bra join; odd: bra join;";
    check(3, code, &[7, 7, 7]);
}

#[test]
fn a_doubt_opens_only_what_it_can_reach() {
    let branch =
        "ex2.approx.f32 %f1, 1.0; setp.lt.f32 %p1, %f1, 2.0; st.global.u32 [%out], 1; @%p1 st.global.u32 [%own+4], 2;";
    assert_eq!(picture(&judged(&job(1, branch)), "out", 4), ".r..");
    let ticket = "atom.global.add.u32 %r1, [%out], 1; mad.wide.u32 %d1, %r1, 4, %out; st.global.u32 [%d1+4], %r0;";
    assert_eq!(picture(&judged(&job(2, ticket)), "out", 6), ".ooo..");
}

#[test]
fn a_sum_on_tensor_cores_is_exact_only_if_every_order_is() {
    let product = |a: u32| {
        format!(
            "mov.b32 %r1, {a}; mov.f32 %f1, 1.0;
             mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {{%f2, %f3, %f4, %f5}}, {{%r1, %r1}}, {{%r1}}, {{%f1, %f1, %f1, %f1}};
             st.global.f32 [%own], %f2;"
        )
    };
    check(32, &product(0x4000_3c00), &[21f32.to_bits(); 32]);
    assert_eq!(picture(&judged(&job(32, &product(0x2e66_3555))), "out", 2), "bb");
}

/// What `ref` says, and the status that the emulator fails with, if any.
const FAULTS: [(u32, &str, &str, Option<Status>); 11] = [
    (2, "st.global.u32 [%out], %r0;", "data race on `out`", None),
    (1, "st.global.u32 [%out+256], 1;", "out-of-bounds write to `out` at byte 256", None),
    (1, ".local .u32 x; ld.local.u32 %r1, [x]; st.global.u32 [%out], %r1;", "uninitialised read of `x`", None),
    (2, "setp.eq.u32 %p1, %r0, 0; @%p1 bar.sync 0; @!%p1 bar.sync 0;", "only 1 of 2 invocations", None),
    (2, "setp.eq.u32 %p1, %r0, 0; @%p1 bar.warp.sync 3; bar.sync 0;", "not the members that it names", None),
    (2, "shfl.sync.idx.b32 %r1, %r0, 0, 31, 1;", "not the members that it names", None),
    (1, "st.global.u32 [%out+2], 1;", "a misaligned access", Some(Status::Crash)),
    (1, "mov.u64 %d1, 64; st.global.u32 [%d1], 1;", "a pointer to nothing", Some(Status::Crash)),
    (1, "trap;", "a trap", Some(Status::Crash)),
    (1, "l: .branchtargets end; brx.idx 1, l; end:", "an index past the end", Some(Status::Crash)),
    (16, "movmatrix.sync.aligned.m8n8.trans.b16 %r1, %r0;", "less than a whole warp", Some(Status::Crash)),
];

#[test]
fn a_fault_is_undefined_to_the_judge_and_shows_in_the_emulator() {
    for (threads, code, reason, failure) in FAULTS {
        let job = job(threads, code);
        let undefined = attempt(&job).undefined;
        assert!(undefined.first().is_some_and(|it| it.message.contains(reason)), "{code}: {undefined:?}");
        let (status, told) = match emulate_ptx(&job) {
            Ok(emulation) => (None, [emulation.overruns, emulation.hazards].concat().concat()),
            Err((status, why)) => (Some(status), why),
        };
        assert_eq!(status, failure, "{code}");
        assert!(told.contains(reason) && told.contains("(PTX line 1: `"), "{code}: {told}");
    }
}

#[test]
fn warps_may_meet_at_different_barriers_and_need_not_wait_for_who_has_left() {
    let code = "setp.ge.u32 %p1, %r0, 40; @%p1 exit; setp.lt.u32 %p1, %r0, 32; @%p1 bra first;
                st.global.u32 [%own], %r0; bar.sync 0; ret;
                first: bar.sync 0; ld.global.u32 %r1, [%out+156]; st.global.u32 [%own], %r1;";
    check(64, code, &[39; 32]);
}

#[test]
fn a_lineage_has_the_arithmetic_of_one_number_in_order() {
    let code = ".local .u32 spill; mul.lo.u32 %r1, %r0, 7; add.u32 %r5, %r0, 99; st.local.u32 [spill], %r1;
                st.global.u32 [%own+16], %r5; ld.local.u32 %r2, [spill]; mov.b32 %r3, %r2; xor.b32 %r4,\n\t%r3, 1;
                st.global.u32 [%own], %r4;";
    let asked = Job { question: Some(Question { buffer: 0, offset: 8 }), ..job(4, code) };
    let lineage = emulate_ptx(&asked).unwrap().lineage;
    let told: Vec<_> = lineage.iter().map(|step| format!("{} = {}", step.instruction, step.result)).collect();
    let expected = [
        "mul.lo.u32 %r1, %r0, 7 = 0x0000000e",
        "xor.b32 %r4, %r3, 1 = 0x0000000f",
        "st.global.u32 [%own], %r4 = 0x0000000f",
    ];
    assert_eq!(told, expected);
}

#[test]
fn damaged_text_is_refused_or_run_but_never_panics() {
    let rich = "mov.b64 {%r1, %r2}, %out; cvt.rn.f16x2.f32 %r3, %f1, 1.5e-3; set.ltu.and.u32.f16x2 %r4, %r3, %r3, !%p1;
        shfl.sync.up.b32 %r1|%p2, %r0, 1, 0, -1; atom.global.add.noftz.f16x2 %r2, [%out+(2*4)], %r3; prmt.b32.f4e %r1, %r1, %r2, %r3;
        ex2.approx.ftz.f32 %f1, %r2; cvt.rzi.sat.s16.f32 %h1, %f1; bfe.s64 %d1, %d2, %r1, 70; vote.sync.uni.pred %p1, %p2, 15;
        bar.red.popc.u32 %r1, 0, %p1; ld.const.v2.b16 {%h1, _}, [t]; min.NaN.bf16 %h1, %h2, %h1; slct.u64.f32 %d1, 1, 2, %f1;
        mul.wide.s16 %r1, %h1, %h1; cp.async.ca.shared.global [s], [%out], 8, 3; testp.normal.f64 %p1, %d1; rcp.approx.ftz.f64 %d1, %d1;
        --- .const .b16 t[2][2] = {{1, 2}, {3}}; .shared .b64 s; .global .u8 m[] = {0xff00(generic(t)+1)};";
    let (mut state, mut ran) = (7, 0);
    let seeds = std::env::var("KERF_SEEDS").map_or(1, |count| count.parse().unwrap());
    for whole in [CALLS, rich].map(|code| job(4, code)) {
        assert_eq!(attempt(&whole).status, Status::Ran);
        let pieces: Vec<&str> = whole.source.split_inclusive([' ', '.', ',', ';']).collect();
        for _ in 0..2000 * seeds {
            let mut damaged = pieces.clone();
            for _ in 0..=draw(&mut state, 2) {
                let [at, from] = [0; 2].map(|_| draw(&mut state, pieces.len() as u32) as usize);
                let is_alike = |piece: &&&str| piece.chars().last() == pieces[at].chars().last();
                damaged[at] = pieces[from..].iter().find(is_alike).copied().unwrap_or_default();
            }
            let job = Job { source: damaged.concat(), ..whole.clone() };
            let status = kerf_reference::run(&job, 1 << 16).status;
            assert!(
                matches!(status, Status::Ran | Status::Unsupported | Status::Timeout),
                "{status:?}: {}",
                job.source
            );
            ran += usize::from(status == Status::Ran && emulate_ptx(&job).is_ok());
        }
    }
    assert!(ran > 50, "only {ran} ran");
}

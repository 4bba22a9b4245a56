//! Statements, memory, workgroups and overrides at run time.

use crate::support::{BUFFERS, attempt, job, kernel, ran, run_body, words};
use kerf_model::{Constant, Scalar, Stage, Status};
use kerf_reference::read_wgsl;

#[test]
fn programs_compute_what_the_specification_says() {
    let table: &[(u32, &str, &[u32])] = &[
        (1, "output[0] = 7 / input[0]; output[1] = 7 % input[0]; output[2] = u32((-2147483647 - 1) / -i32(input[1]));", &[7, 0, 1 << 31]),
        (1, "var v = vec3(1u, 2, 3); v = v.zxy; v[input[1]] += 10; output[0] = v.x; output[1] = v.y; output[2] = v.z;", &[3, 11, 2]),
        (1, "var v = vec2(1u, 2); v = v.yx; let w = v; v.x = 9; output[0] = w.x; output[1] = w.y;", &[2, 1]),
        (1, "var a = 5; a--; output[0] = u32(a--2); output[1] = u32(--a);", &[6, 4]),
        (1, "let a = f(1); let b = f(2); output[0] = a[1]; output[1] = b[1]; --- fn f(x: u32) -> array<u32, 2> { return array(0, x); }", &[1, 2]),
        (1, "output[0] = f(g); --- var<private> g = array(1u, 2); fn f(a: array<u32, 2>) -> u32 { g[0] = 9; return a[0]; }", &[1]),
        (1, "f(&output); --- fn f(p: ptr<storage, array<u32>, read_write>) { p[1] = arrayLength(p); }", &[0, 16]),
        (1, "var s = S(1, array(2, 3)); let p = &s; p.b[1]++; output[0] = s.b[1] + (*p).a; --- struct S { a: u32, b: array<u32, 2> }", &[5]),
        (1, "let max = min(3u, 4); { let min = max + 1; output[0] = min; } output[1] = f32; --- const f32 = 8u;", &[4, 8]),
        (1, "var i = 0u; loop { let next = i + 2; if i == 2 { continue; } output[i] = 1; continuing { i = next; break if i > 4; } }", &[1, 0, 0, 0, 1]),
        (4, "switch lane { case 0, 3: { output[lane] = 5; } case 1, default: { if lane == 1 { break; } output[lane] = 6; } }", &[5, 0, 6, 5]),
        (4, "output[lane] = f(lane) + f(3 - lane); --- fn f(n: u32) -> u32 { var s = 0u; for (var k = 0u; ; k++) { if k == n { return s; } s += 2; } }", &[6; 4]),
        (4, "g += lane; output[lane] = g; --- var<private> g = 10u;", &[10, 11, 12, 13]),
        (4, "w[lane] = lane; workgroupBarrier(); output[lane] = w[3 - lane]; --- var<workgroup> w: array<u32, n * 2>; override n = 2;", &[3, 2, 1, 0]),
        (2, "if lane == 0 { while atomicLoad(&cells[0]) == 0 {} output[0] = 1; } else { atomicStore(&cells[0], 1); }", &[1]),
        (1, "let r = atomicCompareExchangeWeak(&cells[0], 0, 7); let s = atomicCompareExchangeWeak(&cells[0], 0, 8);
             output[0] = u32(r.exchanged); output[1] = u32(s.exchanged); output[2] = s.old_value;", &[1, 0, 7]),
        (1, "atomicSub(&w, 3); atomicMax(&w, -9); atomicMin(&w, 4); atomicAnd(&w, 0xff); atomicOr(&w, 2); atomicXor(&w, 1);
             output[0] = u32(atomicExchange(&w, 0)); --- var<workgroup> w: atomic<i32>;", &[0xfe]),
        (1, "let p = bufferView<vec2u>(&w, 8); *p = vec2(5, 6);
             let v = bufferArrayView<array<u32>>(&w, 4u, 4 * input[3]);
             output[0] = v[2]; output[1] = arrayLength(v); output[2] = f(&w);
             --- var<workgroup> w: buffer<32>; fn f(p: ptr<workgroup, buffer<16>>) -> u32 { return bufferLength(p); }", &[6, 3, 16]),
    ];
    for &(width, text, expected) in table {
        let outcome = run_body(width, text);
        assert_eq!(&words(&outcome, "output")[..expected.len()], expected, "{text}");
        assert_eq!(outcome.undefined, [], "{text}");
    }
}

#[test]
fn a_store_leaves_padding_alone() {
    let source = "struct S { a: u32, b: array<vec3u, 2> } @group(0) @binding(0) var<storage, read_write> input: S;
        @compute @workgroup_size(1) fn main() { input = S(50, array(vec3(60), vec3(70))); }";
    assert_eq!(words(&ran(&job(source, [1; 3])), "input")[..12], [50, 1, 2, 3, 60, 60, 60, 7, 70, 70, 70, 11]);
}

#[test]
fn built_in_values_follow_the_grid() {
    let source = format!(
        "{BUFFERS} struct In {{ @builtin(local_invocation_id) local: vec3u, @builtin(workgroup_index) group: u32 }}
        @compute @workgroup_size(2, 1, 2)
        fn main(in: In, @builtin(global_invocation_index) at: u32, @builtin(num_workgroups) count: vec3u) {{
            output[at] = count.y * 1000 + in.group * 100 + in.local.z * 10 + in.local.x;
        }}"
    );
    assert_eq!(words(&ran(&job(&source, [1, 2, 1])), "output")[..8], [2000, 2001, 2100, 2101, 2010, 2011, 2110, 2111]);
}

#[test]
fn passes_share_buffers_and_workgroups_share_nothing_else() {
    let text = "w += 1; g += 1; atomicAdd(&cells[0], w + g); --- var<workgroup> w: u32; var<private> g: u32;
        @compute @workgroup_size(1) fn second() { output[0] = atomicLoad(&cells[0]); }";
    assert_eq!(words(&ran(&job(&kernel(1, text), [3, 1, 1])), "output")[0], 6);
}

#[test]
fn overrides_are_evaluated_when_the_pipeline_is_made() {
    let given = |bits| [Constant { name: "n".into(), id: None, scalar: Scalar::I32, bits }];
    for (declarations, size, constants, expected) in [
        ("override n: i32; override m = n * 2;", "m, n", &given(3)[..], Ok([6, 3, 1])),
        ("override z = 0; override n = 1 / z;", "n", &given(3), Ok([3, 1, 1])),
        ("override n = 0; override ok = n == 0 || 8 / n > 1;", "u32(ok)", &[], Ok([1; 3])),
        ("override n: i32;", "n", &[], Err("no default")),
        ("override n = 1;", "n", &given(0), Err("must be positive")),
        ("override n = 1;", "8 / n", &given(0), Err("division by zero")),
        ("override n = 1u;", "n", &given(u32::MAX.into()), Err("not a finite `u32`")),
        ("override n = 3e38f;", "u32(n * 2)", &[], Err("overflows")),
    ] {
        let kernel = read_wgsl(&format!("{declarations} @compute @workgroup_size({size}) fn main() {{}}")).unwrap();
        match (kernel.workgroup_size("main", constants), expected) {
            (Err(error), Err(cause)) => assert!(error.message.contains(cause), "{declarations}: {error}"),
            (size, expected) => assert_eq!(size.ok(), expected.ok(), "{declarations}"),
        }
    }
}

#[test]
fn a_kernel_that_cannot_finish_says_why_and_where() {
    for (text, status, stage, cause) in [
        ("\nwhile input[0] == 0 {}", Status::Timeout, Stage::Run, "line 2: the reference ran out of steps"),
        (
            "\n\n_ = textureDimensions(t); --- @group(1) @binding(0) var t: texture_cube<f32>;",
            Status::Unsupported,
            Stage::Compile,
            "line 3: the reference does not support `texture_cube<f32>`",
        ),
        ("output[0] = input[1] << n; --- override n = 32u;", Status::CompileError, Stage::Compile, "shift count"),
        (
            "w[n] = 1; --- override n = 2; var<workgroup> w: array<u32, n>;",
            Status::CompileError,
            Stage::Compile,
            "out of bounds",
        ),
        ("var a: array<u32, 200000000>; a[lane] = 1;", Status::Unsupported, Stage::Run, "limit"),
    ] {
        let outcome = attempt(&job(&kernel(1, text), [1; 3]));
        assert_eq!((outcome.status, outcome.stage), (status, Some(stage)), "{text}");
        assert!(outcome.message.as_ref().unwrap().contains(cause), "{text}: {:?}", outcome.message);
    }
}

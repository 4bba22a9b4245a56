//! Modules that are valid although they look doubtful, and breaches.

use crate::support::kernel;
use kerf_reference::read_wgsl;

fn breaches(source: &str) -> Vec<String> {
    let kernel = read_wgsl(source).unwrap_or_else(|error| panic!("{error} in {source}"));
    kernel.breaches().iter().map(|breach| breach.message.clone()).collect()
}

#[test]
fn valid_modules_have_no_breach() {
    for text in [
        "const_assert !(false && 1 / 0 == 1) && -2147483648 == i32(-2147483648) && (1 << 40) >> 70 == 0;",
        "const parts = modf(1.5); let half: f16 = parts.fract; let a: array<vec2f, 1> = array(vec2(1, 2));",
        "let a = vec2<u32>(1); let b = a.x < a.y || a.x > a.y; var c: array<vec2<u32>,2>= array(a, a); let größe = select(1, 2, lane < 2);",
        "var x = 1; { let x = x + 1; } for (var i = 0; i < 2; i++) { let i = 5; }",
        "loop { if lane > 1 { continue; } let a = 1; break; continuing { let a = 2; } }",
        "_ = u32(4000000000) + bitcast<u32>(4000000000); _ = &output; _ = mat2x2f(mat2x2h());",
        "_ = vec3f(3.4028234e38, 0x1.fffffep127, -3.4028234e38f); _ = f16(65504); _ = false && f16(65505) > 0;",
        "var<function> function = 1; let storage = 1; var a = 1; --- const read = 1;",
        "if input[0] == 0 { workgroupBarrier(); }",
        "if lane == 0 { w = 1; } if workgroupUniformLoad(&w) == 1 { workgroupBarrier(); } --- var<workgroup> w: u32;",
        "var x = lane; x = 1; for (var i = 0u; i < lane; i++) {} if x == 1 { workgroupBarrier(); }",
        "var x = lane; f(&x); if x == 1 { workgroupBarrier(); } --- fn f(p: ptr<function, u32>) { *p = 1; }",
        "if first(1, lane) == 1 { workgroupBarrier(); } --- fn first(a: u32, b: u32) -> u32 { return a; }",
        "var x = 1; f(&x, &x); --- fn f(a: ptr<function, i32>, b: ptr<function, i32>) { _ = *a + *b; }",
        "--- @group(1) @binding(0) var t: texture_depth_2d_array; @group(1) @binding(1) var s: sampler_comparison;
         @fragment @diagnostic(off, derivative_uniformity) fn shade(@builtin(position) at: vec4f) -> @location(0) f32 {
             if at.x > 1 { discard; return textureSampleCompare(t, s, at.xy, 1, 0.5, vec2(-8, 7)); } return fwidth(at.y); }",
    ] {
        assert_eq!(breaches(&kernel(1, text)), [""; 0], "{text}");
    }
}

#[test]
fn what_some_compilers_let_pass_is_a_breach() {
    const UNIFORM: &str = "must be uniform";
    for (text, cause) in [
        ("if lane == 0 { workgroupBarrier(); }", UNIFORM),
        ("if lane == 0 { return; } workgroupBarrier();", UNIFORM),
        ("if output[0] == 0 { storageBarrier(); }", UNIFORM),
        ("loop { workgroupBarrier(); if lane == 0 { break; } }", UNIFORM),
        ("var x = 0u; for (var i = 0; i < 2; i++) { if x == 0 { workgroupBarrier(); } x = lane; }", UNIFORM),
        ("var x = 0; switch lane { case 1: { x = 1; } default: {} } if x == 0 { workgroupBarrier(); }", UNIFORM),
        ("var v = vec2(lane); v.x = 1; if v.x == 1 { workgroupBarrier(); }", UNIFORM),
        ("_ = lane == 0 && f(); --- fn f() -> bool { workgroupBarrier(); return true; }", UNIFORM),
        ("f(lane); --- fn f(n: u32) { if n == 0 { workgroupBarrier(); } }", UNIFORM),
        (
            "var x = 0u; f(&x, lane); if x == 0 { workgroupBarrier(); } --- fn f(p: ptr<function, u32>, n: u32) { *p = n; }",
            UNIFORM,
        ),
        ("_ = workgroupUniformLoad(&w[lane]); --- var<workgroup> w: array<u32, 2>;", UNIFORM),
        ("var x = 1; f(&x, &x); --- fn f(a: ptr<function, i32>, b: ptr<function, i32>) { *a = *b; }", "two arguments"),
        ("f(&g); --- var<private> g = 1; fn f(p: ptr<private, i32>) { h(); _ = *p; } fn h() { g = 2; }", "by name"),
        ("_ = subgroupAdd(lane);", "enable subgroups"),
        ("_ = u64(lane);", "extension of naga"),
        ("let most = 3.4028235e38;", "beyond the largest `f32`"),
        ("let least = -3.40282347e38f;", "beyond the largest `f32`"),
        ("let a: array<f16, 2> = array(1, 65505);", "beyond the largest `f16`"),
        ("_ = vec2h(vec2f(1, -65505));", "beyond the largest `f16`"),
        ("_ = quantizeToF16(65505);", "beyond the largest `f16`"),
        ("_ = pack2x16float(vec2(65505));", "beyond the largest `f16`"),
        ("--- @group(1) @binding(0) var<uniform> uniform: u32;", "no longer an address space"),
        ("--- @group(1) @binding(0) var<storage, read> a: u32; fn read() {}", "no longer an access mode"),
        ("let function = 1; var<function> a = 1;", "no longer an address space"),
        ("loop { output[0]++; }", "no way out"),
        ("--- var<push_constant> p: u32;", "`immediate`"),
        ("--- @group(1) @binding(0) var<uniform> u: array<f32, 4>;", "multiple of 16"),
    ] {
        let found = breaches(&kernel(1, text));
        assert!(found.len() == 1 && found[0].contains(cause), "{text}: {found:?}");
    }
}

#[test]
fn language_extensions_are_listed() {
    let kernel = read_wgsl("requires buffer_view; fn f(p: ptr<workgroup, vec2u>) { p.x = 1; }").unwrap();
    assert_eq!(
        kernel.language_extensions(),
        ["buffer_view", "unrestricted_pointer_parameters", "pointer_composite_access"]
    );
}

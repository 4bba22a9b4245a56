//! Each rule that makes a module invalid.

use crate::support::kernel;
use kerf_reference::{ReadError, read_wgsl};

fn assert_invalid(source: &str, cause: &str) {
    match read_wgsl(source) {
        Err(ReadError::Invalid(error)) => {
            assert!(error.message.contains(cause) && error.span.is_some(), "{source}: {error}")
        }
        other => panic!("{source}: {:?}", other.map(drop)),
    }
}

#[test]
fn bad_statements_and_expressions_name_their_cause() {
    for (text, cause) in [
        ("let a = 1 $ 2;", "no character `$`"),
        ("let a = ;", "expected an expression"),
        ("let a = 1 & 2 | 3;", "unexpected `|`"),
        ("let class = 1;", "reserved word"),
        ("let __a = 1;", "two underscores"),
        ("let a = 2147483648i;", "does not fit"),
        ("let a = 1e39f;", "does not fit"),
        ("let a = 65520h;", "does not fit"),
        ("let a = 0x1.0000001p0f;", "does not fit"),
        ("let a = 012;", "leading zero"),
        ("let a = 2147483648;", "does not fit in `i32`"),
        ("let a: u32 = -1;", "does not fit in `u32`"),
        ("let a: i32 = 1.0;", "expected `i32`"),
        ("const a = 0x7fffffffffffffff + 1;", "overflows `AbstractInt`"),
        ("const a = (-2147483647i - 1) / -1;", "overflows `i32`"),
        ("const a = sqrt(-1.0);", "not a number"),
        ("const a = pow(vec2(2, -2), vec2(2));", "`pow` is negative"),
        ("const a = 1.0 / 0;", "infinite"),
        ("const a = pack2x16float(vec2(1e6));", "does not fit in `f16`"),
        ("const a = 1i << 31;", "shift overflows"),
        ("const a = lane;", "const-expression"),
        ("_ = lane / 0;", "division by zero"),
        ("_ = lane << 32;", "shift count"),
        ("_ = clamp(lane, 2, 1);", "low bound"),
        ("_ = smoothstep(1, 1, f32(lane));", "edges"),
        ("_ = extractBits(lane, 30, 3);", "more than 32 bits"),
        ("_ = ldexp(f32(lane), 129);", "exponent"),
        ("_ = vec2(lane)[2];", "out of bounds"),
        ("_ = input[-1];", "negative"),
        ("_ = vec2(lane).z;", "no member `z`"),
        ("_ = vec2(lane).xg;", "no member `xg`"),
        ("_ = lane + 1i;", "`+` cannot take (u32, i32)"),
        ("_ = vec2(lane) & 1;", "cannot take"),
        ("_ = true ^ false;", "cannot take"),
        ("_ = -lane;", "cannot take"),
        ("_ = mat2x3f() * vec3f();", "cannot take"),
        ("_ = sin(lane);", "cannot take"),
        ("_ = vec3(1, 2);", "cannot take"),
        ("_ = vec2f(lane);", "expected `f32`"),
        ("_ = array<u32, 2>(1);", "takes 2 arguments"),
        ("_ = bitcast<vec2u>(lane);", "cannot take"),
        ("_ = nothing;", "no value `nothing`"),
        ("_ = u32;", "is a type"),
        ("_ = output;", "cannot read a whole"),
        ("_ = cells[0];", "atomicLoad"),
        ("_ = workgroupBarrier();", "returns nothing"),
        ("_ = dpdx(1.0);", "cannot use `dpdx`"),
        ("const_assert 1 > 2;", "fails"),
        ("min(1, 2);", "must be used"),
        ("f(); --- @must_use fn f() -> u32 { return 1; }", "must be used"),
        ("main(1);", "refers to itself"),
        ("lane = 1;", "cannot assign"),
        ("input[0] = 1;", "read-only"),
        ("var v = vec2(1); v.xy = v;", "cannot assign"),
        ("var v = vec2(1); let p = &v.x;", "no address"),
        ("var x = 1.0; x++;", "need an integer"),
        ("var x = 1; x *= vec2(1);", "expected `i32`"),
        ("var x: atomic<u32>;", "holds an atomic"),
        ("var x = &output;", "cannot be stored"),
        ("var<private> x = 1;", "`function` address space"),
        ("let lane = 1;", "declared twice"),
        ("if lane {}", "expected `bool`"),
        ("break;", "in a loop"),
        ("discard;", "cannot use `discard`"),
        ("return 1;", "no return type"),
        ("loop { if lane > 1 { continue; } let a = 1; continuing { break if a > 0; } }", "skips the declaration"),
        ("loop { continuing { return; } }", "`continuing`"),
        ("loop { continuing { break; } }", "`continuing`"),
        ("loop { break; continuing { continue; } }", "`continuing`"),
        ("switch lane { case 1: {} }", "needs a `default`"),
        ("switch lane { case 1, 2 - 1, default: {} }", "same case twice"),
        ("switch lane { case 1i, default: {} }", "one type"),
        ("f(&output[0]); --- fn f(p: ptr<function, u32>) {}", "expected `ptr<function"),
        ("_ = input[0] + twin; --- @group(0) @binding(0) var<uniform> twin: u32;", "both have the binding 0:0"),
        ("_ = textureLoad(t, vec2(0)); --- @group(1) @binding(0) var t: texture_2d<f32>;", "cannot take"),
    ] {
        assert_invalid(&kernel(1, text), cause);
    }
}

#[test]
fn bad_declarations_name_their_cause() {
    for (source, cause) in [
        ("/* /* */", "never closed"),
        ("fn f(", "ends too soon"),
        ("enable magic;", "no extension `magic`"),
        ("requires magic;", "no language extension"),
        ("diagnostic(off, a); diagnostic(error, a);", "two severities"),
        ("const a = 1h;", "enable f16"),
        ("const a = 1; fn a() {}", "declared twice"),
        ("const a = b; const b = a;", "refers to itself through"),
        ("override a = 1; const b = a;", "const-expression"),
        ("override a: vec2u;", "scalar"),
        ("@id(1) override a = 1; @id(1) override b = 1;", "another override"),
        ("alias A = array<u32, 0>;", "positive"),
        ("alias A = array<array<u32>, 2>;", "no array of"),
        ("alias A = mat2x2<i32>;", "no `mat2x2` of `i32`"),
        ("alias A = ptr<function, u32, read>;", "access mode"),
        ("struct S { a: u32, a: u32 }", "two members"),
        ("struct S { a: array<u32>, b: u32 }", "last member"),
        ("struct S { @align(8) a: vec4f }", "`@align`"),
        ("struct S { @size(2) a: u32 }", "`@size`"),
        ("struct S { @size(4) @size(4) a: u32 }", "twice"),
        ("var a: u32;", "needs an address space"),
        ("var<storage> a: u32;", "`@group` and `@binding`"),
        ("var<workgroup> a = 1;", "initializer"),
        ("var<private> a = 1; var<private> b = a;", "override-expression"),
        ("override n = 1; var<private> a: array<u32, n>;", "override"),
        ("@group(0) @binding(0) var<storage> a: bool;", "host-shareable"),
        ("@group(0) @binding(0) var<storage> a: atomic<u32>;", "read_write"),
        ("@group(0) @binding(0) var<uniform> a: array<vec4f>;", "runtime-sized"),
        ("fn f() -> u32 { if true { return 1; } }", "without returning"),
        ("fn f(a: array<u32>) {}", "cannot have the type"),
        ("@const fn f() {}", "cannot have `@const`"),
        ("@compute fn f() {}", "needs `@workgroup_size`"),
        ("@compute @workgroup_size(0) fn f() {}", "positive"),
        ("@compute @workgroup_size(1) fn f(a: u32) {}", "needs `@builtin`"),
        ("@compute @workgroup_size(1) fn f(@builtin(workgroup_id) a: u32) {}", "has the type"),
        ("@compute @workgroup_size(1) fn f(@builtin(vertex_index) a: u32) {}", "not an input"),
        ("@compute @workgroup_size(1) fn f() {} fn g() { f(); }", "cannot be called"),
        ("@vertex fn f() {}", "position"),
        ("@fragment fn f() { workgroupBarrier(); }", "cannot use"),
    ] {
        assert_invalid(source, cause);
    }
}

#[test]
fn an_error_points_at_its_cause_whatever_the_line_endings() {
    let source = "fn f() {\r\n\tlet a = 1; // é\r\n\tlet b = a + missing.x;\r\n}";
    let span = read_wgsl(source).unwrap_err().diagnostic().span.unwrap();
    assert_eq!((&source[span.range()], span.line(source)), ("missing", 3));
}

#[test]
fn what_may_be_valid_but_cannot_be_read_is_not_called_invalid() {
    for source in [
        "var<workgroup> w: buffer<16>; fn f() { *bufferView<u32>(&w, 0) = 1; }",
        "enable wgpu_ray_query; fn f() { var query: ray_query; }",
    ] {
        assert!(matches!(read_wgsl(source), Err(ReadError::Unsupported(_))), "{source}");
    }
}

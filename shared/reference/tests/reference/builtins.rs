//! Every operator and built-in function, folded and at run time. `#` marks a number that is a literal
//! in the first form and loaded from a variable in the second.

use crate::support::{run_body, words};

fn both_ways(ty: &str, expression: &str) -> [u32; 2] {
    let mut pieces = expression.split('#');
    let mut late = pieces.next().unwrap().to_string();
    for piece in pieces {
        let (number, rest) = piece.split_at(piece.find([',', ')', ' ']).unwrap_or(piece.len()));
        late += &format!("array({number})[input[0]]{rest}");
    }
    let early = expression.replace('#', "");
    let outcome = run_body(
        1,
        &format!(
            "const early = {early}; output[0] = bitcast<u32>({ty}(early)); output[1] = bitcast<u32>({ty}({late}));"
        ),
    );
    let output = words(&outcome, "output");
    [output[0], output[1]]
}

#[test]
fn integer_results_are_those_of_the_specification() {
    for (expression, expected) in [
        ("#-7 / 2", -3i64),
        ("#-7 % 2", -1),
        ("#0xffffffffu + 2u", 1),
        ("#2147483647i + 1i", -2147483648),
        ("#-8 >> 1", -4),
        ("#3u << 30", 0xc0000000),
        ("~#5 & 7 ", 2),
        ("(#6 | 1) ^ 2", 5),
        ("#-1 < 1 && !(#1u >= 2u)", 1),
        ("abs(#-5)", 5),
        ("sign(#-5)", -1),
        ("min(#-5, 3) * max(#2, 7)", -35),
        ("clamp(#9u, 2, 4)", 4),
        ("select(#1, 2, true) + select(vec2(#10, 20), vec2(30, 40), vec2(false, true)).y", 42),
        ("all(vec2(#true, false)) || any(vec3(#false, false, false))", 0),
        ("dot(vec3(#1, 2, 3), vec3(4, -5, 6))", 12),
        ("countOneBits(#0xf0f0u)", 8),
        ("countLeadingZeros(#1) + countLeadingZeros(#0)", 63),
        ("countTrailingZeros(#8u) + countTrailingZeros(#0u)", 35),
        ("firstLeadingBit(#-8)", 2),
        ("firstLeadingBit(#-1)", -1),
        ("firstLeadingBit(#0x80000000u)", 31),
        ("firstTrailingBit(#12) + firstTrailingBit(#0)", 1),
        ("reverseBits(#3u)", 0xc0000000),
        ("extractBits(#0xf0, 4, 4)", -1),
        ("extractBits(#0xf0u, 4, 4)", 15),
        ("insertBits(vec2(#-1), vec2(0, 5), 4, 8).y", 0xfffff05f),
        ("dot4U8Packed(#0x01020304u, 0xff010101u)", 264),
        ("dot4I8Packed(#0x01020304u, 0xff010101u)", 8),
        ("pack4xI8(vec4(#-1, 2, 300, -300))", 0xd42c02ff),
        ("pack4xI8Clamp(vec4(#-1, 2, 300, -300))", 0x807f02ff),
        ("pack4xU8(vec4(#1u, 2, 300, 4))", 0x042c0201),
        ("pack4xU8Clamp(vec4(#1u, 2, 300, 4))", 0x04ff0201),
        ("unpack4xI8(#0x80ff0102u).z", -1),
        ("unpack4xU8(#0x80ff0102u).w", 128),
        ("pack4x8unorm(vec4(#0.0, 1.0, 0.2, 7.0))", 0xff33ff00),
        ("pack4x8snorm(vec4(#-1.0, 1.0, 0.25, -7.0))", 0x81207f81),
        ("pack2x16unorm(vec2(#1.0, 0.25))", 0x4000ffff),
        ("pack2x16snorm(vec2(#-1.0, 0.25))", 0x20008001),
        ("pack2x16float(vec2(#1.0, -2.0))", 0xc0003c00),
        ("bitcast<u32>(vec2(#1.0h, -2.0h))", 0xc0003c00),
        ("bitcast<vec2u>(vec4(#1.0h, 1.0h, 2.0h, 1.0h)).y", 0x3c004000),
        ("bitcast<vec2u>(#0x500000007lu).y", 5),
        ("u32((#1lu << 40) >> 38)", 4),
        ("i32(#-3.9f)", -3),
        ("i32(#1e20f)", 2147483520),
        ("u32(#-1.0f)", 0),
        ("u32(#65504.0h)", 65504),
        ("frexp(#24.0).exp", 5),
        ("bool(#-0.0)", 0),
    ] {
        let ty = if expected < 0 { "i32" } else { "u32" };
        assert_eq!(both_ways(ty, expression), [expected as u32; 2], "{expression}");
    }
}

#[test]
fn float_results_are_those_of_the_specification() {
    use std::f32::consts::{E, FRAC_PI_2, FRAC_PI_4, FRAC_PI_6, LN_2, PI};
    for (expression, expected) in [
        ("#7.5 % -2.0", 1.5),
        ("#1.0 / 8", 0.125),
        ("-abs(#-2.5) * sign(#-3.0)", 2.5),
        ("floor(#-1.5) * 100 + ceil(#1.5) * 10 + trunc(#-1.5)", -181.0),
        ("round(#2.5) * 10 + round(#3.5)", 24.0),
        ("fract(#-1.25)", 0.75),
        ("min(#1.0, 2) + max(#1.0, 2) + clamp(#9.0, 2, 4) + saturate(#3.0)", 8.0),
        ("fma(#2.0, 3, 4)", 10.0),
        ("mix(vec2(#2.0), vec2(6), 0.25).y", 3.0),
        ("step(#1.0, 1) + step(#2.0, 1)", 1.0),
        ("smoothstep(#0.0, 4, 1)", 0.15625),
        ("smoothstep(#4.0, 0, 1)", 0.84375),
        ("sqrt(#9.0) + inverseSqrt(#4.0)", 3.5),
        ("exp(#1.0)", E),
        ("exp2(#3.0) + log2(#32.0) + pow(#3.0, 2)", 22.0),
        ("log(#2.0)", LN_2),
        ("sin(radians(#30.0)) + cos(radians(#60.0)) + tan(radians(#45.0))", 2.0),
        ("asin(#0.5)", FRAC_PI_6),
        ("acos(#0.0)", FRAC_PI_2),
        ("atan(#1.0)", FRAC_PI_4),
        ("atan2(#0.0, -1)", PI),
        ("degrees(atan(#1.0))", 45.0),
        ("sinh(log(#2.0)) * 100 + cosh(log(#2.0)) * 10 + tanh(log(#2.0))", 88.1),
        ("asinh(#0.75) + acosh(#1.25) + atanh(#0.6)", 3.0 * LN_2),
        ("ldexp(#3.0, #-2)", 0.75),
        ("frexp(vec2(#24.0)).fract.y", 0.75),
        ("modf(#-2.75).fract * 10 + modf(#-2.75).whole", -9.5),
        ("quantizeToF16(#2049.5)", 2050.0),
        ("length(vec2(#3.0, 4)) + length(#-2.0) + distance(vec2(#1.0, 1), vec2(6, 13))", 20.0),
        ("normalize(vec2(#3.0, 4)).y", 0.8),
        ("dot(cross(vec3(#1.0, 2, 3), vec3(4, 5, 7)), vec3(100, 10, 1))", -53.0),
        ("faceForward(vec2(#1.0, 2), vec2(1), vec2(1)).y", -2.0),
        ("reflect(vec2(#1.0, -3), vec2(0, 1)).y", 3.0),
        ("refract(vec2(#0.8, -0.6), vec2(0, 1), 0.75).y", -0.8),
        ("refract(vec2(#0.8, -0.6), vec2(0, 1), 2).y + 1", 1.0),
        ("determinant(mat2x2(#1.0, 2, 3, 4))", -2.0),
        ("determinant(mat3x3(#2.0, 0, 1, 1, 3, 2, 1, 1, 4))", 18.0),
        ("determinant(mat4x4(0, #1.0, 0, 0, 2, 0, 0, 0, 0, 0, 3, 1, 0, 0, 1, 2))", -10.0),
        ("transpose(mat2x3(#1.0, 2, 3, 4, 5, 6))[2][0]", 3.0),
        ("(mat2x3(#1.0, 2, 3, 4, 5, 6) * vec2(1, 10)).z", 63.0),
        ("(vec3(#1.0, 10, 100) * mat2x3(1, 2, 3, 4, 5, 6)).y", 654.0),
        ("(mat2x3(#1.0, 2, 3, 4, 5, 6) * mat3x2(1, 0, 0, 1, 1, 10))[2].y", 52.0),
        ("(2 * mat2x2(#1.0, 2, 3, 4) - mat2x2(1, 1, 1, 1))[1][1]", 7.0),
        ("unpack4x8unorm(#0x33ff0000u).w + unpack4x8snorm(#0x80u).x", -0.8),
        ("unpack2x16unorm(#0xffff0000u).y - unpack2x16snorm(#0x8001u).x", 2.0),
        ("unpack2x16float(#0xc0003c00u).y", -2.0),
        ("bitcast<vec2h>(#0xc0003c00u).y", -2.0),
        ("#2048.0h + 1.5h", 2050.0),
        ("(#1.0lf + 1e-12 - 1) * 1e6 + 1", 1.000001),
        ("#0x1.8p1f + 0x.4 + 1e1", 13.25),
    ] {
        for bits in both_ways("f32", expression) {
            let result = f32::from_bits(bits);
            assert!((result - expected).abs() <= expected.abs() * 4e-7, "{expression} gave {result}, not {expected}");
        }
    }
}

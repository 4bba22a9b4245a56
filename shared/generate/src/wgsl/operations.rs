//! Every operator and built-in function, as a template that is defined for all of its operands.
//!
//! A hole is `{ROLE}`, `{ROLE SCALAR}` or `{ROLE SCALAR LANES}` without the spaces. By default it has the result's
//! type. SCALAR is a letter of [`Scalar`](super::types::Scalar), `_` for the result's, or `*` for one integer type
//! of the whole template. LANES is a digit, or `n` for one number from 2 to 4.
//!
//! | Role | Filled with |
//! |---|---|
//! | `a` | An expression. Outside a constant, it is known only at run time, so no rule for constants applies |
//! | `b` | An expression, which may be a constant |
//! | `d`, `s` | A divisor, which is not 0 if it is a constant; a shift's count, which is in range if it is |
//! | `e`, `x` | A float that is exact, for operations with jumps; one that is exact and may be huge |
//! | `k`, `K` | An abstract integer from 1 to 15; the same, as a value of the hole's type |
//! | `i`, `w` | An index below `n`; a swizzle from `n` lanes to the result's |
//! | `m`, `M`, `Q` | A matrix of `n` columns of the result's type; its transpose; a square one of `n` columns |
//! | `T` | The type's name |
//!
//! Every float lies within ±4, and each template scales its result back into that. So nothing overflows, even as
//! `f16`, and each function stays where its accuracy is promised.

/// When a template is defined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Time {
    Any,
    /// As a constant it could overflow, which is an error, or it has no constant form.
    Run,
    Constant,
}

pub struct Row {
    /// The letters of the scalars that it can give.
    pub scalars: &'static str,
    /// The numbers of lanes that it can give.
    pub lanes: &'static str,
    pub time: Time,
    pub templates: &'static [&'static str],
}

const fn row(scalars: &'static str, lanes: &'static str, time: Time, templates: &'static [&'static str]) -> Row {
    Row { scalars, lanes, time, templates }
}

use Time::*;
const ALL: &str = "1234";

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    row("iulq", ALL, Run, &["({a} + {b})", "({a} - {b})", "({b} - {a})", "({a} * {b})", "({a} * {b} + {b})"]),
    row("iulq", ALL, Run, &["({a} + {b_1})", "({b_1} * {a})", "({a} / {d})", "({a} % {d})", "({b} / {a})"]),
    row("iulq", ALL, Run, &["({a} << {su})", "({a} >> {su})", "({b} << {au})", "(({a} << {su}) >> {su})"]),
    row("iulq", ALL, Any, &["({a} & {b})", "({a} | {b})", "({a} ^ {b})", "(~{a})", "(({a} & {b}) | ({a} & ~{b}))"]),
    row("iulq", ALL, Any, &["min({a}, {b})", "max({a}, {b})", "max(min({a}, {b}), {b})", "{T}({a*})"]),
    row("iulq", ALL, Run, &["abs({a})", "clamp({b}, {a}, {b})", "{T}({ab})"]),
    row("il", ALL, Run, &["(-{a})", "sign({a})"]),
    row("iulq", "1", Run, &["dot({a_n}, {b_n})"]),
    row("iu", ALL, Constant, &["(({a} & {K}) + {K})", "(({a} & {K}) * {K})", "({a} / {K})", "({a} % {K})"]),
    row("iu", ALL, Constant, &["({K} << {Ku})", "({a} >> {su})", "{T}({k} * {k} + {k})", "{T}(({k} << 33) >> 31)"]),
    row("iu", "1", Constant, &["dot({K_n}, {K_n})", "{T}({k}.5 * {k})", "array({a}, {a}, {a}, {a})[{i}]"]),
    row("iu", ALL, Any, &["countOneBits({a})", "countLeadingZeros({a})", "countTrailingZeros({a})"]),
    row("iu", ALL, Any, &["firstLeadingBit({a})", "firstTrailingBit({a})", "reverseBits({a})"]),
    row("iu", ALL, Any, &["extractBits({a}, {k}u, {k}u)", "insertBits({a}, {b}, {k}u, {k}u)"]),
    row("iu", ALL, Run, &["extractBits({b}, {su1}, {au1} & 63u)", "insertBits({b}, {b}, {au1} & 63u, {su1})"]),
    row("iu", ALL, Run, &["{T}({xf})", "{T}({ef})", "{T}({eh})", "{T}({xh})", "bitcast<{T}>({ef})"]),
    row("i", ALL, Any, &["bitcast<{T}>({au})"]),
    row("u", ALL, Any, &["bitcast<{T}>({ai})"]),
    row("i", ALL, Run, &["frexp({ef}).exp"]),
    row("i", "1", Any, &["dot4I8Packed({au}, {bu})"]),
    row("u", "1", Any, &["dot4U8Packed({a}, {b})", "pack4xI8({ai4})", "pack4xU8({au4})"]),
    row("u", "1", Any, &["pack4xI8Clamp({ai4})", "pack4xU8Clamp({au4})"]),
    row("u", "1", Run, &["pack4x8unorm({ef4})", "pack4x8snorm({ef4})", "pack2x16unorm({ef2})", "pack2x16snorm({ef2})"]),
    row("u", "1", Run, &["pack2x16float({ef2})", "bitcast<u32>({eh2})"]),
    row("i", "4", Any, &["unpack4xI8({au1})"]),
    row("u", "4", Any, &["unpack4xU8({au1})"]),
    row("q", ALL, Run, &["(({T}({au}) << {Tu}(32u)) | {T}({au}))", "({T}({au}) * {T}({bu}))"]),
    row("u", ALL, Run, &["{T}({aq} >> {Tu}(32u))"]),

    row("b", ALL, Any, &["({a*} < {b*})", "({a*} <= {b*})", "({a*} > {b*})", "({a*} >= {b*})", "({a*} != {b*})"]),
    row("b", ALL, Any, &["(({a*} & {K*}) == {K*})", "({ef} < {ef})", "({eh} >= {eh})", "(!{a})"]),
    row("b", ALL, Any, &["({a} & {b})", "({a} | {b})", "({a} != {b})", "{T}({a*} & {K*})"]),
    row("b", "1", Any, &["({a} && {b})", "({a} || {b})", "any({abn})", "all({abn})"]),

    row("fh", ALL, Any, &["(({a} + {b}) * 0.5)", "(({a} - {b}) * 0.5)", "({a} * {b} * 0.25)", "(-{a})", "abs({a})"]),
    row("fh", ALL, Any, &["({a} * {b_1} * 0.25)", "({a} / (abs({b}) + 1.0))", "(fma({a}, {b}, {b}) * 0.125)"]),
    row("fh", ALL, Any, &["min({a}, {b})", "max({a}, {b})", "clamp({a}, {T}(-1.0), {T}(2.5))", "saturate({a})"]),
    row("fh", ALL, Any, &["floor({e})", "ceil({e})", "round({e})", "trunc({e})", "fract({e})", "sign({e})"]),
    row("fh", ALL, Any, &["step({e}, {e})", "({e} % {K})", "modf({e}).fract", "modf({e}).whole", "frexp({e}).fract"]),
    row("fh", ALL, Any, &["ldexp({a}, ({ai} & {Ti}(3)) - {Ti}(3))", "mix({a}, {b}, {T}(0.375))"]),
    row("fh", ALL, Any, &["sqrt(abs({a}) + 0.5)", "inverseSqrt(abs({a}) + 0.5)", "exp({a} * 0.25)", "exp2({a} * 0.5)"]),
    row("fh", ALL, Any, &["log(abs({a}) + 0.5)", "log2(abs({a}) + 0.5)", "pow(abs({a}) * 0.25 + 0.5, {b} * 0.25)"]),
    row("fh", ALL, Any, &["sin({a} * 0.75)", "cos({a} * 0.75)", "tan({a} * 0.25)", "atan({a})", "tanh({a})"]),
    row("fh", ALL, Any, &["asin({a} * 0.125)", "acos({a} * 0.125)", "atan2({a}, abs({b}) + 0.5)", "sinh({a} * 0.5)"]),
    row("fh", ALL, Any, &["cosh({a} * 0.5)", "asinh({a})", "acosh(abs({a}) + 1.5)", "atanh({a} * 0.125)"]),
    row("fh", ALL, Any, &["smoothstep({T}(-2.0), {T}(3.0), {a})", "radians({a})", "degrees({a} * 0.015625)"]),
    row("fh", ALL, Any, &["{T}({af})", "{T}({ah})", "({T}({au} & {Tu}(1023u)) * 0.00390625)", "{T}({ab})"]),
    row("f", ALL, Any, &["({T}({ai}) * 0x1p-30)", "({T}({au}) * 0x1p-31)", "quantizeToF16({a})"]),
    row("fh", "1", Any, &["(dot({a_n}, {b_n}) * 0.0625)", "(length(abs({a_n}) + 0.5) * 0.25)"]),
    row("fh", "1", Any, &["(distance(abs({a_n}) + 0.5, -abs({b_n})) * 0.125)", "(determinant({Q}) * 0x1p-10)"]),
    row("fh", "234", Any, &["normalize(abs({a}) + 0.5)", "(reflect({a}, {b} * 0.125) * 0.25)"]),
    row("fh", "234", Any, &["({m} * {b_n} * 0.0625)", "({b_n} * {M} * 0.0625)", "{m}[{i}]"]),
    row("fh", "3", Any, &["(cross({a}, {b}) * 0.125)"]),
    row("f", "4", Any, &["unpack4x8unorm({au1})", "unpack4x8snorm({au1})"]),
    row("f", "2", Any, &["unpack2x16unorm({au1})", "unpack2x16snorm({au1})"]),
    row("f", "2", Any, &["unpack2x16float(({au1} & 0x83ff83ffu) | 0x38003c00u)"]),
    row("h", "2", Any, &["bitcast<vec2h>(({au1} & 0x83ff83ffu) | 0x38003c00u)"]),

    row("biulqfh", ALL, Any, &["select({b}, {a}, {bb})", "select({b}, {b}, {ab})", "select({b}, {b}, {ab1})"]),
    row("biulqfh", ALL, Any, &["{a_n}.{w}"]),
    row("biulqfh", "1", Any, &["{a_n}[{i}]"]),
];

/// For the whole workgroup at once.
#[rustfmt::skip]
pub const SUBGROUP_ROWS: &[Row] = &[
    row("iu", ALL, Run, &["subgroupAdd({a})", "subgroupMul({a} | {T}(1))", "subgroupAnd({a})", "subgroupOr({a})"]),
    row("iu", ALL, Run, &["subgroupXor({a})", "subgroupExclusiveAdd({a})", "subgroupInclusiveAdd({a})"]),
    row("iu", ALL, Run, &["subgroupExclusiveMul({a} | {T}(1))", "subgroupInclusiveMul({a} | {T}(1))"]),
    row("iufh", ALL, Run, &["subgroupMin({a})", "subgroupMax({a})", "subgroupBroadcastFirst({a})"]),
    row("iufh", ALL, Run, &["subgroupBroadcast({a}, {k}u & 3u)", "subgroupShuffle({a}, {au1} & 3u)"]),
    row("iufh", ALL, Run, &["subgroupShuffleXor({a}, {k}u & 3u)"]),
    row("fh", ALL, Run, &["subgroupAdd({a} * 0.0078125)"]),
    row("u", "4", Run, &["subgroupBallot({ab1})"]),
    row("iu", "1", Run, &["{T}(subgroupAll({ab}))", "{T}(subgroupAny({ab}))", "{T}(subgroupElect())"]),
];

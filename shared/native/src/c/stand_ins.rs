//! What device code takes from the C and C++ libraries, whose headers NVRTC and hiprtc refuse.
//!
//! Only what the code mentions and does not define itself is written, so most kernels get nothing.
//! It is all C++14, which is hiprtc's default.

use super::Dialect;
use super::lexer::Token;
use super::preprocess::Unit;
use std::collections::HashSet;
use std::rc::Rc;

/// The functions that both compilers have outside `std`.
pub const MATH: &str = "abs acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 \
    expm1 fabs fdim floor fma fmax fmin fmod frexp hypot isfinite isinf isnan ldexp lgamma llrint llround log log10 \
    log1p log2 lrint lround modf nearbyint nextafter pow remainder rint round rsqrt scalbn signbit sin sinh sqrt tan \
    tanh tgamma trunc";
const OTHER_GLOBALS: [&str; 5] = ["size_t", "ptrdiff_t", "printf", "memcpy", "memset"];
/// What one compiler has in `std` by itself.
const BUILT_IN: [&str; 3] = ["move", "forward", "initializer_list"];

const MACROS: &str = "\
CHAR_BIT 8;SCHAR_MIN (-128);SCHAR_MAX 127;UCHAR_MAX 255;CHAR_MIN (-128);CHAR_MAX 127;SHRT_MIN (-32768);\
SHRT_MAX 32767;USHRT_MAX 65535;INT_MIN (-2147483647 - 1);INT_MAX 2147483647;UINT_MAX 4294967295U;\
LONG_MAX ((long)(~0UL >> 1));LONG_MIN (-(long)(~0UL >> 1) - 1);ULONG_MAX (~0UL);LLONG_MAX 9223372036854775807LL;\
LLONG_MIN (-9223372036854775807LL - 1);ULLONG_MAX 18446744073709551615ULL;SIZE_MAX 18446744073709551615UL;\
INT8_MIN (-128);INT8_MAX 127;UINT8_MAX 255;INT16_MIN (-32768);INT16_MAX 32767;UINT16_MAX 65535;\
INT32_MIN (-2147483647 - 1);INT32_MAX 2147483647;UINT32_MAX 4294967295U;INT64_MAX 9223372036854775807LL;\
INT64_MIN (-9223372036854775807LL - 1);UINT64_MAX 18446744073709551615ULL;INT32_C(x) x;UINT32_C(x) x##U;\
INT64_C(x) x##LL;UINT64_C(x) x##ULL;FLT_MAX 3.40282347e+38F;FLT_MIN 1.17549435e-38F;FLT_EPSILON 1.19209290e-7F;\
DBL_MAX 1.7976931348623157e+308;DBL_MIN 2.2250738585072014e-308;DBL_EPSILON 2.2204460492503131e-16;\
M_E 2.718281828459045;M_LOG2E 1.4426950408889634;M_LOG10E 0.4342944819032518;M_LN2 0.6931471805599453;\
M_LN10 2.302585092994046;M_PI 3.141592653589793;M_PI_2 1.5707963267948966;M_PI_4 0.7853981633974483;\
M_1_PI 0.3183098861837907;M_2_PI 0.6366197723675814;M_2_SQRTPI 1.1283791670955126;M_SQRT2 1.4142135623730951;\
M_SQRT1_2 0.7071067811865476";
/// NVRTC has no built-in for an infinity, but takes a division by zero as a constant.
const CUDA_MACROS: &str = "INFINITY (1.0f / 0.0f);HUGE_VALF (1.0f / 0.0f);HUGE_VAL (1.0 / 0.0);NAN (0.0f / 0.0f);\
offsetof(type, member) ((size_t)&((type*)0)->member)";
const HIP_MACROS: &str = "INFINITY __builtin_inff();HUGE_VALF __builtin_inff();HUGE_VAL __builtin_inf();\
NAN __builtin_nanf(\"\");NULL nullptr;offsetof(type, member) __builtin_offsetof(type, member);\
assert(holds) ((holds) ? (void)0 : __builtin_trap())";

/// Parts of `std`: the names that call for each, and its definition.
const TEMPLATES: [(&str, &str); 10] = [
    ("min", "template <class T> KERF_BOTH const T& min(const T& a, const T& b) { return b < a ? b : a; }"),
    ("max", "template <class T> KERF_BOTH const T& max(const T& a, const T& b) { return a < b ? b : a; }"),
    (
        "clamp",
        "template <class T> KERF_BOTH const T& clamp(const T& v, const T& low, const T& high) \
        { return v < low ? low : high < v ? high : v; }",
    ),
    ("swap", "template <class T> KERF_BOTH void swap(T& a, T& b) { T first = a; a = b; b = first; }"),
    (
        "is_same is_same_v",
        "template <class A, class B> struct is_same { static constexpr bool value = false; };\n\
        template <class A> struct is_same<A, A> { static constexpr bool value = true; };\n\
        template <class A, class B> constexpr bool is_same_v = is_same<A, B>::value;",
    ),
    (
        "conditional conditional_t",
        "template <bool, class A, class B> struct conditional { using type = A; };\n\
        template <class A, class B> struct conditional<false, A, B> { using type = B; };\n\
        template <bool C, class A, class B> using conditional_t = typename conditional<C, A, B>::type;",
    ),
    (
        "enable_if enable_if_t",
        "template <bool, class T = void> struct enable_if {};\n\
        template <class T> struct enable_if<true, T> { using type = T; };\n\
        template <bool C, class T = void> using enable_if_t = typename enable_if<C, T>::type;",
    ),
    (
        "is_floating_point is_floating_point_v",
        "template <class T> constexpr bool is_floating_point_v = false;\n\
        template <> constexpr bool is_floating_point_v<float> = true;\n\
        template <> constexpr bool is_floating_point_v<double> = true;\n\
        template <class T> struct is_floating_point { static constexpr bool value = is_floating_point_v<T>; };",
    ),
    (
        "is_signed is_signed_v",
        "template <class T> struct is_signed { static constexpr bool value = T(-1) < T(0); };\n\
        template <class T> constexpr bool is_signed_v = is_signed<T>::value;",
    ),
    (
        "numeric_limits",
        "template <class T> struct numeric_limits {\n\
        static KERF_BOTH T max() { return T(~0ULL >> (64 - 8 * sizeof(T) + (T(-1) < T(1)))); }\n\
        static KERF_BOTH T min() { return T(~max()); }\n\
        static KERF_BOTH T lowest() { return min(); } };\n\
        #define KERF_LIMITS(T, LEAST, MOST, STEP) template <> struct numeric_limits<T> { \
        static KERF_BOTH T min() { return LEAST; } static KERF_BOTH T max() { return MOST; } \
        static KERF_BOTH T lowest() { return -MOST; } static KERF_BOTH T epsilon() { return STEP; } \
        static KERF_BOTH T infinity() { return INFINITY; } \
        static KERF_BOTH T quiet_NaN() { return NAN; } };\n\
        KERF_LIMITS(float, 1.17549435e-38F, 3.40282347e+38F, 1.19209290e-7F)\n\
        KERF_LIMITS(double, 2.2250738585072014e-308, 1.7976931348623157e+308, 2.2204460492503131e-16)",
    ),
];

/// With `like_host`, the 64-bit types are those of the C library of the host.
fn integer_type(name: &str, like_host: bool) -> Option<&'static str> {
    Some(match name {
        "int8_t" => "signed char",
        "uint8_t" => "unsigned char",
        "int16_t" => "short",
        "uint16_t" | "ushort" => "unsigned short",
        "int32_t" => "int",
        "uint32_t" | "uint" => "unsigned int",
        "ulong" => "unsigned long",
        "int64_t" | "intptr_t" | "ssize_t" => {
            if like_host {
                "ptrdiff_t"
            } else {
                "long long"
            }
        }
        "uint64_t" | "uintptr_t" => {
            if like_host {
                "size_t"
            } else {
                "unsigned long long"
            }
        }
        _ => return None,
    })
}

fn is_global(name: &str) -> bool {
    let is_math = |name: &str| MATH.split_whitespace().any(|known| known == name);
    integer_type(name, true).is_some()
        || OTHER_GLOBALS.contains(&name)
        || is_math(name)
        || name.strip_suffix('f').is_some_and(is_math)
}

/// The names that follow `std::`, but not `cuda::std::`.
fn from_std<'a>(tokens: &[&'a Token]) -> Vec<&'a str> {
    let is_own =
        |at: usize| tokens[at - 2].is("std") && tokens[at - 1].is("::") && !(at >= 4 && tokens[at - 4].is("cuda"));
    (2..tokens.len()).filter(|&at| is_own(at)).map(|at| &*tokens[at].text).collect()
}

/// Whether `tokens` use a part of `std` that has no stand-in.
pub fn needs_host_library(tokens: &[Token]) -> bool {
    let is_template = |name: &str| TEMPLATES.iter().any(|(names, _)| names.split(' ').any(|known| known == name));
    from_std(&tokens.iter().collect::<Vec<_>>())
        .iter()
        .any(|name| !is_global(name) && !is_template(name) && !BUILT_IN.contains(name))
}

/// `words` are those of `kept` and of the branches for other targets. `declared` are the file's own global names.
pub fn prelude(
    unit: &Unit,
    kept: &[&Token],
    words: &HashSet<Rc<str>>,
    declared: &HashSet<&str>,
    dialect: Dialect,
) -> String {
    let is_missing = |name: &str| words.contains(name) && !declared.contains(name) && unit.macros.get(name).is_none();
    let mut lines = Vec::new();
    for definition in MACROS.split(';').chain(if dialect == Dialect::Hip { HIP_MACROS } else { CUDA_MACROS }.split(';'))
    {
        let name = definition.split([' ', '(']).next().unwrap_or_default();
        let is_for_limits = words.contains("numeric_limits") && ["INFINITY", "NAN"].contains(&name);
        lines.extend(
            (is_missing(name) || is_for_limits).then(|| format!("#ifndef {name}\n#define {definition}\n#endif")),
        );
    }
    // hiprtc and the headers that build on libcu++ declare some of these too, as `long long`.
    let is_simple =
        |header: &String| ["cuda_fp", "cuda_bf", "mma.h", "math_constants.h"].iter().any(|it| header.starts_with(it));
    let like_host = dialect == Dialect::Cuda && unit.other_includes.iter().all(is_simple);
    let mut typedefs: Vec<String> = (words.iter().filter(|word| is_missing(word)))
        .filter_map(|name| Some(format!("typedef {} {name};", integer_type(name, like_host)?)))
        .collect();
    typedefs.sort();
    lines.extend(typedefs);
    lines.extend(namespace_std(unit, kept, &is_missing, dialect));
    if lines.is_empty() { String::new() } else { lines.join("\n") + "\n#line 1\n" }
}

fn namespace_std(unit: &Unit, kept: &[&Token], is_missing: &dyn Fn(&str) -> bool, dialect: Dialect) -> Vec<String> {
    let mut names = from_std(kept);
    if unit.unread_words.contains("std") {
        names.extend(unit.unread_words.iter().map(|word| &**word));
    }
    names.sort_unstable();
    names.dedup();
    let is_open = kept.windows(3).any(|it| it[0].is("using") && it[1].is("namespace") && it[2].is("std"));
    let (mut renames, mut inside) = (Vec::new(), Vec::new());
    inside.extend(names.iter().filter(|name| is_global(name)).map(|name| format!("using ::{name};")));
    for (own, definition) in TEMPLATES {
        // The compilers have `min` and `max` outside `std`, and a macro could not tell the two apart.
        let is_built_in = own == "min" || own == "max";
        if own.split(' ').any(|name| names.binary_search(&name).is_ok() || is_open && !is_built_in && is_missing(name))
        {
            // Each release of hiprtc has other parts of `std`; under new names there is no clash.
            let renamed = own.split(' ').filter(|_| dialect == Dialect::Hip && !is_built_in);
            renames.extend(renamed.map(|name| format!("#define {name} kerf_{name}")));
            inside.push(definition.replace("KERF_BOTH", "__host__ __device__ constexpr"));
        }
    }
    if !inside.is_empty() {
        renames.push(format!("namespace std {{\n{}\n}}", inside.join("\n")));
    }
    renames
}

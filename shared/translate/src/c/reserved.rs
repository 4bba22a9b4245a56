//! The names that CUDA, HIP or OpenCL C have a use for. One list serves all, so a name is the same in each.
//!
//! Macros in capitals are too many to list, and differ by vendor; the unit undefines those that the user's names hit.

use std::collections::HashSet;
use std::sync::LazyLock;

const KEYWORDS: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t \
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue \
    decltype default defined delete do double dynamic_cast else enum explicit export extern false float for friend \
    goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected \
    public register reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast \
    struct switch template this thread_local throw true try typedef typeid typename typeof typeof_unqual union \
    unsigned using virtual void volatile wchar_t while xor xor_eq \
    constant generic global kernel local pipe read_only read_write vec_step write_only addrspace_cast";

/// What the text of a function refers to, and macros in small letters.
const IN_USE: &str = "u16 i16 u32 i32 u64 i64 f16 f32 f64 barrier threadIdx blockIdx blockDim gridDim warpSize \
    get_global_id get_group_id get_local_id get_num_groups get_max_sub_group_size get_num_sub_groups \
    get_sub_group_id get_sub_group_local_id \
    alloca assert errno kernel_exec linux offsetof printf stderr stdin stdout unix va_arg va_copy va_end va_start";

/// Called by name, also with the suffix `f`.
const MATH_IN_USE: &str = "acos acosh asin asinh atan atan2 atanh ceil cos cosh exp exp2 fabs floor fma fmax fmin \
    fmod frexp ldexp log log2 pow rint rsqrt sin sinh sqrt tan tanh trunc";

const MACRO_PREFIXES: &str = "cl_ clk_ CLK_ intel_sub_group_ cles_ _cl_ _hip _cuda cuda hipThreadIdx_ hipBlockIdx_ hipBlockDim_ hipGridDim_ \
    hipLaunch hipTexture hip_ launch_bounds_impl select_impl_ image1d_ image2d_ image3d_";

/// OpenCL's built-in functions and types. A local may hide these. CUDA's and HIP's are hidden by a namespace.
const BUILT_IN: &str = "abs abs_diff acospi add_sat all any asinpi atan2pi atanpi bit_reverse bitselect cbrt clamp clz \
    copysign cospi cross ctz degrees distance dot erf erfc exp10 expm1 fast_distance fast_length fast_normalize fdim \
    fract hadd hypot ilogb isequal isfinite isgreater isgreaterequal isinf isless islessequal islessgreater isnan \
    isnormal isnotequal isordered isunordered length lgamma lgamma_r log10 log1p logb mad mad24 mad_hi mad_sat main \
    max maxmag mem_fence memcpy memmove memset min minmag mix modf mul24 mul_hi nan nextafter normalize popcount \
    pown powr prefetch radians read_mem_fence remainder remquo rhadd rootn rotate round select shuffle shuffle2 sign \
    signbit sincos sinpi smoothstep step sub_sat tanpi tgamma upsample wait_group_events write_mem_fence \
    capture_event_profiling_info commit_read_pipe commit_write_pipe create_user_event enqueue_kernel enqueue_marker \
    get_default_queue get_fence get_local_linear_id get_local_size get_work_dim is_valid_event is_valid_reserve_id \
    read_pipe release_event reserve_read_pipe reserve_write_pipe retain_event set_user_event_status to_global \
    to_local to_private write_pipe atomicAdd atomicAnd atomicCAS atomicExch atomicMax atomicMin atomicOr atomicSub \
    atomicXor";

const BUILT_IN_PREFIXES: &str = "amd_ arm_ as_ async_work_group_ atom_ atomic_ bitfield_ clock_read_ convert_ dot_4x8 \
    dot_acc_ get_enqueued_ get_global_ get_image_ get_kernel_ get_pipe_ get_sub_group_ half_ intel_ memory_order \
    memory_scope native_ ndrange_ read_image sub_group_ vload vstore work_group_ write_image";

const NUMBER_TYPES: &str = "char uchar short ushort int uint long ulong half float double";

static EVERYWHERE: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let words = |list: &'static str| list.split(' ').map(String::from);
    let with_suffixes = |list, suffixes: &'static [&str]| {
        words(list).flat_map(move |word| suffixes.iter().map(move |suffix| format!("{word}{suffix}")))
    };
    (words(KEYWORDS).chain(words(IN_USE)))
        .chain(with_suffixes(MATH_IN_USE, &["", "f"]))
        .chain(with_suffixes(NUMBER_TYPES, &["", "2", "3", "4", "8", "16"]))
        .collect()
});

fn has_prefix(name: &str, prefixes: &str) -> bool {
    prefixes.split(' ').any(|prefix| name.starts_with(prefix))
}

pub fn is_reserved_everywhere(name: &str) -> bool {
    let is_for_the_compiler = matches!(name.as_bytes(), [b'_', b'A'..=b'Z' | b'_', ..]);
    is_for_the_compiler || EVERYWHERE.contains(name) || has_prefix(name, MACRO_PREFIXES)
}

pub fn is_reserved_at_file_scope(name: &str) -> bool {
    is_reserved_everywhere(name)
        || name.starts_with('_')
        || name.ends_with("_t")
        || BUILT_IN.split(' ').any(|word| word == name)
        || has_prefix(name, BUILT_IN_PREFIXES)
}

pub fn looks_like_a_macro(name: &str) -> bool {
    matches!(name.as_bytes(), [b'A'..=b'Z', b'A'..=b'Z' | b'0'..=b'9' | b'_', ..])
}

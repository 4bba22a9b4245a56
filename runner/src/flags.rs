//! The compiler flags that a client or a link may ask for. Others could read or write files, or load code.

const ALLOWED: [&str; 21] = [
    "-w",
    "-Wall",
    "-Werror",
    "-g",
    "-G",
    "-lineinfo",
    "--generate-line-info",
    "--use_fast_math",
    "--extra-device-vectorization",
    "-default-device",
    "-ffast-math",
    "-fno-fast-math",
    "-funroll-loops",
    "-fno-unroll-loops",
    "-fno-slp-vectorize",
    "-fno-strict-aliasing",
    "-fgpu-flush-denormals-to-zero",
    "-munsafe-fp-atomics",
    "-mwavefrontsize64",
    "-mno-wavefrontsize64",
    "-mcumode",
];

/// Each may go on with a plain word.
const PREFIXES: [&str; 10] =
    ["-D", "-U", "-cl-", "-std=", "--std=", "--fmad=", "--ftz=", "--prec-", "--maxrregcount=", "-ffp-contract="];

pub fn check(flag: &str) -> Result<(), String> {
    let is_plain =
        |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "_=+-.".contains(c));
    if ALLOWED.contains(&flag)
        || kerf_bisect::limit::is_flag(flag)
        || PREFIXES.iter().any(|prefix| flag.strip_prefix(prefix).is_some_and(is_plain))
    {
        return Ok(());
    }
    Err(format!(
        "the flag `{flag}` is not on the runner's list, which has {} {}N and {}...",
        ALLOWED.join(" "),
        kerf_bisect::limit::FLAG,
        PREFIXES.join("... ")
    ))
}

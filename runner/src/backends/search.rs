//! Looks for toolchains on the disk.

pub use kerf_model::version_numbers;
use std::path::{Path, PathBuf};

/// The paths under `root` that match any of the patterns, in the patterns' order.
pub fn all(root: &Path, patterns: &[&str]) -> Vec<PathBuf> {
    let root = glob::Pattern::escape(root.to_string_lossy().trim_end_matches('/'));
    patterns.iter().filter_map(|pattern| glob::glob(&format!("{root}/{pattern}")).ok()).flatten().flatten().collect()
}

pub fn first(root: &Path, patterns: &[&str]) -> Option<PathBuf> {
    all(root, patterns).into_iter().next()
}

/// The folders that may each hold a toolchain: those that `cargo xtask toolchain` fills, and the
/// places where vendors' installers, conda and pip put theirs.
pub fn roots() -> Vec<PathBuf> {
    let variable = |name: &str| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let own = variable("KERF_TOOLCHAINS").or_else(|| Some(dirs::data_dir()?.join("kerf/toolchains")));
    let mut roots = own.map(|folder| all(&folder, &["*"])).unwrap_or_default();
    roots.extend(["CUDA_HOME", "CUDA_PATH", "ROCM_PATH"].into_iter().filter_map(variable));
    for prefix in ["CONDA_PREFIX", "VIRTUAL_ENV"].into_iter().filter_map(variable) {
        roots.extend(all(&prefix, &["lib/python3*/site-packages"]));
        roots.push(prefix);
    }
    roots.extend(all(Path::new("/"), &["usr/local/cuda*", "opt/cuda", "opt/rocm*", "usr"]));
    roots
}

/// The one that `variable` names, else the newest that is installed, since it reads the IR of older ones too.
pub fn llvm_program(name: &str, variable: &str) -> Result<PathBuf, String> {
    let advice = format!("LLVM IR needs {name}: `cargo xtask toolchain clang`, or name it in {variable}");
    if let Some(named) = std::env::var_os(variable).filter(|name| !name.is_empty()) {
        let found = which::which(&named).ok().and_then(|path| std::path::absolute(path).ok());
        return found.ok_or_else(|| format!("there is no program {}; {advice}", named.display()));
    }
    let versioned = all(Path::new("/usr/lib"), &[&format!("llvm-*/bin/{name}")]).into_iter();
    let places = ["llvm/bin", "lib/llvm/bin", "bin"].map(|folder| format!("{folder}/{name}"));
    versioned
        .max_by_key(|path| version_numbers(&path.to_string_lossy()))
        .or_else(|| which::which(name).ok())
        .or_else(|| roots().iter().find_map(|root| first(root, &places.each_ref().map(String::as_str))))
        .ok_or(advice)
}

/// The first word that looks like a version, as in `Mesa 22.3.6 (LLVM 15.0.6)`.
pub fn version_in(text: &str) -> Option<&str> {
    text.split_whitespace().find(|word| word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.'))
}

//! The targets that a machine has, and which of them run when none is named.

use crate::{Language, TargetKind, TargetSpec};
use serde::{Deserialize, Serialize};

/// Those for which `hip` targets take `emu`.
pub const EMULATED_AMDGPUS: [&str; 3] = ["gfx90a", "gfx942", "gfx950"];

/// The numbers in a version, for ordering and matching.
pub fn version_numbers(version: &str) -> Vec<u64> {
    version.split(|c: char| !c.is_ascii_digit()).filter_map(|number| number.parse().ok()).collect()
}

/// One row of the list of targets.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TargetInfo {
    pub id: TargetSpec,
    pub available: bool,
    /// The device and its driver, or what would make the target available.
    pub detail: String,
    /// Optional parts of the language that it has, such as `f16`.
    pub features: Vec<String>,
    /// A compiler, listed with one of the architectures that it builds for.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub compile_only: bool,
    /// An emulator or a simulator, which no run takes by default.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub only_if_named: bool,
}

impl TargetInfo {
    pub fn new(id: TargetSpec, detail: Result<String, String>) -> Self {
        Self {
            id,
            available: detail.is_ok(),
            detail: detail.unwrap_or_else(|advice| advice),
            features: Vec::new(),
            compile_only: false,
            only_if_named: false,
        }
    }
}

/// What runs when nothing is named: every device that reads the language, each with its default
/// toolchain. Without one, the compilers that read it; without those, whatever says what is missing.
///
/// SPIR-V for Vulkan reaches other devices only through naga's lossy reader, so they stay out where
/// a Vulkan driver is there.
pub fn default_targets(listed: &[TargetInfo], language: Language) -> Vec<TargetSpec> {
    let rank = |target: &TargetInfo| (!target.available, target.compile_only);
    let is_for_vulkan = !language.is_native() && language != Language::Wgsl;
    let only_direct =
        is_for_vulkan && listed.iter().any(|target| target.available && target.id.kind == TargetKind::Vulkan);
    let takes = |kind: TargetKind| {
        kind.reads(language) && (!only_direct || matches!(kind, TargetKind::Ref | TargetKind::Vulkan))
    };
    let is_usual = |target: &&TargetInfo| target.id.options.toolchain.is_none() && !target.only_if_named;
    let fitting = listed.iter().filter(is_usual).filter(|target| takes(target.id.kind));
    // Beside one vendor's own assembly, `ref` is no device that makes its compiler needless.
    let is_beside =
        |target: &TargetInfo| target.id.kind == TargetKind::Ref && matches!(language, Language::Ptx | Language::Llvm);
    let best = fitting.clone().filter(|target| !is_beside(target)).map(rank).min();
    fitting.filter(|target| is_beside(target) || Some(rank(target)) == best).map(|target| target.id.clone()).collect()
}

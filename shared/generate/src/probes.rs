//! The least kernels that show whether a target has a language or a feature.

use crate::Feature;

pub const LLVM_PROBE: &str = "; kerf: workgroup 1
; kerf: buffer output u32 = 0
target triple = \"amdgcn-amd-amdhsa\"

define amdgpu_kernel void @probe(ptr addrspace(1) %output) {
  store i32 1, ptr addrspace(1) %output
  ret void
}
";

/// In WGSL.
pub fn probe(feature: Option<Feature>) -> String {
    let (enable, value) = match feature {
        Some(Feature::F16) => ("enable f16;", "u32(f16(output[0]) * 2h)"),
        Some(Feature::I64) => ("", "u32((u64(output[0]) * 0xffffffffflu) >> 32u)"),
        Some(Feature::Subgroups) => ("enable subgroups;", "subgroupAdd(output[0])"),
        _ => ("", "output[0] + 1u"),
    };
    format!(
        "// kerf: buffer output u32 = 3
{enable}
@group(0) @binding(0) var<storage, read_write> output: array<u32>;

@compute @workgroup_size(1)
fn main() {{
  output[0] = {value};
}}
"
    )
}

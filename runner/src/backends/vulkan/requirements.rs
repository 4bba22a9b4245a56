//! What each version, capability and extension of SPIR-V takes, after the Vulkan specification's appendix on SPIR-V.

use super::features::{Home, promoted};
use ash::vk::SubgroupFeatureFlags as Operations;
use ash::{amd, ext, google, intel, khr, nv};
use rspirv::spirv::Capability;

pub enum Need {
    Nothing,
    Features(&'static [&'static str]),
    /// These, and those of the second list that are there.
    WithExtras(&'static [&'static str], &'static [&'static str]),
    /// The feature, or a version of Vulkan.
    FeatureOr(&'static str, u32),
    Subgroups(Operations),
}

pub fn home_of_version(minor: u8) -> Home {
    match minor {
        ..=3 => Home { core: Some(1), extension: None },
        4 => promoted(khr::spirv_1_4::NAME, 2),
        5 => Home { core: Some(2), extension: None },
        _ => Home { core: Some(3), extension: None },
    }
}

/// With the features of the capabilities that it implies.
pub fn of_capability(capability: Capability) -> Option<Need> {
    use Capability::*;
    use Need::{FeatureOr, Features, Subgroups, WithExtras};
    Some(match capability {
        Matrix
        | Shader
        | InputAttachment
        | Sampled1D
        | Image1D
        | SampledBuffer
        | ImageBuffer
        | ImageQuery
        | DerivativeControl
        | StorageImageExtendedFormats
        | DeviceGroup => Need::Nothing,
        // The extension, or the version that took it in, is all that these need.
        ShaderNonUniform | SubgroupBallotKHR | SubgroupVoteKHR | ImageReadWriteLodAMD | Groups => Need::Nothing,
        // Each use of these is checked by itself.
        DenormPreserve
        | DenormFlushToZero
        | SignedZeroInfNanPreserve
        | RoundingModeRTE
        | RoundingModeRTZ
        | AtomicFloat16AddEXT
        | AtomicFloat32AddEXT
        | AtomicFloat64AddEXT
        | AtomicFloat16MinMaxEXT
        | AtomicFloat32MinMaxEXT
        | AtomicFloat64MinMaxEXT => Need::Nothing,
        Int64Atomics => Features(&["shader_int64", "shader_buffer_int64_atomics"]),
        Int64ImageEXT => Features(&["shader_image_int64_atomics"]),
        Float16 => Features(&["shader_float16"]),
        Float64 => Features(&["shader_float64"]),
        Int8 => Features(&["shader_int8"]),
        Int16 => Features(&["shader_int16"]),
        Int64 => Features(&["shader_int64"]),
        StorageBuffer16BitAccess => Features(&["storage_buffer16_bit_access"]),
        UniformAndStorageBuffer16BitAccess => {
            Features(&["uniform_and_storage_buffer16_bit_access", "storage_buffer16_bit_access"])
        }
        StoragePushConstant16 => Features(&["storage_push_constant16"]),
        StorageInputOutput16 => Features(&["storage_input_output16"]),
        StorageBuffer8BitAccess => Features(&["storage_buffer8_bit_access"]),
        UniformAndStorageBuffer8BitAccess => {
            Features(&["uniform_and_storage_buffer8_bit_access", "storage_buffer8_bit_access"])
        }
        StoragePushConstant8 => Features(&["storage_push_constant8"]),
        VariablePointersStorageBuffer => Features(&["variable_pointers_storage_buffer"]),
        VariablePointers => Features(&["variable_pointers", "variable_pointers_storage_buffer"]),
        PhysicalStorageBufferAddresses => Features(&["buffer_device_address"]),
        VulkanMemoryModel => {
            WithExtras(&["vulkan_memory_model"], &["vulkan_memory_model_availability_visibility_chains"])
        }
        VulkanMemoryModelDeviceScope => Features(&["vulkan_memory_model_device_scope"]),
        WorkgroupMemoryExplicitLayoutKHR => {
            WithExtras(&["workgroup_memory_explicit_layout"], &["workgroup_memory_explicit_layout_scalar_block_layout"])
        }
        WorkgroupMemoryExplicitLayout8BitAccessKHR => WithExtras(
            &["workgroup_memory_explicit_layout8_bit_access", "workgroup_memory_explicit_layout"],
            &["workgroup_memory_explicit_layout_scalar_block_layout"],
        ),
        WorkgroupMemoryExplicitLayout16BitAccessKHR => WithExtras(
            &["workgroup_memory_explicit_layout16_bit_access", "workgroup_memory_explicit_layout"],
            &["workgroup_memory_explicit_layout_scalar_block_layout"],
        ),
        UniformBufferArrayDynamicIndexing => Features(&["shader_uniform_buffer_array_dynamic_indexing"]),
        SampledImageArrayDynamicIndexing => Features(&["shader_sampled_image_array_dynamic_indexing"]),
        StorageBufferArrayDynamicIndexing => Features(&["shader_storage_buffer_array_dynamic_indexing"]),
        StorageImageArrayDynamicIndexing => Features(&["shader_storage_image_array_dynamic_indexing"]),
        UniformBufferArrayNonUniformIndexing => Features(&["shader_uniform_buffer_array_non_uniform_indexing"]),
        SampledImageArrayNonUniformIndexing => Features(&["shader_sampled_image_array_non_uniform_indexing"]),
        StorageBufferArrayNonUniformIndexing => Features(&["shader_storage_buffer_array_non_uniform_indexing"]),
        StorageImageArrayNonUniformIndexing => Features(&["shader_storage_image_array_non_uniform_indexing"]),
        RuntimeDescriptorArray => Features(&["runtime_descriptor_array"]),
        StorageImageReadWithoutFormat => FeatureOr("shader_storage_image_read_without_format", 3),
        StorageImageWriteWithoutFormat => FeatureOr("shader_storage_image_write_without_format", 3),
        ImageGatherExtended => Features(&["shader_image_gather_extended"]),
        StorageImageMultisample | ImageMSArray => Features(&["shader_storage_image_multisample"]),
        ImageCubeArray | SampledCubeArray => Features(&["image_cube_array"]),
        SparseResidency => Features(&["shader_resource_residency"]),
        MinLod => Features(&["shader_resource_min_lod"]),
        GroupNonUniform => Subgroups(Operations::BASIC),
        GroupNonUniformVote => Subgroups(Operations::VOTE),
        GroupNonUniformArithmetic => Subgroups(Operations::ARITHMETIC),
        GroupNonUniformBallot => Subgroups(Operations::BALLOT),
        GroupNonUniformShuffle => Subgroups(Operations::SHUFFLE),
        GroupNonUniformShuffleRelative => Subgroups(Operations::SHUFFLE_RELATIVE),
        GroupNonUniformClustered => Subgroups(Operations::CLUSTERED),
        GroupNonUniformQuad => Subgroups(Operations::QUAD),
        GroupNonUniformPartitionedEXT => Subgroups(Operations::PARTITIONED_NV),
        GroupNonUniformRotateKHR => WithExtras(&["shader_subgroup_rotate"], &["shader_subgroup_rotate_clustered"]),
        QuadControlKHR => Features(&["shader_quad_control"]),
        DotProduct | DotProductInputAll | DotProductInput4x8BitPacked => Features(&["shader_integer_dot_product"]),
        DotProductInput4x8Bit => Features(&["shader_integer_dot_product", "shader_int8"]),
        ShaderClockKHR => WithExtras(&["shader_subgroup_clock"], &["shader_device_clock"]),
        CooperativeMatrixKHR => Features(&["cooperative_matrix"]),
        ExpectAssumeKHR => Features(&["shader_expect_assume"]),
        FloatControls2 => Features(&["shader_float_controls2"]),
        ComputeDerivativeGroupQuadsKHR => Features(&["compute_derivative_group_quads"]),
        ComputeDerivativeGroupLinearKHR => Features(&["compute_derivative_group_linear"]),
        IntegerFunctions2INTEL => Features(&["shader_integer_functions2"]),
        // For a module that has graphics stages too.
        Geometry => Features(&["geometry_shader"]),
        Tessellation => Features(&["tessellation_shader"]),
        ClipDistance => Features(&["shader_clip_distance"]),
        CullDistance => Features(&["shader_cull_distance"]),
        SampleRateShading | InterpolationFunction => Features(&["sample_rate_shading"]),
        _ => return None,
    })
}

pub fn home_of_extension(name: &str) -> Option<Home> {
    let (extension, core) = match name.strip_prefix("SPV_")? {
        "KHR_storage_buffer_storage_class" | "KHR_variable_pointers" | "KHR_16bit_storage" | "KHR_device_group" => {
            (None, Some(1))
        }
        "KHR_8bit_storage" | "KHR_vulkan_memory_model" | "KHR_physical_storage_buffer" | "EXT_descriptor_indexing" => {
            (None, Some(2))
        }
        "KHR_float_controls" => (Some(khr::shader_float_controls::NAME), Some(2)),
        "KHR_no_integer_wrap_decoration" => (Some(khr::spirv_1_4::NAME), Some(2)),
        "KHR_non_semantic_info" => (Some(khr::shader_non_semantic_info::NAME), Some(3)),
        "KHR_integer_dot_product" => (Some(khr::shader_integer_dot_product::NAME), Some(3)),
        "KHR_terminate_invocation" => (Some(khr::shader_terminate_invocation::NAME), Some(3)),
        "KHR_subgroup_uniform_control_flow" => (Some(khr::shader_subgroup_uniform_control_flow::NAME), Some(3)),
        other => (Some(vulkan_extension(other)?), None),
    };
    Some(Home { core, extension })
}

fn vulkan_extension(name: &str) -> Option<&'static std::ffi::CStr> {
    Some(match name {
        "KHR_workgroup_memory_explicit_layout" => khr::workgroup_memory_explicit_layout::NAME,
        "KHR_shader_clock" => khr::shader_clock::NAME,
        "KHR_shader_ballot" => ext::shader_subgroup_ballot::NAME,
        "KHR_subgroup_vote" => ext::shader_subgroup_vote::NAME,
        "KHR_subgroup_rotate" => khr::shader_subgroup_rotate::NAME,
        "KHR_cooperative_matrix" => khr::cooperative_matrix::NAME,
        "KHR_expect_assume" => khr::shader_expect_assume::NAME,
        "KHR_float_controls2" => khr::shader_float_controls2::NAME,
        "KHR_maximal_reconvergence" => khr::shader_maximal_reconvergence::NAME,
        "KHR_quad_control" => khr::shader_quad_control::NAME,
        "EXT_shader_atomic_float_add" => ext::shader_atomic_float::NAME,
        "EXT_shader_atomic_float_min_max" | "EXT_shader_atomic_float16_add" => ext::shader_atomic_float2::NAME,
        "EXT_shader_image_int64" => ext::shader_image_atomic_int64::NAME,
        "GOOGLE_hlsl_functionality1" => google::hlsl_functionality1::NAME,
        "GOOGLE_user_type" => google::user_type::NAME,
        "GOOGLE_decorate_string" => google::decorate_string::NAME,
        "AMD_gcn_shader" => amd::gcn_shader::NAME,
        "AMD_gpu_shader_half_float" => amd::gpu_shader_half_float::NAME,
        "AMD_gpu_shader_int16" => amd::gpu_shader_int16::NAME,
        "AMD_shader_ballot" => amd::shader_ballot::NAME,
        "AMD_shader_image_load_store_lod" => amd::shader_image_load_store_lod::NAME,
        "AMD_shader_trinary_minmax" => amd::shader_trinary_minmax::NAME,
        "NV_shader_subgroup_partitioned" => nv::shader_subgroup_partitioned::NAME,
        "NV_compute_shader_derivatives" => nv::compute_shader_derivatives::NAME,
        "INTEL_shader_integer_functions2" => intel::shader_integer_functions2::NAME,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backends::vulkan::features::Features;

    #[test]
    fn every_feature_that_a_capability_names_can_be_turned_on() {
        let names = (0..7000).filter_map(Capability::from_u32).filter_map(of_capability).flat_map(|need| match need {
            Need::Features(names) => names.to_vec(),
            Need::WithExtras(names, extras) => [names, extras].concat(),
            Need::FeatureOr(name, _) => vec![name],
            Need::Nothing | Need::Subgroups(_) => Vec::new(),
        });
        let unknown: Vec<_> = names.filter(|name| Features::default().find(name).is_none()).collect();
        assert!(unknown.is_empty(), "{unknown:?}");
    }
}

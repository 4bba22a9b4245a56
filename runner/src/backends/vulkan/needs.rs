//! What a module needs of a device, after the Vulkan specification's appendix on SPIR-V.

use super::features::{Home, promoted};
use super::offer::{Enabled, Offer};
use ash::vk::{self, SubgroupFeatureFlags as Operations};
use ash::{amd, ext, google, intel, khr, nv};
use kerf_spirv::Instruction;
use kerf_translate::spirv::Index;
use rspirv::spirv::{Capability, ExecutionMode, Op, StorageClass};

enum Need {
    Nothing,
    Features(&'static [&'static str]),
    /// These, and those of the second list that are there.
    WithExtras(&'static [&'static str], &'static [&'static str]),
    /// The feature, or a version of Vulkan.
    FeatureOr(&'static str, u32),
    Subgroups(Operations),
}

/// Adds to `enabled` all that the module needs. The error tells what the device lacks, and for what.
pub fn grant(index: &Index, offer: &Offer, enabled: &mut Enabled) -> Result<(), String> {
    let lacks = |purpose: String| move |what: String| format!("the device lacks {what}, which {purpose} needs");
    let (major, minor) = index.module.version();
    offer.enable(home_of_version(minor), enabled).map_err(lacks(format!("SPIR-V {major}.{minor}")))?;
    for number in index.all(Op::Capability).filter_map(|it| it.word(0)) {
        let capability = Capability::from_u32(number);
        let name = format!("the capability {}", capability.map_or(number.to_string(), |known| format!("{known:?}")));
        let need = capability.and_then(of_capability).ok_or_else(|| format!("kerf cannot turn on {name}"))?;
        grant_need(need, offer, enabled).map_err(lacks(name))?;
    }
    for name in index.all(Op::Extension).filter_map(|it| it.string(0)) {
        let home = home_of_extension(name).ok_or_else(|| format!("kerf cannot turn on the extension {name}"))?;
        offer.enable(home, enabled).map_err(lacks(name.into()))?;
    }
    for instruction in index.module.instructions() {
        if let Some((feature, op)) = feature_of_instruction(index, instruction).zip(instruction.op) {
            offer.enable_feature(&feature, enabled).map_err(lacks(format!("an Op{op:?} here")))?;
        }
    }
    for (mode, feature) in [
        (ExecutionMode::LocalSizeId, "maintenance4"),
        (ExecutionMode::SubgroupUniformControlFlowKHR, "shader_subgroup_uniform_control_flow"),
        (ExecutionMode::MaximallyReconvergesKHR, "shader_maximal_reconvergence"),
    ] {
        if index.modes(mode).next().is_some() {
            offer.enable_feature(feature, enabled).map_err(lacks(format!("the execution mode {mode:?}")))?;
        }
    }
    if index.all(Op::TypePointer).any(|it| it.word(0) == Some(StorageClass::PhysicalStorageBuffer as u32)) {
        return Err("the module takes addresses of buffers, which a case cannot give".into());
    }
    check_float_controls(index, &offer.float_controls)
}

/// The numbers of the capabilities that a module for this device may have.
pub fn capabilities(offer: &Offer) -> Vec<u32> {
    const PAST_THE_LAST: u32 = 7000;
    let is_offered = |need| grant_need(need, offer, &mut Enabled::default()).is_ok();
    (0..PAST_THE_LAST)
        .filter(|&number| Capability::from_u32(number).and_then(of_capability).is_some_and(is_offered))
        .collect()
}

fn grant_need(need: Need, offer: &Offer, enabled: &mut Enabled) -> Result<(), String> {
    match need {
        Need::Nothing => Ok(()),
        Need::Features(names) => names.iter().try_for_each(|name| offer.enable_feature(name, enabled)),
        Need::WithExtras(names, extras) => {
            extras.iter().for_each(|name| drop(offer.enable_feature(name, enabled)));
            grant_need(Need::Features(names), offer, enabled)
        }
        Need::FeatureOr(name, minor) => {
            offer.enable_feature(name, enabled).or_else(|lack| (offer.minor_version >= minor).then_some(()).ok_or(lack))
        }
        Need::Subgroups(operations) => {
            let is_offered = offer.subgroups.supported_operations.contains(operations)
                && offer.subgroups.supported_stages.contains(vk::ShaderStageFlags::COMPUTE);
            is_offered.then_some(()).ok_or_else(|| format!("the subgroup operations {operations:?}"))
        }
    }
}

fn home_of_version(minor: u8) -> Home {
    match minor {
        ..=3 => Home { core: Some(1), extension: None },
        4 => promoted(khr::spirv_1_4::NAME, 2),
        5 => Home { core: Some(2), extension: None },
        _ => Home { core: Some(3), extension: None },
    }
}

/// With the features of the capabilities that it implies.
fn of_capability(capability: Capability) -> Option<Need> {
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

fn home_of_extension(name: &str) -> Option<Home> {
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

/// For the features that go by the types that an instruction works on.
fn feature_of_instruction(index: &Index, instruction: &Instruction) -> Option<String> {
    let op = instruction.op?;
    let is_between = |first: Op, last: Op| (first as u32..=last as u32).contains(&(op as u32));
    let atomic = match op {
        Op::Variable => {
            let is_zeroed =
                instruction.word(0) == Some(StorageClass::Workgroup as u32) && instruction.word(1).is_some();
            return is_zeroed.then(|| "shader_zero_initialize_workgroup_memory".into());
        }
        _ if is_between(Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap)
            || op == Op::GroupNonUniformRotateKHR =>
        {
            let value = if op == Op::GroupNonUniformAllEqual { index.operand(instruction, 1)? } else { instruction };
            let ty = index.type_of(value)?;
            let scalar = if ty.op == Some(Op::TypeVector) { index.operand(ty, 0)? } else { ty };
            let is_extended = matches!((scalar.op?, scalar.word(0)?), (Op::TypeInt, 8 | 16 | 64) | (Op::TypeFloat, 16));
            return is_extended.then(|| "shader_subgroup_extended_types".into());
        }
        Op::AtomicFAddEXT => "atomic_add",
        Op::AtomicFMinEXT | Op::AtomicFMaxEXT => "atomic_min_max",
        _ if is_between(Op::AtomicLoad, Op::AtomicXor) => "atomics",
        _ => return None,
    };
    let pointer = index.type_of(index.operand(instruction, 0)?)?;
    let place = match StorageClass::from_u32(pointer.word(0)?)? {
        StorageClass::Workgroup => "shared",
        StorageClass::Image => "image",
        _ => "buffer",
    };
    let scalar = index.operand(pointer, 1)?;
    match (scalar.op?, scalar.word(0)?) {
        (Op::TypeInt, 64) => Some(format!("shader_{place}_int64_{atomic}")),
        (Op::TypeFloat, width) => Some(format!("shader_{place}_float{width}_{atomic}")),
        _ => None,
    }
}

fn check_float_controls(index: &Index, offered: &vk::PhysicalDeviceFloatControlsProperties) -> Result<(), String> {
    use ExecutionMode::*;
    let it = offered;
    let widths = |mode| index.modes(mode).filter_map(|instruction| instruction.word(2));
    for (mode, by_width) in [
        (
            DenormPreserve,
            [it.shader_denorm_preserve_float16, it.shader_denorm_preserve_float32, it.shader_denorm_preserve_float64],
        ),
        (
            DenormFlushToZero,
            [
                it.shader_denorm_flush_to_zero_float16,
                it.shader_denorm_flush_to_zero_float32,
                it.shader_denorm_flush_to_zero_float64,
            ],
        ),
        (
            SignedZeroInfNanPreserve,
            [
                it.shader_signed_zero_inf_nan_preserve_float16,
                it.shader_signed_zero_inf_nan_preserve_float32,
                it.shader_signed_zero_inf_nan_preserve_float64,
            ],
        ),
        (
            RoundingModeRTE,
            [
                it.shader_rounding_mode_rte_float16,
                it.shader_rounding_mode_rte_float32,
                it.shader_rounding_mode_rte_float64,
            ],
        ),
        (
            RoundingModeRTZ,
            [
                it.shader_rounding_mode_rtz_float16,
                it.shader_rounding_mode_rtz_float32,
                it.shader_rounding_mode_rtz_float64,
            ],
        ),
    ] {
        let is_offered = |width: &u32| [16, 32, 64].iter().zip(by_width).any(|pair| pair == (width, vk::TRUE));
        if let Some(width) = widths(mode).find(|width| !is_offered(width)) {
            return Err(format!(
                "the device lacks shader{mode:?}Float{width}, which the execution mode {mode:?} needs"
            ));
        }
    }
    for (one, other, independence) in [
        (DenormPreserve, DenormFlushToZero, it.denorm_behavior_independence),
        (RoundingModeRTE, RoundingModeRTZ, it.rounding_mode_independence),
    ] {
        let can_differ = |a: u32, b: u32| match independence {
            vk::ShaderFloatControlsIndependence::ALL => true,
            vk::ShaderFloatControlsIndependence::TYPE_32_ONLY => a == 32 || b == 32,
            _ => false,
        };
        if widths(one).any(|a| widths(other).any(|b| !can_differ(a, b))) {
            return Err(format!("the device cannot have {one:?} for one width of float and {other:?} for another"));
        }
    }
    Ok(())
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

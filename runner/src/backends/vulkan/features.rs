//! The features of Vulkan that a compute shader can depend on, by name.

use ash::{ext, intel, khr, nv, vk};
use std::ffi::CStr;

/// What a device must have before it can be asked for one structure of features.
#[derive(Clone, Copy)]
pub struct Home {
    /// The minor version of Vulkan in which it became part of the core.
    pub core: Option<u32>,
    pub extension: Option<&'static CStr>,
}

const fn core(minor: u32) -> Home {
    Home { core: Some(minor), extension: None }
}

const fn extension(name: &'static CStr) -> Home {
    Home { core: None, extension: Some(name) }
}

pub const fn promoted(name: &'static CStr, minor: u32) -> Home {
    Home { core: Some(minor), extension: Some(name) }
}

macro_rules! features {
    ($($first:ident)*; $($part:ident: $structure:ident, $home:expr => $($name:ident)*;)*) => {
        #[derive(Clone, Default)]
        pub struct Features {
            first: vk::PhysicalDeviceFeatures,
            $($part: vk::$structure<'static>,)*
        }

        impl Features {
            pub fn find(&mut self, name: &str) -> Option<(&mut vk::Bool32, Home)> {
                match name {
                    $(stringify!($first) => Some((&mut self.first.$first, core(0))),)*
                    $($(stringify!($name) => Some((&mut self.$part.$name, $home)),)*)*
                    _ => None,
                }
            }

            /// Lends out a chain of the structures whose home is there, and keeps what is written to it.
            pub fn with_chain<T>(
                &mut self,
                has: impl Fn(Home) -> bool,
                lend: impl FnOnce(&mut vk::PhysicalDeviceFeatures2) -> T,
            ) -> T {
                let mut chain = vk::PhysicalDeviceFeatures2::default().features(self.first);
                $(
                    self.$part.p_next = std::ptr::null_mut();
                    if has($home) {
                        chain = chain.push_next(&mut self.$part);
                    }
                )*
                let result = lend(&mut chain);
                self.first = chain.features;
                result
            }
        }
    };
}

features! {
    shader_float64 shader_int64 shader_int16 shader_image_gather_extended shader_storage_image_multisample
    shader_storage_image_extended_formats shader_storage_image_read_without_format
    shader_storage_image_write_without_format shader_uniform_buffer_array_dynamic_indexing
    shader_sampled_image_array_dynamic_indexing shader_storage_buffer_array_dynamic_indexing
    shader_storage_image_array_dynamic_indexing image_cube_array shader_resource_residency shader_resource_min_lod
    geometry_shader tessellation_shader shader_clip_distance shader_cull_distance sample_rate_shading;

    storage16: PhysicalDevice16BitStorageFeatures, core(1) =>
        storage_buffer16_bit_access uniform_and_storage_buffer16_bit_access storage_push_constant16
        storage_input_output16;
    pointers: PhysicalDeviceVariablePointersFeatures, core(1) => variable_pointers_storage_buffer variable_pointers;
    second: PhysicalDeviceVulkan12Features, core(2) =>
        storage_buffer8_bit_access uniform_and_storage_buffer8_bit_access storage_push_constant8
        shader_buffer_int64_atomics shader_shared_int64_atomics shader_float16 shader_int8 runtime_descriptor_array
        shader_uniform_buffer_array_non_uniform_indexing shader_sampled_image_array_non_uniform_indexing
        shader_storage_buffer_array_non_uniform_indexing shader_storage_image_array_non_uniform_indexing
        scalar_block_layout uniform_buffer_standard_layout shader_subgroup_extended_types
        subgroup_broadcast_dynamic_id buffer_device_address vulkan_memory_model vulkan_memory_model_device_scope
        vulkan_memory_model_availability_visibility_chains;
    size_control: PhysicalDeviceSubgroupSizeControlFeatures, promoted(ext::subgroup_size_control::NAME, 3) =>
        subgroup_size_control;
    zeroing: PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures,
        promoted(khr::zero_initialize_workgroup_memory::NAME, 3) => shader_zero_initialize_workgroup_memory;
    dot_product: PhysicalDeviceShaderIntegerDotProductFeatures, promoted(khr::shader_integer_dot_product::NAME, 3) =>
        shader_integer_dot_product;
    maintenance: PhysicalDeviceMaintenance4Features, promoted(khr::maintenance4::NAME, 3) => maintenance4;
    explicit_layout: PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR,
        extension(khr::workgroup_memory_explicit_layout::NAME) =>
        workgroup_memory_explicit_layout workgroup_memory_explicit_layout_scalar_block_layout
        workgroup_memory_explicit_layout8_bit_access workgroup_memory_explicit_layout16_bit_access;
    float_atomics: PhysicalDeviceShaderAtomicFloatFeaturesEXT, extension(ext::shader_atomic_float::NAME) =>
        shader_buffer_float32_atomics shader_buffer_float32_atomic_add shader_buffer_float64_atomics
        shader_buffer_float64_atomic_add shader_shared_float32_atomics shader_shared_float32_atomic_add
        shader_shared_float64_atomics shader_shared_float64_atomic_add shader_image_float32_atomics
        shader_image_float32_atomic_add;
    more_float_atomics: PhysicalDeviceShaderAtomicFloat2FeaturesEXT, extension(ext::shader_atomic_float2::NAME) =>
        shader_buffer_float16_atomics shader_buffer_float16_atomic_add shader_buffer_float16_atomic_min_max
        shader_buffer_float32_atomic_min_max shader_buffer_float64_atomic_min_max shader_shared_float16_atomics
        shader_shared_float16_atomic_add shader_shared_float16_atomic_min_max shader_shared_float32_atomic_min_max
        shader_shared_float64_atomic_min_max shader_image_float32_atomic_min_max;
    image_atomics: PhysicalDeviceShaderImageAtomicInt64FeaturesEXT, extension(ext::shader_image_atomic_int64::NAME) =>
        shader_image_int64_atomics;
    clock: PhysicalDeviceShaderClockFeaturesKHR, extension(khr::shader_clock::NAME) =>
        shader_subgroup_clock shader_device_clock;
    matrices: PhysicalDeviceCooperativeMatrixFeaturesKHR, extension(khr::cooperative_matrix::NAME) => cooperative_matrix;
    rotation: PhysicalDeviceShaderSubgroupRotateFeaturesKHR, extension(khr::shader_subgroup_rotate::NAME) =>
        shader_subgroup_rotate shader_subgroup_rotate_clustered;
    hints: PhysicalDeviceShaderExpectAssumeFeaturesKHR, extension(khr::shader_expect_assume::NAME) => shader_expect_assume;
    float_controls: PhysicalDeviceShaderFloatControls2FeaturesKHR, extension(khr::shader_float_controls2::NAME) =>
        shader_float_controls2;
    uniform_flow: PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR,
        extension(khr::shader_subgroup_uniform_control_flow::NAME) => shader_subgroup_uniform_control_flow;
    reconvergence: PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR,
        extension(khr::shader_maximal_reconvergence::NAME) => shader_maximal_reconvergence;
    quads: PhysicalDeviceShaderQuadControlFeaturesKHR, extension(khr::shader_quad_control::NAME) => shader_quad_control;
    derivatives: PhysicalDeviceComputeShaderDerivativesFeaturesNV, extension(nv::compute_shader_derivatives::NAME) =>
        compute_derivative_group_quads compute_derivative_group_linear;
    integer_functions: PhysicalDeviceShaderIntegerFunctions2FeaturesINTEL,
        extension(intel::shader_integer_functions2::NAME) => shader_integer_functions2;
}

/// As the specification spells it.
pub fn in_camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |all, word| all + &word[..1].to_uppercase() + &word[1..])
}

//! What a physical device has, and what is to be turned on for one job.

use super::features::{Features, Home, in_camel_case, promoted};
use crate::backends::vendor::Failure;
use ash::{ext, khr, vk};
use kerf_model::TexelFormat;
use kerf_translate::spirv::Index;
use std::collections::BTreeSet;
use std::ffi::{CStr, CString};
use wgpu::hal::api::Vulkan;

/// wgpu's instance asks for no more.
const LATEST_MINOR: u32 = 3;

/// These only make more modules valid, and no capability announces them.
const RELAXATIONS: [&str; 5] = [
    "scalar_block_layout",
    "uniform_buffer_standard_layout",
    "subgroup_broadcast_dynamic_id",
    "shader_storage_image_extended_formats",
    "maintenance4",
];

pub struct Offer {
    pub instance: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub minor_version: u32,
    pub limits: vk::PhysicalDeviceLimits,
    pub subgroups: vk::PhysicalDeviceSubgroupProperties<'static>,
    pub float_controls: vk::PhysicalDeviceFloatControlsProperties<'static>,
    size_control: vk::PhysicalDeviceSubgroupSizeControlProperties<'static>,
    extensions: BTreeSet<CString>,
    features: Features,
    adapter: wgpu::Adapter,
}

#[derive(Clone, Default, PartialEq)]
pub struct Enabled {
    pub features: BTreeSet<String>,
    pub extensions: BTreeSet<CString>,
}

impl Offer {
    pub fn of(adapter: &wgpu::Adapter) -> Result<Self, Failure> {
        // SAFETY: the handles are not destroyed here, and the offer holds the adapter that owns them.
        let raw =
            unsafe { adapter.as_hal::<Vulkan>() }.ok_or_else(|| Failure::unavailable("it is no Vulkan device"))?;
        let (instance, physical) = (raw.shared_instance().raw_instance().clone(), raw.raw_physical_device());
        let properties = raw.physical_device_capabilities().properties();
        let version = properties.api_version.min(raw.shared_instance().instance_api_version());
        if version < vk::API_VERSION_1_1 {
            return Err(Failure::unsupported("kerf runs SPIR-V only on Vulkan 1.1 and later"));
        }
        // SAFETY: the physical device is this instance's.
        let listed =
            unsafe { instance.enumerate_device_extension_properties(physical) }.map_err(Failure::unavailable)?;
        let mut offer = Self {
            instance,
            physical,
            minor_version: vk::api_version_minor(version).min(LATEST_MINOR),
            limits: properties.limits,
            subgroups: Default::default(),
            float_controls: Default::default(),
            size_control: Default::default(),
            extensions: listed.iter().filter_map(|it| it.extension_name_as_c_str().ok()).map(Into::into).collect(),
            features: Features::default(),
            adapter: adapter.clone(),
        };
        offer.ask_for_details();
        Ok(offer)
    }

    fn ask_for_details(&mut self) {
        let has_float_controls = self.has(promoted(khr::shader_float_controls::NAME, 2));
        let has_size_control = self.has(promoted(ext::subgroup_size_control::NAME, 3));
        let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut self.subgroups);
        if has_float_controls {
            chain = chain.push_next(&mut self.float_controls);
        }
        if has_size_control {
            chain = chain.push_next(&mut self.size_control);
        }
        let mut features = Features::default();
        // SAFETY: the device has Vulkan 1.1, and knows every structure in both chains.
        unsafe {
            self.instance.get_physical_device_properties2(self.physical, &mut chain);
            features.with_chain(
                |home| self.has(home),
                |chain| self.instance.get_physical_device_features2(self.physical, chain),
            );
        }
        self.features = features;
    }

    pub fn is_core(&self, home: Home) -> bool {
        home.core.is_some_and(|minor| minor <= self.minor_version)
    }

    fn has(&self, home: Home) -> bool {
        self.is_core(home) || home.extension.is_some_and(|name| self.extensions.contains(name))
    }

    pub fn has_feature(&self, name: &str) -> bool {
        self.features.clone().find(name).is_some_and(|(flag, _)| *flag == vk::TRUE)
    }

    /// The error here and below is the name of what the device lacks.
    pub fn enable_feature(&self, name: &str, enabled: &mut Enabled) -> Result<(), String> {
        let home = self.features.clone().find(name).filter(|(flag, _)| **flag == vk::TRUE).map(|(_, home)| home);
        self.enable(home.ok_or_else(|| in_camel_case(name))?, enabled)?;
        enabled.features.insert(name.into());
        Ok(())
    }

    pub fn enable(&self, home: Home, enabled: &mut Enabled) -> Result<(), String> {
        match home.extension {
            _ if self.is_core(home) => Ok(()),
            Some(name) if self.extensions.contains(name) => {
                enabled.extensions.insert(name.into());
                prerequisite(name).map_or(Ok(()), |home| self.enable(home, enabled))
            }
            Some(name) => Err(name.to_string_lossy().into()),
            None => Err(format!("Vulkan 1.{}", home.core.unwrap_or_default())),
        }
    }

    /// What every job gets.
    pub fn baseline(&self) -> Enabled {
        let mut enabled = Enabled::default();
        for name in RELAXATIONS {
            let _ = self.enable_feature(name, &mut enabled);
        }
        // A device that has this one demands it.
        enabled.extensions.extend(self.extensions.get(khr::portability_subset::NAME).cloned());
        enabled
    }

    /// What `spirv-val` must be told of this device.
    pub fn validator_rules(&self) -> Vec<&'static str> {
        let environment = match self.minor_version {
            1 => "vulkan1.1spv1.4",
            2 => "vulkan1.2",
            _ => "vulkan1.3",
        };
        let flags = [
            ("scalar_block_layout", "--scalar-block-layout"),
            ("uniform_buffer_standard_layout", "--uniform-buffer-standard-layout"),
            ("workgroup_memory_explicit_layout_scalar_block_layout", "--workgroup-scalar-block-layout"),
            ("maintenance4", "--allow-localsizeid"),
        ];
        let present = flags.into_iter().filter(|(feature, _)| self.has_feature(feature)).map(|(_, flag)| flag);
        ["--target-env", environment].into_iter().chain(present).collect()
    }

    /// The sizes that a pipeline's subgroups may have, if it can have the `wanted` one.
    pub fn subgroup_sizes(
        &self,
        index: &Index,
        wanted: Option<u32>,
        enabled: &mut Enabled,
    ) -> Result<Vec<u32>, String> {
        let control = &self.size_control;
        let range = kerf_webgpu::subgroup_sizes_between(control.min_subgroup_size, control.max_subgroup_size);
        let Some(wanted) = wanted else {
            // From SPIR-V 1.6 on, the driver picks.
            let may_vary = index.module.version() >= (1, 6) && !range.is_empty();
            return Ok(if may_vary { range } else { vec![self.subgroups.subgroup_size] });
        };
        if !self.can_set_subgroup_size() {
            let is_fixed = range == [wanted] || range.is_empty() && self.subgroups.subgroup_size == wanted;
            return is_fixed.then(|| vec![wanted]).ok_or("the device cannot be told a subgroup size".into());
        }
        if !range.contains(&wanted) {
            let sizes: Vec<String> = range.iter().map(u32::to_string).collect();
            return Err(format!("the device has subgroups of {}, and not of {wanted}", sizes.join(" or ")));
        }
        let most = control.max_compute_workgroup_subgroups;
        let invocations = index.workgroup_size().into_iter().flatten().fold(1, u32::saturating_mul);
        if invocations.div_ceil(wanted) > most {
            return Err(format!("a workgroup may have {most} subgroups, and this one has {invocations} invocations"));
        }
        self.enable_feature("subgroup_size_control", enabled).map(|()| vec![wanted])
    }

    pub fn can_set_subgroup_size(&self) -> bool {
        self.has_feature("subgroup_size_control")
            && self.size_control.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE)
    }

    pub fn format(&self, format: TexelFormat) -> vk::Format {
        // SAFETY: nothing is destroyed.
        let raw = unsafe { self.adapter.as_hal::<Vulkan>() }.expect("`of` made sure that it is Vulkan's");
        raw.texture_format_as_raw(kerf_webgpu::texture_format(format))
    }
}

fn prerequisite(extension: &CStr) -> Option<Home> {
    let (name, core) = match extension {
        name if name == ext::shader_atomic_float2::NAME => (Some(ext::shader_atomic_float::NAME), None),
        name if name == khr::shader_quad_control::NAME => (Some(khr::shader_maximal_reconvergence::NAME), None),
        name if name == khr::spirv_1_4::NAME || name == khr::shader_float_controls2::NAME => {
            (Some(khr::shader_float_controls::NAME), Some(2))
        }
        _ => return None,
    };
    Some(Home { core, extension: name })
}

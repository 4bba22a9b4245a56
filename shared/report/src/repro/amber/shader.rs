//! A module as a script declares it, and the features that Amber must turn on for it.

/// Capabilities, each with Amber's name for its feature, and the extension that Amber asks for beside that.
const FEATURES: [(&str, &str, &str); 18] = [
    ("Float64", "shaderFloat64", ""),
    ("Int64", "shaderInt64", ""),
    ("Int16", "shaderInt16", ""),
    ("StorageImageExtendedFormats", "shaderStorageImageExtendedFormats", ""),
    ("StorageImageReadWithoutFormat", "shaderStorageImageReadWithoutFormat", ""),
    ("StorageImageWriteWithoutFormat", "shaderStorageImageWriteWithoutFormat", ""),
    ("Float16", "Float16Int8Features.shaderFloat16", "VK_KHR_shader_float16_int8"),
    ("Int8", "Float16Int8Features.shaderInt8", "VK_KHR_shader_float16_int8"),
    ("StorageBuffer16BitAccess", "Storage16BitFeatures.storageBuffer16BitAccess", "VK_KHR_16bit_storage"),
    (
        "UniformAndStorageBuffer16BitAccess",
        "Storage16BitFeatures.uniformAndStorageBuffer16BitAccess",
        "VK_KHR_16bit_storage",
    ),
    ("StoragePushConstant16", "Storage16BitFeatures.storagePushConstant16", "VK_KHR_16bit_storage"),
    ("StorageBuffer8BitAccess", "Storage8BitFeatures.storageBuffer8BitAccess", "VK_KHR_8bit_storage"),
    (
        "UniformAndStorageBuffer8BitAccess",
        "Storage8BitFeatures.uniformAndStorageBuffer8BitAccess",
        "VK_KHR_8bit_storage",
    ),
    ("StoragePushConstant8", "Storage8BitFeatures.storagePushConstant8", "VK_KHR_8bit_storage"),
    ("VariablePointers", "VariablePointerFeatures.variablePointers", "VK_KHR_variable_pointers"),
    (
        "VariablePointersStorageBuffer",
        "VariablePointerFeatures.variablePointersStorageBuffer",
        "VK_KHR_variable_pointers",
    ),
    ("VulkanMemoryModel", "VulkanMemoryModelFeatures.vulkanMemoryModel", "VK_KHR_vulkan_memory_model"),
    (
        "VulkanMemoryModelDeviceScope",
        "VulkanMemoryModelFeatures.vulkanMemoryModelDeviceScope",
        "VK_KHR_vulkan_memory_model",
    ),
];

pub struct Shader {
    code: String,
    pub minor_version: u8,
    pub needs: Vec<String>,
    /// Whether its sampled images come with samplers, as GLSL's `sampler2D` do.
    pub has_sampled_images: bool,
}

impl Shader {
    pub fn new(bytes: &[u8]) -> Result<Self, String> {
        let module = kerf_spirv::Module::load(bytes).map_err(|error| error.message)?;
        let lines: Vec<String> = module.instructions().iter().map(ToString::to_string).collect();
        let declares = |op: &str| lines.iter().any(|line| line.split(' ').nth(2) == Some(op));
        if declares("OpTypeSampler") {
            return Err("the shader has a sampler of its own".into());
        }
        let has = |capability: &str| lines.iter().any(|line| line.strip_prefix("OpCapability ") == Some(capability));
        let needs =
            FEATURES.iter().filter(|(it, ..)| has(it)).flat_map(|(_, feature, extension)| needs(feature, extension));
        let code = lines.iter().map(|line| harmless(line) + "\n").collect();
        let (minor_version, has_sampled_images) = (module.version().1, declares("OpTypeSampledImage"));
        Ok(Self { code, minor_version, needs: needs.collect(), has_sampled_images })
    }

    pub fn declaration(&self, index: usize) -> String {
        let Self { code, minor_version, .. } = self;
        format!("SHADER compute shader{index} SPIRV-ASM TARGET_ENV spv1.{minor_version}\n{code}END")
    }
}

pub fn needs(feature: &str, extension: &str) -> Vec<String> {
    let mut lines = vec![format!("DEVICE_FEATURE {feature}")];
    if !extension.is_empty() {
        lines.push(format!("DEVICE_EXTENSION {extension}"));
        lines.push("INSTANCE_EXTENSION VK_KHR_get_physical_device_properties2".into());
    }
    lines
}

/// Changes only strings, which are names and quoted sources. Amber ends a shader at the first `END`, even inside one,
/// and a string's lines could pass for the script's or for directives.
pub fn harmless(text: &str) -> String {
    text.replace(|letter| !matches!(letter, ' '..='~'), " ").replace("END", "End").replace("kerf:", "kerf;")
}

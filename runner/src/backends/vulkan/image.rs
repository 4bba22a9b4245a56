//! Images: whether the device has one of a kind, and making it.

use super::device::{Held, failed};
use super::offer::Offer;
use crate::backends::vendor::Failure;
use ash::vk;
use kerf_model::{Dimension, Texture};
use kerf_spirv::Instruction;
use kerf_translate::spirv::Index;
use rspirv::spirv::{Capability, ImageFormat, Op};

const TRANSFERS: vk::ImageUsageFlags = vk::ImageUsageFlags::from_raw(
    vk::ImageUsageFlags::TRANSFER_SRC.as_raw() | vk::ImageUsageFlags::TRANSFER_DST.as_raw(),
);

/// Always in the general layout.
pub struct Image {
    pub raw: vk::Image,
    pub view: vk::ImageView,
    pub range: vk::ImageSubresourceRange,
    /// All of it, to or from tight texels.
    pub copy: vk::BufferImageCopy,
}

struct Shape {
    ty: vk::ImageType,
    view: vk::ImageViewType,
    extent: vk::Extent3D,
    layers: u32,
}

fn shape(texture: &Texture) -> Shape {
    let [width, height, third] = texture.size;
    let (ty, view, depth, layers) = match texture.dimension {
        Dimension::One => (vk::ImageType::TYPE_1D, vk::ImageViewType::TYPE_1D, third, 1),
        Dimension::Two => (vk::ImageType::TYPE_2D, vk::ImageViewType::TYPE_2D, third, 1),
        Dimension::Layers => (vk::ImageType::TYPE_2D, vk::ImageViewType::TYPE_2D_ARRAY, 1, third),
        Dimension::Three => (vk::ImageType::TYPE_3D, vk::ImageViewType::TYPE_3D, third, 1),
    };
    Shape { ty, view, extent: vk::Extent3D { width, height, depth }, layers }
}

/// Whether the device can bind the texture to a variable of the `declared` type.
pub fn check(texture: &Texture, declared: &Instruction, index: &Index, offer: &Offer) -> Result<(), String> {
    let (Shape { ty, extent, layers, .. }, format) = (shape(texture), offer.format(texture.format));
    let is_storage = declared.word(5) == Some(2);
    let (usage, kind) =
        if is_storage { (vk::ImageUsageFlags::STORAGE, "storage") } else { (vk::ImageUsageFlags::SAMPLED, "sampled") };
    let (tiling, flags) = (vk::ImageTiling::OPTIMAL, vk::ImageCreateFlags::empty());
    // SAFETY: the physical device is this instance's.
    let most = unsafe {
        offer.instance.get_physical_device_image_format_properties(
            offer.physical,
            format,
            ty,
            tiling,
            usage | TRANSFERS,
            flags,
        )
    };
    let most = most.map_err(|_| format!("the device has no {kind} images of {}", texture.format))?;
    let sizes = |extent: vk::Extent3D, layers| [extent.width, extent.height, extent.depth, layers];
    if sizes(extent, layers)
        .into_iter()
        .zip(sizes(most.max_extent, most.max_array_layers))
        .any(|(own, most)| own > most)
    {
        return Err(format!("the device has no images as large as {:?}", texture.size));
    }
    if is_storage && declared.word(6) == Some(ImageFormat::Unknown as u32) && offer.minor_version >= 3 {
        check_without_format(texture, index, offer)?;
    }
    Ok(())
}

/// From Vulkan 1.3 on, each format says for itself whether a shader may leave it unnamed.
fn check_without_format(texture: &Texture, index: &Index, offer: &Offer) -> Result<(), String> {
    use vk::FormatFeatureFlags2 as Flags;
    let mut offered = vk::FormatProperties3::default();
    let mut chain = vk::FormatProperties2::default().push_next(&mut offered);
    // SAFETY: a device of Vulkan 1.3 knows the chain.
    unsafe {
        offer.instance.get_physical_device_format_properties2(offer.physical, offer.format(texture.format), &mut chain)
    };
    for (capability, flag, verb) in [
        (Capability::StorageImageReadWithoutFormat, Flags::STORAGE_READ_WITHOUT_FORMAT, "read"),
        (Capability::StorageImageWriteWithoutFormat, Flags::STORAGE_WRITE_WITHOUT_FORMAT, "write"),
    ] {
        let is_declared = index.all(Op::Capability).any(|it| it.word(0) == Some(capability as u32));
        if is_declared && !offered.optimal_tiling_features.contains(flag) {
            return Err(format!("the device cannot {verb} {} unless the kernel names the format", texture.format));
        }
    }
    Ok(())
}

impl Image {
    /// [`check`] must have passed for each usage.
    pub fn new(held: &mut Held, texture: &Texture, usage: vk::ImageUsageFlags) -> Result<Self, Failure> {
        let (Shape { ty, view, extent, layers }, format) = (shape(texture), held.offer.format(texture.format));
        let (device, aspect_mask) = (&held.device.raw, vk::ImageAspectFlags::COLOR);
        let info = vk::ImageCreateInfo::default()
            .image_type(ty)
            .format(format)
            .extent(extent)
            .mip_levels(1)
            .array_layers(layers)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage | TRANSFERS);
        let range =
            vk::ImageSubresourceRange { aspect_mask, level_count: 1, layer_count: layers, ..Default::default() };
        let image_subresource = vk::ImageSubresourceLayers { aspect_mask, layer_count: layers, ..Default::default() };
        let copy = vk::BufferImageCopy { image_subresource, image_extent: extent, ..Default::default() };
        // SAFETY: the device has such images, and the memory is as it asks.
        unsafe {
            let raw = held.keep(device.create_image(&info, None), ash::Device::destroy_image)?;
            let memory = held.allocate(device.get_image_memory_requirements(raw), false)?;
            device.bind_image_memory(raw, memory, 0).map_err(failed("allocating an image"))?;
            let info =
                vk::ImageViewCreateInfo::default().image(raw).view_type(view).format(format).subresource_range(range);
            let view = held.keep(device.create_image_view(&info, None), ash::Device::destroy_image_view)?;
            Ok(Self { raw, view, range, copy })
        }
    }
}

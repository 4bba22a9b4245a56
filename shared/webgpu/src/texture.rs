//! Textures: what the device can do with a format, and the way to the device and back.

use crate::{Failure, Gpu};
use kerf_model::{Buffer, Dimension, Scalar, Stage, Status, TexelFormat, Texture, TextureAccess};
use wgpu::{Features, StorageTextureAccess, TextureFormat, TextureFormatFeatureFlags as Flags, TextureUsages};

/// Without the first, a native device is held to what WebGPU guarantees.
pub const FEATURES: Features = Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES
    .union(Features::TEXTURE_FORMAT_16BIT_NORM)
    .union(Features::BGRA8UNORM_STORAGE);

pub fn texture_format(format: TexelFormat) -> TextureFormat {
    use TextureFormat::*;
    let [one, two, four] = match (format.stored, format.normalized) {
        _ if format.swapped => return Bgra8Unorm,
        (Scalar::U8, true) => [R8Unorm, Rg8Unorm, Rgba8Unorm],
        (Scalar::I8, true) => [R8Snorm, Rg8Snorm, Rgba8Snorm],
        (Scalar::U16, true) => [R16Unorm, Rg16Unorm, Rgba16Unorm],
        (Scalar::I16, true) => [R16Snorm, Rg16Snorm, Rgba16Snorm],
        (Scalar::U8, _) => [R8Uint, Rg8Uint, Rgba8Uint],
        (Scalar::I8, _) => [R8Sint, Rg8Sint, Rgba8Sint],
        (Scalar::U16, _) => [R16Uint, Rg16Uint, Rgba16Uint],
        (Scalar::I16, _) => [R16Sint, Rg16Sint, Rgba16Sint],
        (Scalar::F16, _) => [R16Float, Rg16Float, Rgba16Float],
        (Scalar::U32, _) => [R32Uint, Rg32Uint, Rgba32Uint],
        (Scalar::I32, _) => [R32Sint, Rg32Sint, Rgba32Sint],
        _ => [R32Float, Rg32Float, Rgba32Float],
    };
    match format.channels {
        1 => one,
        2 => two,
        _ => four,
    }
}

fn storage_access(texture: &Texture) -> Option<StorageTextureAccess> {
    match texture.access {
        TextureAccess::Sampled => None,
        TextureAccess::Read => Some(StorageTextureAccess::ReadOnly),
        TextureAccess::Write => Some(StorageTextureAccess::WriteOnly),
        TextureAccess::ReadWrite => Some(StorageTextureAccess::ReadWrite),
    }
}

fn view_dimension(texture: &Texture) -> wgpu::TextureViewDimension {
    match texture.dimension {
        Dimension::One => wgpu::TextureViewDimension::D1,
        Dimension::Two => wgpu::TextureViewDimension::D2,
        Dimension::Layers => wgpu::TextureViewDimension::D2Array,
        Dimension::Three => wgpu::TextureViewDimension::D3,
    }
}

pub fn binding_type(texture: &Texture) -> wgpu::BindingType {
    let view_dimension = view_dimension(texture);
    if let Some(access) = storage_access(texture) {
        return wgpu::BindingType::StorageTexture { access, format: texture_format(texture.format), view_dimension };
    }
    let sample_type = match texture.format.channel() {
        Scalar::U32 => wgpu::TextureSampleType::Uint,
        Scalar::I32 => wgpu::TextureSampleType::Sint,
        // This takes every float format, and no case has a sampler to filter with.
        _ => wgpu::TextureSampleType::Float { filterable: false },
    };
    wgpu::BindingType::Texture { sample_type, view_dimension, multisampled: false }
}

fn row_bytes(texture: &Texture) -> u32 {
    texture.size[0].saturating_mul(texture.format.texel_bytes() as u32)
}

/// A copy into a buffer pads each row.
fn padded_row_bytes(texture: &Texture) -> u32 {
    row_bytes(texture).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT)
}

fn data_layout(texture: &Texture, row_bytes: u32) -> wgpu::TexelCopyBufferLayout {
    wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(row_bytes), rows_per_image: Some(texture.size[1]) }
}

pub fn readback_bytes(texture: &Texture) -> u64 {
    u64::from(padded_row_bytes(texture)) * u64::from(texture.size[1]) * u64::from(texture.size[2])
}

pub fn read_back(encoder: &mut wgpu::CommandEncoder, texture: &Texture, from: &wgpu::Texture, to: &wgpu::Buffer) {
    let layout = data_layout(texture, padded_row_bytes(texture));
    encoder.copy_texture_to_buffer(from.as_image_copy(), wgpu::TexelCopyBufferInfo { buffer: to, layout }, from.size());
}

pub fn without_padding(texture: &Texture, read: &[u8]) -> Vec<u8> {
    let rows = read.chunks(padded_row_bytes(texture) as usize).map(|row| &row[..row_bytes(texture) as usize]);
    rows.collect::<Vec<_>>().concat()
}

impl Gpu {
    /// Comes before the compile, since a compiler would refuse the kernel for the same lack.
    pub(crate) fn check_texture(&self, name: &str, texture: &Texture) -> Result<(), Failure> {
        let (format, features) = (texture_format(texture.format), self.device.features());
        let offered = match features.contains(Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES) {
            true => self.adapter.get_texture_format_features(format),
            false => format.guaranteed_format_features(features),
        };
        let (is_offered, kind) = match texture.access {
            TextureAccess::Sampled => (offered.allowed_usages.contains(TextureUsages::TEXTURE_BINDING), "sampled"),
            TextureAccess::Read => (offered.flags.contains(Flags::STORAGE_READ_ONLY), "read-only storage"),
            TextureAccess::Write => (offered.flags.contains(Flags::STORAGE_WRITE_ONLY), "write-only storage"),
            TextureAccess::ReadWrite => (offered.flags.contains(Flags::STORAGE_READ_WRITE), "read-write storage"),
        };
        if is_offered && features.contains(format.required_features()) {
            return Ok(());
        }
        let message = format!("the device has no {kind} textures of {}, which `{name}` is", texture.format);
        Err(Failure::new(Status::Unsupported, Stage::Start, message))
    }

    pub(crate) fn upload_texture(&self, buffer: &Buffer, texture: &Texture) -> (wgpu::Texture, wgpu::TextureView) {
        let ([width, height, depth_or_array_layers], dimension) = (texture.size, view_dimension(texture));
        let size = wgpu::Extent3d { width, height, depth_or_array_layers };
        let usage = storage_access(texture).map_or(TextureUsages::TEXTURE_BINDING, |_| TextureUsages::STORAGE_BINDING);
        let uploaded = self.device.create_texture(&wgpu::TextureDescriptor {
            label: Some(&buffer.name),
            size,
            mip_level_count: 1,
            sample_count: 1,
            dimension: dimension.compatible_texture_dimension(),
            format: texture_format(texture.format),
            usage: usage | TextureUsages::COPY_SRC | TextureUsages::COPY_DST,
            view_formats: &[],
            texture_binding_view_dimension: Some(dimension),
        });
        self.queue.write_texture(
            uploaded.as_image_copy(),
            &buffer.bytes,
            data_layout(texture, row_bytes(texture)),
            size,
        );
        let view =
            uploaded.create_view(&wgpu::TextureViewDescriptor { dimension: Some(dimension), ..Default::default() });
        (uploaded, view)
    }
}

//! A Cargo project, for wgpu and naga.

use super::expected::Expected;
use super::subject::Subject;
use super::{File, spell};
use crate::quote::wrapped;
use kerf_model::{Buffer, Dimension, Pass, Scalar, Space, TargetKind, TexelFormat, Texture, TextureAccess};
use kerf_translate::{NAGA, without_subgroups_extension};

pub fn write(subject: &Subject) -> Result<Vec<File>, String> {
    let (job, options) = (subject.job, subject.options());
    let backends = match subject.own_culprit().map(|culprit| culprit.target.kind) {
        Some(TargetKind::Vulkan) => "VULKAN",
        Some(TargetKind::Metal) => "METAL",
        Some(TargetKind::Dx12) => "DX12",
        _ => "PRIMARY",
    };
    let resources: Vec<String> = job.buffers.iter().zip(&subject.expected).map(|it| resource(subject, it)).collect();
    // `{:?}` writes a string as Rust's own literal.
    let pass = |Pass { entry, workgroups, buffers, .. }: &Pass| {
        format!("    Pass {{ entry: {entry:?}, workgroups: {workgroups:?}, resources: &{buffers:?} }},")
    };
    let constants = job.constants.iter().map(|constant| format!("({:?}, {:?})", constant.key(), constant.value()));
    let values = subject
        .values("//")
        // The two are released together.
        .text("version", NAGA.trim_start_matches("naga "))
        .text("backends", backends)
        .text("constants", constants.collect::<Vec<_>>().join(", "))
        .text("resources", resources.join("\n"))
        .text("passes", job.passes.iter().map(pass).collect::<Vec<_>>().join("\n"))
        .text("zeroes", !options.nozero)
        .switch("unchecked", options.unchecked)
        .switch("immediates", job.buffers.iter().any(|buffer| buffer.space == Space::Immediate));
    Ok(vec![
        File::new("src/main.rs", values.fill(include_str!("../../templates/main.rs.in"))),
        File::new("src/check.rs", values.fill(include_str!("../../templates/check.rs.in"))),
        File::new("src/shader.wgsl", without_subgroups_extension(&job.source)),
        File::new("Cargo.toml", values.fill(include_str!("../../templates/Cargo.toml.in"))),
    ])
}

fn resource(subject: &Subject, (buffer, expected): (&Buffer, &Expected)) -> String {
    let Buffer { name, slot, space, bytes, texture } = buffer;
    let list = |text: String| format!("\"{}\"", wrapped(&text).join("\n            "));
    let ty = match (texture, space) {
        (Some(texture), _) => format!("Some({})", texture_type(texture)),
        (_, Space::Immediate) => "None".into(),
        (_, Space::Uniform) => "buffer(BufferBindingType::Uniform)".into(),
        _ => format!("buffer(BufferBindingType::Storage {{ read_only: {} }})", *space == Space::ReadOnly),
    };
    let mut fields = vec![
        format!("name: {name:?}, group: {}, binding: {}", slot.group, slot.binding),
        format!("ty: {ty}"),
        format!("size: {}, words: {}", bytes.len(), list(spell::words(bytes))),
        format!("expected: {}", list(spell::expected(expected))),
    ];
    let optional =
        |name, value: Option<String>| format!("{name}: {}", value.map_or("None".into(), |it| format!("Some({it})")));
    if subject.has_textures() {
        let describe = |it: Texture| format!("({}, {}, {:?})", format(it.format), view(it.dimension), it.size);
        fields.push(optional("texture", texture.map(describe)));
    }
    if subject.has_nmse() {
        fields.push(format!("nmse: {:?}", expected.nmse));
    }
    if subject.has_unordered() {
        let unordered = expected.unordered.as_ref();
        fields
            .push(format!("unordered: {:?}", unordered.map(|it| (it.offset, it.stride, it.count, spell::fields(it)))));
    }
    format!("    Resource {{\n        {},\n    }},", fields.join(",\n        "))
}

/// wgpu writes WebGPU's `rgba8unorm` as `Rgba8Unorm`.
fn format(format: TexelFormat) -> String {
    let name = format.to_string();
    let (channels, kind) = name.split_at(1 + name.rfind(|letter: char| letter.is_ascii_digit()).unwrap_or(0));
    let capitalised = |word: &str| word[..1].to_uppercase() + &word[1..];
    format!("TextureFormat::{}{}", capitalised(channels), capitalised(kind))
}

fn view(dimension: Dimension) -> &'static str {
    match dimension {
        Dimension::One => "TextureViewDimension::D1",
        Dimension::Two => "TextureViewDimension::D2",
        Dimension::Layers => "TextureViewDimension::D2Array",
        Dimension::Three => "TextureViewDimension::D3",
    }
}

fn texture_type(texture: &Texture) -> String {
    let storage = |access: &str| {
        format!("StorageTexture {{ access: StorageTextureAccess::{access}, format: {}", format(texture.format))
    };
    let sampled = |ty: &str| format!("Texture {{ sample_type: TextureSampleType::{ty}, multisampled: false");
    let start = match (texture.access, texture.format.channel()) {
        (TextureAccess::Read, _) => storage("ReadOnly"),
        (TextureAccess::Write, _) => storage("WriteOnly"),
        (TextureAccess::ReadWrite, _) => storage("ReadWrite"),
        (_, Scalar::U32) => sampled("Uint"),
        (_, Scalar::I32) => sampled("Sint"),
        _ => sampled("Float { filterable: false }"),
    };
    format!("BindingType::{start}, view_dimension: {} }}", view(texture.dimension))
}

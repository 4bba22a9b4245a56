//! One HTML file, for the browser's WebGPU.

use super::expected::Expected;
use super::subject::Subject;
use super::{File, spell};
use crate::quote::{js_string, wrapped};
use kerf_model::{Buffer, Dimension, Pass, Scalar, Space, Texture, TextureAccess};
use kerf_translate::without_subgroups_extension;

pub fn write(subject: &Subject) -> Result<Vec<File>, String> {
    let job = subject.job;
    if job.buffers.iter().any(|buffer| buffer.space == Space::Immediate) {
        return Err("the kernel has immediates, which kerf gives only to wgpu".into());
    }
    // naga asks for no such directive, so kernels that were written for wgpu lack it.
    let lacks_enable = subject.finding.plan.uses_subgroups && without_subgroups_extension(&job.source) == job.source;
    let source = format!("{}{}", if lacks_enable { "enable subgroups; " } else { "" }, job.source);
    let resources: Vec<String> = job.buffers.iter().zip(&subject.expected).map(resource).collect();
    let pass = |Pass { entry, workgroups, buffers, .. }: &Pass| {
        format!("  {{ entryPoint: {}, workgroups: {workgroups:?}, resources: {buffers:?} }},", js_string(entry))
    };
    let constants = job.constants.iter().map(|it| format!("[{}]: {:?}", js_string(&it.key()), it.value()));
    let values = subject
        .values("//")
        .text("kernel", js_string(&source))
        .text("constants", constants.collect::<Vec<_>>().join(", "))
        .text("resources", resources.join("\n"))
        .text("passes", job.passes.iter().map(pass).collect::<Vec<_>>().join("\n"));
    Ok(vec![File::new("repro.html", values.fill(include_str!("../../templates/repro.html.in")))])
}

fn resource((buffer, expected): (&Buffer, &Expected)) -> String {
    let Buffer { name, slot, space, bytes, texture } = buffer;
    let list = |text: String| js_string(&wrapped(&text).join("\n      "));
    let kind = match space {
        Space::Uniform => "uniform",
        Space::ReadWrite => "storage",
        _ => "read-only-storage",
    };
    let mut fields = vec![
        format!("name: {}, group: {}, binding: {}", js_string(name), slot.group, slot.binding),
        texture.as_ref().map_or(format!("layout: {{ buffer: {{ type: \"{kind}\" }} }}"), texture_fields),
        format!("size: {}, words: {}", bytes.len(), list(spell::words(bytes))),
    ];
    fields.extend((!expected.numbers.is_empty()).then(|| format!("expected: {}", list(spell::expected(expected)))));
    fields.extend(expected.nmse.map(|most| format!("nmse: {most:?}")));
    fields.extend(expected.unordered.as_ref().map(|it| {
        let (offset, stride, count, fields) = (it.offset, it.stride, it.count, spell::fields(it));
        format!("unordered: {{ offset: {offset}, stride: {stride}, count: {count}, fields: \"{fields}\" }}")
    }));
    format!("  {{\n    {},\n  }},", fields.join(",\n    "))
}

fn texture_fields(&Texture { dimension, access, format, size }: &Texture) -> String {
    let view = match dimension {
        Dimension::One => "1d",
        Dimension::Two => "2d",
        Dimension::Layers => "2d-array",
        Dimension::Three => "3d",
    };
    let storage = |access: &str| format!("storageTexture: {{ access: \"{access}\", format: \"{format}\"");
    let layout = match (access, format.channel()) {
        (TextureAccess::Read, _) => storage("read-only"),
        (TextureAccess::Write, _) => storage("write-only"),
        (TextureAccess::ReadWrite, _) => storage("read-write"),
        (_, Scalar::U32) => "texture: { sampleType: \"uint\"".into(),
        (_, Scalar::I32) => "texture: { sampleType: \"sint\"".into(),
        _ => "texture: { sampleType: \"unfilterable-float\"".into(),
    };
    format!(
        "layout: {{ {layout}, viewDimension: \"{view}\" }} }},\n    \
         texture: {{ format: \"{format}\", view: \"{view}\", extent: {size:?} }}"
    )
}

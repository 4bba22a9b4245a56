//! What the reader tells of a module.

use kerf_model::{Space, Type};
use kerf_reference::read_wgsl;

#[test]
fn layout_follows_alignment_and_size() {
    let kernel = read_wgsl(
        "enable f16; @group(0) @binding(0) var<storage> b: Outer; alias Half = vec3h;
        struct Outer { a: f16, b: Half, c: mat3x3f, @size(20) d: u32, @align(32) e: Inner, f: array<vec3u> }
        struct Inner { a: vec2f, b: u32 }",
    )
    .unwrap();
    let ty = &kernel.interface().resources[0].ty;
    let Type::Struct { members, size, .. } = ty else { panic!("{ty}") };
    assert_eq!(members.iter().map(|member| member.offset).collect::<Vec<_>>(), [0, 8, 16, 64, 96, 112]);
    assert_eq!((*size, ty.runtime_array()), (128, Some((112, 16))));
}

#[test]
fn an_entry_lists_what_it_reaches() {
    let source = "@compute @workgroup_size(width) fn plain() { helper(); w[0] = 1; }
        fn helper() { late = early; }
        @compute @workgroup_size(1) fn textured() { late = u32(textureSampleLevel(image, filter_, vec2(0), 0).x); }
        @group(0) @binding(1) var<storage, read_write> late: u32;
        var<immediate> early: u32;
        @group(0) @binding(2) var image: texture_2d<f32>;
        @group(0) @binding(3) var filter_: sampler;
        var<workgroup> w: array<u32, length>;
        override unused = 1.0; @id(7) override length: u32; override width = 4;";
    let kernel = read_wgsl(source).unwrap();
    let interface = kernel.interface();
    let spaces: Vec<_> = interface.resources.iter().map(|resource| resource.space).collect();
    assert_eq!(spaces, [Space::ReadWrite, Space::Immediate, Space::ReadOnly]);
    assert_eq!((interface.overrides[1].id, interface.overrides[1].has_default), (Some(7), false));
    let [plain, textured] = &interface.entries[..] else { panic!("{interface:?}") };
    assert_eq!((&plain.resources[..], &plain.overrides[..], plain.may_vary), (&[0, 1][..], &[1, 2][..], false));
    assert_eq!((&source[plain.span.range()], &plain.other_resource), ("plain", &None));
    assert_eq!((textured.other_resource.as_ref().unwrap().0.as_str(), textured.may_vary), ("filter_", true));
}

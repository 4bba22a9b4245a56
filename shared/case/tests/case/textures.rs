//! The `texture` directive, and default textures.

use crate::*;

const KERNEL: &str = "
@group(0) @binding(0) var source: texture_2d<f32>;
@group(0) @binding(1) var counts: texture_storage_2d<r32uint, write>;
@compute @workgroup_size(8, 4) fn main() { textureStore(counts, vec2(0), vec4u(textureLoad(source, vec2(0), 0))); }
";

fn texture_plan(sets: &[&str]) -> Result<Plan, CaseError> {
    try_plan(KERNEL, sets, &NoFiles)
}

#[test]
fn a_fraction_makes_a_line_what_the_kernel_sees() {
    let plan = texture_plan(&["texture source rg8unorm 2 1 = 0.2 1", "texture source rg8unorm 2 1 = 1 200"]).unwrap();
    assert_eq!(bytes(&plan, "source"), [51, 255, 1, 200]);
}

#[test]
fn default_textures_cover_the_dispatch_and_init_writes_them() {
    let text = format!("// kerf: dispatch 3\n{KERNEL}");
    let bare = try_plan(&text, &[], &NoFiles).unwrap();
    assert_eq!(bare.job.buffers[1].texture.unwrap().size, [24, 16, 1]);
    let written = Case::read(&text, None, &[]).unwrap().with_directives(&NoFiles).unwrap();
    assert!(written.contains("texture source rgba32float 24 16 = random(1536, 1, 0.25..4)"), "{written}");
    assert_eq!(try_plan(&written, &[], &NoFiles).unwrap().job.buffers, bare.job.buffers);
}

#[test]
fn a_texture_that_does_not_fit_the_kernel_is_refused() {
    for (set, cause) in [
        ("texture counts r32sint 1 1", "declares `counts` as r32uint"),
        ("texture source r8uint 1 1", "reads f32"),
        ("texture source r8unorm 1 1 2", "only a width and a height"),
        ("texture source r8unorm 9000 1", "over kerf's limit"),
        ("texture source r8unorm 2 1 = 0.5 2", "must lie from 0 to 1"),
        ("texture counts r32uint 2 2 = 1 2 3", "takes 4 values, not 3"),
    ] {
        let message = texture_plan(&[set]).unwrap_err().diagnostic.message;
        assert!(message.contains(cause), "{set}: {message}");
    }
}

#[test]
fn mutated_texture_lines_never_panic() {
    let words = [
        "source",
        "rgba8snorm",
        "r32uint",
        "0",
        "2",
        "8192",
        "4294967295",
        "=",
        "-0.5",
        "1*16",
        "random(16, 1, -1.0..1)",
        "é",
    ];
    let (mut random, mut opened) = (Random(3), 0);
    for _ in 0..1000 {
        let mut line = ["texture", "source", "rgba8snorm", "2", "2", "=", "0.5*16"];
        line[1 + random.below(6)] = words[random.below(words.len())];
        opened += usize::from(texture_plan(&[&line.join(" ")]).is_ok());
    }
    assert!((50..900).contains(&opened), "{opened}");
}

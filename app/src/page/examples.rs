//! The cases that the page offers.

use crate::messages::Source;

pub struct Example {
    pub title: &'static str,
    text: &'static str,
    file: &'static str,
}

impl Example {
    pub fn source(&self) -> Source {
        Source { text: self.text.into(), extension: self.file.rsplit('.').next().unwrap_or_default().into() }
    }
}

pub fn named(file: &str) -> Example {
    ALL.into_iter().find(|example| example.file == file).expect("a story starts from an example")
}

macro_rules! example {
    ($title:literal, $file:literal) => {
        Example { title: $title, file: $file, text: include_str!(concat!("../../../public/examples/", $file)) }
    };
}

pub const ALL: [Example; 12] = [
    example!("All agree: a histogram", "histogram.wgsl"),
    example!("No directives: particles", "particles.wgsl"),
    example!("A browser's bug: a stale variable", "stale_variable.wgsl"),
    example!("A driver's bug: a loop cut short", "short_loop.wgsl"),
    example!("naga's bug: a folded constant", "folded_constant.wgsl"),
    example!("naga's crash: a pointer argument", "pointer_argument.wgsl"),
    example!("No bug: floats that differ", "legal_floats.wgsl"),
    example!("The kernel's bug: a missing barrier", "missing_barrier.wgsl"),
    example!("Textures: an edge filter", "edges.wgsl"),
    example!("GLSL: a prefix sum", "prefix_sum.comp"),
    example!("Amber: two pipelines", "two_pipelines.amber"),
    example!("To reduce: a ray marcher that crashes naga", "ray_marcher.wgsl"),
];

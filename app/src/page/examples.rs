//! The cases that the page offers.

pub struct Example {
    pub title: &'static str,
    pub text: &'static str,
}

macro_rules! example {
    ($title:literal, $file:literal) => {
        Example { title: $title, text: include_str!(concat!("../../../public/examples/", $file)) }
    };
}

pub const ALL: [Example; 7] = [
    example!("All agree: a histogram", "histogram.wgsl"),
    example!("No directives: particles", "particles.wgsl"),
    example!("A browser's bug: a stale variable", "stale_variable.wgsl"),
    example!("A driver's bug: a loop cut short", "short_loop.wgsl"),
    example!("naga's bug: a folded constant", "folded_constant.wgsl"),
    example!("naga's crash: a pointer argument", "pointer_argument.wgsl"),
    example!("No bug: floats that differ", "legal_floats.wgsl"),
];

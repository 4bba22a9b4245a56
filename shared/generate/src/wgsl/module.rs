//! What stands around the functions: declarations, buffers and their directives.

use super::{INPUTS, Writer, braced};
use crate::Feature;
use std::collections::HashSet;

/// Where conversions to integers turn, saturate or lose bits.
const EXTREMES: [&str; 12] = [
    "0.5",
    "0.99999994",
    "1",
    "255.5",
    "32768",
    "65536",
    "16777216",
    "2147483520",
    "2147483648",
    "4294967040",
    "4294967296",
    "1e20",
];
const EXTREME_HALVES: [&str; 8] = ["0.5", "0.9995", "1", "127.5", "256", "2047", "32768", "65504"];

pub struct Declaration {
    name: String,
    text: String,
    is_buffer: bool,
    /// What follows the name in its `buffer` line. Without one it gets default inputs.
    contents: Option<String>,
}

impl Writer<'_> {
    pub fn declare(&mut self, name: &str, text: String) {
        self.declarations.push(Declaration { name: name.into(), text, is_buffer: false, contents: None });
    }

    pub fn bind(&mut self, name: &str, space: &str, ty: &str, contents: Option<String>) {
        let text = format!("var<{space}> {name}: {ty};");
        self.declarations.push(Declaration { name: name.into(), text, is_buffer: true, contents });
    }

    pub fn edgy_words(&mut self, count: usize) -> String {
        Vec::from_iter((0..count).map(|_| format!("{:#x}", self.dice.edgy(32)))).join(" ")
    }

    pub fn bind_inputs(&mut self) {
        let words = self.edgy_words(INPUTS);
        self.bind("words", "storage", "array<u32>", Some(format!("u32 = {words}")));
        for (usual, extreme, ty, extremes) in
            [("floats", "extremes", "f32", &EXTREMES[..]), ("halves", "extreme_halves", "f16", &EXTREME_HALVES[..])]
        {
            let fractions = [(); INPUTS].map(|()| self.fraction().to_string()).join(" ");
            self.bind(usual, "storage", &format!("array<{ty}>"), Some(format!("{ty} = {fractions}")));
            let signed = [(); INPUTS].map(|()| [self.dice.pick(&["", "-"]), self.dice.pick(extremes)].concat());
            self.bind(extreme, "storage", &format!("array<{ty}>"), Some(format!("{ty} = {}", signed.join(" "))));
        }
    }

    /// With only the declarations that the entry point's `body` leads to.
    pub fn module(&self, body: &str) -> String {
        fn words(text: &str) -> impl Iterator<Item = &str> {
            text.split(|c: char| !c.is_alphanumeric() && c != '_')
        }
        let mut used: HashSet<&str> = words(body).collect();
        // Each names only earlier ones.
        for declaration in self.declarations.iter().rev() {
            if used.contains(declaration.name.as_str()) {
                used.extend(words(&declaration.text));
            }
        }
        let (mut directives, mut code, mut bindings) =
            (format!("// kerf: dispatch {}\n", self.workgroups), String::new(), 0);
        for (feature, name) in [(Feature::F16, "f16"), (Feature::Subgroups, "subgroups")] {
            code.extend(self.has(feature).then(|| format!("enable {name};\n")));
        }
        for Declaration { name, text, is_buffer, contents } in &self.declarations {
            if used.contains(name.as_str()) {
                directives.extend(contents.iter().map(|contents| format!("// kerf: buffer {name} {contents}\n")));
                code.extend(is_buffer.then(|| format!("@group(0) @binding({bindings}) ")));
                code += &format!("{text}\n");
                bindings += usize::from(*is_buffer);
            }
        }
        let head = "fn main(@builtin(local_invocation_index) lane: u32, @builtin(global_invocation_id) global: vec3u)";
        let main = braced(head, &format!("let id = global.x;\n{body}"));
        format!("{directives}{code}\n@compute @workgroup_size({})\n{main}\n", self.workgroup_size)
    }
}

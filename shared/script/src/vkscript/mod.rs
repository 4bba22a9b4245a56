//! VkScript: its sections.

mod test;
mod types;

use crate::error::{Result, ScriptError};
use crate::shader::{self, Code, Place, Shader};
use crate::tokens::{self, Token, Tokens};
use crate::{Dialect, Script};
use kerf_model::Span;
use std::ops::Range;

const GRAPHICS: [&str; 5] = ["vertex", "fragment", "geometry", "tessellation", "indices"];

struct Section<'a> {
    /// What the brackets hold.
    name: Token<'a>,
    body: Range<usize>,
}

pub fn read(source: &str, dialect: Dialect) -> Result<Script> {
    let sections = sections(source)?;
    if let Some(section) = sections.iter().find(|it| GRAPHICS.iter().any(|stage| it.name.text.starts_with(stage))) {
        return Err(ScriptError::not_compute(section.name.span, "graphics"));
    }
    let (mut script, mut tests) = (Script::default(), Vec::new());
    for Section { name, body } in sections {
        let (text, place) = (source[body.clone()].into(), Place::Script(body.start));
        let code = match name.text.split_whitespace().collect::<Vec<_>>()[..] {
            ["comment"] => continue,
            ["require"] => {
                require(Tokens::new(source, body), &mut script)?;
                continue;
            }
            ["test"] => {
                tests.push(Tokens::new(source, body));
                continue;
            }
            ["compute", "shader"] => Code::Glsl(text, place),
            ["compute", "shader", "spirv"] => Code::Assembly(text, place),
            ["compute", "shader", "spirv", "hex"] => Code::Binary(shader::hex(source, body, 1)?),
            ["compute", "shader", "binary"] => Code::Binary(shader::hex(source, body, 4)?),
            _ => return Err(name.error("is not a section such as `[require]`, `[compute shader]` or `[test]`")),
        };
        if !script.shaders.is_empty() {
            return Err(name.unsupported("linking several compute shaders"));
        }
        script.shaders.push(Shader { span: name.span, code, minor_version: None });
    }
    test::read(tests, script, dialect)
}

fn sections(source: &str) -> Result<Vec<Section<'_>>> {
    let mut sections: Vec<Section> = Vec::new();
    for (start, line) in tokens::lines(source) {
        let (span, end) = (Span::from(start..start + line.trim_end().len()), start + line.len());
        // `[[` starts an attribute of GLSL.
        match (line.strip_prefix('[').filter(|rest| !rest.starts_with('[')), sections.last_mut()) {
            (Some(rest), _) => {
                let (name, _) = rest.split_once(']').ok_or_else(|| ScriptError::malformed(span, "`]` must follow"))?;
                sections.push(Section { name: Token { text: name.trim(), span }, body: end..end });
            }
            (None, Some(section)) => section.body.end = end,
            (None, None) if line.trim().is_empty() || line.trim_start().starts_with('#') => {}
            (None, None) => return Err(ScriptError::malformed(span, "a section such as `[test]` must come first")),
        }
    }
    Ok(sections)
}

fn require(mut tokens: Tokens, script: &mut Script) -> Result<()> {
    while let Some(name) = tokens.next_on_any_line() {
        match name.text {
            "fence_timeout" => script.timeout_seconds = Some(f64::from(tokens.count("milliseconds")?) / 1000.0),
            "framebuffer" | "depthstencil" | "fbsize" => drop(tokens.rest_of_line()),
            "vulkan" => {
                let version = tokens.word("a version")?;
                let text = format!("vulkan{}", version.text.split('.').take(2).collect::<Vec<_>>().join("."));
                let minor = shader::minor_version(Token { text: &text, ..version })?;
                script.least_minor_version = script.least_minor_version.max(minor);
            }
            "subgroup_size" => {
                tokens.count("a size")?;
                script.warn(name.span, "this is not applied: each target uses its own size, or its `subgroup=N`");
            }
            _ => script.require(name)?,
        }
        tokens.end_of_line()?;
    }
    Ok(())
}

//! `SHADER` and `VIRTUAL_FILE`.

use super::Reader;
use crate::error::{Result, within};
use crate::shader::{self, Code, Place, Shader};
use crate::tokens::Token;
use kerf_model::limits;

const OTHER_STAGES: &str = "vertex fragment geometry tessellation_evaluation tessellation_control ray_generation \
                            any_hit closest_hit miss intersection callable";

impl<'a> Reader<'a> {
    pub(super) fn virtual_file(&mut self, keyword: Token<'a>) -> Result<()> {
        let path = self.tokens.word("a path")?;
        let text = self.tokens.embedded_text(keyword)?;
        self.virtual_files.declare(path, text)
    }

    pub(super) fn shader(&mut self, keyword: Token<'a>) -> Result<()> {
        let stage = self.tokens.word("a stage such as `compute`")?;
        let is_compute = matches!(stage.text, "compute" | "multi");
        if !is_compute && !OTHER_STAGES.split_whitespace().any(|other| other == stage.text) {
            return Err(stage.error("is not a stage such as `compute`"));
        }
        let (name, language) = (self.tokens.word("a name")?, self.tokens.word("a format such as `GLSL`")?);
        let environment = self.tokens.accept("TARGET_ENV").then(|| self.tokens.word("an environment")).transpose()?;
        let (span, minor_version) = (self.tokens.since(keyword), environment.map(shader::minor_version).transpose()?);
        match language.text {
            "PASSTHROUGH" if !is_compute => return self.shaders.declare(name, None),
            "HLSL" | "OPENCL-C" if is_compute => {
                return Err(language.unsupported(&format!("{} shaders in scripts", language.text)));
            }
            "GLSL" | "SPIRV-ASM" | "SPIRV-HEX" | "SPIRV-BIN" | "HLSL" => {}
            _ => return Err(language.error("is not one of GLSL, SPIRV-ASM, SPIRV-HEX and SPIRV-BIN")),
        }
        let code = if self.tokens.accept("FILE") { self.code_in_file(language) } else { self.code(keyword, language) }?;
        self.shader_bytes += match &code {
            Code::Glsl(text, _) | Code::Assembly(text, _) => text.len(),
            Code::Binary(bytes) => bytes.len(),
        } as u64;
        within(limits::SOURCE_BYTES, self.shader_bytes, span)?;
        self.shaders.declare(name, is_compute.then_some(self.script.shaders.len()))?;
        self.script.shaders.extend(is_compute.then_some(Shader { span, code, minor_version }));
        Ok(())
    }

    fn code(&mut self, keyword: Token, language: Token) -> Result<Code> {
        let range = match self.tokens.accept("VIRTUAL_FILE") {
            true => self.virtual_files.next(&mut self.tokens)?,
            false => self.tokens.embedded_text(keyword)?,
        };
        match language.text {
            "SPIRV-BIN" => Err(language.error("needs `FILE` and a path")),
            "SPIRV-HEX" => shader::hex(self.source, range, 1).map(Code::Binary),
            _ => Ok(text(language, &self.source[range.clone()], Place::Script(range.start))),
        }
    }

    fn code_in_file(&mut self, language: Token) -> Result<Code> {
        let path = self.tokens.word("a path")?;
        let bytes = self.file(path)?;
        within(limits::SOURCE_BYTES, bytes.len() as u64, path.span)?;
        if language.text == "SPIRV-BIN" {
            return Ok(Code::Binary(bytes));
        }
        let source = String::from_utf8_lossy(&bytes);
        let source = source.trim_start_matches('\u{feff}');
        match language.text {
            "SPIRV-HEX" => {
                shader::hex(source, 0..source.len(), 1).map(Code::Binary).map_err(|_| path.error("is not bytes in hex"))
            }
            _ => Ok(text(language, source, Place::File(path.text.into()))),
        }
    }
}

fn text(language: Token, source: &str, place: Place) -> Code {
    if language.text == "SPIRV-ASM" { Code::Assembly(source.into(), place) } else { Code::Glsl(source.into(), place) }
}

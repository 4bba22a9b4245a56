//! AmberScript.

mod buffer;
mod command;
mod pipeline;
mod shader;
mod types;

use crate::error::{Result, ScriptError, within};
use crate::format::Shape;
use crate::script::DECLARATIONS;
use crate::tokens::{self, Token, Tokens};
use crate::{ReadFile, Script};
use kerf_model::limits;
use std::collections::HashMap;
use std::ops::Range;

struct Reader<'a> {
    source: &'a str,
    tokens: Tokens<'a>,
    read_file: ReadFile<'a>,
    /// Of all files read so far.
    file_bytes: u64,
    /// Of all shaders so far. Many can name one file.
    shader_bytes: u64,
    script: Script,
    /// `None` for a shader of another stage.
    shaders: Names<'a, Option<usize>>,
    buffers: Names<'a, usize>,
    pipelines: Names<'a, usize>,
    structs: Names<'a, Shape>,
    virtual_files: Names<'a, Range<usize>>,
}

/// What a script has declared of one kind.
struct Names<'a, T> {
    kind: &'static str,
    known: HashMap<&'a str, T>,
}

impl<'a, T: Clone> Names<'a, T> {
    fn new(kind: &'static str) -> Self {
        Self { kind, known: HashMap::new() }
    }

    fn declare(&mut self, name: Token<'a>, value: T) -> Result<()> {
        match self.known.insert(name.text, value) {
            Some(_) => Err(name.error(format!("is already the name of a {}", self.kind))),
            None => within(DECLARATIONS, self.known.len() as u64, name.span),
        }
    }

    fn get(&self, name: Token) -> Result<T> {
        self.known.get(name.text).cloned().ok_or_else(|| name.error(format!("is not a {} declared above", self.kind)))
    }

    /// What the next word names.
    fn next(&self, tokens: &mut Tokens) -> Result<T> {
        self.get(tokens.word(&format!("the name of a {}", self.kind))?)
    }
}

pub fn read(source: &str, read_file: ReadFile) -> Result<Script> {
    refuse_other_pipelines(source)?;
    let mut reader = Reader {
        source,
        tokens: Tokens::new(source, 0..source.len()),
        read_file,
        file_bytes: 0,
        shader_bytes: 0,
        script: Script::default(),
        shaders: Names::new("shader"),
        buffers: Names::new("buffer"),
        pipelines: Names::new("pipeline"),
        structs: Names::new("struct"),
        virtual_files: Names::new("virtual file"),
    };
    while let Some(keyword) = reader.tokens.next_on_any_line() {
        reader.statement(keyword)?;
        reader.tokens.end_of_line()?;
    }
    Ok(reader.script)
}

/// Comes first, since it explains whatever else such a script has that kerf does not know.
fn refuse_other_pipelines(source: &str) -> Result<()> {
    for (start, line) in tokens::lines(source) {
        let mut words = line.split_whitespace();
        let kind = match (words.next(), words.next()) {
            (Some("PIPELINE"), Some("graphics")) => "graphics",
            (Some("PIPELINE"), Some("ray_tracing" | "raytracing")) => "ray-tracing",
            _ => continue,
        };
        return Err(ScriptError::not_compute((start..start + line.trim_end().len()).into(), kind));
    }
    Ok(())
}

impl<'a> Reader<'a> {
    fn statement(&mut self, keyword: Token<'a>) -> Result<()> {
        match keyword.text {
            "SHADER" => self.shader(keyword),
            "VIRTUAL_FILE" => self.virtual_file(keyword),
            "STRUCT" => self.structure(keyword),
            "BUFFER" => self.buffer(keyword),
            "IMAGE" => self.image(keyword),
            "PIPELINE" | "DERIVE_PIPELINE" => self.pipeline(keyword),
            "REPEAT" => self.repeat(keyword),
            "DEVICE_FEATURE" | "DEVICE_EXTENSION" | "DEVICE_PROPERTY" | "INSTANCE_EXTENSION" => {
                self.tokens.word("a name").and_then(|name| self.script.require(name))
            }
            "SET" => {
                self.tokens.expect("ENGINE_DATA")?;
                self.script.timeout_seconds = Some(f64::from(self.tokens.keyed_count("fence_timeout_ms")?) / 1000.0);
                Ok(())
            }
            // It matters only to a shader that filters.
            "SAMPLER" => self.tokens.word("a name").map(|_| drop(self.tokens.rest_of_line())),
            "ACCELERATION_STRUCTURE" => Err(keyword.unsupported("acceleration structures")),
            _ => self.command(keyword),
        }
    }

    fn file(&mut self, name: Token) -> Result<Vec<u8>> {
        let bytes = (self.read_file)(name.text).map_err(|cause| ScriptError::malformed(name.span, cause))?;
        self.file_bytes += bytes.len() as u64;
        within(limits::BUFFER_BYTES, self.file_bytes, name.span).map(|()| bytes)
    }
}

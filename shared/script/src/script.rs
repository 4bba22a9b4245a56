//! What a script says, in either language.

use crate::error::{Result, ScriptError, within};
use crate::number::Number;
use crate::tokens::{Token, Tokens};
use crate::{Format, Probe, Shader};
use kerf_model::limits::{self, Limit};
use kerf_model::{Diagnostic, Dimension, Slot, Span};
use std::collections::BTreeMap;
use std::rc::Rc;

/// With each `REPEAT` written out.
pub const COMMANDS: Limit = Limit { most: 1 << 18, unit: "commands" };
/// Of each kind: shaders, buffers, pipelines, structs, and the bindings of a pipeline.
pub const DECLARATIONS: Limit = Limit { most: 256, unit: "declarations of one kind" };

#[derive(Clone, Debug, Default)]
pub struct Script {
    pub shaders: Vec<Shader>,
    pub buffers: Vec<Buffer>,
    pub pipelines: Vec<Pipeline>,
    pub commands: Vec<Command>,
    /// The N of the SPIR-V 1.N that its requirements point to, for shaders that name none.
    pub least_minor_version: u8,
    pub timeout_seconds: Option<f64>,
    /// About what it asks for and kerf does not do.
    pub warnings: Vec<Diagnostic>,
}

#[derive(Clone, Debug)]
pub struct Buffer {
    pub name: String,
    pub span: Span,
    /// `None` where the script gives only a size.
    pub format: Option<Rc<Format>>,
    pub size: u64,
    pub image: Option<Image>,
    pub values: Values,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    pub dimension: Dimension,
    pub size: [u32; 3],
}

/// What a buffer starts with. The rest is zeros.
#[derive(Clone, Debug)]
pub enum Values {
    Bytes(Vec<u8>),
    /// A bit pattern for each of the first numbers.
    List(Vec<u64>),
    /// The bit patterns of one element, for all of them.
    Fill(Vec<u64>),
    Series {
        start: Number,
        step: Number,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Pipeline {
    pub span: Span,
    /// An index into [`Script::shaders`].
    pub shader: usize,
    pub entry: String,
    /// The 32 bits of each specialization constant, by its id.
    pub constants: BTreeMap<u32, u32>,
    pub bindings: Vec<Binding>,
}

#[derive(Clone, Copy, Debug)]
pub struct Binding {
    pub span: Span,
    /// An index into [`Script::buffers`], like every `buffer` here.
    pub buffer: usize,
    pub descriptor: Descriptor,
    pub slot: Slot,
    /// The place in an array of descriptors.
    pub element: u32,
    /// The first byte that the shader sees, and how many if not all the rest.
    pub offset: u64,
    pub range: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Descriptor {
    Uniform,
    Storage,
    PushConstant,
    StorageImage,
    SampledImage,
}

#[derive(Clone, Debug)]
pub struct Command {
    pub span: Span,
    pub action: Action,
}

#[derive(Clone, Debug)]
pub enum Action {
    Run {
        pipeline: usize,
        workgroups: [u32; 3],
    },
    Write {
        buffer: usize,
        offset: u64,
        bytes: Vec<u8>,
    },
    /// The buffers have one size.
    Copy {
        from: usize,
        to: usize,
    },
    Probe {
        buffer: usize,
        probe: Rc<Probe>,
    },
    /// Buffers of one format and size are equal, or differ by at most this root mean square.
    Compare {
        buffers: [usize; 2],
        rmse: Option<f64>,
    },
}

impl Buffer {
    /// What it starts with.
    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.size as usize];
        let Some(format) = self.format.as_deref() else { return bytes };
        let count = bytes.len() / format.stride * format.leaves.len();
        match &self.values {
            Values::Bytes(given) => bytes[..given.len()].copy_from_slice(given),
            Values::List(list) => lay_out(format, list.iter().copied(), &mut bytes),
            Values::Fill(element) => {
                let mut one = vec![0; format.stride];
                lay_out(format, element.iter().copied(), &mut one);
                bytes = one.repeat(bytes.len() / format.stride);
            }
            &Values::Series { start, step } => {
                let scalar = format.leaves[0].scalar;
                let next = |number: &Number| match number.integer().zip(step.integer()) {
                    Some((value, step)) if !scalar.is_float() => Some(Number::Integer(value + step)),
                    _ => Some(Number::Float(number.float() + step.float())),
                };
                let series = std::iter::successors(Some(start), next).map_while(|number| number.bits(scalar));
                lay_out(format, series.take(count), &mut bytes);
            }
        }
        bytes
    }
}

pub fn lay_out(format: &Format, values: impl Iterator<Item = u64>, bytes: &mut [u8]) {
    for (index, bits) in values.enumerate() {
        let (offset, scalar) = format.leaf(index);
        scalar.write(bytes, offset as usize, bits);
    }
}

impl Script {
    pub(crate) fn add(&mut self, span: Span, action: Action) -> Result<()> {
        self.commands.push(Command { span, action });
        within(COMMANDS, self.commands.len() as u64, span)
    }

    pub(crate) fn warn(&mut self, span: Span, message: impl Into<String>) {
        self.warnings.push(Diagnostic::warning(message).at(span));
    }

    /// A feature or an extension. Targets take what they need from the module, so few of them matter.
    pub(crate) fn require(&mut self, name: Token) -> Result<()> {
        match name.text {
            "VK_KHR_spirv_1_4" => self.least_minor_version = self.least_minor_version.max(4),
            // Its expectations would count on it, and a driver would get the blame.
            "robustBufferAccess" => return Err(name.unsupported("robust access: what is out of bounds is undefined")),
            _ => {}
        }
        Ok(())
    }

    pub(crate) fn check_sizes(&self) -> Result<()> {
        let mut total = 0u64;
        for buffer in &self.buffers {
            total = total.saturating_add(buffer.size);
            within(limits::BUFFER_BYTES, total, buffer.span)?;
        }
        let mut runs = 0;
        for Command { span, action } in &self.commands {
            match action {
                Action::Run { .. } => {
                    runs += 1;
                    within(limits::PASSES, runs, *span)?;
                }
                Action::Probe { buffer, probe } if probe.end() > self.buffers[*buffer].size => {
                    let Buffer { name, size, .. } = &self.buffers[*buffer];
                    let message = format!("this looks at bytes up to {}, and `{name}` has {size}", probe.end());
                    return Err(ScriptError::malformed(*span, message));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// The three counts of a dispatch.
pub fn workgroups(tokens: &mut Tokens) -> Result<[u32; 3]> {
    let mut counts = [0; 3];
    for count in &mut counts {
        let token = tokens.word("three counts of workgroups")?;
        *count = token.count()?;
        within(limits::WORKGROUPS_PER_AXIS, (*count).into(), token.span)?;
    }
    Ok(counts)
}

//! `PIPELINE` and `DERIVE_PIPELINE`.

use super::{Reader, types};
use crate::error::{Result, within};
use crate::format::Shape;
use crate::script::DECLARATIONS;
use crate::tokens::Token;
use crate::{Binding, Descriptor, Pipeline};
use kerf_model::Slot;

impl<'a> Reader<'a> {
    pub(super) fn pipeline(&mut self, keyword: Token<'a>) -> Result<()> {
        let is_derived = keyword.text == "DERIVE_PIPELINE";
        if !is_derived {
            self.tokens.expect("compute")?;
        }
        let (name, mut pipeline) = (self.tokens.word("a name")?, Pipeline::default());
        if is_derived {
            self.tokens.expect("FROM")?;
            pipeline = self.script.pipelines[self.pipelines.next(&mut self.tokens)?].clone();
        }
        pipeline.span = self.tokens.since(keyword);
        self.tokens.end_of_line()?;
        while let Some(setting) = self.tokens.next_in_block(keyword)? {
            match setting.text {
                "ATTACH" => self.attach(&mut pipeline)?,
                "BIND" => self.bind(setting, &mut pipeline)?,
                "SUBGROUP" => self.subgroup(setting)?,
                "SHADER_OPTIMIZATION" | "COMPILE_OPTIONS" => {
                    self.shaders.next(&mut self.tokens)?;
                    while self.tokens.next_in_block(setting)?.is_some() {}
                    let message = format!("{} is not applied: targets get the shader as it is written", setting.text);
                    self.script.warn(setting.span, message);
                }
                "FRAMEBUFFER_SIZE" => drop(self.tokens.rest_of_line()),
                "SET" => return Err(setting.unsupported("the arguments of OpenCL C kernels in scripts")),
                _ => return Err(setting.error("is not a setting of a compute pipeline")),
            }
            self.tokens.end_of_line()?;
        }
        if pipeline.entry.is_empty() {
            return Err(name.error("has no shader; ATTACH one"));
        }
        self.pipelines.declare(name, self.script.pipelines.len())?;
        self.script.pipelines.push(pipeline);
        Ok(())
    }

    fn attach(&mut self, pipeline: &mut Pipeline) -> Result<()> {
        let name = self.tokens.word("the name of a shader")?;
        let shader = self.shaders.get(name)?.ok_or_else(|| name.error("is not a compute shader"))?;
        // A derived pipeline attaches its parent's shader again to change a part of this.
        if pipeline.entry.is_empty() || pipeline.shader != shader {
            (pipeline.shader, pipeline.entry) = (shader, "main".into());
            pipeline.constants.clear();
        }
        while let Some(option) = self.tokens.next() {
            match option.text {
                "TYPE" => self.tokens.expect("compute")?,
                "ENTRY_POINT" => pipeline.entry = self.tokens.word("a name")?.text.into(),
                "SPECIALIZE" => {
                    let id = self.tokens.count("the id of a constant")?;
                    self.tokens.expect("AS")?;
                    let ty = self.tokens.word("a type")?;
                    let scalar = match types::numbers(ty.text) {
                        Some(Shape::Numbers { scalar, rows: 1, .. }) if scalar.size() == 4 => scalar,
                        _ => return Err(ty.error("is not one of int32, uint32 and float")),
                    };
                    let value = self.tokens.word("a value")?;
                    pipeline.constants.insert(id, value.bits(value.number()?, scalar)? as u32);
                    within(DECLARATIONS, pipeline.constants.len() as u64, option.span)?;
                }
                _ => return Err(option.error("is not one of TYPE, ENTRY_POINT and SPECIALIZE")),
            }
        }
        Ok(())
    }

    fn subgroup(&mut self, keyword: Token) -> Result<()> {
        self.shaders.next(&mut self.tokens)?;
        while let Some(setting) = self.tokens.next_in_block(keyword)? {
            let value = self.tokens.word("a value")?;
            match (setting.text, value.text) {
                ("FULLY_POPULATED" | "VARYING_SIZE", "on" | "off") => {}
                ("FULLY_POPULATED" | "VARYING_SIZE", _) => return Err(value.error("is neither `on` nor `off`")),
                ("REQUIRED_SIZE", "MIN" | "MAX") => {
                    self.script.warn(setting.span, "REQUIRED_SIZE is not applied: each target uses its own size");
                }
                ("REQUIRED_SIZE", _) => {
                    value.count()?;
                    let message = "REQUIRED_SIZE is not applied: each target uses its own size, or its `subgroup=N`";
                    self.script.warn(setting.span, message);
                }
                _ => return Err(setting.error("is not one of FULLY_POPULATED, VARYING_SIZE and REQUIRED_SIZE")),
            }
        }
        Ok(())
    }

    fn bind(&mut self, keyword: Token, pipeline: &mut Pipeline) -> Result<()> {
        let object = self.tokens.word("BUFFER or BUFFER_ARRAY")?;
        match object.text {
            "BUFFER" | "BUFFER_ARRAY" => {}
            // A shader that filters is refused, and no other has a use for a sampler.
            "SAMPLER" | "SAMPLER_ARRAY" => return self.tokens.word("a name").map(|_| drop(self.tokens.rest_of_line())),
            _ => return Err(object.error("is neither BUFFER nor BUFFER_ARRAY")),
        }
        let mut buffers = vec![self.buffers.next(&mut self.tokens)?];
        while object.text == "BUFFER_ARRAY" && self.tokens.peek().is_some_and(|token| token.text != "AS") {
            buffers.push(self.buffers.next(&mut self.tokens)?);
        }
        self.tokens.expect("AS")?;
        let descriptor = descriptor(self.tokens.word("a kind of buffer")?)?;
        if descriptor == Descriptor::SampledImage && self.tokens.accept("SAMPLER") {
            self.tokens.word("the name of a sampler")?;
        }
        let slot = match descriptor {
            Descriptor::PushConstant => Slot::default(),
            _ => {
                Slot { group: self.tokens.keyed_count("DESCRIPTOR_SET")?, binding: self.tokens.keyed_count("BINDING")? }
            }
        };
        let span = self.tokens.since(keyword);
        let binding = |(element, buffer)| Binding { span, buffer, descriptor, slot, element, offset: 0, range: None };
        let mut bindings: Vec<Binding> = (0..).zip(buffers).map(binding).collect();
        while let Some(option) = self.tokens.next() {
            self.binding_option(option, &mut bindings)?;
        }
        let is_pushed = descriptor == Descriptor::PushConstant;
        pipeline.bindings.retain(|old| (old.slot, old.descriptor == Descriptor::PushConstant) != (slot, is_pushed));
        pipeline.bindings.extend(bindings);
        within(DECLARATIONS, pipeline.bindings.len() as u64, span)
    }

    fn binding_option(&mut self, option: Token, bindings: &mut [Binding]) -> Result<()> {
        let is_buffer = matches!(bindings[0].descriptor, Descriptor::Uniform | Descriptor::Storage);
        match option.text {
            "BASE_MIP_LEVEL" if self.tokens.count("a level")? > 0 => return Err(option.unsupported("mip levels")),
            "BASE_MIP_LEVEL" => {}
            "OFFSET" | "DESCRIPTOR_OFFSET" if is_buffer => {
                for binding in bindings {
                    binding.offset += u64::from(self.tokens.count("an offset for each buffer")?);
                }
            }
            "DESCRIPTOR_RANGE" if is_buffer => {
                for binding in bindings {
                    let range = self.tokens.word("a range for each buffer")?;
                    binding.range = (range.text != "-1").then(|| range.count().map(u64::from)).transpose()?;
                }
            }
            _ => return Err(option.error("is not an option of this binding")),
        }
        Ok(())
    }
}

fn descriptor(kind: Token) -> Result<Descriptor> {
    match kind.text {
        "uniform" | "uniform_dynamic" => Ok(Descriptor::Uniform),
        "storage" | "storage_dynamic" => Ok(Descriptor::Storage),
        "push_constant" => Ok(Descriptor::PushConstant),
        "storage_image" => Ok(Descriptor::StorageImage),
        "sampled_image" | "combined_image_sampler" => Ok(Descriptor::SampledImage),
        "uniform_texel_buffer" | "storage_texel_buffer" => Err(kind.unsupported("texel buffers")),
        "color" | "depth_stencil" | "resolve" => Err(kind.unsupported("attachments, which are for graphics pipelines")),
        _ => Err(kind.error("is not a kind of buffer such as `storage`, `uniform` or `push_constant`")),
    }
}

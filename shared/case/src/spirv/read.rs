//! Reads a module, and tells Vulkan's from OpenCL's.

use crate::{Case, CaseError, Fault, Kernel, Options};
use kerf_model::{Diagnostic, Interface, Language, Member, Span, Type, limits};
use kerf_reference::{ReadError, SpirvKernel};
use kerf_spirv::Module;
use std::collections::{HashMap, HashSet};

/// A module for Vulkan.
pub struct Shader {
    pub kernel: SpirvKernel,
    /// The kernel's, with the names that a case knows things by.
    pub interface: Interface,
    /// The module, if a specialization constant can change a layout in it.
    pub(super) specializable: Option<Module>,
}

impl Case {
    pub(crate) fn read_spirv(&mut self, bytes: &[u8], options: &Options) -> Result<(), CaseError> {
        let is_damaged = bytes.contains(&0) && options.extension.is_some_and(|it| it.eq_ignore_ascii_case("spv"));
        let is_binary = kerf_spirv::is_binary(bytes) || is_damaged;
        let module = if is_binary { Module::load(bytes) } else { Module::assemble(&self.outline.job.source) }?;
        let mut for_targets = for_targets(&module);
        if is_binary {
            let disassembly = module.to_string();
            self.text = format!("; kerf: language spirv\n{disassembly}");
            // Text is several times the size of its binary, and a module that is within the limit must run.
            if limits::SOURCE_BYTES.check(disassembly.len() as u64).is_ok() {
                for_targets.spans = spans_in_disassembly(&module, disassembly.len());
                self.outline.job.source = disassembly;
            }
        }
        limits::SOURCE_BYTES.check(for_targets.bytes.len() as u64).map_err(CaseError::malformed)?;
        if module.vulkan_evidence().is_none() {
            self.outline.job.modules = vec![for_targets];
            self.kernel = Kernel::Native(module.exports());
            return Ok(());
        }
        self.outline.job.language = Language::VulkanSpirv;
        self.kernel = Kernel::Vulkan(Box::new(self.add_shader(&module)?));
        self.outline.job.modules = vec![for_targets];
        Ok(())
    }

    /// Reads a module for Vulkan, and makes it the job's next one.
    pub(crate) fn add_shader(&mut self, module: &Module) -> Result<Shader, CaseError> {
        let kernel = kerf_reference::read_spirv(module).map_err(|error| match error {
            // A driver may do anything with invalid SPIR-V, so none is tried on it.
            ReadError::Invalid(diagnostic) => CaseError { fault: Fault::InvalidKernel, diagnostic, remainder: None },
            error => CaseError::of_kernel(error, self.outline.clone()),
        })?;
        if kernel.interface().entries.is_empty() {
            let message = "the module has no `GLCompute` entry point, and kerf runs no graphics pipelines";
            let span = module.vulkan_evidence().and_then(|instruction| instruction.span);
            return Err(self.unsupported(Diagnostic::error(message).at(span)));
        }
        let modules = &mut self.outline.job.modules;
        modules.push(for_targets(module));
        let bytes = modules.iter().map(|module| module.bytes.len() as u64).sum();
        limits::SOURCE_BYTES.check(bytes).map_err(CaseError::malformed)?;
        let specializable = super::specialize::can_change_layout(module).then(|| module.clone());
        Ok(Shader { interface: unwrapped(with_id_names(kernel.interface().clone(), module)), kernel, specializable })
    }
}

fn for_targets(module: &Module) -> kerf_model::Module {
    let spans: Option<Vec<Span>> = module.instructions().iter().map(|instruction| instruction.span).collect();
    kerf_model::Module { bytes: module.bytes(), spans: spans.unwrap_or_default() }
}

/// The instructions end the text, each followed by a line end.
fn spans_in_disassembly(module: &Module, length: usize) -> Vec<Span> {
    let lengths: Vec<usize> = module.instructions().iter().map(|instruction| instruction.to_string().len()).collect();
    let mut next = length - lengths.iter().sum::<usize>() - lengths.len();
    let span = |length: usize| {
        next += length + 1;
        Span::from(next - length - 1..next - 1)
    };
    lengths.into_iter().map(span).collect()
}

/// Moves each instruction's span, or its lack of one, into the case's text.
pub fn place(module: &mut Module, to: impl Fn(Option<Span>) -> Span) {
    let spans: Vec<Span> = module.instructions().iter().map(|instruction| to(instruction.span)).collect();
    module.set_spans(spans);
}

/// naga puts a block's struct into a nameless one, which no directive knows of.
fn unwrapped(mut interface: Interface) -> Interface {
    for resource in &mut interface.resources {
        if let Type::Struct { members, .. } = &resource.ty
            && let [Member { name, offset: 0, ty: inner @ Type::Struct { .. } }] = &members[..]
            && name == "0"
        {
            resource.ty = inner.clone();
        }
    }
    interface
}

/// Hand-written text seldom has an `OpName`, so what has only a number takes the name of its `%id`.
fn with_id_names(mut interface: Interface, module: &Module) -> Interface {
    let named = module.instructions().iter().filter_map(|it| Some((it.span?, module.id_name(it.result?)?)));
    let named: HashMap<Span, &str> = named.collect();
    let resources = interface.resources.iter_mut().map(|resource| (&mut resource.name, resource.span));
    let all: Vec<_> = resources.chain(interface.overrides.iter_mut().map(|it| (&mut it.name, it.span))).collect();
    let mut taken: HashSet<String> = all.iter().map(|(name, _)| (*name).clone()).collect();
    let starts_as_number = |name: &str| name.starts_with(|letter: char| letter.is_ascii_digit());
    for (name, span) in all.into_iter().filter(|(name, _)| starts_as_number(name)) {
        let is_plain = |id: &&&str| !starts_as_number(id) && id.chars().all(|c| c.is_alphanumeric() || c == '_');
        if let Some(id) = named.get(&span).filter(is_plain).filter(|id| taken.insert(id.to_string())) {
            *name = id.to_string();
        }
    }
    interface
}

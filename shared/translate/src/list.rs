//! Several outputs of one kernel at once, each with the lines that it comes from. This runs on every keystroke.

use crate::c::{self, Dialect};
use crate::emit::{EntryWriter, Written, cannot_write};
use crate::{Emission, EmitError, Format, ir, read, specialize, spirv};
use kerf_model::{Diagnostic, Job, Language, LineIndex, Listing, Span};
use naga::Module;
use naga::back::wgsl;
use naga::valid::ModuleInfo;
use rspirv::spirv::Op;
use std::cell::LazyCell;
use std::collections::HashMap;

const ONLY_AS_TEXT: &str = "a listing is text; ask for `spvasm`";

/// One for each of `formats`, which stand in for the emission's own. An empty `entry` is the only compute entry point.
pub fn list(emission: &Emission, formats: &[Format]) -> Vec<Result<Listing, EmitError>> {
    let (module, info) = match read(&emission.source) {
        Ok(read) => read,
        Err(why) => return vec![Err(EmitError::Read(why)); formats.len()],
    };
    let specialized = LazyCell::new(|| {
        let entry = compute_entry(&module, &emission.entry)?;
        let (module, info) = specialize(&module, &info, entry, &emission.constants).map_err(|it| cannot_write(&it))?;
        Ok((module, info, Emission { entry: entry.into(), ..emission.clone() }))
    });
    let of = |&format: &Format| match format {
        Format::Ir => Ok(ir::list(&module, &info, &LineIndex::new(&emission.source))),
        Format::Wgsl => {
            let text = wgsl::write_string(&module, &info, wgsl::WriterFlags::empty());
            text.map(Listing::plain).map_err(|error| cannot_write(&error))
        }
        _ => {
            let (module, info, emission) = specialized.as_ref().map_err(EmitError::clone)?;
            of_entry(module, info, emission, format)
        }
    };
    formats.iter().map(of).collect()
}

fn compute_entry<'a>(module: &'a Module, name: &str) -> Result<&'a str, EmitError> {
    let compute = module.entry_points.iter().filter(|entry| entry.stage == naga::ShaderStage::Compute);
    let mut fitting = compute.filter(|entry| name.is_empty() || entry.name == name);
    match (fitting.next(), fitting.next()) {
        (Some(entry), None) => Ok(&entry.name),
        _ => Err(EmitError::Write(format!("`{name}` does not name one compute entry point"))),
    }
}

fn of_entry(module: &Module, info: &ModuleInfo, emission: &Emission, format: Format) -> Result<Listing, EmitError> {
    let writer = EntryWriter { module, info, emission };
    let in_c = |dialect| {
        let Emission { source, entry, constants, .. } = emission;
        let kernel = c::write_module(&c::Request { source, entry, constants, dialect }, module, info)?;
        let mut listing = Listing::default();
        let lines = kernel.text.lines().zip(kernel.lines).filter(|(line, _)| !line.starts_with("#line "));
        lines.for_each(|(line, origin)| listing.push(line, origin));
        Ok(listing)
    };
    let listing = match format {
        Format::Cuda => return in_c(Dialect::Cuda),
        Format::Hip => return in_c(Dialect::Hip),
        Format::Opencl => return in_c(Dialect::OpenCl),
        Format::Spvasm => spvasm(&writer),
        Format::Msl => writer.msl().map(Listing::plain),
        Format::Hlsl => writer.hlsl().map(Listing::plain),
        Format::Glsl => writer.glsl().map(Listing::plain),
        Format::Spirv | Format::Wgsl | Format::Ir => Err(ONLY_AS_TEXT.into()),
    };
    listing.map_err(|error| cannot_write(&*error))
}

fn spvasm(writer: &EntryWriter) -> Written<Listing> {
    let (source, module) = (&writer.emission.source, writer.module);
    // naga counts the lines anew for each `OpLine`. In a text of one line that is quick, and the column is the offset.
    let binary = writer.spirv(Some(&" ".repeat(source.len())))?;
    let mut decoded = kerf_spirv::Module::load(&binary).map_err(|error| error.message)?;

    let globals = module.global_variables.iter().map(|(at, it)| (&it.name, module.global_variables.get_span(at)));
    let functions = module.functions.iter().map(|(at, it)| (&it.name, module.functions.get_span(at)));
    let by_name: HashMap<&str, Span> =
        globals.chain(functions).filter_map(|(name, span)| Some((name.as_deref()?, span.to_range()?.into()))).collect();
    let (mut declared, mut current, mut is_in_function) = (HashMap::<u32, Span>::new(), Span::default(), false);
    let spans = decoded.instructions().iter().map(|instruction| {
        match instruction.op {
            Some(Op::Name) => {
                declared.extend(instruction.word(0).zip(instruction.string(1).and_then(|it| by_name.get(it).copied())))
            }
            // What has no span comes out as the first column, where no statement can start.
            Some(Op::Line) => {
                let column = instruction.word(2).filter(|&column| column > 1);
                current = column.map(|end| Span { start: end - 1, end }).unwrap_or_default();
            }
            Some(Op::Label | Op::FunctionEnd) => {
                (current, is_in_function) = (Span::default(), instruction.op == Some(Op::Label))
            }
            _ => {}
        }
        let declaration = instruction.result.filter(|_| !is_in_function).and_then(|id| declared.get(&id));
        declaration.copied().unwrap_or(current)
    });
    decoded.set_spans(spans.collect::<Vec<_>>());
    Ok(decoded.listing(source))
}

/// For a job of SPIR-V. `Spvasm` is its own modules; any other format starts from naga's WGSL, and has no map.
pub fn list_spirv(job: &Job, formats: &[Format]) -> Vec<Result<Listing, EmitError>> {
    let through_naga: Vec<Format> =
        formats.iter().copied().filter(|it| !matches!(it, Format::Spvasm | Format::Wgsl)).collect();
    let kernels = LazyCell::new(|| {
        if job.language != Language::VulkanSpirv {
            return Err("kerf translates only WGSL and SPIR-V for Vulkan".to_owned());
        }
        let translate = |pass: usize| {
            let (source, entry) = spirv::to_wgsl(job, &job.passes[pass])?;
            let emission = Emission {
                source,
                format: Format::Wgsl,
                entry,
                constants: Vec::new(),
                bounds_checks: true,
                zero_workgroup_memory: true,
                capabilities: None,
            };
            let listings = if through_naga.is_empty() { Vec::new() } else { list(&emission, &through_naga) };
            Ok((emission.source, listings))
        };
        spirv::distinct_passes(job).map(translate).collect::<Result<Vec<_>, String>>()
    });
    let of = |&format: &Format| -> Result<Listing, EmitError> {
        if format == Format::Spvasm {
            return job.modules.iter().map(|module| own_listing(module, &job.source)).collect();
        }
        let kernels = kernels.as_ref().map_err(|why| EmitError::Unsupported(Diagnostic::error(why)))?;
        let place = through_naga.iter().position(|&it| it == format);
        let part = |(source, listings): &(String, Vec<Result<Listing, EmitError>>)| match place.map(|at| &listings[at])
        {
            None => Ok(Listing::plain(source.clone())),
            Some(Ok(listing)) => Ok(Listing::plain(listing.text.clone())),
            Some(Err(error)) => Err(error.clone().behind_import()),
        };
        kernels.iter().map(part).collect()
    };
    formats.iter().map(of).collect()
}

fn own_listing(module: &kerf_model::Module, source: &str) -> Result<Listing, EmitError> {
    let mut decoded = kerf_spirv::Module::load(&module.bytes).map_err(EmitError::Unsupported)?;
    decoded.set_spans(module.spans.iter().copied());
    Ok(decoded.listing(source))
}

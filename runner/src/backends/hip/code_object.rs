//! Reads an AMDGPU code object, as LLVM's "User Guide for AMDGPU Backend" describes it.

use kerf_model::Resources;
use object::read::elf::{ElfFile64, SectionHeader};
use object::{Endianness, Object, ObjectSection, ObjectSymbol, SymbolKind};
use serde::Deserialize;
use std::cmp::Reverse;

#[derive(Deserialize)]
struct Metadata {
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<Kernel>,
}

#[derive(Deserialize)]
struct Kernel {
    #[serde(rename = ".name")]
    name: String,
    #[serde(rename = ".vgpr_count")]
    registers: Option<u64>,
    #[serde(rename = ".private_segment_fixed_size")]
    scratch_bytes: Option<u64>,
    #[serde(rename = ".group_segment_fixed_size")]
    shared_bytes: Option<u64>,
    #[serde(rename = ".wavefront_size")]
    wavefront_size: Option<u32>,
}

fn metadata(image: &[u8]) -> Option<Metadata> {
    let file = ElfFile64::<Endianness>::parse(image).ok()?;
    let notes =
        file.elf_section_table().iter().filter_map(|section| section.notes(file.endian(), image).ok().flatten());
    let mut own = notes.flatten().map_while(Result::ok).filter(|note| note.name() == b"AMDGPU");
    own.find_map(|note| rmp_serde::from_slice(note.desc()).ok())
}

pub fn wavefront_size(image: &[u8], symbol: &str) -> Option<u32> {
    metadata(image)?.kernels.iter().find(|kernel| kernel.name == symbol)?.wavefront_size
}

pub fn resources(image: &[u8], symbols: &[String]) -> Option<Vec<Resources>> {
    let metadata = metadata(image)?;
    let of = |symbol: &String| {
        let &Kernel { registers, scratch_bytes, shared_bytes, .. } =
            metadata.kernels.iter().find(|kernel| kernel.name == *symbol)?;
        Some(Resources { entry: symbol.clone(), registers, scratch_bytes, shared_bytes })
    };
    symbols.iter().map(of).collect()
}

pub fn has_lines(image: &[u8]) -> bool {
    ElfFile64::<Endianness>::parse(image).is_ok_and(|file| file.section_by_name(".debug_line").is_some())
}

pub struct Function<'a> {
    pub name: &'a str,
    pub address: u64,
    pub code: &'a [u8],
}

/// Kernels come first and the lowest addresses last, since at `O0` those hold thousands of lines of the runtime.
pub fn functions(image: &[u8]) -> Option<Vec<Function<'_>>> {
    let file = ElfFile64::<Endianness>::parse(image).ok()?;
    let text = file.section_by_name(".text")?;
    let symbols = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text);
    let functions = symbols.map(|symbol| {
        Some(Function {
            name: symbol.name().ok()?,
            address: symbol.address(),
            code: text.data_range(symbol.address(), symbol.size()).ok()??,
        })
    });
    let mut functions: Vec<Function> = functions.flatten().collect();
    let kernels = metadata(image)?.kernels;
    let is_kernel = |function: &Function| kernels.iter().any(|kernel| kernel.name == function.name);
    functions.sort_by_key(|function| Reverse((is_kernel(function), function.address)));
    Some(functions)
}

//! Reads an AMDGPU code object, as LLVM's "User Guide for AMDGPU Backend" describes it.

use kerf_amdgpu::metadata::{Kernel, kernels};
use kerf_model::Resources;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationTarget, SymbolKind};
use std::cmp::Reverse;

pub fn wavefront_size(image: &[u8], symbol: &str) -> Option<u32> {
    kernels(image)?.iter().find(|kernel| kernel.name == symbol)?.wavefront_size
}

pub fn resources(image: &[u8], symbols: &[String]) -> Option<Vec<Resources>> {
    let kernels = kernels(image)?;
    let of = |symbol: &String| {
        let &Kernel { registers, scratch_bytes, shared_bytes, .. } =
            kernels.iter().find(|kernel| kernel.name == *symbol)?;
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
    let kernels = kernels(image)?;
    let is_kernel = |function: &Function| kernels.iter().any(|kernel| kernel.name == function.name);
    functions.sort_by_key(|function| Reverse((is_kernel(function), function.address)));
    Some(functions)
}

/// The symbol that an element of an array of pointers points to.
pub fn pointee(image: &[u8], array: &str, index: usize) -> Option<String> {
    let file = ElfFile64::<Endianness>::parse(image).ok()?;
    let place = file.symbol_by_name(array)?.address() + 8 * index as u64;
    let (_, relocation) = file.dynamic_relocations()?.find(|(offset, _)| *offset == place)?;
    let symbol = match relocation.target() {
        RelocationTarget::Symbol(index) => file.dynamic_symbol_table()?.symbol_by_index(index).ok()?,
        _ => file.symbols().find(|symbol| symbol.address() == relocation.addend() as u64 && symbol.size() > 0)?,
    };
    symbol.name().ok().map(String::from)
}

//! Puts a code object into memory, as the runtime's loader does.

use crate::instruction::Program;
use crate::memory::Memory;
use crate::metadata::{self, Kernel};
use crate::{ARCHITECTURES, Error, Module};
use kerf_model::limits;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSegment, ObjectSymbol, ObjectSymbolTable, RelocationFlags, RelocationTarget};

const PAGE_BYTES: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Architecture {
    Gfx90a,
    Gfx942,
    Gfx950,
}

pub struct Loaded<'a> {
    file: ElfFile64<'a, Endianness>,
    base: u64,
    pub architecture: Architecture,
    pub kernels: Vec<Kernel>,
    pub program: Program<'a>,
}

fn malformed(part: &str) -> Error {
    Error::Unsupported(format!("the emulator cannot read the code object's {part}"))
}

impl<'a> Loaded<'a> {
    pub fn new(module: &'a Module, memory: &mut Memory) -> Result<Self, Error> {
        let file = ElfFile64::<Endianness>::parse(module.image).map_err(|_| malformed("header"))?;
        // The low byte of `e_flags`.
        let architecture = match module.image[48] {
            0x3f => Architecture::Gfx90a,
            0x4c => Architecture::Gfx942,
            0x4f => Architecture::Gfx950,
            _ => return Err(Error::Unsupported(format!("the emulator runs only {}", ARCHITECTURES.join(", ")))),
        };
        let size = file.segments().map(|segment| segment.address().saturating_add(segment.size())).max().unwrap_or(0);
        limits::BUFFER_BYTES.check(size).map_err(|why| Error::Unsupported(format!("the module's variables: {why}")))?;
        let mut bytes = vec![0; (size as usize).next_multiple_of(PAGE_BYTES)];
        for segment in file.segments() {
            let data = segment.data().map_err(|_| malformed("segments"))?;
            let room = bytes[segment.address() as usize..].get_mut(..data.len());
            room.ok_or_else(|| malformed("segments"))?.copy_from_slice(data);
        }
        let base = memory.next_address();
        let program = Program::new(&module.lines, base, &bytes);
        memory.allocate(bytes)?;
        let kernels = metadata::kernels(module.image).ok_or_else(|| malformed("metadata"))?;
        let loaded = Self { file, base, architecture, kernels, program };
        loaded.relocate(memory)?;
        Ok(loaded)
    }

    fn relocate(&self, memory: &mut Memory) -> Result<(), Error> {
        for (offset, relocation) in self.file.dynamic_relocations().into_iter().flatten() {
            let symbol = match relocation.target() {
                RelocationTarget::Symbol(index) => {
                    let symbol = self.file.dynamic_symbol_table().and_then(|table| table.symbol_by_index(index).ok());
                    let symbol = symbol.ok_or_else(|| malformed("relocations"))?;
                    if symbol.is_undefined() {
                        let name = symbol.name().unwrap_or_default();
                        return Err(Error::Unsupported(format!("the module uses `{name}` and does not define it")));
                    }
                    symbol.address()
                }
                _ => 0,
            };
            let value = self.base.wrapping_add(symbol).wrapping_add_signed(relocation.addend()).to_le_bytes();
            let RelocationFlags::Elf { r_type } = relocation.flags() else { return Err(malformed("relocations")) };
            let bytes = match r_type.0 {
                // R_AMDGPU_ABS32_LO and ABS32, ABS32_HI, ABS64 and RELATIVE64.
                1 | 6 => &value[..4],
                2 => &value[4..],
                3 | 13 => &value[..],
                other => return Err(malformed(&format!("relocation of type {other}"))),
            };
            let place = memory.at(self.base.wrapping_add(offset), bytes.len()).map_err(|_| malformed("relocations"))?;
            place.copy_from_slice(bytes);
        }
        Ok(())
    }

    /// The address of a symbol that has at least that many bytes.
    pub fn variable(&self, name: &str, bytes: usize) -> Result<u64, Error> {
        let mut symbols = self.file.dynamic_symbols().chain(self.file.symbols());
        let symbol = symbols.find(|symbol| symbol.name() == Ok(name) && !symbol.is_undefined());
        let symbol = symbol.ok_or_else(|| Error::Unsupported(format!("the module has no `{name}`")))?;
        if symbol.size() < bytes as u64 {
            return Err(Error::Unsupported(format!(
                "`{name}` has {} bytes, and the case gives {bytes}",
                symbol.size()
            )));
        }
        Ok(self.base.wrapping_add(symbol.address()))
    }
}

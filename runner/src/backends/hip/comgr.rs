//! AMD's code object manager (`amd_comgr.h`), which is the LLVM inside hiprtc.

use super::code_object::Function;
use super::symbolizer::Symbolizer;
use crate::backends::vendor::Failure;
use crate::backends::vendor::library::{Library, c_string, call, text_at};
use kerf_amdgpu::Line;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::c_char;
use std::fmt::Write;

pub const ISA_PREFIX: &str = "amdgcn-amd-amdhsa--";

#[derive(Clone, Copy)]
pub struct Comgr(pub Library);

/// What the disassembler's callbacks work on.
struct Reading<'a> {
    function: &'a Function<'a>,
    instruction: String,
    /// The address that it branches to.
    target: Option<u64>,
}

type Read = unsafe extern "C" fn(u64, *mut u8, u64, *mut Reading) -> u64;
type Print = unsafe extern "C" fn(*const c_char, *mut Reading);
type Annotate = unsafe extern "C" fn(u64, *mut Reading);

unsafe extern "C" fn read(from: u64, to: *mut u8, size: u64, reading: *mut Reading) -> u64 {
    // SAFETY: `reading` is the one that `instructions` passed, and `to` has room for `size` bytes.
    unsafe {
        let Function { address, code, .. } = (*reading).function;
        let rest = code.get(from.wrapping_sub(*address) as usize..).unwrap_or_default();
        let length = rest.len().min(size as usize);
        to.copy_from_nonoverlapping(rest.as_ptr(), length);
        length as u64
    }
}

unsafe extern "C" fn print(instruction: *const c_char, reading: *mut Reading) {
    // SAFETY: `reading` is the one that `instructions` passed, and comgr gives a C string.
    unsafe { (*reading).instruction = text_at(instruction) }
}

unsafe extern "C" fn annotate(target: u64, reading: *mut Reading) {
    // SAFETY: `reading` is the one that `instructions` passed.
    unsafe { (*reading).target = Some(target) }
}

struct Instruction {
    address: u64,
    text: String,
    target: Option<u64>,
}

impl Comgr {
    pub fn architectures(self) -> Result<Vec<String>, Failure> {
        let (mut count, mut names) = (0, Vec::new());
        // SAFETY: the types are the header's, and the names are static strings.
        unsafe {
            call!(self.0, "amd_comgr_get_isa_count", &raw mut count => *mut usize);
            for index in 0..count {
                let mut name = std::ptr::null();
                call!(self.0, "amd_comgr_get_isa_name", index => usize, &raw mut name => *mut *const c_char);
                names.extend(text_at(name).strip_prefix(ISA_PREFIX).map(String::from));
            }
        }
        Ok(names)
    }

    /// With labels for the branches, and with a symbolizer the places in the source.
    pub fn disassemble(
        self,
        architecture: &str,
        function: &Function,
        symbolizer: Option<&Symbolizer>,
    ) -> Result<String, Failure> {
        let instructions = self.instructions(architecture, function)?;
        let starts: HashSet<u64> = instructions.iter().map(|it| it.address).collect();
        let targets: BTreeSet<u64> =
            instructions.iter().filter_map(|it| it.target).filter(|it| starts.contains(it)).collect();
        let labels: HashMap<u64, String> =
            targets.into_iter().zip(0..).map(|(target, number)| (target, format!(".L{number}"))).collect();
        let (mut text, mut last_places) = (format!("{}:\n", function.name), String::new());
        for Instruction { address, text: mut code, target } in instructions {
            text.extend(labels.get(&address).map(|label| format!("{label}:\n")));
            if let Some(places) = symbolizer.map(|it| it.places(address)).transpose()?.filter(|it| *it != last_places) {
                text += &places;
                last_places = places;
            }
            if let Some(((operation, _), label)) = code.rsplit_once(' ').zip(target.and_then(|it| labels.get(&it))) {
                code = format!("{operation} {label}");
            }
            let _ = writeln!(text, "  {code:<60} // {:#06x}", address - function.address);
        }
        Ok(text)
    }

    /// For the emulator.
    pub fn lines(self, architecture: &str, function: &Function) -> Result<Vec<Line>, Failure> {
        let instructions = self.instructions(architecture, function)?.into_iter();
        Ok(instructions.map(|Instruction { address, text, .. }| Line { address, text }).collect())
    }

    fn instructions(self, architecture: &str, function: &Function) -> Result<Vec<Instruction>, Failure> {
        let isa = c_string(&format!("{ISA_PREFIX}{architecture}"))?;
        let (mut reading, mut instructions) =
            (Reading { function, instruction: String::new(), target: None }, Vec::new());
        let (mut disassembler, mut offset) = (0, 0);
        // SAFETY: the types are the header's, where a disassembler is a struct of one u64.
        unsafe {
            let created = call!(self.0, "amd_comgr_create_disassembly_info",
                isa.as_ptr() => *const c_char, read => Read, print => Print, annotate => Annotate, &raw mut disassembler => *mut u64);
            if created != 0 {
                return Err(Failure::unsupported(format!("comgr cannot disassemble {architecture}")));
            }
            while offset < function.code.len() as u64 {
                let mut size = 0;
                let code = call!(self.0, "amd_comgr_disassemble_instruction",
                    disassembler => u64, function.address + offset => u64, &raw mut reading => *mut Reading, &raw mut size => *mut u64);
                let text = if code == 0 { reading.instruction.trim() } else { "<unknown>" }.into();
                instructions.push(Instruction {
                    address: function.address + offset,
                    text,
                    target: reading.target.take(),
                });
                offset += size.max(4);
            }
            call!(self.0, "amd_comgr_destroy_disassembly_info", disassembler => u64);
        }
        Ok(instructions)
    }
}

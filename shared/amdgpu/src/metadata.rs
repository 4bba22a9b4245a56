//! The note in which a code object describes its kernels.

use object::Endianness;
use object::read::elf::{ElfFile64, SectionHeader};
use serde::Deserialize;

#[derive(Deserialize)]
struct Note {
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<Kernel>,
}

#[derive(Deserialize)]
pub struct Kernel {
    #[serde(rename = ".name")]
    pub name: String,
    #[serde(rename = ".symbol")]
    pub descriptor: String,
    #[serde(rename = ".vgpr_count")]
    pub registers: Option<u64>,
    #[serde(rename = ".private_segment_fixed_size")]
    pub scratch_bytes: Option<u64>,
    #[serde(rename = ".group_segment_fixed_size")]
    pub shared_bytes: Option<u64>,
    #[serde(rename = ".wavefront_size")]
    pub wavefront_size: Option<u32>,
    #[serde(rename = ".max_flat_workgroup_size")]
    pub largest_workgroup: Option<u32>,
    #[serde(rename = ".args", default)]
    pub parameters: Vec<Parameter>,
}

#[derive(Deserialize)]
pub struct Parameter {
    #[serde(rename = ".offset")]
    pub offset: u32,
    #[serde(rename = ".size")]
    pub size: u32,
    /// It starts with `hidden_` for what the runtime adds.
    #[serde(rename = ".value_kind")]
    pub kind: String,
}

pub fn kernels(image: &[u8]) -> Option<Vec<Kernel>> {
    let file = ElfFile64::<Endianness>::parse(image).ok()?;
    let notes =
        file.elf_section_table().iter().filter_map(|section| section.notes(file.endian(), image).ok().flatten());
    let mut own = notes.flatten().map_while(Result::ok).filter(|note| note.name() == b"AMDGPU");
    own.find_map(|note| rmp_serde::from_slice::<Note>(note.desc()).ok()).map(|note| note.kernels)
}

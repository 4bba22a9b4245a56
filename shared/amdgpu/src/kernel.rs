//! The kernel descriptor: what a kernel asks of the hardware that starts it.

use crate::float::Mode;
use crate::memory::little_endian;
use crate::number::field;

pub const DESCRIPTOR_BYTES: usize = 64;
/// Firmware that preloads arguments steps over the code that would load them.
const PRELOAD_PROLOGUE_BYTES: u64 = 256;

pub struct Descriptor {
    pub shared_bytes: u64,
    pub scratch_bytes: u64,
    pub argument_bytes: u64,
    pub entry: u64,
    pub mode: Mode,
    pub saturates_halves: bool,
    pub has_scratch: bool,
    pub has_dynamic_stack: bool,
    pub user_registers: usize,
    /// In order: the scratch resource, the packet, the queue, the arguments, the dispatch's id, flat scratch's base and
    /// the size of scratch.
    pub wants_user_value: [bool; 7],
    /// Which words of the arguments follow those.
    pub preloaded: std::ops::Range<usize>,
    pub wants_workgroup_id: [bool; 3],
    pub wants_workgroup_info: bool,
    pub invocation_id_axes: usize,
}

impl Descriptor {
    pub fn read(bytes: &[u8], address: u64) -> Self {
        let at = |offset: usize, size: usize| little_endian(&bytes[offset..offset + size]);
        let (first, second, properties, preload) = (at(48, 4), at(52, 4), at(56, 2), at(58, 2));
        let has = |word: u64, bit: usize| word >> bit & 1 == 1;
        let (preloaded_words, first_preloaded) = (field(preload, 0, 7) as usize, field(preload, 7, 9) as usize);
        let prologue = if preloaded_words > 0 { PRELOAD_PROLOGUE_BYTES } else { 0 };
        Self {
            shared_bytes: at(0, 4),
            scratch_bytes: at(4, 4),
            argument_bytes: at(8, 4),
            entry: address.wrapping_add(at(16, 8)).wrapping_add(prologue),
            mode: Mode((field(first, 12, 8) | field(first, 21, 1) << 8 | field(first, 23, 1) << 9) as u32),
            saturates_halves: has(first, 26),
            has_scratch: has(second, 0),
            has_dynamic_stack: has(properties, 11),
            user_registers: field(second, 1, 5) as usize,
            wants_user_value: std::array::from_fn(|bit| has(properties, bit)),
            preloaded: first_preloaded..first_preloaded + preloaded_words,
            wants_workgroup_id: std::array::from_fn(|axis| has(second, 7 + axis)),
            wants_workgroup_info: has(second, 10),
            invocation_id_axes: field(second, 11, 2) as usize + 1,
        }
    }
}

//! Instructions that steer a wave or change its modes.

use crate::Error;
use crate::float::Mode;
use crate::lineage::{Flow, Place};
use crate::number::{Type, field, ones};
use crate::syntax::{Decoded, Statement};
use crate::wave::{EXEC, M0, Operand, VCC, Wave};

pub enum Next {
    Following,
    Address(u64),
}

pub enum Control {
    /// Every access is complete at once and there are no caches, so waits and hints have nothing to do.
    Nothing,
    End,
    Barrier,
    Trap,
    Branch {
        condition: Operand,
        wanted: bool,
        to: u64,
    },
    /// Saves the address of the next instruction, or jumps, or both.
    Link {
        saved: Option<(usize, u64)>,
        to: Option<Operand>,
    },
    GetMode {
        to: usize,
        first: u32,
        count: u32,
    },
    SetMode {
        from: Operand,
        first: u32,
        count: u32,
    },
    /// Changes the index or the slots that it applies to, which are fields of `m0`, or turns indexing on or off.
    Index {
        index: Option<Operand>,
        slots: Option<u32>,
        is_on: Option<bool>,
    },
}

const NOTHING: [&str; 17] = [
    "s_nop",
    "v_nop",
    "ds_nop",
    "s_waitcnt",
    "s_sleep",
    "s_wakeup",
    "s_setprio",
    "s_incperflevel",
    "s_decperflevel",
    "s_icache_inv",
    "s_dcache_inv",
    "s_dcache_wb",
    "buffer_inv",
    "buffer_invl2",
    "buffer_wbl2",
    "buffer_wbinvl1",
    "buffer_wbinvl1_vol",
];
/// `llvm.debugtrap`, which does nothing without a debugger.
const DEBUG_TRAP: u32 = 3;

impl Control {
    pub fn decode(statement: &mut Statement, address: u64) -> Decoded<Option<Self>> {
        let (word, following) = (statement.word, address + 4);
        let relative = following.wrapping_add_signed(i64::from(word as i16) * 4);
        let branch = |condition, wanted| Self::Branch { condition, wanted, to: relative };
        let index = |index, slots, is_on| Self::Index { index, slots, is_on };
        let control = match statement.mnemonic {
            name if NOTHING.contains(&name) => Self::Nothing,
            "s_trap" if word & 0xff == DEBUG_TRAP => Self::Nothing,
            "s_trap" => Self::Trap,
            "s_endpgm" => Self::End,
            "s_barrier" => Self::Barrier,
            "s_branch" => branch(Operand::Constant(1), true),
            "s_cbranch_scc0" => branch(Operand::Scc, false),
            "s_cbranch_scc1" => branch(Operand::Scc, true),
            "s_cbranch_vccz" => branch(Operand::IsZero(VCC), true),
            "s_cbranch_vccnz" => branch(Operand::IsZero(VCC), false),
            "s_cbranch_execz" => branch(Operand::IsZero(EXEC), true),
            "s_cbranch_execnz" => branch(Operand::IsZero(EXEC), false),
            "s_getpc_b64" => Self::Link { saved: Some((statement.scalars(2)?, following)), to: None },
            "s_setpc_b64" => Self::Link { saved: None, to: Some(statement.source(Type::U64)?) },
            "s_swappc_b64" => {
                Self::Link { saved: Some((statement.scalars(2)?, following)), to: Some(statement.source(Type::U64)?) }
            }
            "s_call_b64" => {
                Self::Link { saved: Some((statement.scalars(2)?, following)), to: Some(Operand::Constant(relative)) }
            }
            "s_getreg_b32" => {
                let (first, count) = mode_field(statement)?;
                Self::GetMode { to: statement.scalars(1)?, first, count }
            }
            "s_setreg_b32" | "s_setreg_imm32_b32" => {
                let (first, count) = mode_field(statement)?;
                Self::SetMode { from: statement.source(Type::U32)?, first, count }
            }
            "s_set_gpr_idx_on" => index(Some(statement.source(Type::U32)?), Some(word >> 8 & 15), Some(true)),
            "s_set_gpr_idx_idx" => index(Some(statement.source(Type::U32)?), None, None),
            "s_set_gpr_idx_mode" => index(None, Some(word & 15), None),
            "s_set_gpr_idx_off" => index(None, None, Some(false)),
            _ => return Ok(None),
        };
        statement.ignore_rest();
        Ok(Some(control))
    }

    pub fn execute(&self, wave: &mut Wave) -> Result<Next, Error> {
        match *self {
            Self::Nothing => {}
            Self::End => wave.has_ended = true,
            Self::Barrier => wave.is_at_barrier = true,
            Self::Trap => return Err(Error::fault("a trap", "the kernel ended itself".into())),
            Self::Branch { condition, wanted, to } => {
                if (wave.read(condition, 0) != 0) == wanted {
                    return Ok(Next::Address(to));
                }
            }
            Self::Link { saved, to } => {
                let next = to.map_or(Next::Following, |to| Next::Address(wave.read(to, 0)));
                if let Some((register, address)) = saved {
                    wave.set_scalar(register, true, address);
                }
                return Ok(next);
            }
            Self::GetMode { to, first, count } => wave.set_scalar(to, false, field(wave.mode.0.into(), first, count)),
            Self::SetMode { from, first, count } => {
                let mask = (ones(count) as u32) << first;
                wave.mode.0 = wave.mode.0 & !mask | (wave.read(from, 0) as u32) << first & mask;
            }
            Self::Index { index, slots, is_on } => {
                let m0 = wave.scalars[M0];
                let index = index.map_or(m0, |index| wave.read(index, 0) as u32) & 0xff;
                wave.scalars[M0] = m0 & !0xf0ff | slots.map_or(m0 & 0xf000, |slots| slots << 12) | index;
                wave.is_indexing = is_on.unwrap_or(wave.is_indexing);
            }
        }
        Ok(Next::Following)
    }

    pub fn flows(&self) -> Vec<Flow> {
        let to = match *self {
            Self::Link { saved: Some((first, _)), .. } => Place::all(Operand::Scalar(first), true, 0),
            Self::GetMode { to, .. } => vec![Place::Scalar(to)],
            _ => return Vec::new(),
        };
        vec![Flow::computed(None, Vec::new(), to)]
    }
}

/// Of the hardware registers, only the float settings in `MODE` are emulated.
fn mode_field(statement: &Statement) -> Decoded<(u32, u32)> {
    const MODE: u32 = 1;
    let word = statement.word;
    let (first, count) = (word >> 6 & 31, (word >> 11 & 31) + 1);
    if word & 63 == MODE && first + count <= Mode::BITS { Ok((first, count)) } else { Err(statement.unknown()) }
}

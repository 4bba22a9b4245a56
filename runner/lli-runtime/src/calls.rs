//! The functions that generated code calls by name. `line` is that of the instruction in the case.

use crate::exchange::{Exchange, Offer};
use crate::lanes::{self, LANE, Marked, Pass, Pause};
use crate::machine::{address, locate, machine};
use crate::marks::{Fault, Taint};
use crate::plain::PLAIN;
use crate::races::Access;

/// Keeps the mark for [`kerf_mark`].
fn hand_over((value, mark): Marked) -> u64 {
    LANE.with_borrow_mut(|lane| lane.mark = mark);
    value
}

fn access_numbered(number: u32) -> Access {
    Access::numbered(number).expect("the rewriter has it from this crate")
}

#[unsafe(no_mangle)]
extern "C" fn kerf_mark() -> u32 {
    LANE.with_borrow(|lane| lane.mark)
}

#[unsafe(no_mangle)]
extern "C" fn kerf_dispatch(kernel: extern "C" fn(), pass: &Pass) {
    lanes::dispatch(kernel, pass);
}

#[unsafe(no_mangle)]
extern "C" fn kerf_end() {
    machine().end()
}

#[unsafe(no_mangle)]
extern "C" fn kerf_id(which: u32) -> u32 {
    LANE.with_borrow(|lane| lane.ids[which as usize])
}

#[unsafe(no_mangle)]
extern "C" fn kerf_stop_if(condition: u32, fault: u32, line: u32) {
    if let Some(fault) = Fault::numbered(fault).filter(|_| condition != 0) {
        machine().stop(fault, line, 0);
    }
}

/// For a number that must not be undefined.
#[unsafe(no_mangle)]
extern "C" fn kerf_require(mark: u32, line: u32) {
    if Taint::of(mark).is_undefined() {
        machine().stop(Fault::UndefinedUse, line, mark.into());
    }
}

/// For a number that chooses a branch or an address.
#[unsafe(no_mangle)]
extern "C" fn kerf_decide(mark: u32, line: u32) {
    if mark != 0 {
        kerf_require(mark, line);
        let state = &mut machine().state;
        state.sway = state.sway.max(mark);
    }
}

/// A pointer that strays very far points to nothing, and never into another object.
#[unsafe(no_mangle)]
extern "C" fn kerf_offset(base: u64, offset: u64) -> u64 {
    Some(base.wrapping_add(offset)).filter(|&moved| locate(moved).0 == locate(base).0).unwrap_or(u64::MAX)
}

/// As with a read, only the guards' end counts for a buffer.
#[unsafe(no_mangle)]
extern "C" fn kerf_is_outside(address: u64) -> u32 {
    let machine = machine();
    (machine.span(address, 0).is_none() && !machine.is_near_buffer(address, 0)).into()
}

#[unsafe(no_mangle)]
extern "C" fn kerf_align(address: u64, alignment: u64, line: u32) {
    if !address.is_multiple_of(alignment) && machine().span(address, 1).is_some() {
        machine().stop(Fault::Misaligned, line, address);
    }
}

#[unsafe(no_mangle)]
extern "C" fn kerf_load(address: u64, size: u64, access: u32, line: u32) -> u64 {
    let bytes = machine().read(address, size, access_numbered(access), line);
    hand_over(
        bytes
            .iter()
            .rev()
            .fold((0, 0), |(value, worst), &(byte, mark)| (value << 8 | u64::from(byte), mark.max(worst))),
    )
}

#[unsafe(no_mangle)]
extern "C" fn kerf_store(address: u64, size: u64, value: u64, mark: u32, access: u32, line: u32) {
    let bytes = value.to_le_bytes().map(|byte| (byte, mark));
    machine().write(address, &bytes[..size as usize], access_numbered(access), line);
}

#[unsafe(no_mangle)]
extern "C" fn kerf_copy(to: u64, from: u64, size: u64, may_overlap: u32, line: u32) {
    let mut machine = machine();
    if may_overlap == 0 && to != from && to.abs_diff(from) < size {
        machine.stop(Fault::Overlap, line, to);
    }
    if size > 0 {
        let bytes = machine.read(from, size, Access::Plain, line);
        machine.write(to, &bytes, Access::Plain, line);
    }
}

#[unsafe(no_mangle)]
extern "C" fn kerf_fill(to: u64, size: u64, byte: u32, mark: u32, line: u32) {
    let mut machine = machine();
    match machine.span(to, size) {
        _ if size == 0 => {}
        Some(_) => machine.write(to, &vec![(byte as u8, mark); size as usize], Access::Plain, line),
        None => machine.stop(Fault::Write, line, to),
    }
}

#[unsafe(no_mangle)]
extern "C" fn kerf_allocate(size: u64, line: u32) -> u64 {
    let object = machine().allocate(size, line);
    LANE.with_borrow_mut(|lane| lane.stack.push(object));
    address(object)
}

/// At either end of a lifetime.
#[unsafe(no_mangle)]
extern "C" fn kerf_forget(address: u64, line: u32) {
    let index = locate(address).0;
    if LANE.with_borrow(|lane| lane.stack.contains(&index)) {
        let object = &mut machine().state.objects[index];
        object.set_marks(0..object.bytes.len(), Taint::Uninitialised.at(line));
    }
}

#[unsafe(no_mangle)]
extern "C" fn kerf_enter() -> u32 {
    LANE.with_borrow(|lane| lane.stack.len() as u32)
}

#[unsafe(no_mangle)]
extern "C" fn kerf_leave(depth: u32) {
    LANE.with_borrow_mut(|lane| lane.stack.drain(depth as usize..).for_each(|object| machine().release(object)));
}

#[unsafe(no_mangle)]
extern "C" fn kerf_barrier(line: u32) {
    lanes::pause(Pause::Barrier(line));
}

#[unsafe(no_mangle)]
extern "C" fn kerf_pass_by(line: u32) {
    LANE.with_borrow_mut(|lane| lane.path = (lane.path ^ u64::from(line)).wrapping_mul(0x0100_0000_01b3));
}

#[unsafe(no_mangle)]
extern "C" fn kerf_exchange(operation: u32, value: u64, mark: u32, source: u32, line: u32) -> u64 {
    let operation = Exchange::numbered(operation).expect("the rewriter has it from this crate");
    let path = LANE.with_borrow(|lane| lane.path);
    hand_over(lanes::pause(Pause::Exchange(Offer { operation, line, path, value, mark, source })))
}

#[unsafe(no_mangle)]
extern "C" fn kerf_plain(which: u32, a: u32, b: u32, c: u32, d: u32) -> u64 {
    PLAIN[which as usize].1([a, b, c, d])
}

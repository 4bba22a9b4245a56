//! What a script expects of one store.

use super::memory::{Memory, Result};
use crate::{Allowed, Expect, Tolerance};
use kerf_model::{Scalar, limits};
use kerf_script::{Check, Format, Probe, ScriptError};
use std::collections::BTreeMap;

/// Offsets count from the start of the store.
pub struct Expectation {
    pub expect: Expect,
    /// The numbers that are checked as another type than the buffer has there.
    pub retyped: BTreeMap<usize, Scalar>,
    pub tolerance: Option<Tolerance>,
    /// A store that it must equal.
    pub same_as: Option<usize>,
    /// Whether padding counts too.
    pub is_bytewise: bool,
    /// For bytes that the script gave: whether they fail it.
    pub is_unmet: bool,
}

impl Memory<'_> {
    pub fn expectation(&mut self, store: usize) -> Result<&mut Expectation> {
        let size = self.stores[store].range.len();
        if self.stores[store].expectation.is_none() {
            self.expected_bytes += size as u64;
            limits::BUFFER_BYTES.check(self.expected_bytes).map_err(|cause| self.malformed(cause))?;
        }
        let store = &mut self.stores[store];
        store.is_kept = true;
        Ok(store.expectation.get_or_insert_with(|| Expectation {
            expect: Expect { bytes: vec![0; size], known: vec![false; size], allowed: BTreeMap::new() },
            retyped: BTreeMap::new(),
            tolerance: None,
            same_as: None,
            is_bytewise: false,
            is_unmet: false,
        }))
    }

    pub fn probe(&mut self, buffer: usize, probe: &Probe) -> Result<()> {
        self.spend(probe.numbers().saturating_mul(4))?;
        for check in probe.checks() {
            let range = check.offset as usize..check.offset as usize + check.scalar.size();
            let store = self.contents[buffer].at(range.start);
            if range.clone().any(|offset| self.contents[buffer].at(offset) != store) {
                return Err(ScriptError::unsupported(self.command, "checking a number that was written in parts"));
            }
            self.check(store, check)?;
        }
        Ok(())
    }

    pub fn check(&mut self, store: usize, check: Check) -> Result<()> {
        let (start, scalar, command) = (check.offset as usize, check.scalar, self.command);
        let is_given = self.stores[store].is_given;
        if is_given
            && scalar.read(self.given(store, start..start + scalar.size()), 0).is_some_and(|it| check.passes(it))
        {
            return Ok(());
        }
        let (format, offset) = (self.format(store), start - self.stores[store].range.start);
        let usual = format.and_then(|format| format.scalar_at(offset));
        let Expectation { expect, retyped, tolerance, is_unmet, .. } = self.expectation(store)?;
        let mut check = check;
        if expect.known[offset..offset + scalar.size()].contains(&true) {
            if retyped.get(&offset).copied().or(usual) != Some(scalar) || tolerance.is_some() {
                return Err(ScriptError::unsupported(command, "two kinds of expectation for the same bytes"));
            }
            let bits = scalar.read(&expect.bytes, offset).expect("the store has the number");
            let allowed = expect.allowed.remove(&offset);
            let allowed = allowed.map(|Allowed { low, high, outside }| kerf_script::Allowed { low, high, outside });
            check = check.and(Check { bits, allowed, ..check }, command)?;
        }
        *is_unmet |= is_given;
        retyped.extend((usual != Some(scalar)).then_some((offset, scalar)));
        scalar.write(&mut expect.bytes, offset, check.bits);
        expect.known[offset..offset + scalar.size()].fill(true);
        if let Some(kerf_script::Allowed { low, high, outside }) = check.allowed {
            expect.allowed.insert(offset, Allowed { low, high, outside });
        }
        Ok(())
    }
}

impl<'a> Memory<'a> {
    /// That of the store's buffer, if the store starts at one of its elements.
    pub fn format(&self, store: usize) -> Option<&'a Format> {
        let store = &self.stores[store];
        self.script.buffers[store.owner].format.as_deref().filter(|it| store.range.start.is_multiple_of(it.stride))
    }
}

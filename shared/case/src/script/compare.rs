//! `EQ_BUFFER` and `RMSE_BUFFER`.

use super::memory::{Memory, Result};
use crate::Tolerance;
use kerf_script::{Check, Format, ScriptError};
use std::ops::Range;

impl Memory<'_> {
    pub fn compare(&mut self, [first, second]: [usize; 2], rmse: Option<f64>) -> Result<()> {
        let buffer = &self.script.buffers[first];
        let (size, format) = (buffer.size as usize, buffer.format.as_deref().expect("AmberScript gives it a type"));
        let mut pairs = Vec::new();
        for (range, one) in self.pieces(first, 0..size)? {
            let others = self.pieces(second, range)?.into_iter().filter(|&(_, other)| other != one);
            // What the script gave comes second, as the right answer.
            let ordered = |other: usize| {
                if self.stores[one].is_given && !self.stores[other].is_given { [other, one] } else { [one, other] }
            };
            pairs.extend(others.map(|(range, other)| (range, ordered(other))));
        }
        for (range, [store, model]) in pairs {
            self.spend(range.len() as u64 / 16)?;
            match (rmse.filter(|&rmse| rmse > 0.0), self.stores[model].is_given) {
                (Some(rmse), true) if range.len() == size => self.expect_near(store, model, format, rmse)?,
                (Some(_), _) => return Err(self.lacks("RMSE_BUFFER, unless one buffer is as the script gave it")),
                (None, true) => self.expect_equal(store, model, range, format)?,
                (None, false) => self.expect_same(store, model, range)?,
            }
        }
        Ok(())
    }

    fn lacks(&self, what: &str) -> ScriptError {
        ScriptError::unsupported(self.command, what)
    }

    fn expect_equal(&mut self, store: usize, model: usize, range: Range<usize>, format: &Format) -> Result<()> {
        let (bytes, is_given) = (self.given(model, range.clone()).to_vec(), self.stores[store].is_given);
        if is_given && self.given(store, range.clone()) == bytes {
            return Ok(());
        }
        let start = range.start - self.stores[store].range.start;
        let expectation = self.expectation(store)?;
        let place = start..start + bytes.len();
        expectation.is_bytewise = true;
        expectation.is_unmet |= is_given;
        let earlier = expectation.expect.known[place.clone()].contains(&true);
        if earlier {
            // These numbers have to meet both expectations.
            self.spend(4 * bytes.len() as u64)?;
            let leaves = (range.start / format.stride * format.leaves.len()..).map(|index| format.leaf(index));
            for (offset, scalar) in leaves.take_while(|&(offset, _)| offset < range.end as u64) {
                let bits = (offset as usize).checked_sub(range.start).and_then(|at| scalar.read(&bytes, at));
                bits.map_or(Ok(()), |bits| self.check(store, Check { offset, scalar, bits, allowed: None }))?;
            }
        }
        let expect = &mut self.expectation(store)?.expect;
        expect.bytes[place.clone()].copy_from_slice(&bytes);
        expect.known[place].fill(true);
        Ok(())
    }

    /// A root mean square error is a normalised one, scaled by the right answer's own size.
    fn expect_near(&mut self, store: usize, model: usize, format: &Format, rmse: f64) -> Result<()> {
        let range = self.stores[store].range.clone();
        let numbers = |bytes: &[u8]| -> Vec<f64> {
            let leaves = (0..).map(|index| format.leaf(index));
            leaves.map_while(|(offset, scalar)| Some(scalar.to_f64(scalar.read(bytes, offset as usize)?))).collect()
        };
        self.spend(range.len() as u64)?;
        let wanted = numbers(self.given(model, range.clone()));
        let most = rmse * rmse * wanted.len() as f64;
        if self.stores[store].is_given {
            let found = numbers(self.given(store, range.clone()));
            let is_near = found.iter().zip(&wanted).map(|(a, b)| (a - b) * (a - b)).sum::<f64>() <= most;
            return if is_near { Ok(()) } else { self.expect_equal(store, model, range, format) };
        }
        let nmse = most / wanted.iter().map(|value| value * value).sum::<f64>();
        if !nmse.is_finite() || self.stores[store].expectation.is_some() {
            return Err(self.lacks("RMSE_BUFFER against zeros, or beside another expectation for the same bytes"));
        }
        self.expect_equal(store, model, range, format)?;
        let expectation = self.expectation(store)?;
        (expectation.tolerance, expectation.is_bytewise) = (Some(Tolerance::Nmse(nmse)), false);
        Ok(())
    }

    fn expect_same(&mut self, first: usize, second: usize, range: Range<usize>) -> Result<()> {
        if [first, second].iter().any(|&store| self.stores[store].range != range) {
            return Err(self.lacks("comparing two buffers that runs wrote through different offsets"));
        }
        // Each store names one other, so those that are equal form a chain.
        let mut ends = [first, second];
        for end in &mut ends {
            self.expectation(*end)?.is_bytewise = true;
            while let Some(next) = self.expectation(*end)?.same_as {
                self.spend(1)?;
                *end = next;
            }
        }
        if ends[0] != ends[1] {
            self.expectation(ends[0])?.same_as = Some(ends[1]);
        }
        Ok(())
    }
}

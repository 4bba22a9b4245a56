//! The two analyses that WGSL asks of a whole module and that naga leaves out, wholly or in part.

mod alias;
mod graph;
mod uniformity;

use super::tree::{Declaration, Declares, Expr, Module};
use crate::error::{Result, within};
use crate::limits;
use kerf_model::{Diagnostic, Span};

#[derive(Default)]
struct Findings {
    breaches: Vec<Diagnostic>,
    steps: u64,
}

impl Findings {
    /// A page of warnings helps nobody.
    const MOST: usize = 20;

    fn breach(&mut self, span: Span, message: impl FnOnce() -> String) {
        if self.breaches.len() < Self::MOST && self.breaches.last().is_none_or(|last| last.span != Some(span)) {
            self.breaches.push(Diagnostic::warning(message()).at(span));
        }
    }

    fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps += steps as u64;
        within(limits::ANALYSIS_STEPS, self.steps, None)
    }
}

pub fn analyse(module: &Module) -> Result<Vec<Diagnostic>> {
    let mut findings = Findings::default();
    alias::analyse(module, &mut findings)?;
    uniformity::analyse(module, &mut findings)?;
    Ok(findings.breaches)
}

/// The index and the expressions of each function, callees first.
fn functions(module: &Module) -> impl Iterator<Item = (usize, &[Expr])> {
    module.declarations.iter().filter_map(|Declaration { declares, exprs, .. }| match *declares {
        Declares::Function(index) => Some((index, &module.exprs[exprs.start as usize..exprs.end as usize])),
        _ => None,
    })
}

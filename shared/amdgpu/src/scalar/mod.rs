//! Arithmetic that a wave does once for all its lanes.

mod table;

use crate::lineage::{Flow, Place};
use crate::number::Type;
use crate::syntax::{Decoded, Statement};
use crate::wave::{EXEC, M0, Operand, Wave};
use table::{Condition, Definition, Form, Inputs};

pub struct Scalar {
    definition: Definition,
    destination: Option<usize>,
    sources: [Operand; 2],
}

impl Scalar {
    pub fn decode(statement: &mut Statement) -> Decoded<Self> {
        let definition = table::look_up(&statement.mnemonic[2..]).ok_or_else(|| statement.unknown())?;
        let destination = match definition.form {
            Form::Compare => None,
            _ => Some(statement.scalars(1 + usize::from(definition.result.is_wide()))?),
        };
        let mut sources = [Operand::Constant(0); 2];
        for (source, &of) in sources.iter_mut().zip(&definition.sources) {
            *source = statement.source(of)?;
        }
        match (definition.form, destination) {
            (Form::Update, Some(destination)) => sources[1] = Operand::Scalar(destination),
            (Form::SaveExec | Form::WriteExec, _) => sources[1] = Operand::Scalar(EXEC),
            _ => {}
        }
        Ok(Self { definition, destination, sources })
    }

    /// Its destination and its sources, once `m0` has been added where it is.
    fn operands(&self, wave: &Wave) -> (Option<usize>, [Operand; 2]) {
        let moved = |register: usize| register + wave.scalars[M0] as usize % 128;
        match (self.definition.form, self.sources) {
            (Form::RelativeDestination, sources) => (self.destination.map(moved), sources),
            (Form::RelativeSource, [Operand::Scalar(first), other]) => {
                (self.destination, [Operand::Scalar(moved(first)), other])
            }
            (_, sources) => (self.destination, sources),
        }
    }

    fn type_of(&self, source: usize) -> Type {
        self.definition.sources.get(source).copied().unwrap_or(self.definition.result)
    }

    pub fn execute(&self, wave: &mut Wave) {
        let Definition { result, form, condition, compute, .. } = self.definition;
        let (destination, sources) = self.operands(wave);
        let read = |source: usize| self.type_of(source).integer(wave.read(sources[source], 0));
        let (a, b) = (read(0), read(1));
        let value = compute(&Inputs { a, b, scc: wave.scc, of: self.type_of(0) });
        wave.scc = match condition {
            Condition::Kept | Condition::Read => wave.scc,
            Condition::NotZero => result.integer(value as u64) != 0,
            Condition::Overflow | Condition::Carried => result.saturate(value) != value,
            Condition::Less => a < b,
            Condition::Greater => a > b,
        };
        if let Some(destination) = destination {
            wave.set_scalar(destination, result.is_wide(), if form == Form::SaveExec { b } else { value } as u64);
        }
        if matches!(form, Form::SaveExec | Form::WriteExec) {
            wave.set_scalar(EXEC, true, value as u64);
        }
    }

    pub fn flows(&self, wave: &Wave) -> Vec<Flow> {
        let Definition { result, form, condition, is_copy, .. } = self.definition;
        let (destination, sources) = self.operands(wave);
        let places = |source: usize| Place::all(sources[source], self.type_of(source).is_wide(), 0);
        let mut to = destination.map_or(Vec::new(), |first| Place::all(Operand::Scalar(first), result.is_wide(), 0));
        if is_copy && !places(0).is_empty() {
            return Flow::copies(places(0), to);
        }
        // Which lanes run is control flow, and no part of a value's lineage.
        if matches!(form, Form::SaveExec | Form::WriteExec) {
            return vec![Flow::computed(None, Vec::new(), to)];
        }
        let mut from = [places(0), places(1)].concat();
        from.extend(matches!(condition, Condition::Read | Condition::Carried).then_some(Place::Scc));
        to.extend((!matches!(condition, Condition::Kept | Condition::Read)).then_some(Place::Scc));
        vec![Flow::computed(None, from, to)]
    }
}

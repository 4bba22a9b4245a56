//! Pipeline creation: an entry point, and the value of every override-expression that it reaches.

use super::fold;
use super::tree::{Constant, Declaration, Declares, EntryPoint, ExprId, Kind, Module, Stage, Time};
use super::types::{Count, Prim};
use crate::arithmetic::{Value, apply_any};
use crate::error::{Result, invalid, reject, within};
use crate::ir::Op;
use crate::{ReadError, limits};
use kerf_model::{Diagnostic, Scalar};
use std::collections::{HashMap, HashSet};

pub struct Pipeline<'a> {
    pub module: &'a Module,
    pub entry: &'a EntryPoint,
    pub declarations: Vec<&'a Declaration>,
    pub workgroup_size: [u32; 3],
    /// An error is kept as a value, since `&&`, `||` or a value from the host may leave it unused.
    values: HashMap<ExprId, Result<Constant>>,
}

impl<'a> Pipeline<'a> {
    pub fn new(module: &'a Module, entry: &str, constants: &[kerf_model::Constant]) -> Result<Self> {
        let is_named =
            |point: &&EntryPoint| point.stage == Stage::Compute && module.functions[point.function].name == entry;
        let Some(entry) = module.entries.iter().find(is_named) else {
            return Err(ReadError::Invalid(Diagnostic::error(format!("there is no compute entry point `{entry}`"))));
        };
        let declarations: Vec<_> = module.reached_from(entry).collect();
        let mut pipeline =
            Self { module, entry, declarations: declarations.clone(), workgroup_size: [1; 3], values: HashMap::new() };
        let given = constants.iter().map(|constant| (constant.name.as_str(), constant)).collect();
        let mut folded = 0;
        for declaration in declarations {
            pipeline.evaluate_declaration(declaration, &given, &mut folded)?;
        }
        for (axis, &size) in entry.workgroup_size.iter().enumerate() {
            pipeline.workgroup_size[axis] = pipeline.positive(size)?;
        }
        Ok(pipeline)
    }

    /// The value of a const- or override-expression.
    pub fn value(&self, id: ExprId) -> Option<&Constant> {
        self.module[id].constant().or_else(|| self.values.get(&id)?.as_ref().ok())
    }

    pub fn length(&self, count: Count) -> Option<u32> {
        if let Count::Override(id) = count { self.positive(id).ok() } else { count.fixed() }
    }

    fn positive(&self, id: ExprId) -> Result<u32> {
        let ty = self.module[id].ty.prim().map_or(Scalar::U32, Prim::scalar);
        let number = ty.integer(self.outcome(id)?[0].bits);
        let size = u32::try_from(number).ok().filter(|&size| size > 0);
        size.ok_or_else(|| invalid(self.module[id].span, format!("this size must be positive, but is {number}")))
    }

    fn outcome(&self, id: ExprId) -> Result<&Constant> {
        self.module[id].constant().map_or_else(|| self.values[&id].as_ref().map_err(Clone::clone), Ok)
    }

    fn evaluate_declaration(
        &mut self,
        declaration: &Declaration,
        given: &HashMap<&str, &kerf_model::Constant>,
        folded: &mut u64,
    ) -> Result<()> {
        let module = self.module;
        let ids = || declaration.exprs.clone().map(ExprId);
        let mut operands = HashSet::<ExprId>::new();
        for id in ids().filter(|&id| module[id].time == Time::Override) {
            *folded += module.types.facts(module[id].ty).numbers;
            within(limits::FOLDED_NUMBERS, *folded, module[id].span)?;
            self.values.insert(id, self.evaluate(id, given));
            operands.extend(&module[id].args);
        }
        if let Declares::Override(index) = declaration.declares {
            return self.outcome(module.overrides[index].expr).map(drop);
        }
        for &(size, multiple) in &declaration.sizes {
            if self.positive(size)? % multiple != 0 {
                reject!(module[size].span, "this size must be a multiple of {multiple}");
            }
        }
        for id in ids() {
            match module[id].time {
                Time::Override if !operands.contains(&id) => drop(self.outcome(id)?),
                Time::Run => self.check_operands(id)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn check_operands(&self, id: ExprId) -> Result<()> {
        let expr = &self.module[id];
        let operands: Vec<_> = expr.args.iter().map(|&arg| (self.module[arg].ty, self.value(arg))).collect();
        fold::check_known(&self.module.types, &expr.kind, expr.ty, &operands, |count| self.length(count))
            .map_err(|why| invalid(expr.span, why))
    }

    fn evaluate(&self, id: ExprId, given: &HashMap<&str, &kerf_model::Constant>) -> Result<Constant> {
        let expr = &self.module[id];
        match expr.kind {
            Kind::Override(index) => {
                let name = &self.module.overrides[index].name;
                let ty = expr.ty.prim().map_or(Scalar::U32, Prim::scalar);
                return match (given.get(name.as_str()), expr.args.first()) {
                    (Some(constant), _) => host_value(constant, ty)
                        .ok_or_else(|| invalid(expr.span, format!("the value for `{name}` is not a finite `{ty}`"))),
                    (None, Some(&default)) => self.outcome(default).cloned(),
                    (None, None) => reject!(expr.span, "the override `{name}` has no default, and was given no value"),
                };
            }
            Kind::ShortCircuit { decisive } => {
                let left = self.outcome(expr.args[0])?;
                if left[0].bits == u64::from(decisive) {
                    return Ok(left.clone());
                }
            }
            _ => {}
        }
        let operands =
            expr.args.iter().map(|&arg| Ok((self.module[arg].ty, self.outcome(arg)?))).collect::<Result<Vec<_>>>()?;
        self.check_operands(id)?;
        fold::evaluate(&self.module.types, &expr.kind, expr.ty, &operands, &mut Vec::new())
            .map_err(|why| invalid(expr.span, why))
    }
}

/// As in WebGPU, a number of any type will do if it is in range.
fn host_value(constant: &kerf_model::Constant, ty: Scalar) -> Option<Constant> {
    let given = Value::exact(constant.bits & constant.scalar.mask());
    let value = if constant.scalar == ty && ty != Scalar::Bool {
        given
    } else {
        apply_any(Op::Convert(ty), constant.scalar, given, given, given)
    };
    let (before, after) = (constant.scalar.to_f64(given.bits), ty.to_f64(value.bits));
    let in_range = ty == Scalar::Bool || if ty.is_float() { after.is_finite() } else { after == libm::trunc(before) };
    in_range.then(|| [value].into())
}

//! Decides which expressions are held in a C variable, and which are nested where they are used.
//!
//! C fixes no order among operands, so nothing with a side effect is nested. A read of memory is nested only if no
//! side effect comes between the place where WGSL evaluates it and its use.

use super::branches::ShortCircuit;
use super::flow::blocks_of;
use super::{Declared, Expr};
use crate::c::dialect::is_writable;
use crate::c::library::native_operator;
use crate::c::unit::Unit;
use naga::valid::FunctionInfo;
use naga::{AtomicFunction, Block, Expression, Function, GatherMode, Statement, TypeInner};
use std::collections::HashMap;

/// Keeps lines short enough to read, and brackets far from any compiler's limit.
const DEEPEST_NESTING: u8 = 12;

#[derive(Clone, Copy, Default)]
pub struct Facts {
    pub is_held: bool,
    pub uses: u32,
    /// Of a variable: its uses other than by reading it whole.
    pub changes: u32,
    /// How many side effects come before it.
    time: u32,
    is_used_later: bool,
    is_indexed: bool,
    reads_memory: bool,
    is_cheap: bool,
    is_lvalue: bool,
    depth: u8,
}

#[derive(Default)]
pub struct Plan {
    facts: Vec<Facts>,
    /// The stores, by pointer and value, that can be written as `place OPERATOR= operand`.
    pub updates: HashMap<(Expr, Expr), (&'static str, Expr)>,
    pub is_pure: bool,
}

impl std::ops::Index<Expr> for Plan {
    type Output = Facts;

    fn index(&self, expression: Expr) -> &Facts {
        &self.facts[expression.index()]
    }
}

pub fn user_name(function: &Function, expression: Expr) -> Option<&str> {
    // naga gives this name to the value of `_ = ...`.
    function.named_expressions.get(&expression).map(String::as_str).filter(|&name| name != "phony")
}

fn operands(expression: &Expression) -> Vec<Expr> {
    match *expression {
        Expression::Compose { ref components, .. } => components.clone(),
        Expression::Access { base, index } => vec![base, index],
        Expression::Binary { left, right, .. } => vec![left, right],
        Expression::Select { condition, accept, reject } => vec![condition, accept, reject],
        Expression::Math { arg, arg1, arg2, arg3, .. } => [Some(arg), arg1, arg2, arg3].into_iter().flatten().collect(),
        Expression::AccessIndex { base: only, .. }
        | Expression::Splat { value: only, .. }
        | Expression::Swizzle { vector: only, .. }
        | Expression::Load { pointer: only }
        | Expression::Unary { expr: only, .. }
        | Expression::Relational { argument: only, .. }
        | Expression::As { expr: only, .. }
        | Expression::Bitcast { expr: only, .. }
        | Expression::ArrayLength(only) => vec![only],
        _ => Vec::new(),
    }
}

struct Planner<'a> {
    unit: &'a Unit<'a>,
    function: &'a Function,
    info: &'a FunctionInfo,
    plan: Plan,
    time: u32,
    /// What a pure call's result, or the variable of `&&` or `||`, brings along when it is nested.
    nested: HashMap<Declared, Vec<Expr>>,
}

impl Plan {
    pub fn new(unit: &Unit, function: &Function, info: &FunctionInfo) -> Self {
        let plan = Self { facts: vec![Facts::default(); function.expressions.len()], is_pure: true, ..Self::default() };
        let mut planner = Planner { unit, function, info, plan, time: 0, nested: HashMap::new() };
        planner.block(&function.body);
        // An operand comes before its user in the arena.
        for (handle, _) in function.expressions.iter().rev() {
            planner.count_operands(handle);
        }
        for (handle, _) in function.expressions.iter() {
            planner.decide(handle);
        }
        planner.plan
    }
}

impl<'a> Planner<'a> {
    fn facts(&mut self, expression: Expr) -> &mut Facts {
        &mut self.plan.facts[expression.index()]
    }

    fn ty(&self, expression: Expr) -> &'a TypeInner {
        self.info[expression].ty.inner_with(&self.unit.module.types)
    }

    fn use_at(&mut self, expression: Expr, time: u32, only_reads: bool) {
        let facts = self.facts(expression);
        facts.uses += 1;
        facts.changes += u32::from(!only_reads);
        facts.is_used_later |= facts.time != time;
    }

    fn use_now(&mut self, expressions: impl IntoIterator<Item = Expr>) {
        for expression in expressions {
            self.use_at(expression, self.time, false);
        }
    }

    fn side_effect(&mut self, operands: impl IntoIterator<Item = Expr>, result: Option<Expr>) {
        self.use_now(operands);
        self.time += 1;
        self.plan.is_pure = false;
        if let Some(result) = result {
            self.facts(result).is_held = true;
        }
    }

    fn block(&mut self, block: &Block) {
        for statement in block {
            if let Some(logic) = ShortCircuit::find(self.function, statement) {
                self.nested.insert(logic.variable, vec![logic.condition, logic.right]);
            }
            match *statement {
                Statement::If { condition: operand, .. } | Statement::Switch { selector: operand, .. } => {
                    self.use_now([operand]);
                }
                Statement::Loop { .. } => self.time += 1,
                _ => self.simple_statement(statement),
            }
            for inner in blocks_of(statement) {
                self.block(inner);
            }
            if let Statement::Loop { break_if, .. } = *statement {
                self.use_now(break_if);
            }
        }
    }

    fn simple_statement(&mut self, statement: &Statement) {
        match *statement {
            Statement::Emit(ref range) => {
                for handle in range.clone() {
                    self.facts(handle).time = self.time;
                    if let Expression::Load { pointer } = self.function.expressions[handle]
                        && self.ty(pointer).is_atomic_pointer(&self.unit.module.types)
                    {
                        self.facts(handle).is_held = true;
                        self.plan.is_pure = false;
                    }
                }
            }
            Statement::Return { value } => self.use_now(value),
            Statement::Store { pointer, value } => self.store(pointer, value),
            Statement::Call { function, ref arguments, result } if self.unit.signatures[&function].is_pure => {
                self.use_now(arguments.iter().copied());
                if let Some(result) = result {
                    self.facts(result).time = self.time;
                    self.nested.insert(Declared::Value(result), arguments.clone());
                }
            }
            Statement::Call { ref arguments, result, .. } => self.side_effect(arguments.iter().copied(), result),
            Statement::Atomic { pointer, fun, value, result } => {
                let compare = if let AtomicFunction::Exchange { compare } = fun { compare } else { None };
                self.side_effect([pointer, value].into_iter().chain(compare), result);
            }
            Statement::WorkGroupUniformLoad { pointer, result } => {
                // The pointer is used after a barrier.
                self.time += 1;
                self.side_effect([pointer], Some(result));
            }
            Statement::SubgroupBallot { result, predicate } => self.side_effect(predicate, Some(result)),
            Statement::SubgroupCollectiveOperation { argument, result, .. } => {
                self.side_effect([argument], Some(result))
            }
            Statement::SubgroupGather { mode, argument, result } => {
                let operand = match mode {
                    GatherMode::BroadcastFirst | GatherMode::QuadSwap(_) => None,
                    GatherMode::Broadcast(operand)
                    | GatherMode::Shuffle(operand)
                    | GatherMode::ShuffleDown(operand)
                    | GatherMode::ShuffleUp(operand)
                    | GatherMode::ShuffleXor(operand)
                    | GatherMode::QuadBroadcast(operand) => Some(operand),
                };
                self.side_effect([argument].into_iter().chain(operand), Some(result));
            }
            Statement::Block(_) | Statement::Break | Statement::Continue => {}
            _ => self.side_effect([], None),
        }
    }

    fn store(&mut self, pointer: Expr, value: Expr) {
        let expressions = &self.function.expressions;
        let mut operand = value;
        if let Expression::Binary { op, left, right } = expressions[value]
            && expressions[left] == (Expression::Load { pointer })
            && self.plan[left].time == self.time
            && !self.plan[left].is_held
            && [left, value].iter().all(|&part| user_name(self.function, part).is_none())
            && let TypeInner::Scalar(scalar) = *self.ty(value)
            && let Some(operator) = native_operator(op, scalar)
        {
            self.plan.updates.insert((pointer, value), (operator, right));
            operand = right;
        }
        self.use_now([pointer, operand]);
        // Nothing else reads the variable of `&&` or `||`.
        self.time += u32::from(!self.nested.contains_key(&Declared::of(self.function, pointer)));
        let mut root = pointer;
        while let Expression::Access { base, .. } | Expression::AccessIndex { base, .. } = expressions[root] {
            root = base;
        }
        self.plan.is_pure &= matches!(expressions[root], Expression::LocalVariable(_));
    }

    fn count_operands(&mut self, handle: Expr) {
        let (expression, facts) = (&self.function.expressions[handle], self.plan[handle]);
        if facts.uses == 0 {
            return;
        }
        for operand in operands(expression) {
            self.use_at(operand, facts.time, matches!(expression, Expression::Load { .. }));
        }
        if let Expression::Access { base, .. } | Expression::AccessIndex { base, .. } = *expression {
            self.facts(base).is_indexed |= matches!(self.ty(base), TypeInner::Array { .. } | TypeInner::Matrix { .. });
        }
    }

    fn decide(&mut self, handle: Expr) {
        let expression = &self.function.expressions[handle];
        let mut facts = self.plan[handle];
        let brought_along = match *expression {
            Expression::Load { pointer } => self.nested.get(&Declared::of(self.function, pointer)),
            Expression::CallResult(_) => self.nested.get(&Declared::Value(handle)),
            _ => None,
        };
        for &part in operands(expression).iter().chain(brought_along.into_iter().flatten()) {
            facts.reads_memory |= self.plan[part].reads_memory;
            facts.depth = facts.depth.max(self.plan[part].depth + 1);
        }
        let mut may_be_held = true;
        match *expression {
            Expression::Literal(_) | Expression::ZeroValue(_) => facts.is_cheap = true,
            Expression::Constant(_)
            | Expression::FunctionArgument(_)
            | Expression::GlobalVariable(_)
            | Expression::LocalVariable(_) => (facts.is_cheap, facts.is_lvalue, may_be_held) = (true, true, false),
            Expression::Load { pointer } => {
                facts.reads_memory |= self.ty(pointer).pointer_space().is_some_and(is_writable);
                facts.is_lvalue = true;
            }
            Expression::CallResult(_) => facts.reads_memory = true,
            Expression::Access { base, .. } => facts.is_lvalue = self.plan[base].is_lvalue,
            Expression::AccessIndex { base, .. } => {
                (facts.is_cheap, facts.is_lvalue) = (self.plan[base].is_cheap, self.plan[base].is_lvalue);
                // A C pointer would not know the length of a runtime-sized array.
                let types = &self.unit.module.types;
                may_be_held = !matches!(*self.ty(handle), TypeInner::Pointer { base, .. } if types[base].inner.is_dynamically_sized(types));
            }
            _ => {}
        }
        facts.is_held |= may_be_held
            && (user_name(self.function, handle).is_some()
                || facts.uses > 1 && !facts.is_cheap
                || facts.reads_memory && facts.is_used_later
                // C99 does not let an array in a temporary be read.
                || facts.is_indexed && !facts.is_lvalue
                || facts.depth > DEEPEST_NESTING);
        if facts.is_held {
            facts = Facts { reads_memory: false, is_cheap: true, is_lvalue: true, depth: 0, ..facts };
        }
        *self.facts(handle) = facts;
    }
}

//! The statements of a function.

use super::{Expressions, Printer, flags, name_of};
use naga::common::wgsl::TypeContext;
use naga::valid::FunctionInfo;
use naga::{AtomicFunction, Block, Expression, Handle, RayQueryFunction, Span, Statement, SwitchValue};

impl Printer<'_> {
    pub(super) fn block(&mut self, block: &Block, values: &mut Expressions, info: &FunctionInfo) {
        for (statement, &span) in block.span_iter() {
            self.statement(statement, span, values, info);
        }
    }

    /// `%N: TYPE = TEXT`
    fn define(
        &mut self,
        span: Span,
        result: Handle<Expression>,
        text: &str,
        values: &mut Expressions,
        info: &FunctionInfo,
    ) {
        let mut line = format!("{}: ", values.define(result));
        let _ = self.module.to_ctx().write_type_resolution(&info[result].ty, &mut line);
        line.extend([" = ", text]);
        self.line(span, &line);
    }

    fn statement(&mut self, statement: &Statement, span: Span, values: &mut Expressions, info: &FunctionInfo) {
        match *statement {
            Statement::Emit(ref range) => {
                for handle in range.clone() {
                    let own = crate::spans::of_expression(values.arena, handle);
                    self.define(own.unwrap_or(span), handle, &values.value(handle), values, info);
                }
            }
            Statement::Block(ref inside) => self.nested(span, "Block", |this| this.block(inside, values, info)),
            Statement::If { condition, ref accept, ref reject } => {
                self.nested(span, &values.applied("If", [condition]), |this| this.block(accept, values, info));
                if !reject.is_empty() {
                    self.nested(span, "Else", |this| this.block(reject, values, info));
                }
            }
            Statement::Switch { selector, ref cases } => {
                self.nested(span, &values.applied("Switch", [selector]), |this| {
                    for case in cases {
                        let head = match case.value {
                            SwitchValue::I32(value) => format!("Case {value}i"),
                            SwitchValue::U32(value) => format!("Case {value}u"),
                            SwitchValue::Default => "Default".into(),
                        };
                        let head = if case.fall_through { head + " falls through" } else { head };
                        this.nested(span, &head, |this| this.block(&case.body, values, info));
                    }
                })
            }
            Statement::Loop { ref body, ref continuing, break_if } => {
                self.nested(span, "Loop", |this| this.block(body, values, info));
                if !continuing.is_empty() || break_if.is_some() {
                    self.nested(span, "Continuing", |this| {
                        this.block(continuing, values, info);
                        if let Some(condition) = break_if {
                            this.line(values.arena.get_span(condition), &values.applied("BreakIf", [condition]));
                        }
                    });
                }
            }
            _ => match self.simple(statement, values) {
                (text, Some(result)) => self.define(span, result, &text, values, info),
                (text, None) => self.line(span, &text),
            },
        }
    }

    /// The text of a statement that has no block, and its result.
    fn simple(&self, statement: &Statement, values: &Expressions) -> (String, Option<Handle<Expression>>) {
        use Statement as S;
        let atomic = |prefix: &str, fun| match fun {
            AtomicFunction::Exchange { compare: Some(old) } => (format!("{prefix}CompareExchange"), Some(old)),
            AtomicFunction::Exchange { compare: None } => (format!("{prefix}Exchange"), None),
            fun => (format!("{prefix}{fun:?}"), None),
        };
        match *statement {
            S::Return { value } => (values.applied("Return", value), None),
            S::ControlBarrier(barrier) => (format!("ControlBarrier {}", flags(barrier)), None),
            S::MemoryBarrier(barrier) => (format!("MemoryBarrier {}", flags(barrier)), None),
            S::Store { pointer, value } => (values.applied("Store", [pointer, value]), None),
            S::ImageStore { image, coordinate, array_index, value } => {
                (values.applied("ImageStore", [image, coordinate].into_iter().chain(array_index).chain([value])), None)
            }
            S::Atomic { pointer, fun, value, result } => {
                let (head, old) = atomic("Atomic", fun);
                (values.applied(head, [pointer].into_iter().chain(old).chain([value])), result)
            }
            S::ImageAtomic { image, coordinate, array_index, fun, value } => {
                let (head, old) = atomic("ImageAtomic", fun);
                (
                    values.applied(head, [image, coordinate].into_iter().chain(array_index).chain(old).chain([value])),
                    None,
                )
            }
            S::WorkGroupUniformLoad { pointer, result } => {
                (values.applied("WorkGroupUniformLoad", [pointer]), Some(result))
            }
            S::Call { function, ref arguments, result } => {
                let head = format!("Call {}", name_of(&self.module.functions[function].name, function));
                (values.applied(head, arguments.iter().copied()), result)
            }
            S::RayQuery { query, fun: RayQueryFunction::Proceed { result } } => {
                (values.applied("RayQueryProceed", [query]), Some(result))
            }
            S::SubgroupBallot { result, predicate } => (values.applied("SubgroupBallot", predicate), Some(result)),
            S::SubgroupGather { mode, argument, result } => {
                (values.applied(format!("SubgroupGather {}", values.in_full(&mode)), [argument]), Some(result))
            }
            S::SubgroupCollectiveOperation { op, collective_op, argument, result } => {
                (values.applied(format!("Subgroup{collective_op:?} {op:?}"), [argument]), Some(result))
            }
            S::SubgroupBallotFindBit { order, argument, result } => {
                (values.applied(format!("SubgroupBallotFindBit {order:?}"), [argument]), Some(result))
            }
            S::DebugPrintf { ref format, ref arguments } => {
                (values.applied(format!("DebugPrintf {format:?}"), arguments.iter().copied()), None)
            }
            ref other => (values.in_full(other), None),
        }
    }
}

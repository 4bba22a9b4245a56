//! Mends the spans from which the line maps are made.

use naga::{Arena, Block, Expression, Module, Span, Statement};

/// naga gives a run of expressions the union of their spans. An implicit splat has the span of its operand's
/// definition, which may be far above, and a load may have none.
pub fn mend(module: &mut Module) {
    let entries = module.entry_points.iter_mut().map(|entry| &mut entry.function);
    for function in module.functions.iter_mut().map(|(_, function)| function).chain(entries) {
        mend_block(&mut function.body, &function.expressions);
    }
}

/// Where an expression is written, if it is.
pub fn of_expression(expressions: &Arena<Expression>, handle: naga::Handle<Expression>) -> Option<Span> {
    Some(expressions.get_span(handle))
        .filter(|span| span.is_defined() && !matches!(expressions[handle], Expression::Splat { .. }))
}

fn mend_block(block: &mut Block, expressions: &Arena<Expression>) {
    let mut following = Span::UNDEFINED;
    for (statement, span) in block.span_iter_mut().collect::<Vec<_>>().into_iter().rev() {
        let Some(span) = span else { continue };
        match statement {
            Statement::Emit(range) => {
                *span = range.clone().filter_map(|it| of_expression(expressions, it)).last().unwrap_or(following)
            }
            Statement::Block(inside) => mend_block(inside, expressions),
            Statement::If { accept: first, reject: second, .. }
            | Statement::Loop { body: first, continuing: second, .. } => {
                [first, second].into_iter().for_each(|inside| mend_block(inside, expressions));
            }
            Statement::Switch { cases, .. } => {
                cases.iter_mut().for_each(|case| mend_block(&mut case.body, expressions))
            }
            _ => {}
        }
        following = *span;
    }
}

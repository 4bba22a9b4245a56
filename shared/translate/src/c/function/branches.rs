//! `if`, `switch`, `&&` and `||`.

use super::flow::{Frame, is_implied_return};
use super::statements::spanned;
use super::{Declared, Expr, Writer};
use crate::c::code::Code;
use crate::c::lines::Lines;
use naga::{Block, Expression, Function, Literal, Span, Statement, SwitchCase, SwitchValue};

/// An `else if` whose condition needs statements before it nests one level deeper. With more of those than this, the
/// chain is laid out flat, for clang takes only 256 levels.
const MOST_NESTED_ARMS: usize = 4;

/// The `if` and the unnamed variable that naga makes of `&&` or `||`.
pub struct ShortCircuit<'a> {
    pub variable: Declared,
    /// Whether the right side is evaluated.
    pub condition: Expr,
    pub right: Expr,
    /// The result when it is not.
    otherwise: bool,
    evaluation: &'a Block,
}

impl<'a> ShortCircuit<'a> {
    pub fn find(function: &Function, statement: &'a Statement) -> Option<Self> {
        if let Statement::If { condition, ref accept, ref reject } = *statement
            && let [Statement::Store { pointer, value }] = reject[..]
            && let Expression::LocalVariable(local) = function.expressions[pointer]
            && function.local_variables[local].name.is_none()
            && let Expression::Literal(Literal::Bool(otherwise)) = function.expressions[value]
            && let Some(&Statement::Store { value: right, .. }) = accept.last()
        {
            return Some(Self { variable: Declared::Variable(local), condition, right, otherwise, evaluation: accept });
        }
        None
    }
}

struct Arm {
    /// What the condition needs first.
    prelude: Lines,
    condition: Code,
    body: Lines,
    span: Span,
}

fn does_nothing(block: &Block) -> bool {
    block.span_iter().all(|(statement, &span)| is_implied_return(statement, span))
}

impl<'a> Writer<'a, '_> {
    pub(super) fn write_if(&mut self, statement: &'a Statement, span: Span, out: &mut Lines) {
        if let Some(logic) = ShortCircuit::find(self.function, statement) {
            return self.write_short_circuit(&logic, span, out);
        }
        let (arms, otherwise) = self.scoped(|this| this.arms(statement, span));
        if arms.iter().filter(|arm| !arm.prelude.is_empty()).count() <= MOST_NESTED_ARMS {
            return nest_arms(&mut arms.into_iter(), otherwise, out);
        }
        let end = self.library().names.numbered("end_if");
        let mut flat = Lines::default();
        for Arm { prelude, condition, mut body, span } in arms {
            flat.append(prelude);
            body.push_bare(format!("goto {end};"));
            flat.push_block(span, &format!("if ({condition})"), body);
        }
        flat.append(otherwise);
        out.push_block(span, "", flat);
        out.push_bare(format!("{end}:;"));
    }

    /// Follows a chain of `else if` without recursion, and gives the last `else` too.
    fn arms(&mut self, mut statement: &'a Statement, mut span: Span) -> (Vec<Arm>, Lines) {
        let mut arms = Vec::new();
        let mut prelude = Lines::default();
        while let Statement::If { condition, accept, reject } = statement {
            let condition = self.expression(*condition);
            if does_nothing(accept) && matches!(reject[..], [Statement::Break]) {
                let condition = self.diverging(condition.negated());
                arms.push(Arm { prelude, condition, body: self.block(reject), span });
                return (arms, Lines::default());
            }
            let condition = self.diverging(condition);
            arms.push(Arm { prelude, condition, body: self.block(accept), span });
            let statements = spanned(reject);
            let Some((&last @ (Statement::If { .. }, _), before)) = statements.split_last() else {
                return (arms, self.block(reject));
            };
            if ShortCircuit::find(self.function, last.0).is_some() {
                return (arms, self.block(reject));
            }
            prelude = self.statements(before);
            (statement, span) = last;
        }
        (arms, prelude)
    }

    /// Becomes C's operator, unless the right side needs statements.
    fn write_short_circuit(&mut self, logic: &ShortCircuit<'a>, span: Span, out: &mut Lines) {
        let condition = self.expression(logic.condition);
        let statements = spanned(logic.evaluation);
        let (mut evaluation, right) =
            self.scoped(|this| (this.statements(&statements[..statements.len() - 1]), this.expression(logic.right)));
        if evaluation.is_empty() {
            let code =
                if logic.otherwise { condition.negated().infix("||", &right) } else { condition.infix("&&", &right) };
            self.pending.insert(logic.variable, code);
            return;
        }
        let result = self.library().names.numbered("t");
        out.push(span, format!("bool {result} = {};", logic.otherwise));
        evaluation.push(span, format!("{result} = {right};"));
        out.push_block(span, &format!("if ({})", self.diverging(condition)), evaluation);
        self.pending.insert(logic.variable, Code::atom(result));
    }

    pub(super) fn write_switch(&mut self, selector: Expr, cases: &'a [SwitchCase], span: Span, out: &mut Lines) {
        let mut selector = self.value(selector);
        // naga gives each selector of a clause a case of its own, which falls through to the last.
        let mut clauses = Vec::new();
        for clause in cases.split_inclusive(|case| !case.fall_through) {
            let mut value = |case: &SwitchCase| match case.value {
                SwitchValue::I32(value) => Some(self.library().literal(Literal::I32(value)).code),
                SwitchValue::U32(value) => Some(self.library().literal(Literal::U32(value)).code),
                SwitchValue::Default => None,
            };
            clauses.push((clause.iter().map(&mut value).collect::<Vec<_>>(), &clause[clause.len() - 1].body));
        }
        if self.tracks_lanes {
            let held = Code::atom(self.library().names.numbered("t"));
            out.push(span, format!("const {} {held} = {};", self.library().numeric(selector.ty), selector.code));
            selector.code = held;
            // The clause with `default` gets the lanes that are left.
            for (values, _) in clauses.iter().filter(|(values, _)| values.iter().all(Option::is_some)) {
                let tests: Vec<String> =
                    values.iter().flatten().map(|it| format!("{} == {it}", selector.code)).collect();
                out.push(span, format!("{};", self.diverging(Code::atom(tests.join(" || ")))));
            }
        }
        self.frames.push(Frame::Switch);
        let mut inside = Lines::default();
        for (values, block) in clauses {
            let label = |value: Option<Code>| value.map_or("default:".to_owned(), |value| format!("case {value}:"));
            let mut body = self.block(block);
            let ends_in_jump = block.span_iter().last().is_some_and(|(last, &span)| {
                matches!(last, Statement::Break | Statement::Continue | Statement::Return { .. })
                    && !is_implied_return(last, span)
            });
            if !ends_in_jump {
                body.push_bare("break;");
            }
            inside.push_block(Span::UNDEFINED, &values.into_iter().map(label).collect::<Vec<_>>().join(" "), body);
        }
        self.frames.pop();
        out.push_block(span, &format!("switch ({})", selector.code), inside);
    }
}

fn nest_arms(arms: &mut std::vec::IntoIter<Arm>, otherwise: Lines, out: &mut Lines) {
    let mut keyword = "if";
    while let Some(Arm { prelude, condition, body, span }) = arms.next() {
        out.append(prelude);
        out.push(span, format!("{keyword} ({condition}) {{"));
        out.append_indented(body);
        keyword = "} else if";
        if arms.as_slice().first().is_some_and(|next| !next.prelude.is_empty()) {
            let mut rest = Lines::default();
            nest_arms(arms, otherwise, &mut rest);
            return out.push_block(Span::UNDEFINED, "} else", rest);
        }
    }
    if otherwise.is_empty() { out.push_bare("}") } else { out.push_block(Span::UNDEFINED, "} else", otherwise) }
}

//! Edits to expressions.

use super::outline::{Action, Form};
use super::values::{Known, is_composite};
use crate::count_tokens;
use crate::edit::Edit;

/// Puts the value that `ref` saw in place of an expression. With `is_exact`, only one that never had another.
pub fn frozen(known: &Known, is_exact: bool) -> Vec<Edit> {
    let outline = &known.outline;
    let freeze = |(id, expression): (usize, &super::outline::Expression)| {
        let is_steady = known.site(id).is_some_and(|site| site.is_steady);
        let value = if is_exact {
            known.first_value(id).filter(|_| is_steady)?
        } else {
            known.stand_in(id).filter(|_| !is_steady)?
        };
        let is_repeated = expression.parent.is_some_and(|it| outline.expressions[it].form == Form::Parenthesized);
        let is_shorter = count_tokens(&value) < count_tokens(outline.text(&expression.place));
        (is_shorter && !is_repeated && !outline.is_written(id)).then(|| Edit::replace(expression.place.clone(), value))
    };
    outline.expressions.iter().enumerate().filter_map(freeze).collect()
}

/// Drops a parameter that had one value, and puts that in place of its uses.
pub fn fixed_parameters(known: &Known) -> Vec<Edit> {
    let outline = &known.outline;
    let fix = |(item, index): (&super::outline::Item, usize)| {
        let parameter = &outline.locals[item.parameters[index]];
        parameter.uses.iter().try_fold(super::declarations::without_parameter(outline, item, index), |edit, &name| {
            let whole = outline.whole_access(name);
            let value = known.first_value(whole).filter(|_| known.site(whole).is_some_and(|site| site.is_steady))?;
            Some(edit.and(outline.expressions[whole].place.clone(), value))
        })
    };
    outline
        .items
        .iter()
        .flat_map(|item| (0..item.parameters.len()).map(move |index| (item, index)))
        .filter_map(fix)
        .collect()
}

/// Puts an operand in place of its expression, and a plain assignment in place of one such as `+=`.
pub fn hoisted(known: &Known) -> Vec<Edit> {
    let (outline, mut edits) = (&known.outline, Vec::new());
    for statement in outline.statements.iter().filter(|it| it.action == Action::Assign { is_compound: true }) {
        if let [target, value] = statement.expressions[..] {
            edits.push(Edit::replace(
                outline.expressions[target].place.end..outline.expressions[value].place.start,
                " = ",
            ));
        }
    }
    for (id, expression) in outline.expressions.iter().enumerate().filter(|(_, it)| it.form != Form::Parenthesized) {
        let fits = |operand: &&usize| match (known.fact(id), known.fact(**operand)) {
            (Some(whole), Some(part)) => whole.ty == part.ty || whole.is_constant,
            _ => true,
        };
        // A literal in place of what was computed is for `frozen`, which picks the right one.
        let operands =
            expression.operands.iter().filter(fits).filter(|&&it| outline.expressions[it].form != Form::Literal);
        edits.extend(
            operands.map(|&operand| Edit::replace(expression.place.clone(), outline.text_in_place_of(operand, id))),
        );
    }
    edits
}

/// Leaves a constructor only its first argument, or none.
pub fn fewer_arguments(known: &Known) -> Vec<Edit> {
    let (outline, mut edits) = (&known.outline, Vec::new());
    for (id, expression) in outline.expressions.iter().enumerate() {
        let (Form::Call(name), [first, .., last]) = (&expression.form, &expression.operands[..]) else { continue };
        let (first, last) = (&outline.expressions[*first].place, &outline.expressions[*last].place);
        let builds = known.fact(id).is_some_and(|it| {
            it.ty.get(..3) == name.get(..3) && (is_composite(&it.ty) || it.ty.starts_with("array") || it.ty == *name)
        });
        if builds {
            edits.extend([Edit::remove(first.end..last.end), Edit::remove(first.start..last.end)]);
        }
    }
    edits
}

pub fn without_parentheses(known: &Known) -> Vec<Edit> {
    let outline = &known.outline;
    let is_idle = |id: usize| {
        let inner = &outline.expressions[outline.expressions[id].operands[0]];
        !outline.needs_parentheses(id) || !matches!(inner.form, Form::Binary | Form::Unary { .. })
    };
    let idle = outline.expressions.iter().enumerate().filter(|(id, it)| it.form == Form::Parenthesized && is_idle(*id));
    idle.map(|(_, it)| Edit::replace(it.place.start..it.place.start + 1, " ").and(it.place.end - 1..it.place.end, " "))
        .collect()
}

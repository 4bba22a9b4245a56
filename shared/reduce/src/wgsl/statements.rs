//! Edits to statements and whole functions.

use super::outline::{Action, Binding, Form, Item, Kind, Outline, Place};
use super::query::contains;
use super::values::{Known, zero};
use crate::edit::{self, Edit};
use std::collections::HashSet;

/// Removes a statement. What later code needs of it, a name or a function's result, keeps its first value.
pub fn neutralize(known: &Known, id: usize) -> Option<Edit> {
    let (outline, statement) = (&known.outline, &known.outline.statements[id]);
    let is_needed = match statement.action {
        Action::Declare(local) => !outline.locals[local].uses.is_empty(),
        Action::Return => {
            let mut returns =
                outline.siblings(id).iter().filter(|&&it| outline.statements[it].action == Action::Return);
            !statement.expressions.is_empty() && statement.parent.is_none() && returns.next() == Some(&id)
        }
        _ => false,
    };
    if !is_needed {
        return (!outline.is_header(id)).then(|| Edit::remove(statement.place.clone()));
    }
    let value = *statement.expressions.first()?;
    let is_simple = outline.expressions[value].form == Form::Literal;
    Some(Edit::replace(outline.expressions[value].place.clone(), known.stand_in(value).filter(|_| !is_simple)?))
}

pub fn unrun(known: &Known) -> Vec<Edit> {
    (0..known.outline.statements.len())
        .filter(|&id| !known.has_run(id))
        .filter_map(|id| neutralize(known, id))
        .collect()
}

/// Those of the outer blocks first, and within a block from the end, where fewest others depend on them.
pub fn removals(known: &Known) -> Vec<Edit> {
    let statements = &known.outline.statements;
    let mut order: Vec<usize> = (0..statements.len()).rev().collect();
    order.sort_by_key(|&id| std::iter::successors(statements[id].parent, |&it| statements[it].parent).count());
    order.into_iter().filter_map(|id| neutralize(known, id)).collect()
}

pub fn empty_bodies(known: &Known) -> Vec<Edit> {
    let functions =
        known.outline.items.iter().filter(|item| matches!(item.kind, Kind::Function { .. }) && item.body.len() > 1);
    let empty = |item: &Item| item.result.as_ref().map(|ty| format!("return {};", zero(ty))).unwrap_or_default();
    functions.map(|item| Edit::replace(item.inside.clone(), empty(item))).collect()
}

/// Puts one block of an `if`, a `switch` or a loop in its place.
pub fn unwrappings(known: &Known) -> Vec<Edit> {
    let (outline, mut edits) = (&known.outline, Vec::new());
    for statement in &outline.statements {
        let start = statement.header[0]
            .map(|it| format!("{};", outline.text(&outline.statements[it].place)))
            .unwrap_or_default();
        for block in statement.blocks.iter().filter(|block| !block.is_empty()) {
            let kept = match block.split_last() {
                Some((&last, rest))
                    if outline.statements[last].action == Action::Leave && statement.action != Action::If =>
                {
                    rest
                }
                _ => block,
            };
            edits.push(Edit::replace(
                statement.place.clone(),
                format!("{start}{}", outline.text(&outline.place_of(kept))),
            ));
        }
    }
    edits
}

/// Keeps just one computation of a statement, and drops its result. That frees what it was stored in.
pub fn discarded_results(known: &Known) -> Vec<Edit> {
    let outline = &known.outline;
    let discard = |(id, expression): (usize, &super::outline::Expression)| {
        let own =
            expression.statement.filter(|&it| !outline.is_header(it) && outline.statements[it].blocks.is_empty())?;
        let is_outer = expression.parent.is_none_or(|it| outline.expressions[it].form == Form::Access);
        let computes =
            matches!(expression.form, Form::Binary | Form::Unary { .. } | Form::Call(_)) && !outline.is_written(id);
        let is_assigned = matches!(outline.statements[own].action, Action::Assign { .. });
        (is_outer && computes && is_assigned).then(|| {
            Edit::replace(outline.statements[own].place.clone(), format!("_ = {};", outline.text(&expression.place)))
        })
    };
    outline.expressions.iter().enumerate().filter_map(discard).collect()
}

/// Removes one arm of an `if` or a `switch` that has several.
pub fn fewer_arms(known: &Known) -> Vec<Edit> {
    let (outline, mut edits) = (&known.outline, Vec::new());
    for statement in outline.statements.iter().filter(|it| it.blocks.len() > 1 && it.action != Action::Loop) {
        let next_brace = |from: usize| {
            outline.tokens_in(&(from..statement.place.end)).iter().find(|it| it.text(outline.source) == "{")
        };
        let mut start = match (statement.action, next_brace(statement.place.start)) {
            (Action::Switch, Some(brace)) => brace.span.end as usize,
            _ => statement.place.start,
        };
        for index in 0..statement.blocks.len() {
            let Some(end) = next_brace(start).map(|&brace| outline.enclosed(brace).end + 1) else { break };
            let following =
                outline.source[end..].strip_prefix(" else").filter(|_| index == 0).map_or(0, |_| " else".len());
            edits.push(Edit::remove(start..end + following));
            start = end;
        }
    }
    edits.reverse();
    edits
}

/// Puts the initializer of a name that is never written in place of its uses.
pub fn inlined_locals(known: &Known) -> Vec<Edit> {
    let outline = &known.outline;
    let inline = |(id, statement): (usize, &super::outline::Statement)| {
        let (Action::Declare(local), Some(&value)) = (statement.action, statement.expressions.first()) else {
            return None;
        };
        let (uses, value) = (&outline.locals[local].uses, known.bare(value));
        let is_cheap = uses.len() == 1 || outline.expressions[value].operands.is_empty();
        let is_fixed = outline.locals[local].binding != Binding::Var || !uses.iter().any(|&it| outline.is_written(it));
        let replace = |edit: Edit, &it: &usize| {
            edit.and(outline.expressions[it].place.clone(), outline.text_in_place_of(value, it))
        };
        (is_cheap && is_fixed && !outline.is_header(id))
            .then(|| uses.iter().fold(Edit::remove(statement.place.clone()), replace))
    };
    outline.statements.iter().enumerate().filter_map(inline).collect()
}

pub fn calls_of<'a>(outline: &'a Outline, name: &'a str) -> impl Iterator<Item = usize> {
    (0..outline.expressions.len())
        .filter(move |&id| matches!(&outline.expressions[id].form, Form::Call(it) if it == name))
}

/// A piece of a function, with those of its names changed that another function has too.
fn renamed(outline: &Outline, function: usize, host: &Item, place: &Place) -> String {
    let (taken, mut edits): (HashSet<String>, _) =
        (outline.words_in(&host.place).map(Into::into).collect(), Vec::new());
    for local in outline.locals.iter().filter(|local| local.item == function && taken.contains(&local.name)) {
        let declared = outline.tokens_in(&local.place).iter().find(|token| token.text(outline.source) == local.name);
        let places = declared
            .map(|it| it.span.range())
            .into_iter()
            .chain(local.uses.iter().map(|&it| outline.expressions[it].place.clone()));
        let name = outline.fresh_name(&local.name, &taken);
        edits.extend(
            places
                .filter(|it| contains(place, it))
                .map(|it| Edit::replace(it.start - place.start..it.end - place.start, &name)),
        );
    }
    edit::apply(outline.text(place), &edits)
}

/// Moves a function's body to its one call, or into an entry point if nothing calls it.
pub fn inlined_functions(known: &Known) -> Vec<Edit> {
    let outline = &known.outline;
    let inline = |(id, function): (usize, &Item)| {
        let (body, result) = match function.body.split_last() {
            Some((&last, rest)) if outline.statements[last].action == Action::Return => {
                (rest, outline.statements[last].expressions.first())
            }
            _ => (&function.body[..], None),
        };
        let calls: Vec<_> = calls_of(outline, &function.name).collect();
        let statement = calls.first().and_then(|&call| outline.expressions[call].statement);
        let entry = || outline.items.iter().find(|item| item.kind == Kind::Function { is_entry: true });
        let host = statement.map(|it| &outline.items[outline.statements[it].item]).or_else(entry)?;
        let moved = |place: &Place| renamed(outline, id, host, place);
        let mut code = String::new();
        for (index, parameter) in
            function.parameters.iter().map(|&it| &outline.locals[it]).enumerate().filter(|(_, it)| !it.uses.is_empty())
        {
            code += &match calls.first() {
                Some(&call) => format!(
                    "let {} = {};",
                    moved(&parameter.place),
                    outline.text(&outline.expressions[outline.expressions[call].operands[index]].place)
                ),
                None => format!("var {};", moved(&parameter.place)),
            };
        }
        code += &moved(&outline.place_of(body));
        let (edit, result) =
            (Edit::remove(function.place.clone()), result.map(|&it| moved(&outline.expressions[it].place)));
        Some(match (&calls[..], statement.map(|it| &outline.statements[it]), result) {
            ([], _, result) => edit.and(
                host.inside.start..host.inside.start,
                code + &result.map(|it| format!("_ = {it};")).unwrap_or_default(),
            ),
            (&[call], Some(statement), _) if statement.action == Action::Call && statement.expressions[0] == call => {
                edit.and(statement.place.clone(), code)
            }
            (&[call], Some(statement), Some(result)) => edit
                .and(statement.place.start..statement.place.start, code)
                .and(outline.expressions[call].place.clone(), format!("({result})")),
            _ => return None,
        })
    };
    outline
        .items
        .iter()
        .enumerate()
        .filter(|(_, item)| item.kind == Kind::Function { is_entry: false })
        .filter_map(inline)
        .collect()
}

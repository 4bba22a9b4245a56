//! Edits to what is declared: parameters, members, types and attributes.

use super::outline::{Action, Form, Item, Kind, Outline};
use super::statements::calls_of;
use super::values::{Known, short_name};
use crate::edit::Edit;
use kerf_reference::wgsl_syntax::Class;

/// Removes a parameter, and its argument from every call.
pub fn without_parameter(outline: &Outline, function: &Item, index: usize) -> Edit {
    let arguments = calls_of(outline, &function.name).filter_map(|call| outline.expressions[call].operands.get(index));
    let places =
        arguments.map(|&it| &outline.expressions[it].place).chain([&outline.locals[function.parameters[index]].place]);
    Edit(places.map(|place| (outline.with_comma(place), String::new())).collect())
}

/// Declarations, parameters and members that nothing names, and directives.
pub fn unused(known: &Known) -> Vec<Edit> {
    let outline = &known.outline;
    let whole = 0..outline.source.len();
    let mut counts = std::collections::HashMap::<&str, usize>::new();
    outline.words_in(&whole).for_each(|word| *counts.entry(word).or_default() += 1);
    let is_unnamed = |name: &str| counts.get(name).is_none_or(|&count| count == 1);
    let directives = &outline.source[..outline.items.first().map_or(0, |item| item.place.start)];
    let lines =
        directives.split_inclusive('\n').scan(0, |end, line| Some(std::mem::replace(end, *end + line.len())..*end));
    let mut edits: Vec<Edit> = lines.map(Edit::remove).collect();
    for item in &outline.items {
        if is_unnamed(&item.name) {
            edits.push(Edit::remove(item.place.clone()));
        }
        let idle = (0..item.parameters.len()).filter(|&index| outline.locals[item.parameters[index]].uses.is_empty());
        edits.extend(idle.map(|index| without_parameter(outline, item, index)));
        for member in outline.split(&item.inside).iter().filter(|_| item.kind == Kind::Structure) {
            let name = outline.text(member).split(':').next().and_then(|it| it.split(' ').next_back());
            edits.extend(name.is_some_and(is_unnamed).then(|| Edit::remove(outline.with_comma(member))));
        }
    }
    edits
}

/// Makes an array of which one element is used that element.
fn narrowed(outline: &Outline, item: &Item) -> Option<Edit> {
    let tokens = outline.tokens_in(&item.place);
    let array =
        tokens.windows(3).find(|it| it[0].text(outline.source) == ":" && it[1].text(outline.source) == "array")?;
    let arguments = outline.enclosed(array[2]);
    let element = outline.text(outline.split(&arguments).first()?);
    let (mut edit, mut indices) = (Edit::replace(array[1].span.start as usize..arguments.end + 1, element), Vec::new());
    for name in outline.expressions.iter().filter(|it| it.form == Form::Global && outline.text(&it.place) == item.name)
    {
        let access = &outline.expressions[name.parent?];
        indices.push(outline.text(&outline.expressions[*access.operands.get(1)?].place));
        edit = edit.and(name.place.end..access.place.end, "");
    }
    indices.iter().all(|index| *index == indices[0]).then_some(edit)
}

/// Shorter ways to say nearly the same.
pub fn simpler(known: &Known) -> Vec<Edit> {
    let (outline, source) = (&known.outline, known.outline.source);
    let variables = outline.items.iter().filter(|item| matches!(item.kind, Kind::Variable { .. }));
    let mut edits: Vec<Edit> = variables.filter_map(|item| narrowed(outline, item)).collect();
    for item in outline.items.iter().filter(|item| item.kind == Kind::Variable { is_bound: true }) {
        let name = outline.text(&item.place).find(&format!("> {}:", item.name));
        edits.extend(name.map(|end| Edit::replace(item.place.start..item.place.start + end, "var<private")));
    }
    for (index, token) in outline.tokens.iter().enumerate() {
        let word = |ahead: usize| outline.tokens.get(index + ahead).map_or("", |token| token.text(source));
        let through = |ahead: usize| token.span.start as usize..outline.tokens[index + ahead].span.end as usize;
        let arguments = || outline.enclosed(outline.tokens[index + 2]);
        match (word(0), word(1), word(2)) {
            ("@", "workgroup_size", _) => edits.push(Edit::replace(arguments(), "1")),
            ("@", "size" | "align" | "diagnostic" | "id" | "location" | "subgroup_size", "(") => {
                edits.push(Edit::remove(through(0).start..arguments().end + 1))
            }
            ("@", "must_use", _) | (",", "read", ">") => edits.push(Edit::remove(through(1))),
            (",", ")" | "}", _) => edits.push(Edit::remove(through(0))),
            (_, "<", _) if word(3) == ">" && token.class == Class::Word => {
                let long = outline.text(&through(3));
                edits.extend(
                    Some(short_name(long))
                        .filter(|short| short != long)
                        .map(|short| Edit::replace(through(3), short + " ")),
                );
            }
            _ => {}
        }
    }
    for statement in outline.statements.iter().filter(|it| matches!(it.action, Action::Declare(_))) {
        let Some(value) = statement.expressions.first().map(|&it| &outline.expressions[it].place) else { continue };
        let colon = source[statement.place.start..value.start].find(':');
        edits.extend(colon.map(|colon| Edit::replace(statement.place.start + colon..value.start, " = ")));
    }
    edits
}

//! The other names that a block answers to.
//!
//! In `buffer Out { uint data[]; };` the shader says `data`, and SPIR-V knows a variable of type `Out`.

use crate::directive::{Directive, Line};
use crate::path::Part;
use kerf_model::{Resource, Type};

/// `lines`, in which each name of a block's type or member has become that of its variable.
pub fn resolve(resources: &[Resource], lines: &[Line]) -> Vec<Line> {
    let mut lines = lines.to_vec();
    for line in &mut lines {
        match &mut line.directive {
            Directive::Buffer(data) | Directive::Expect(data) => {
                let Some((resource, is_member)) = meaning(resources, &data.path.root) else { continue };
                let given = std::mem::replace(&mut data.path.root, resource.name.clone());
                // A block's only member is the whole buffer, so a line with a type gives its raw bytes.
                let is_raw = data.scalar.is_some() && data.path.parts.is_empty() && is_one_member(&resource.ty);
                if is_member && !is_raw {
                    data.path.parts.insert(0, Part::Field(given));
                }
            }
            Directive::Tolerance { name, .. } => {
                let whole = meaning(resources, name).filter(|(it, is_member)| !is_member || is_one_member(&it.ty));
                if let Some((resource, _)) = whole {
                    name.clone_from(&resource.name);
                }
            }
            _ => {}
        }
    }
    lines
}

fn is_one_member(ty: &Type) -> bool {
    matches!(ty, Type::Struct { members, .. } if members.len() == 1 && members[0].offset == 0)
}

/// The one resource that a name which is no variable's can mean, and whether it names a member.
fn meaning<'a>(resources: &'a [Resource], name: &str) -> Option<(&'a Resource, bool)> {
    if name.starts_with(|letter: char| letter.is_ascii_digit()) || resources.iter().any(|it| it.name == name) {
        return None;
    }
    let mut found = resources.iter().filter_map(|resource| {
        let Type::Struct { name: block, members, .. } = &resource.ty else { return None };
        let is_member = members.iter().any(|member| member.name == name);
        (is_member || block == name).then_some((resource, is_member))
    });
    found.next().filter(|_| found.next().is_none())
}

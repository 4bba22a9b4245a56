//! Describes a module to the rest of kerf.

use super::tree::{Declares, EntryPoint, Module, Stage};
use super::types::{Prim, Space, Ty, Types};
use crate::error::{Result, within};
use crate::limits;
use kerf_model::{Entry, Interface, Member, Override, Resource, Scalar, TextureAccess, Type};

pub fn describe(module: &Module) -> Result<Interface> {
    let mut interface = Interface::default();
    let mut members = 0;
    let mut resource_of = vec![None; module.globals.len()];
    for index in in_source_order(module.globals.len(), |index| module.globals[index].span.start) {
        let global = &module.globals[index];
        let texture = global.view.store.texture_type();
        let space = match global.view.space {
            _ if let Some(texture) = texture => match texture.access {
                TextureAccess::Sampled | TextureAccess::Read => kerf_model::Space::ReadOnly,
                TextureAccess::Write | TextureAccess::ReadWrite => kerf_model::Space::ReadWrite,
            },
            Space::Uniform => kerf_model::Space::Uniform,
            Space::Immediate => kerf_model::Space::Immediate,
            Space::Storage if global.view.writable => kerf_model::Space::ReadWrite,
            Space::Storage => kerf_model::Space::ReadOnly,
            _ => continue,
        };
        let facts = module.types.facts(global.view.store);
        members += facts.members.saturating_add(facts.depth.into());
        within(limits::BUFFER_MEMBERS, members, global.span)?;
        resource_of[index] = Some(interface.resources.len());
        let slot = global.slot.unwrap_or_default();
        let ty = texture.map_or_else(|| host_type(&module.types, global.view.store), |it| Type::Scalar(it.channel));
        interface.resources.push(Resource { name: global.name.clone(), span: global.span, slot, space, ty, texture });
    }
    let mut override_of = vec![0; module.overrides.len()];
    for index in in_source_order(module.overrides.len(), |index| module.overrides[index].span.start) {
        let declared = &module.overrides[index];
        let expr = &module[declared.expr];
        let (scalar, has_default) = (expr.ty.prim().map_or(Scalar::U32, Prim::scalar), !expr.args.is_empty());
        override_of[index] = interface.overrides.len();
        interface.overrides.push(Override {
            name: declared.name.clone(),
            span: declared.span,
            id: declared.id.map(Into::into),
            scalar,
            has_default,
        });
    }
    let compute = module.entries.iter().filter(|entry| entry.stage == Stage::Compute);
    interface.entries = compute.map(|entry| describe_entry(module, entry, &resource_of, &override_of)).collect();
    interface.entries.sort_by_key(|entry| entry.span.start);
    Ok(interface)
}

fn in_source_order(count: usize, position: impl Fn(usize) -> u32) -> Vec<usize> {
    let mut order: Vec<_> = (0..count).collect();
    order.sort_by_key(|&index| position(index));
    order
}

fn describe_entry(module: &Module, point: &EntryPoint, resource_of: &[Option<usize>], override_of: &[usize]) -> Entry {
    let name = module.functions[point.function].name.clone();
    let mut entry = Entry {
        name,
        span: point.span,
        resources: Vec::new(),
        overrides: Vec::new(),
        other_resource: None,
        may_vary: false,
        uses_subgroups: false,
    };
    let mut handles = Vec::new();
    for declaration in module.reached_from(point) {
        entry.may_vary |= declaration.may_vary;
        entry.uses_subgroups |= declaration.uses_subgroups;
        match declaration.declares {
            Declares::Global(index)
                if module.globals[index].view.space == Space::Handle && resource_of[index].is_none() =>
            {
                handles.push(&module.globals[index])
            }
            Declares::Global(index) => entry.resources.extend(resource_of[index]),
            Declares::Override(index) => entry.overrides.push(override_of[index]),
            _ => {}
        }
    }
    entry.other_resource =
        handles.into_iter().min_by_key(|global| global.span.start).map(|global| (global.name.clone(), global.span));
    entry.resources.sort_unstable();
    entry.overrides.sort_unstable();
    entry
}

fn host_type(types: &Types, ty: Ty) -> Type {
    let array = |element, length: Option<u32>, stride: u32| Type::Array {
        element: Box::new(element),
        length: length.map(|length| length as usize),
        stride: stride as usize,
    };
    match ty {
        Ty::Scalar(prim) | Ty::Atomic(prim) => Type::Scalar(prim.scalar()),
        Ty::Vector(prim, width) => Type::Vector { scalar: prim.scalar(), width: width.into() },
        Ty::Matrix(prim, columns, rows) => Type::Matrix {
            scalar: prim.scalar(),
            columns: columns.into(),
            rows: rows.into(),
            column_stride: types.facts(ty).align as usize,
        },
        Ty::Array(id) => array(host_type(types, types[id].element), types[id].count.fixed(), types[id].stride),
        Ty::Struct(id) => {
            let member = |member: &super::types::Member| Member {
                name: member.name.clone(),
                offset: member.part.offset as usize,
                ty: host_type(types, member.part.ty),
            };
            Type::Struct {
                name: types[id].name.clone(),
                members: types[id].members.iter().map(member).collect(),
                size: types.facts(ty).size as usize,
            }
        }
        Ty::Buffer(size) => array(Type::Scalar(Scalar::U32), size.fixed().map(|bytes| bytes.div_ceil(4)), 4),
        _ => unreachable!("{ty:?} is not host-shareable"),
    }
}

//! What Vulkan asks of an entry point and of the variables that it uses.

use super::fault::{Result, ensure};
use super::interface::is_bound;
use super::lower::{Global, Lowering};
use super::outline::{EntryPoint, Id, Outline};
use super::reach::Reach;
use super::types::{Kind, Ty};
use crate::ReadError;
use rspirv::spirv::{Decoration, StorageClass};
use std::collections::HashSet;

pub fn check(outline: &Outline, module: &Lowering) -> std::result::Result<(), ReadError> {
    let mut laid_out = HashSet::new();
    for entry in &outline.entries {
        let at_entry = |fault| outline.locate(fault, entry.position);
        let reach = Reach::new(outline, entry, &module.effort).map_err(at_entry)?;
        check_entry(outline, module, entry, &reach).map_err(at_entry)?;
        for id in reach.declarations {
            if let Some(&global) = module.variables.get(&id).filter(|global| is_bound(global.class)) {
                let checked = check_resource(outline, module, (id, global), &mut laid_out);
                checked.map_err(|fault| outline.locate(fault, outline.position(id).unwrap_or(entry.position)))?;
            }
        }
    }
    Ok(())
}

fn check_entry(outline: &Outline, module: &Lowering, entry: &EntryPoint, reach: &Reach) -> Result<()> {
    let result = outline.definition(entry.function).and_then(|it| module.ty(it.result_type?).ok());
    let is_plain = outline.functions[&entry.function].parameters.is_empty()
        && result.is_some_and(|ty| module.types[ty].kind == Kind::Void);
    ensure!(is_plain, "names a function that has parameters or a result");
    ensure!(module.has_workgroup_size(entry), "has no workgroup size");
    let listed: HashSet<Id> = outline.instructions[entry.position].ids().skip(1).collect();
    let lists_all = outline.module.version() >= (1, 4);
    for id in &reach.declarations {
        let needs_listing = module.variables.get(id).is_some_and(|it| lists_all || it.class == StorageClass::Input);
        ensure!(!needs_listing || listed.contains(id), "does not list {}, which it uses", outline.spell(*id));
    }
    Ok(())
}

fn check_resource(
    outline: &Outline,
    module: &Lowering,
    (id, global): (Id, Global),
    done: &mut HashSet<Ty>,
) -> Result<()> {
    let (types, annotations) = (&module.types, &outline.annotations);
    let has_slot = annotations.has(id, Decoration::DescriptorSet) && annotations.has(id, Decoration::Binding);
    ensure!(has_slot || global.class == StorageClass::PushConstant, "needs a `DescriptorSet` and a `Binding`");
    if global.class == StorageClass::UniformConstant {
        return Ok(());
    }
    let block = if let Kind::Array(array) = types[global.data].kind { array.element } else { global.data };
    let is_block = annotations.has(types[block].id, Decoration::Block)
        || annotations.has(types[block].id, Decoration::BufferBlock) && global.class == StorageClass::Uniform;
    ensure!(is_block && matches!(types[block].kind, Kind::Struct(_)), "needs a structure that is decorated as a block");
    let mut waiting = vec![block];
    while let Some(ty) = waiting.pop() {
        let id = types[ty].id;
        match &types[ty].kind {
            _ if !done.insert(ty) => {}
            Kind::Array(array) => {
                ensure!(
                    annotations.has(id, Decoration::ArrayStride),
                    "holds {}, which has no `ArrayStride`",
                    outline.spell(id)
                );
                waiting.push(array.element);
            }
            Kind::Struct(members) => {
                for (member, at) in members.iter().zip(0..) {
                    let has = |decoration| annotations.of_member(id, at, decoration).is_some();
                    ensure!(has(Decoration::Offset), "holds {}, whose member {at} has no `Offset`", outline.spell(id));
                    let is_loose = matches!(types[member.ty].kind, Kind::Matrix(_)) && !has(Decoration::MatrixStride);
                    ensure!(!is_loose, "holds {}, whose member {at} has no `MatrixStride`", outline.spell(id));
                    waiting.push(member.ty);
                }
            }
            _ => {}
        }
    }
    Ok(())
}

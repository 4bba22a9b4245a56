//! Describes a module for Vulkan to the rest of kerf.

use super::fault::{Fault, Result, invalid, unsupported, within};
use super::lower::{Global, Lowering};
use super::outline::{EntryPoint, Id, Outline};
use super::reach::Reach;
use super::texture::texture_type;
use super::types::{Kind, Sequence, Ty};
use crate::{ReadError, limits};
use kerf_model::{Entry, Interface, Member, Override, Resource, Scalar, Slot, Space, Type};
use rspirv::spirv::{Decoration, Op as Spv, StorageClass};
use std::collections::{HashMap, HashSet};

struct Describer<'a> {
    outline: &'a Outline<'a>,
    module: &'a Lowering<'a>,
    interface: Interface,
    resources: HashMap<Id, usize>,
    overrides: HashMap<Id, usize>,
    /// What is bound from outside, but in a way that a case cannot say.
    others: HashMap<Id, String>,
    names: HashSet<String>,
    members: u64,
}

pub fn describe<'a>(outline: &'a Outline<'a>, module: &'a Lowering<'a>) -> std::result::Result<Interface, ReadError> {
    let mut describer = Describer {
        outline,
        module,
        interface: Interface::default(),
        resources: HashMap::new(),
        overrides: HashMap::new(),
        others: HashMap::new(),
        names: HashSet::new(),
        members: 0,
    };
    for &position in &outline.declarations {
        describer.declaration(position).map_err(|fault| outline.locate(fault, position))?;
    }
    for point in &outline.entries {
        let entry = describer.entry(point).map_err(|fault| outline.locate(fault, point.position))?;
        describer.interface.entries.push(entry);
    }
    Ok(describer.interface)
}

pub fn slot(outline: &Outline, id: Id) -> Slot {
    let number = |decoration| outline.annotations.get(id, decoration).unwrap_or(0);
    Slot { group: number(Decoration::DescriptorSet), binding: number(Decoration::Binding) }
}

/// Whether a variable of this class gets its memory from the pipeline.
pub fn is_bound(class: StorageClass) -> bool {
    use StorageClass::*;
    matches!(class, StorageBuffer | Uniform | UniformConstant | PushConstant)
}

impl Describer<'_> {
    fn declaration(&mut self, position: usize) -> Result<()> {
        let (instruction, span) = (&self.outline.instructions[position], self.outline.span(position));
        let (Some(op), Some(id)) = (instruction.op, instruction.result) else { return Ok(()) };
        let annotations = &self.outline.annotations;
        match op {
            Spv::SpecConstant | Spv::SpecConstantTrue | Spv::SpecConstantFalse => {
                let ty = instruction.result_type.and_then(|ty| self.module.ty(ty).ok());
                let scalar = ty.and_then(|ty| self.module.types.component(ty));
                if let Some((number, scalar)) = annotations.get(id, Decoration::SpecId).zip(scalar) {
                    let name = self.unique(annotations.name(id), number.to_string());
                    self.overrides.insert(id, self.interface.overrides.len());
                    self.interface.overrides.push(Override { name, span, id: Some(number), scalar, has_default: true });
                }
            }
            Spv::Variable | Spv::UntypedVariableKHR
                if !self.outline.is_kernel
                    && instruction.word(0).and_then(StorageClass::from_u32).is_some_and(is_bound) =>
            {
                match self.module.variables.get(&id).map(|&global| self.resource(id, global, position)) {
                    Some(Ok(())) => {}
                    None | Some(Err(Fault::Unsupported(_))) => {
                        let name =
                            annotations.name(id).map_or_else(|| slot(self.outline, id).to_string(), String::from);
                        self.others.insert(id, name);
                    }
                    Some(Err(fault)) => return Err(fault),
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The first of the name, the fallback and the fallback with a number that is still free.
    fn unique(&mut self, name: Option<&str>, fallback: String) -> String {
        let numbered = (self.names.len()..).map(|count| format!("{fallback}_{count}"));
        let mut candidates = name.map(plain).into_iter().chain([fallback.clone()]).chain(numbered);
        candidates.find(|name| self.names.insert(name.clone())).expect("the numbers do not end")
    }

    fn resource(&mut self, id: Id, global: Global, position: usize) -> Result<()> {
        let (types, annotations) = (&self.module.types, &self.outline.annotations);
        let (data, count) = match types[global.data].kind {
            Kind::Array(Sequence { element, count, .. }) => (element, count),
            _ => (global.data, Some(1)),
        };
        let block = types[data].id;
        let (space, ty, texture) = match &types[data].kind {
            Kind::Image(image) => {
                let has = |decoration| annotations.has(id, decoration);
                let texture = texture_type(*image, !has(Decoration::NonReadable), !has(Decoration::NonWritable))?;
                let is_written = image.is_storage && !has(Decoration::NonWritable);
                (
                    if is_written { Space::ReadWrite } else { Space::ReadOnly },
                    Type::Scalar(image.channel),
                    Some(texture),
                )
            }
            Kind::Struct(members) => {
                let is_fixed = |at| annotations.of_member(block, at as u32, Decoration::NonWritable).is_some();
                let space = match global.class {
                    StorageClass::PushConstant => Space::Immediate,
                    StorageClass::Uniform if !annotations.has(block, Decoration::BufferBlock) => Space::Uniform,
                    _ if annotations.has(id, Decoration::NonWritable) || (0..members.len()).all(is_fixed) => {
                        Space::ReadOnly
                    }
                    _ => Space::ReadWrite,
                };
                (space, self.host_type(data)?, None)
            }
            _ => unsupported!(),
        };
        let slot = slot(self.outline, id);
        let fallback = if space == Space::Immediate { "push_constants".into() } else { slot.to_string() };
        let name = self.unique(annotations.name(id).or(annotations.name(block)), fallback);
        if count != Some(1) {
            self.others.insert(id, name.clone());
        }
        self.resources.insert(id, self.interface.resources.len());
        self.interface.resources.push(Resource { name, span: self.outline.span(position), slot, space, ty, texture });
        Ok(())
    }

    fn host_type(&mut self, ty: Ty) -> Result<Type> {
        let (types, annotations) = (&self.module.types, &self.outline.annotations);
        self.members += 1;
        within(limits::BUFFER_MEMBERS, self.members)?;
        Ok(match (&types[ty].kind, types.component(ty)) {
            (_, Some(Scalar::Bool)) => invalid!("has a Boolean in a buffer"),
            (&Kind::Scalar(scalar), _) => Type::Scalar(scalar),
            (Kind::Vector(_), Some(scalar)) if types[ty].numbers <= 4 => {
                Type::Vector { scalar, width: types[ty].numbers }
            }
            (Kind::Matrix(across), _) => {
                let down = types.sequence(across.element).expect("a column is a vector");
                let scalar = types.component(down.element).expect("a vector has scalars");
                // The host sees a row-major matrix as it lies in memory, which is its transpose.
                let (major, minor) =
                    if down.stride as usize == scalar.size() { (*across, down) } else { (down, *across) };
                let [columns, rows] = [major, minor].map(|sequence| sequence.count.unwrap_or(0) as usize);
                if (major.stride as usize) < rows * scalar.size() {
                    invalid!("has a matrix whose `MatrixStride` is too small");
                }
                Type::Matrix { scalar, columns, rows, column_stride: major.stride as usize }
            }
            (Kind::Vector(sequence) | Kind::Array(sequence), _) => {
                let Sequence { element, count, stride } = *sequence;
                if !types[element].is_sized || stride < types[element].filled {
                    invalid!("has an array whose `ArrayStride` is too small for its elements");
                }
                let element = Box::new(self.host_type(element)?);
                Type::Array { element, length: count.map(|count| count as usize), stride: stride as usize }
            }
            (Kind::Struct(parts), _) => {
                let (id, mut members, mut names) = (types[ty].id, Vec::new(), HashSet::new());
                for (part, at) in parts.iter().zip(0..) {
                    let name = annotations.member_name(id, at).map(plain).filter(|name| names.insert(name.clone()));
                    let name = name.unwrap_or_else(|| at.to_string());
                    members.push(Member { name, offset: part.offset as usize, ty: self.host_type(part.ty)? });
                }
                members.sort_by_key(|member| member.offset);
                let size = members.iter().map(|member| member.offset + member.ty.min_size()).max().unwrap_or(0);
                Type::Struct { name: annotations.name(id).map_or("struct".into(), plain), members, size }
            }
            _ => unsupported!(),
        })
    }

    fn entry(&self, point: &EntryPoint) -> Result<Entry> {
        let reach = Reach::new(self.outline, point, &self.module.effort)?;
        let indices =
            |of: &HashMap<Id, usize>| reach.declarations.iter().filter_map(|id| of.get(id).copied()).collect();
        let other = |&id: &Id| Some((self.others.get(&id)?.clone(), self.outline.span(self.outline.position(id)?)));
        Ok(Entry {
            name: point.name.into(),
            span: self.outline.span(point.position),
            resources: indices(&self.resources),
            overrides: indices(&self.overrides),
            other_resource: reach.declarations.iter().find_map(other),
            may_vary: reach.may_vary,
            uses_subgroups: reach.uses_subgroups,
        })
    }
}

/// A name that a directive can hold: one word, in which nothing reads as a path.
fn plain(name: &str) -> String {
    name.chars().take(256).map(|letter| if letter.is_alphanumeric() { letter } else { '_' }).collect()
}

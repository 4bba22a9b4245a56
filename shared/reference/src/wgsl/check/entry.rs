//! Entry points: their attributes, their inputs and outputs, and what they may reach.

use super::{Checker, attributes};
use crate::error::{Result, reject, within};
use crate::ir::Preset;
use crate::limits;
use crate::wgsl::syntax::span_of;
use crate::wgsl::tree::{Declares, EntryPoint, ExprId, Input, Io, Module, Stage, Time};
use crate::wgsl::types::{Prim, Space, Texels, Texture, Ty};
use Stage::{Compute, Fragment, Vertex};
use kerf_model::{Diagnostic, Span};
use std::collections::{HashMap, HashSet};
use wgsl_parse::syntax::AttributeNode;

pub struct Builtin {
    pub name: &'static str,
    /// `None` for the one that is an array.
    pub ty: Option<Ty>,
    input_of: &'static [Stage],
    output_of: &'static [Stage],
    input: Option<Input>,
}

const fn compute(name: &'static str, width: u8, input: Input) -> Builtin {
    Builtin { name, ty: Some(Ty::of_width(Prim::U32, width)), input_of: &[Compute], output_of: &[], input: Some(input) }
}

const fn graphics(name: &'static str, ty: Ty, input_of: &'static [Stage], output_of: &'static [Stage]) -> Builtin {
    Builtin { name, ty: Some(ty), input_of, output_of, input: None }
}

pub const BUILTINS: &[Builtin] = &[
    compute("local_invocation_id", 3, Input::LocalId),
    compute("local_invocation_index", 1, Input::LocalIndex),
    compute("global_invocation_id", 3, Input::GlobalId),
    compute("global_invocation_index", 1, Input::GlobalIndex),
    compute("workgroup_id", 3, Input::WorkgroupId),
    compute("workgroup_index", 1, Input::WorkgroupIndex),
    compute("num_workgroups", 3, Input::WorkgroupCount),
    compute("subgroup_id", 1, Input::Subgroup { preset: Preset::SubgroupId, uniform: false }),
    compute("num_subgroups", 1, Input::Subgroup { preset: Preset::SubgroupCount, uniform: true }),
    Builtin {
        input_of: &[Compute, Fragment],
        ..compute("subgroup_size", 1, Input::Subgroup { preset: Preset::SubgroupSize, uniform: true })
    },
    Builtin {
        input_of: &[Compute, Fragment],
        ..compute("subgroup_invocation_id", 1, Input::Subgroup { preset: Preset::SubgroupLane, uniform: false })
    },
    graphics("vertex_index", Ty::U32, &[Vertex], &[]),
    graphics("instance_index", Ty::U32, &[Vertex], &[]),
    Builtin { ty: None, ..graphics("clip_distances", Ty::Void, &[], &[Vertex]) },
    graphics("position", Ty::Vector(Prim::F32, 4), &[Fragment], &[Vertex]),
    graphics("front_facing", Ty::BOOL, &[Fragment], &[]),
    graphics("frag_depth", Ty::F32, &[], &[Fragment]),
    graphics("primitive_index", Ty::U32, &[Fragment], &[]),
    graphics("sample_index", Ty::U32, &[Fragment], &[]),
    graphics("sample_mask", Ty::U32, &[Fragment], &[Fragment]),
    graphics("view_index", Ty::U32, &[Vertex, Fragment], &[]),
    graphics("draw_index", Ty::U32, &[Vertex], &[]),
    graphics("barycentric", Ty::Vector(Prim::F32, 3), &[Fragment], &[]),
    graphics("barycentric_no_perspective", Ty::Vector(Prim::F32, 3), &[Fragment], &[]),
];

impl Stage {
    fn name(self) -> &'static str {
        ["compute", "vertex", "fragment"][self as usize]
    }
}

pub fn stage(list: &[AttributeNode], span: Span) -> Result<Option<Stage>> {
    let has = |name| attributes::find(list, name).is_some();
    let mut stages = [Compute, Vertex, Fragment].into_iter().filter(|stage| has(stage.name()));
    match stages.next() {
        _ if stages.next().is_some() => reject!(span, "an entry point has only one stage"),
        Some(Compute) if !has("workgroup_size") => reject!(span, "`@compute` needs `@workgroup_size`"),
        None | Some(Vertex | Fragment) if has("workgroup_size") || has("subgroup_size") => {
            reject!(span, "only `@compute` takes a size")
        }
        stage => Ok(stage),
    }
}

/// The inputs, or the outputs, of one entry point.
struct Side {
    stage: Stage,
    is_input: bool,
    builtins: HashSet<&'static str>,
    locations: HashSet<(u32, Option<u32>)>,
}

impl Checker<'_> {
    pub(super) fn entry_point(
        &mut self,
        stage: Stage,
        list: &[AttributeNode],
        parameters: &[(Ty, Io)],
        result: Option<(Ty, Io)>,
        span: Span,
    ) -> Result<()> {
        within(limits::ENTRY_POINTS, self.module.entries.len() as u64 + 1, span)?;
        let side = |is_input| Side { stage, is_input, builtins: HashSet::new(), locations: HashSet::new() };
        let (mut inward, mut outward) = (side(true), side(false));
        let inputs =
            parameters.iter().map(|&(ty, io)| self.stage_values(&mut inward, ty, io, span)).collect::<Result<_>>()?;
        match result {
            Some(_) if stage == Compute => reject!(span, "a compute entry point cannot return a value"),
            Some((ty, io)) => drop(self.stage_values(&mut outward, ty, io, span)?),
            None => {}
        }
        if stage == Vertex && !outward.builtins.contains("position") {
            reject!(span, "a vertex entry point must return `@builtin(position)`");
        }
        let workgroup_size = self.sizes(list, "workgroup_size")?;
        if let Some(attribute) = attributes::find(list, "subgroup_size") {
            self.require_enabled("subgroup_size_control", "`@subgroup_size`", span_of(attribute))?;
            let [size] = self.sizes(list, "subgroup_size")?[..] else {
                reject!(span_of(attribute), "`@subgroup_size` takes one argument")
            };
            if self.module[size].constant().is_some_and(|size| !size[0].bits.is_power_of_two()) {
                reject!(span_of(attribute), "`@subgroup_size` must be a power of two");
            }
        }
        let (function, declaration) = (self.module.functions.len(), self.module.declarations.len());
        self.module.entries.push(EntryPoint { stage, span, function, declaration, workgroup_size, inputs });
        Ok(())
    }

    fn sizes(&mut self, list: &[AttributeNode], name: &str) -> Result<Vec<ExprId>> {
        let Some(attribute) = attributes::find(list, name) else { return Ok(Vec::new()) };
        let sizes =
            attributes::arguments(attribute).into_iter().map(|node| self.value(node)).collect::<Result<Vec<_>>>()?;
        sizes.iter().try_for_each(|&size| self.require_integer(size))?;
        let Some(prim) = self.common_prim(&sizes) else {
            reject!(span_of(attribute), "the arguments of `@{name}` must have one type")
        };
        let sizes = self.convert_prims(&sizes, prim.concrete())?;
        for &size in &sizes {
            self.require_override_time(size)?;
            if self.module[size].time == Time::Const && self.integer_of(size)? < 1 {
                reject!(self.module[size].span, "this size must be positive");
            }
        }
        Ok(sizes)
    }

    fn stage_values(&mut self, side: &mut Side, ty: Ty, io: Io, span: Span) -> Result<Vec<Option<Input>>> {
        let values = match ty {
            Ty::Struct(id) => {
                self.module.types[id].members.iter().map(|member| (member.part.ty, member.io, member.span)).collect()
            }
            _ => vec![(ty, io, span)],
        };
        values.into_iter().map(|(ty, io, span)| self.stage_value(side, ty, io, span)).collect()
    }

    fn stage_value(&mut self, side: &mut Side, ty: Ty, io: Io, span: Span) -> Result<Option<Input>> {
        let (stage, direction) = (side.stage.name(), if side.is_input { "input" } else { "output" });
        if let Some(builtin) = BUILTINS.iter().find(|builtin| Some(builtin.name) == io.builtin) {
            if !if side.is_input { builtin.input_of } else { builtin.output_of }.contains(&side.stage) {
                reject!(span, "`{}` is not an {direction} of the {stage} stage", builtin.name);
            }
            if !side.builtins.insert(builtin.name) {
                reject!(span, "`{}` is an {direction} twice", builtin.name);
            }
            if let Some(Input::Subgroup { .. }) = builtin.input {
                self.declaration.uses_subgroups = true;
                self.declaration.may_vary = true;
            }
            return Ok(builtin.input.filter(|_| side.stage == Compute));
        }
        let is_interpolated = (side.stage == Fragment) == side.is_input;
        match io.location {
            _ if side.stage == Compute => reject!(span, "every input of a compute entry point needs `@builtin`"),
            None => reject!(span, "every {direction} of an entry point needs `@builtin` or `@location`"),
            Some(location) if !side.locations.insert((location, io.blend_source)) => {
                reject!(span, "two {direction}s have `@location({location})`")
            }
            _ if is_interpolated && !io.flat && ty.prim().is_some_and(Prim::is_integer) => {
                self.breach(span, "an integer that passes between stages needs `@interpolate(flat)`".into());
            }
            _ => {}
        }
        Ok(None)
    }
}

/// The rules on what one entry point uses, through all that it calls.
/// Returns the breach, if there is one.
pub fn check_reach(module: &Module, entry: &EntryPoint) -> Result<Option<Diagnostic>> {
    let (name, stage) = (&module.functions[entry.function].name, entry.stage);
    let (mut slots, mut breach) = (HashMap::new(), None);
    for declaration in module.reached_from(entry) {
        if let Some((construct, span)) = &declaration.forbidden[stage as usize] {
            reject!(*span, "the {} entry point `{name}` cannot use {construct}", stage.name());
        }
        let Declares::Global(index) = declaration.declares else { continue };
        let global = &module.globals[index];
        let view = global.view;
        if view.space == Space::Workgroup && stage != Compute {
            reject!(global.span, "the {} entry point `{name}` cannot use `{}`", stage.name(), global.name);
        }
        let is_output = (view.space == Space::Storage && view.writable)
            || matches!(view.store, Ty::Texture(Texture { texels: Texels::Storage { writable: true, .. }, .. }));
        if is_output && stage == Vertex && breach.is_none() {
            let message = format!("the vertex entry point `{name}` cannot use writable storage");
            breach = Some(Diagnostic::warning(message).at(global.span));
        }
        if (global.slot.is_some() || view.space == Space::Immediate)
            && let Some(other) = slots.insert(global.slot, &global.name)
        {
            let shared =
                global.slot.map_or("are both immediate".into(), |slot| format!("both have the binding {slot}"));
            reject!(global.span, "`{name}` uses `{other}` and `{}`, which {shared}", global.name);
        }
    }
    Ok(breach)
}

//! Texture functions. Their many overloads all follow from the texture's type.

use super::Checker;
use crate::error::{Result, reject};
use crate::ir::Op;
use crate::wgsl::tree::{ExprId, Foreign, Kind, TextureFunction, Time};
use crate::wgsl::types::{Dimension, Prim, Texels, Texture, Ty};
use kerf_model::Span;

#[rustfmt::skip]
const FUNCTIONS: &[&str] = &[
    "Dimensions", "NumLayers", "NumLevels", "NumSamples", "Load", "Store", "Gather", "GatherCompare", "Sample",
    "SampleBias", "SampleCompare", "SampleCompareLevel", "SampleGrad", "SampleLevel", "SampleBaseClampToEdge",
    "AtomicMin", "AtomicMax", "AtomicAdd", "AtomicAnd", "AtomicOr", "AtomicXor",
];

#[derive(Clone, Copy)]
enum Wanted {
    Exactly(Ty),
    /// Signed or unsigned, of this width.
    Integer(u8),
    /// A const-expression from 0 to 3.
    Channel,
    /// A const-expression from -8 to 7, of this width.
    Offset(u8),
}

struct Overload {
    parameters: Vec<Wanted>,
    optional: Option<Wanted>,
    result: Ty,
}

fn unfiltered(function: &str, texture: Texture) -> Option<Overload> {
    let is_cube = texture.dimension == Dimension::Cube;
    let has_levels = matches!(texture.texels, Texels::Sampled(_) | Texels::Depth) && !texture.multisampled;
    let texel = if texture.texels == Texels::Depth { Ty::F32 } else { Ty::Vector(texture.channel(), 4) };
    let (readable, writable) = if let Texels::Storage { readable, writable, .. } = texture.texels {
        (readable, writable)
    } else {
        (true, false)
    };
    let this = Wanted::Exactly(Ty::Texture(texture));
    let query = |result| Overload { parameters: vec![this], optional: None, result };
    let access = |last: Option<Wanted>, result| {
        let parameters =
            [Some(this), Some(Wanted::Integer(texture.axes())), texture.arrayed.then_some(Wanted::Integer(1)), last];
        Overload { parameters: parameters.into_iter().flatten().collect(), optional: None, result }
    };
    Some(match function {
        "Dimensions" => Overload {
            optional: has_levels.then_some(Wanted::Integer(1)),
            ..query(Ty::of_width(Prim::U32, if is_cube { 2 } else { texture.axes() }))
        },
        "NumLayers" if texture.arrayed => query(Ty::U32),
        "NumLevels" if has_levels => query(Ty::U32),
        "NumSamples" if texture.multisampled => query(Ty::U32),
        "Load" if readable && !is_cube => {
            access((has_levels || texture.multisampled).then_some(Wanted::Integer(1)), texel)
        }
        "Store" if writable => access(Some(Wanted::Exactly(texel)), Ty::Void),
        _ if function.starts_with("Atomic") && writable => {
            access(Some(Wanted::Exactly(Ty::Scalar(texture.channel()))), Ty::Void)
        }
        _ => return None,
    })
}

fn filtered(function: &str, texture: Texture) -> Option<Overload> {
    let (is_depth, is_float) = (texture.texels == Texels::Depth, texture.texels == Texels::Sampled(Prim::F32));
    let (is_line, is_flat) =
        (texture.dimension == Dimension::One, matches!(texture.dimension, Dimension::Two | Dimension::Cube));
    let is_plain_2d = texture.dimension == Dimension::Two && !texture.arrayed;
    let (point, float) = (Wanted::Exactly(Ty::of_width(Prim::F32, texture.axes())), Wanted::Exactly(Ty::F32));
    let (exists, last) = match function {
        "Gather" => (is_flat && (is_depth || matches!(texture.texels, Texels::Sampled(_))), vec![]),
        "GatherCompare" | "SampleCompare" | "SampleCompareLevel" => (is_depth, vec![float]),
        "Sample" => (is_float || is_depth, vec![]),
        "SampleBias" => (is_float && !is_line, vec![float]),
        "SampleGrad" => (is_float && !is_line, vec![point, point]),
        "SampleLevel" => (is_float || is_depth, vec![if is_depth { Wanted::Integer(1) } else { float }]),
        "SampleBaseClampToEdge" => (is_plain_2d && (is_float || texture.texels == Texels::External), vec![]),
        _ => return None,
    };
    let channel = (function == "Gather" && !is_depth).then_some(Wanted::Channel);
    let handles = [Ty::Texture(texture), Ty::Sampler { compares: function.contains("Compare") }].map(Wanted::Exactly);
    let parameters = channel
        .into_iter()
        .chain(handles)
        .chain([point])
        .chain(texture.arrayed.then_some(Wanted::Integer(1)))
        .chain(last)
        .collect();
    let takes_offset =
        matches!(texture.dimension, Dimension::Two | Dimension::Three) && function != "SampleBaseClampToEdge";
    let result = if is_depth && !function.starts_with("Gather") { Ty::F32 } else { Ty::Vector(texture.channel(), 4) };
    (exists && !texture.multisampled).then(|| Overload {
        parameters,
        optional: takes_offset.then_some(Wanted::Offset(texture.axes())),
        result,
    })
}

/// The functions that do not filter.
fn runnable(function: &str) -> Option<TextureFunction> {
    Some(match function {
        "Dimensions" => TextureFunction::Dimensions,
        "NumLayers" => TextureFunction::Layers,
        "NumLevels" => TextureFunction::Levels,
        "Load" => TextureFunction::Load,
        "Store" => TextureFunction::Store,
        "AtomicMin" => TextureFunction::Atomic(Op::Min),
        "AtomicMax" => TextureFunction::Atomic(Op::Max),
        "AtomicAdd" => TextureFunction::Atomic(Op::Add),
        "AtomicAnd" => TextureFunction::Atomic(Op::And),
        "AtomicOr" => TextureFunction::Atomic(Op::Or),
        "AtomicXor" => TextureFunction::Atomic(Op::Xor),
        _ => return None,
    })
}

impl Checker<'_> {
    pub(super) fn texture_builtin(&mut self, name: &str, args: &[ExprId], span: Span) -> Result<Option<ExprId>> {
        let Some(function) = name.strip_prefix("texture").filter(|rest| FUNCTIONS.contains(rest)) else {
            return Ok(None);
        };
        let texture = args
            .iter()
            .take(2)
            .find_map(|&arg| if let Ty::Texture(texture) = self.ty(arg) { Some(texture) } else { None });
        let overload =
            texture.and_then(|texture| unfiltered(function, texture).or_else(|| filtered(function, texture)));
        let fits = |overload: &Overload| {
            (0..=usize::from(overload.optional.is_some())).any(|extra| args.len() == overload.parameters.len() + extra)
        };
        let Some(Overload { parameters, optional, result }) = overload.filter(fits) else {
            return self.mismatch(name, args, span);
        };
        let args = args
            .iter()
            .zip(parameters.into_iter().chain(optional))
            .map(|(&arg, wanted)| self.texture_argument(arg, wanted));
        let args = args.collect::<Result<Vec<_>>>()?;
        if function.starts_with("Atomic") {
            self.breach(span, format!("`{name}` is an extension of naga, not of WGSL"));
        }
        self.declaration.may_vary = true;
        let meaning = runnable(function).map_or(Foreign::Unsupported, Foreign::Texture);
        if let Foreign::Unsupported = meaning {
            self.cannot_run(&format!("filtering and multisampling (`{name}`)"), span);
        }
        let kind = if matches!(function, "Sample" | "SampleBias" | "SampleCompare") {
            self.derivative(name, span)
        } else {
            let can_change = function == "Load"
                && texture.is_some_and(|texture| matches!(texture.texels, Texels::Storage { writable: true, .. }));
            Kind::Foreign { meaning, uniform_control: false, uniform_result: !can_change, uniform_last_argument: false }
        };
        Ok(Some(self.push(kind, &args, result, span, Time::Run)))
    }

    fn texture_argument(&mut self, arg: ExprId, wanted: Wanted) -> Result<ExprId> {
        let integer = if self.ty(arg).prim() == Some(Prim::U32) { Prim::U32 } else { Prim::I32 };
        let (ty, range) = match wanted {
            Wanted::Exactly(ty) => (ty, None),
            Wanted::Integer(width) => (Ty::of_width(integer, width), None),
            Wanted::Channel => (Ty::Scalar(integer), Some(0..=3)),
            Wanted::Offset(width) => (Ty::of_width(Prim::I32, width), Some(-8..=7)),
        };
        let arg = self.convert(arg, ty)?;
        if let Some(range) = range
            && self.constant_of(arg)?.iter().any(|value| !range.contains(&(value.bits as i32)))
        {
            reject!(self.module[arg].span, "this must be from {} to {}", range.start(), range.end());
        }
        Ok(arg)
    }
}

//! Subgroup, quad and derivative functions, which are checked but cannot be run.

use super::Checker;
use super::builtins::{Family, Gives, Parameter, Shape, Signature, uniform};
use crate::error::{Result, reject};
use crate::wgsl::tree::{ExprId, Kind, Stage, Time};
use crate::wgsl::types::{Prim, Ty};
use kerf_model::Span;

fn subgroup_signature(name: &str) -> Option<Signature> {
    let with = |parameters| Signature(Family::Numeric, Shape::ScalarOrVector, parameters, Gives::T);
    let vote = |gives| Signature(Family::Only(Prim::Bool), Shape::Width(1), &[Parameter::T], gives);
    Some(match (name.strip_prefix("subgroup"), name.strip_prefix("quad")) {
        (Some("Add" | "Mul" | "Min" | "Max" | "BroadcastFirst"), _)
        | (Some("ExclusiveAdd" | "InclusiveAdd" | "ExclusiveMul" | "InclusiveMul"), _)
        | (_, Some("SwapX" | "SwapY" | "SwapDiagonal")) => uniform(Family::Numeric, 1),
        (Some("And" | "Or" | "Xor"), _) => uniform(Family::Integer, 1),
        (Some("All" | "Any" | "Elect"), _) => vote(Gives::T),
        (Some("Ballot"), _) => vote(Gives::Fixed(Ty::Vector(Prim::U32, 4))),
        (Some("Broadcast" | "Shuffle"), _) | (_, Some("Broadcast")) => with(&[Parameter::T, Parameter::Index]),
        (Some("ShuffleUp" | "ShuffleDown" | "ShuffleXor"), _) => with(&[Parameter::T, Parameter::U32]),
        _ => return None,
    })
}

fn is_derivative(name: &str) -> bool {
    let stem = name.strip_suffix("Coarse").or_else(|| name.strip_suffix("Fine")).unwrap_or(name);
    matches!(stem, "dpdx" | "dpdy" | "fwidth")
}

impl Checker<'_> {
    pub(super) fn collective_builtin(&mut self, name: &str, args: &[ExprId], span: Span) -> Result<Option<ExprId>> {
        if is_derivative(name) {
            let (args, ty) = self.resolve(name, uniform(Family::Only(Prim::F32), 1), args, false, span)?;
            let kind = self.derivative(name, span);
            return Ok(Some(self.push(kind, &args, ty, span, Time::Run)));
        }
        let (args, ty) = match (name, subgroup_signature(name)) {
            ("subgroupElect", _) if args.is_empty() => (Vec::new(), Ty::BOOL),
            ("subgroupElect", _) => return self.mismatch(name, args, span),
            ("subgroupBallot" | "subgroupBarrier", _) if args.is_empty() => {
                self.breach(span, format!("`{name}()` is an extension of naga, not of WGSL"));
                (Vec::new(), if name == "subgroupBallot" { Ty::Vector(Prim::U32, 4) } else { Ty::Void })
            }
            (_, Some(signature)) => self.resolve(name, signature, args, false, span)?,
            (_, None) => return Ok(None),
        };
        if let [_, lane] = args[..] {
            let lanes = if name.starts_with("quad") { 4 } else { 128 };
            let is_known = name.ends_with("Broadcast") || self.module[lane].time == Time::Const;
            if is_known && !(0..lanes).contains(&self.integer_of(lane)?) {
                reject!(self.module[lane].span, "this must be from 0 to {}", lanes - 1);
            }
        }
        self.require_enabled("subgroups", name, span)?;
        self.only_in(&[Stage::Compute, Stage::Fragment], &format!("`{name}`"), span);
        self.cannot_run(&format!("subgroups (`{name}`)"), span);
        self.declaration.may_vary = true;
        let uniform_control = !self.filters.excuses_subgroups;
        let is_relative = matches!(name, "subgroupShuffleUp" | "subgroupShuffleDown" | "subgroupShuffleXor");
        let kind = Kind::Foreign {
            uniform_control,
            uniform_result: false,
            uniform_last_argument: uniform_control && is_relative,
        };
        Ok(Some(self.push(kind, &args, ty, span, Time::Run)))
    }

    /// A call that takes differences between neighbouring fragments.
    pub(super) fn derivative(&mut self, name: &str, span: Span) -> Kind {
        self.only_in(&[Stage::Fragment], &format!("`{name}`"), span);
        Kind::Foreign {
            uniform_control: !self.filters.excuses_derivatives,
            uniform_result: false,
            uniform_last_argument: false,
        }
    }
}

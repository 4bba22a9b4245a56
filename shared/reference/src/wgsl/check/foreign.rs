//! Subgroup, quad and derivative functions.

use super::Checker;
use super::builtins::{Family, Gives, Parameter, Shape, Signature, uniform};
use crate::error::{Result, reject};
use crate::ir::{Op, Scan, SubgroupOp};
use crate::wgsl::tree::{ExprId, Foreign, Kind, Stage, Time};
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

/// For a name that has a signature.
fn subgroup_meaning(name: &str) -> Foreign {
    let stem = name.trim_start_matches("subgroup");
    let scans = [("Exclusive", Scan::Exclusive), ("Inclusive", Scan::Inclusive)];
    let scan = scans.into_iter().find_map(|(prefix, scan)| Some((stem.strip_prefix(prefix)?, scan)));
    let (stem, scan) = scan.unwrap_or((stem, Scan::All));
    let fold = |op| SubgroupOp::Fold { op, scan, cluster: 0 };
    let swap = |mask| Foreign::Subgroup(SubgroupOp::ShuffleXor, Some(mask));
    let op = match stem {
        "Barrier" => return Foreign::SubgroupBarrier,
        "quadSwapX" => return swap(1),
        "quadSwapY" => return swap(2),
        "quadSwapDiagonal" => return swap(3),
        "quadBroadcast" => SubgroupOp::QuadBroadcast,
        "Add" => fold(Op::Add),
        "Mul" => fold(Op::Multiply),
        "Min" => fold(Op::Min),
        "Max" => fold(Op::Max),
        "And" | "All" => fold(Op::And),
        "Or" | "Any" => fold(Op::Or),
        "Xor" => fold(Op::Xor),
        "Elect" => SubgroupOp::Elect,
        "Ballot" => SubgroupOp::Ballot(0),
        "BroadcastFirst" => SubgroupOp::BroadcastFirst,
        "ShuffleXor" => SubgroupOp::ShuffleXor,
        "ShuffleUp" => SubgroupOp::ShuffleUp,
        "ShuffleDown" => SubgroupOp::ShuffleDown,
        _ => SubgroupOp::Shuffle,
    };
    Foreign::Subgroup(op, None)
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
        self.declaration.uses_subgroups = true;
        self.declaration.may_vary = true;
        let uniform_control = !self.filters.excuses_subgroups;
        let is_relative = matches!(name, "subgroupShuffleUp" | "subgroupShuffleDown" | "subgroupShuffleXor");
        let kind = Kind::Foreign {
            meaning: subgroup_meaning(name),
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
            meaning: Foreign::Unsupported,
            uniform_control: !self.filters.excuses_derivatives,
            uniform_result: false,
            uniform_last_argument: false,
        }
    }
}

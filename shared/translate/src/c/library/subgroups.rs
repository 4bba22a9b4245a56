//! Subgroup and quad operations, over whichever invocations are active.
//!
//! CUDA's functions must be told which those are, so in CUDA each helper here takes their mask as its last argument.
//! `function::lanes` keeps that mask.

use super::math::stem;
use super::{Helper, Library, Numeric, Value};
use crate::c::code::Code;
use crate::c::{Dialect, Feature};
use naga::{BinaryOperator as Op, BuiltIn, CollectiveOperation, MathFunction, Scalar, ScalarKind, SubgroupOperation};

impl Library<'_> {
    /// The name of the mask in the user's functions.
    pub fn lanes(&mut self) -> String {
        self.once("lanes", |this, _| drop(this.scalar(Scalar::U32)))
    }

    fn with_lanes(&mut self, arguments: &[Value]) -> Vec<Value> {
        self.need(Feature::Subgroups);
        let lanes = (self.dialect == Dialect::Cuda).then(|| Numeric::U32.of(Code::atom(self.lanes())));
        arguments.iter().cloned().chain(lanes).collect()
    }

    /// CUDA and HIP fill subgroups in the order of the invocations' indices.
    pub fn subgroup_built_in(&mut self, built_in: BuiltIn, invocations: u64) -> Code {
        self.need(Feature::Subgroups);
        if !self.dialect.is_cpp() {
            return Code::atom(match built_in {
                BuiltIn::SubgroupSize => "get_max_sub_group_size()",
                BuiltIn::NumSubgroups => "get_num_sub_groups()",
                BuiltIn::SubgroupId => "get_sub_group_id()",
                _ => "get_sub_group_local_id()",
            });
        }
        let size = Code::atom("warpSize").cast(&self.scalar(Scalar::U32));
        match built_in {
            BuiltIn::SubgroupSize => size,
            BuiltIn::NumSubgroups => Code::atom(format!("{}u", invocations - 1)).infix("+", &size).infix("/", &size),
            BuiltIn::SubgroupId => self.local_invocation_index().infix("/", &size),
            _ => self.local_invocation_index().infix("%", &size),
        }
    }

    pub fn lane(&mut self) -> Value {
        Numeric::U32.of(self.subgroup_built_in(BuiltIn::SubgroupInvocationId, 1))
    }

    /// A statement.
    pub fn subgroup_barrier(&mut self) -> String {
        let arguments = self.with_lanes(&[]);
        let body = match self.dialect {
            Dialect::Cuda => "__syncwarp(a);",
            Dialect::Hip => {
                "__builtin_amdgcn_fence(__ATOMIC_RELEASE, \"wavefront\");\n\
                 __builtin_amdgcn_wave_barrier();\n\
                 __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, \"wavefront\");"
            }
            Dialect::OpenCl => "sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);",
        };
        format!("{};", self.call_for("subgroup_barrier", "void", &arguments, |_, _| body.to_owned()))
    }

    pub fn ballot(&mut self, predicate: Value) -> Code {
        let arguments = self.with_lanes(&[predicate]);
        let ty = Numeric::U32.with_size(4);
        let (votes, words) = match self.dialect {
            Dialect::Cuda => ("u32 votes = __ballot_sync(b, a)", "votes, 0u, 0u, 0u"),
            Dialect::Hip => ("unsigned long long votes = __ballot(a)", "(u32)votes, (u32)(votes >> 32), 0u, 0u"),
            Dialect::OpenCl => ("uint4 votes = sub_group_ballot(a)", "votes.x, votes.y, votes.z, votes.w"),
        };
        let vector = self.dialect.aggregate(&self.numeric(ty), words);
        self.formula("subgroup_ballot", ty, &arguments, &format!("const {votes};\nreturn {vector};")).code
    }

    /// Applies `apply` to each component, with 16-bit ones widened: not every vendor can exchange those.
    fn across_lanes(
        &mut self,
        stem: &str,
        arguments: &[Value],
        apply: impl Fn(&mut Self, &[Value]) -> String,
    ) -> Value {
        let scalar = arguments[0].ty.scalar;
        self.each(stem, scalar, arguments, |this, it| {
            let mut widened = it.to_vec();
            if scalar.width == 2 {
                widened[0] = this.convert(&it[0], Scalar { width: 4, ..scalar });
            }
            let result = this.call(stem, widened[0].ty, &widened, &apply);
            this.convert(&result, scalar)
        })
    }

    /// The parameter `a` of the invocation `lane`. The mask is the last parameter.
    fn read_lane(&mut self, parameters: &[Value], lane: &str) -> String {
        match self.dialect {
            Dialect::Cuda => format!("__shfl_sync({}, a, {lane})", parameters[parameters.len() - 1].code),
            _ => format!("__shfl(a, {lane})"),
        }
    }

    /// A declaration of `rest`, the mask of the active invocations, and the lowest invocation in it.
    fn active_lanes(&self, parameters: &[Value]) -> (String, &'static str) {
        match self.dialect {
            Dialect::Cuda => {
                (format!("unsigned int rest = {}", parameters[parameters.len() - 1].code), "__ffs(rest) - 1")
            }
            _ => ("unsigned long long rest = __ballot(1)".to_owned(), "(int)__ffsll(rest) - 1"),
        }
    }

    pub fn shuffle(&mut self, value: Value, lane: Value) -> Code {
        let arguments = self.with_lanes(&[value, lane]);
        self.need(Feature::SubgroupShuffles);
        let shuffled = self.across_lanes("subgroup_shuffle", &arguments, |this, it| {
            let size = this.subgroup_built_in(BuiltIn::SubgroupSize, 1);
            match this.dialect {
                Dialect::OpenCl => format!("return sub_group_shuffle(a, b % {size});"),
                _ => format!("return {};", this.read_lane(it, &format!("(int)(b % {size})"))),
            }
        });
        shuffled.code
    }

    pub fn broadcast_first(&mut self, value: Value) -> Code {
        let arguments = self.with_lanes(&[value]);
        self.need(Feature::SubgroupShuffles);
        let first = self.across_lanes("subgroup_broadcast_first", &arguments, |this, it| {
            if this.dialect == Dialect::OpenCl {
                // PoCL lists the ballot extension, but lacks its `sub_group_broadcast_first`.
                return "const uint4 votes = sub_group_ballot(1);\n\
                        const uint4 gap = popcount(~votes & (votes - 1u));\n\
                        const uint at = votes.x ? gap.x : votes.y ? 32u + gap.y : votes.z ? 64u + gap.z : 96u + gap.w;\n\
                        return sub_group_shuffle(a, at);".to_owned();
            }
            let (rest, lowest) = this.active_lanes(it);
            format!("const {rest};\nreturn {};", this.read_lane(it, lowest))
        });
        first.code
    }

    pub fn collective(&mut self, op: SubgroupOperation, extent: CollectiveOperation, value: Value) -> Code {
        let arguments = self.with_lanes(&[value]);
        self.need(Feature::SubgroupArithmetic);
        let name = stem(op);
        if matches!(op, SubgroupOperation::All | SubgroupOperation::Any) {
            let vote = match self.dialect {
                Dialect::Cuda => format!("__{name}_sync(b, a)"),
                Dialect::Hip => format!("__{name}(a)"),
                Dialect::OpenCl => format!("sub_group_non_uniform_{name}(a)"),
            };
            return self
                .formula(&format!("subgroup_{name}"), Numeric::BOOL, &arguments, &format!("return {vote} != 0;"))
                .code;
        }
        let kind = match extent {
            CollectiveOperation::Reduce => "reduce",
            CollectiveOperation::InclusiveScan => "scan_inclusive",
            CollectiveOperation::ExclusiveScan => "scan_exclusive",
        };
        let result = self.across_lanes(&format!("subgroup_{kind}_{name}"), &arguments, |this, it| {
            if this.dialect.is_cpp() {
                return this.combine_lanes(op, extent, it);
            }
            let Scalar { kind: scalar_kind, .. } = it[0].ty.scalar;
            let wraps =
                scalar_kind == ScalarKind::Sint && matches!(op, SubgroupOperation::Add | SubgroupOperation::Mul);
            let (back, operand) = if wraps { ("($T)", "($U)a") } else { ("", "a") };
            this.fill(&format!("return {back}sub_group_non_uniform_{kind}_{name}({operand});"), it[0].ty.scalar)
        });
        result.code
    }

    /// Visits the active invocations one by one. A tree of shuffles would be wrong where some are inactive.
    fn combine_lanes(&mut self, op: SubgroupOperation, extent: CollectiveOperation, parameters: &[Value]) -> String {
        let ty = parameters[0].ty;
        let [total, other] = ["total", "other"].map(|name| ty.of(Code::atom(name)));
        let start = match op {
            SubgroupOperation::Add | SubgroupOperation::Xor => self.number(0, ty.scalar),
            SubgroupOperation::Mul => self.number(1, ty.scalar),
            // Meeting a value twice changes none of the rest.
            _ => parameters[0].clone(),
        };
        let combined = match op {
            SubgroupOperation::Min => self.math(MathFunction::Min, &[total, other]),
            SubgroupOperation::Max => self.math(MathFunction::Max, &[total, other]),
            SubgroupOperation::Add => self.binary(Op::Add, &total, &other),
            SubgroupOperation::Mul => self.binary(Op::Multiply, &total, &other),
            SubgroupOperation::Xor => self.binary(Op::ExclusiveOr, &total, &other),
            SubgroupOperation::And | SubgroupOperation::All => self.binary(Op::And, &total, &other),
            SubgroupOperation::Or | SubgroupOperation::Any => self.binary(Op::InclusiveOr, &total, &other),
        };
        let filter = match extent {
            CollectiveOperation::Reduce => String::new(),
            CollectiveOperation::InclusiveScan => format!("if ((u32)source <= {}) ", self.lane().code),
            CollectiveOperation::ExclusiveScan => format!("if ((u32)source < {}) ", self.lane().code),
        };
        let ((rest, lowest), read) = (self.active_lanes(parameters), self.read_lane(parameters, "source"));
        let (ty, start, combined) = (self.numeric(ty), start.code, combined.code);
        format!(
            "{ty} total = {start};\n\
             for ({rest}; rest != 0u; rest &= rest - 1u) {{\n  \
               const int source = {lowest};\n  \
               const {ty} other = {read};\n  \
               {filter}total = {combined};\n\
             }}\n\
             return total;"
        )
    }

    /// CUDA: the mask of the invocations in this warp. The last warp of a workgroup may be short.
    pub fn launched_lanes(&mut self, invocations: u64) -> Code {
        let (full_warps, rest) = (invocations / 32, invocations % 32);
        let (full, short) = (Code::atom("0xffffffffu"), Code::atom(format!("{:#x}u", (1u32 << rest) - 1)));
        match (full_warps, rest) {
            (_, 0) => full,
            (0, _) => short,
            _ => self
                .local_invocation_index()
                .infix("<", &Code::atom(format!("{}u", 32 * full_warps)))
                .choose(&full, &short),
        }
    }

    /// CUDA: gives `condition`, and narrows the mask to the invocations that agree on it.
    pub fn split_lanes(&mut self, condition: &Code) -> Code {
        let lanes = self.lanes();
        let name = self.helper("split_lanes", |_| Helper {
            result: "bool".to_owned(),
            parameters: "u32* mask, bool condition".to_owned(),
            body: "const u32 votes = __ballot_sync(*mask, condition);\n\
                   *mask &= condition ? votes : ~votes;\n\
                   return condition;"
                .to_owned(),
        });
        Code::call(&name, [format!("&{lanes}"), condition.to_string()])
    }

    /// CUDA: every invocation in `mask` says once whether it stays, and gets the mask of those that do.
    pub fn count_lanes(&mut self, mask: &str, stays: bool) -> Code {
        let name = self.helper("count_lanes", |_| Helper {
            result: "u32".to_owned(),
            parameters: "u32 mask, bool stays".to_owned(),
            // Before Volta a vote cannot span two places in the code, but a warp also runs in step.
            body: "#if __CUDA_ARCH__ >= 700\nreturn __ballot_sync(mask, stays) & mask;\n\
                   #else\nreturn __activemask() & mask;\n#endif"
                .to_owned(),
        });
        Code::call(&name, [mask, if stays { "true" } else { "false" }])
    }
}

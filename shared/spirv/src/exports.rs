//! The kernels of a module for OpenCL, and the rules of that environment that it breaks.

use crate::{Instruction, Module, Operand};
use kerf_model::{Diagnostic, Evidence, Exports, Parameter, Passing, Scalar, Shape, Signature};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, FunctionParameterAttribute, Op,
    StorageClass,
};
use std::collections::HashMap;

/// The built-ins that OpenCL declares as `size_t`, or as three of them.
const SIZE_T_BUILT_INS: [BuiltIn; 10] = [
    BuiltIn::GlobalSize,
    BuiltIn::GlobalInvocationId,
    BuiltIn::WorkgroupSize,
    BuiltIn::EnqueuedWorkgroupSize,
    BuiltIn::LocalInvocationId,
    BuiltIn::NumWorkgroups,
    BuiltIn::WorkgroupId,
    BuiltIn::GlobalOffset,
    BuiltIn::GlobalLinearId,
    BuiltIn::LocalInvocationIndex,
];

/// A type with more parts than this counts as unknown. It also ends a type that contains itself.
const MOST_TYPE_PARTS: u32 = 256;

impl Module {
    /// The `OpEntryPoint` or `OpCapability` that makes this a module for Vulkan, if it is one.
    pub fn vulkan_evidence(&self) -> Option<&Instruction> {
        let has = |it: &&Instruction, value: u32| it.word(0) == Some(value);
        if self.all(Op::EntryPoint).any(|it| has(&it, ExecutionModel::Kernel as u32)) {
            return None;
        }
        self.all(Op::EntryPoint).chain(self.all(Op::Capability).filter(|it| has(it, Capability::Shader as u32))).next()
    }

    pub fn exports(&self) -> Exports {
        let index = Index::new(self);
        let kernels = self.all(Op::EntryPoint).filter(|it| it.word(0) == Some(ExecutionModel::Kernel as u32));
        Exports {
            kernels: kernels.filter_map(|entry| index.signature(entry)).collect(),
            variables: Vec::new(),
            may_vary: self.instructions.iter().any(may_vary),
            warnings: self.all(Op::Variable).filter_map(|variable| index.narrow_built_in(variable)).collect(),
        }
    }
}

fn may_vary(instruction: &Instruction) -> bool {
    let names = instruction.op.into_iter().map(|op| format!("{op:?}"));
    let built_ins = instruction.operands.iter().filter_map(|operand| match operand {
        Operand::Named(rspirv::grammar::OperandKind::BuiltIn, word) => Some(format!("{:?}", BuiltIn::from_u32(*word)?)),
        _ => None,
    });
    let marks = ["TypeFloat", "Atomic", "Group", "Subgroup", "ReadClock"];
    instruction.op.is_none() || names.chain(built_ins).any(|name| marks.iter().any(|mark| name.contains(mark)))
}

struct Index<'a> {
    module: &'a Module,
    /// Where each id is defined.
    positions: HashMap<u32, usize>,
    /// The names, decorations and execution modes of each id; those of its groups too.
    annotations: HashMap<u32, Vec<&'a Instruction>>,
}

impl<'a> Index<'a> {
    fn new(module: &'a Module) -> Self {
        let mut index = Self { module, positions: HashMap::new(), annotations: HashMap::new() };
        for (position, instruction) in module.instructions.iter().enumerate() {
            index.positions.extend(instruction.result.map(|id| (id, position)));
            match (instruction.op, instruction.word(0)) {
                (
                    Some(Op::Name | Op::MemberName | Op::Decorate | Op::ExecutionMode | Op::ExecutionModeId),
                    Some(id),
                ) => {
                    index.annotations.entry(id).or_default().push(instruction);
                }
                (Some(Op::GroupDecorate), Some(group)) => {
                    let shared: Vec<_> = index.about(group, Op::Decorate).take(16).collect();
                    instruction.ids().skip(1).for_each(|id| index.annotations.entry(id).or_default().extend(&shared));
                }
                _ => {}
            }
        }
        index
    }

    fn definition(&self, id: u32) -> Option<&'a Instruction> {
        Some(&self.module.instructions[*self.positions.get(&id)?])
    }

    fn about(&self, id: u32, op: Op) -> impl Iterator<Item = &'a Instruction> {
        self.annotations.get(&id).into_iter().flatten().copied().filter(move |it| it.op == Some(op))
    }

    fn decorations(&self, id: u32, decoration: Decoration) -> impl Iterator<Item = &'a Instruction> {
        self.about(id, Op::Decorate).filter(move |it| it.word(1) == Some(decoration as u32))
    }

    fn name(&self, id: u32) -> Option<&'a str> {
        self.about(id, Op::Name).find_map(|it| it.string(1)).filter(|name| !name.is_empty())
    }

    fn constant(&self, id: u32) -> Option<u32> {
        self.definition(id).filter(|it| matches!(it.op, Some(Op::Constant | Op::SpecConstant)))?.word(0)
    }

    fn signature(&self, entry: &Instruction) -> Option<Signature> {
        let function = entry.word(1)?;
        let following = self.module.instructions[*self.positions.get(&function)? + 1..].iter();
        let declared = following.filter(|it| !matches!(it.op, Some(Op::Line | Op::NoLine)));
        let parameters: Vec<Parameter> = declared
            .take_while(|it| it.op == Some(Op::FunctionParameter))
            .filter_map(|it| self.parameter(it))
            .collect();
        let mode = |op, mode: ExecutionMode| self.about(function, op).find(|it| it.word(1) == Some(mode as u32));
        let literal = mode(Op::ExecutionMode, ExecutionMode::LocalSize).map(|it| [2, 3, 4].map(|at| it.word(at)));
        let by_id = mode(Op::ExecutionModeId, ExecutionMode::LocalSizeId)
            .map(|it| [2, 3, 4].map(|at| self.constant(it.word(at)?)));
        Some(Signature {
            name: entry.string(2)?.into(),
            span: entry.span,
            needs_shared: parameters.iter().any(|parameter| parameter.passing == Passing::Local),
            required_size: literal.or(by_id).and_then(|[x, y, z]| Some([x?, y?, z?])),
            parameters,
            ..Signature::default()
        })
    }

    fn parameter(&self, declaration: &Instruction) -> Option<Parameter> {
        let id = declaration.result?;
        Some(Parameter {
            name: self.name(id).map(String::from),
            alias: self.module.id_names.get(&id).cloned(),
            span: declaration.span,
            passing: self.passing(id, declaration.result_type?).unwrap_or(Passing::Unknown),
            evidence: Evidence::Signless,
        })
    }

    fn passing(&self, id: u32, type_id: u32) -> Option<Passing> {
        let ty = self.definition(type_id)?;
        let has = |attribute: FunctionParameterAttribute| {
            self.decorations(id, Decoration::FuncParamAttr).any(|it| it.word(2) == Some(attribute as u32))
        };
        let shape = |id: u32| self.shape(id, &mut { MOST_TYPE_PARTS });
        Some(match ty.op? {
            Op::TypeImage | Op::TypeSampledImage => Passing::Opaque("an image"),
            Op::TypeSampler => Passing::Opaque("a sampler"),
            Op::TypePipe | Op::TypeQueue => Passing::Opaque("a pipe or a queue"),
            Op::TypePointer | Op::TypeUntypedPointerKHR => match StorageClass::from_u32(ty.word(0)?)? {
                StorageClass::Workgroup => Passing::Local,
                // This is how a struct is passed by value.
                StorageClass::Function => Passing::Value(shape(ty.word(1)?)?),
                class => Passing::Pointer {
                    element: ty.word(1).and_then(shape),
                    writable: class != StorageClass::UniformConstant && !has(FunctionParameterAttribute::NoWrite),
                },
            },
            _ => Passing::Value(shape(type_id)?),
        })
    }

    fn shape(&self, id: u32, parts_left: &mut u32) -> Option<Shape> {
        *parts_left = parts_left.checked_sub(1)?;
        let ty = self.definition(id)?;
        match ty.op? {
            Op::TypeInt => Scalar::unsigned_of_bits(ty.word(0)?.into()).map(Shape::scalar),
            Op::TypeFloat if ty.operands.len() == 1 => Scalar::float_of_bits(ty.word(0)?.into()).map(Shape::scalar),
            Op::TypeVector => {
                Shape::vector(self.shape(ty.word(0)?, parts_left)?.ty.sole_scalar()?, ty.word(1)? as usize)
            }
            Op::TypeArray => self.shape(ty.word(0)?, parts_left)?.array(self.constant(ty.word(1)?)? as usize),
            Op::TypeStruct => {
                let is_packed = self.decorations(id, Decoration::CPacked).next().is_some();
                let fields = ty.ids().zip(0..).map(|(member, at)| {
                    let named = self.about(id, Op::MemberName).find(|it| it.word(1) == Some(at));
                    let name = named.and_then(|it| it.string(2)).map_or_else(|| at.to_string(), String::from);
                    let shape = self.shape(member, parts_left)?;
                    Some((name, Shape { align: if is_packed { 1 } else { shape.align }, ..shape }))
                });
                Shape::record(self.name(id).unwrap_or("struct"), fields.collect::<Option<_>>()?, 1)
            }
            _ => None,
        }
    }

    /// spirv-val accepts these, and compilers then crash or write past a buffer.
    fn narrow_built_in(&self, variable: &Instruction) -> Option<Diagnostic> {
        let built_in = BuiltIn::from_u32(self.decorations(variable.result?, Decoration::BuiltIn).next()?.word(2)?)?;
        let addressing = self.module.all(Op::MemoryModel).next()?.word(0).and_then(AddressingModel::from_u32)?;
        let size_t = match addressing {
            AddressingModel::Physical32 => 32,
            AddressingModel::Physical64 => 64,
            _ => return None,
        };
        let shape = self.shape(self.definition(variable.result_type?)?.word(1)?, &mut { MOST_TYPE_PARTS })?;
        let width = 8 * shape.ty.sole_scalar()?.size();
        let message = format!(
            "the built-in `{built_in:?}` is declared with {width}-bit integers, narrower than `size_t`, which has \
             {size_t} bits under `{addressing:?}`; OpenCL requires `size_t`"
        );
        (SIZE_T_BUILT_INS.contains(&built_in) && width < size_t).then(|| Diagnostic::warning(message).at(variable.span))
    }
}

//! Look-ups in rspirv's grammar tables, for the assembler and the decoder alike.

use crate::literal::NumberType;
use rspirv::binary::Disassemble;
use rspirv::dr;
use rspirv::grammar::{self, ExtInstOp, InstructionTable, OperandKind, OperandQuantifier};
use rspirv::spirv::{self, Op};
use std::collections::HashMap;
use std::sync::LazyLock;

pub type Syntax = &'static grammar::Instruction<'static>;
pub type InstructionSet = &'static InstructionTable<ExtInstOp>;

/// Opcodes and enumerants from here on belong to vendors, who have some that are in no grammar.
pub const FIRST_VENDOR_NUMBER: u32 = 4096;

pub fn by_opcode(opcode: u32) -> Option<Syntax> {
    static TABLE: LazyLock<HashMap<u32, Syntax>> =
        LazyLock::new(|| grammar::INSTRUCTION_TABLE.iter().map(|syntax| (syntax.opcode as u32, syntax)).collect());
    TABLE.get(&opcode).copied()
}

/// `name` comes without its `Op`.
pub fn by_name(name: &str) -> Option<Syntax> {
    static TABLE: LazyLock<HashMap<&str, Syntax>> =
        LazyLock::new(|| grammar::INSTRUCTION_TABLE.iter().map(|syntax| (syntax.opname, syntax)).collect());
    under_any_suffix(name, |name| TABLE.get(name).copied())
}

/// A name changes its suffix when an extension is promoted, and old text keeps the old one.
fn under_any_suffix<T>(name: &str, find: impl Fn(&str) -> Option<T>) -> Option<T> {
    find(name).or_else(|| {
        let stem = ["KHR", "EXT", "GOOGLE", "NV", "INTEL"].iter().find_map(|suffix| name.strip_suffix(suffix))?;
        ["", "KHR", "EXT", "ALTERA"].iter().find_map(|suffix| find(&format!("{stem}{suffix}")))
    })
}

/// The named values of one operand kind.
#[derive(Clone, Copy)]
pub struct Enumeration {
    kind: OperandKind,
    is_mask: bool,
    find: fn(&str) -> Option<u32>,
    operand: fn(u32) -> Option<dr::Operand>,
}

macro_rules! enumerations {
    (values: $($value:ident)*; masks: $($mask:ident)*) => {
        pub fn enumeration(kind: OperandKind) -> Option<Enumeration> {
            Some(match kind {
                $(OperandKind::$value => Enumeration {
                    kind,
                    is_mask: false,
                    find: |name| name.parse::<spirv::$value>().ok().map(|value| value as u32),
                    operand: |word| spirv::$value::from_u32(word).map(dr::Operand::$value),
                },)*
                $(OperandKind::$mask => Enumeration {
                    kind,
                    is_mask: true,
                    find: |name| {
                        let mut flags = spirv::$mask::all().iter_names();
                        let found = flags.find(|(known, _)| known.replace('_', "").eq_ignore_ascii_case(name));
                        found.map(|(_, bit)| bit.bits())
                    },
                    operand: |word| spirv::$mask::from_bits(word).map(dr::Operand::$mask),
                },)*
                _ => return None,
            })
        }
    };
}

enumerations! {
    values: SourceLanguage ExecutionModel AddressingModel MemoryModel ExecutionMode StorageClass Dim
        SamplerAddressingMode SamplerFilterMode ImageFormat ImageChannelOrder ImageChannelDataType FPRoundingMode
        FPDenormMode QuantizationModes FPOperationMode OverflowModes LinkageType AccessQualifier HostAccessQualifier
        FunctionParameterAttribute Decoration BuiltIn Scope GroupOperation KernelEnqueueFlags Capability
        RayQueryIntersection RayQueryCommittedIntersectionType RayQueryCandidateIntersectionType PackedVectorFormat
        CooperativeMatrixLayout CooperativeMatrixUse TensorClampMode InitializationModeQualifier LoadCacheControl
        StoreCacheControl NamedMaximumNumberOfRegisters FPEncoding CooperativeVectorMatrixLayout ComponentType;
    masks: ImageOperands FPFastMathMode SelectionControl LoopControl FunctionControl MemorySemantics MemoryAccess
        KernelProfilingInfo RayFlags FragmentShadingRate RawAccessChainOperands CooperativeMatrixOperands
        CooperativeMatrixReduce TensorAddressingOperands MatrixMultiplyAccumulateOperands TensorOperands
}

impl Enumeration {
    pub fn value(self, text: &str) -> Option<u32> {
        if self.kind == OperandKind::Dim {
            // Rust names cannot start with a digit, so rspirv has `Dim2D` for `2D`.
            return (self.find)(&format!("Dim{text}"));
        }
        if !self.is_mask {
            return under_any_suffix(text, self.find);
        }
        text.split('|').try_fold(0, |mask, name| match name {
            "None" | "NoneKHR" | "NoneARM" | "Relaxed" => Some(mask),
            _ => Some(mask | under_any_suffix(name, self.find)?),
        })
    }

    /// A name that [`Self::value`] reads back.
    pub fn name(self, word: u32) -> Option<String> {
        let name = (self.operand)(word)?.disassemble();
        let name = if self.kind == OperandKind::Dim { name.trim_start_matches("Dim").into() } else { name };
        (self.value(&name) == Some(word)).then_some(name)
    }

    /// Any one of them enables this value, which is not a mask.
    pub fn capabilities(self, word: u32) -> Vec<spirv::Capability> {
        (self.operand)(word).map(|operand| operand.required_capabilities()).unwrap_or_default()
    }

    /// The operands that follow this value, or `None` if the grammar lacks it.
    pub fn parameters(self, word: u32) -> Option<Vec<grammar::LogicalOperand>> {
        if !self.is_mask {
            return Some((self.operand)(word)?.additional_operands());
        }
        // They go by bit, which is not the order in which rspirv lists those of a whole mask.
        let bits = (0..32).map(|shift| word & (1 << shift)).filter(|&bit| bit != 0);
        let lists: Option<Vec<_>> = bits.map(|bit| Some((self.operand)(bit)?.additional_operands())).collect();
        Some(lists?.concat())
    }
}

/// The operands that an instruction has yet to get. An operand can bring more of them.
pub struct Pending(Vec<(OperandKind, OperandQuantifier)>);

impl Pending {
    pub fn new(operands: &[grammar::LogicalOperand]) -> Self {
        let mut pending = Self(Vec::new());
        pending.insert(operands);
        pending
    }

    pub fn insert(&mut self, operands: &[grammar::LogicalOperand]) {
        self.0.extend(operands.iter().rev().map(|operand| (operand.kind, operand.quantifier)));
    }

    /// Goes on with the operands of the instruction that this one wraps, which has no result of its own.
    pub fn continue_as(&mut self, operands: &[grammar::LogicalOperand]) {
        *self = Self::new(operands);
        self.0.retain(|(kind, _)| !matches!(kind, OperandKind::IdResultType | OperandKind::IdResult));
    }

    /// The kind of the next operand, which is never a pair. `has_more` says whether any is left to read.
    pub fn next(&mut self, has_more: bool) -> Option<OperandKind> {
        let (kind, quantifier) = loop {
            match self.0.pop()? {
                (_, quantifier) if quantifier != OperandQuantifier::One && !has_more => {}
                operand => break operand,
            }
        };
        if quantifier == OperandQuantifier::ZeroOrMore {
            self.0.push((kind, quantifier));
        }
        let (first, second) = match kind {
            // Only `OpSwitch` has these, and its literals are as wide as its selector.
            OperandKind::PairLiteralIntegerIdRef => (OperandKind::LiteralContextDependentNumber, OperandKind::IdRef),
            OperandKind::PairIdRefLiteralInteger => (OperandKind::IdRef, OperandKind::LiteralInteger),
            OperandKind::PairIdRefIdRef => (OperandKind::IdRef, OperandKind::IdRef),
            _ => return Some(kind),
        };
        self.0.push((second, OperandQuantifier::One));
        Some(first)
    }
}

/// An operand kind as it reads in a message.
pub fn describe(kind: OperandKind) -> String {
    match kind {
        OperandKind::IdResultType => "a result type".into(),
        OperandKind::IdResult => "a result id".into(),
        OperandKind::IdRef | OperandKind::IdScope | OperandKind::IdMemorySemantics => "an id".into(),
        OperandKind::LiteralString => "a string".into(),
        OperandKind::LiteralExtInstInteger | OperandKind::LiteralSpecConstantOpInteger => "an instruction".into(),
        _ if enumeration(kind).is_some() => format!("a value of {kind:?}"),
        _ => "a number".into(),
    }
}

/// What earlier instructions say about how to read later ones.
#[derive(Default)]
pub struct Context {
    /// For a number type, and for each value of one.
    numbers: HashMap<u32, NumberType>,
    sets: HashMap<u32, InstructionSet>,
}

impl Context {
    /// Takes note of an instruction, given its words after the first.
    pub fn learn(&mut self, syntax: Syntax, words: &[u32]) {
        let has_type = syntax.operands.first().is_some_and(|first| first.kind == OperandKind::IdResultType);
        match (syntax.opcode, words) {
            (Op::TypeInt, &[id, width, signed]) => {
                self.numbers.extend(NumberType::integer(width, signed != 0).map(|number| (id, number)));
            }
            (Op::TypeFloat, &[id, width, ref encoding @ ..]) => {
                self.numbers.extend(NumberType::float(width, encoding.first().copied()).map(|number| (id, number)));
            }
            (Op::ExtInstImport, &[id, ref name @ ..]) => {
                let name = crate::literal::string_of(name).and_then(|(name, _)| String::from_utf8(name).ok());
                self.sets.extend(name.and_then(|name| grammar::ext_inst_table(&name)).map(|set| (id, set)));
            }
            (_, &[ty, id, ..]) if has_type => self.numbers.extend(self.numbers.get(&ty).map(|&number| (id, number))),
            _ => {}
        }
    }

    /// The type of a typed literal, which the instruction's first operand always tells.
    pub fn number_type(&self, words: &[u32]) -> Option<NumberType> {
        self.numbers.get(words.first()?).copied()
    }

    pub fn set(&self, id: u32) -> Option<InstructionSet> {
        self.sets.get(&id).copied()
    }
}

//! Edits to what a module has outside its functions.

use super::code::Code;
use super::definitions::Definitions;
use super::instruction::{Instruction, Word};
use super::known::Known;
use crate::edit::Edit;
use std::collections::{HashMap, HashSet};

/// Capabilities and extensions by the start of their name, each with pieces of text of which a module that needs
/// it has one. Any other stays, since kerf's reader does not know all that needs it.
const EVIDENCE: [(&str, &[&str]); 22] = [
    ("Int64Atomics", &["OpAtomic"]),
    ("Int64", &["OpTypeInt 64", "Physical64"]),
    ("Int16", &["OpTypeInt 16"]),
    ("Int8", &["OpTypeInt 8"]),
    ("Float16", &["OpTypeFloat 16"]),
    ("Float64", &["OpTypeFloat 64"]),
    ("AtomicFloat", &["OpAtomicF"]),
    ("StorageBuffer16", &["OpTypeInt 16", "OpTypeFloat 16"]),
    ("UniformAndStorageBuffer16", &["OpTypeInt 16", "OpTypeFloat 16"]),
    ("StorageBuffer8", &["OpTypeInt 8"]),
    ("UniformAndStorageBuffer8", &["OpTypeInt 8"]),
    ("Linkage", &["LinkageAttributes"]),
    ("Vector16", &["OpTypeVector"]),
    ("GenericPointer", &[" Generic"]),
    ("Group", &["OpGroup", "Subgroup"]),
    ("Image", &["OpTypeImage", "OpTypeSampler"]),
    ("StorageImage", &["OpTypeImage"]),
    ("DotProduct", &["Dot"]),
    ("\"SPV_KHR_16bit_storage", &["OpTypeInt 16", "OpTypeFloat 16"]),
    ("\"SPV_KHR_8bit_storage", &["OpTypeInt 8"]),
    ("\"SPV_KHR_non_semantic_info", &["NonSemantic."]),
    ("\"SPV_KHR_no_integer_wrap_decoration", &["Wrap"]),
];

/// The decorations and execution modes that a valid module can do without.
const OPTIONAL: [&str; 24] = [
    "Aliased",
    "Alignment",
    "Coherent",
    "ContractionOff",
    "DenormFlushToZero",
    "DenormPreserve",
    "FPFastMathMode",
    "FPRoundingMode",
    "FuncParamAttr",
    "LocalSizeHint",
    "MaxByteOffset",
    "NoContraction",
    "NoSignedWrap",
    "NoUnsignedWrap",
    "NonReadable",
    "NonWritable",
    "RelaxedPrecision",
    "Restrict",
    "RoundingModeRTE",
    "RoundingModeRTZ",
    "SaturatedConversion",
    "SignedZeroInfNanPreserve",
    "VecTypeHint",
    "Volatile",
];

fn removal(instruction: &Instruction) -> Edit {
    Edit::remove(instruction.place.clone())
}

/// Lines, sources and debug instructions refer to one another, so they go together.
pub fn debug_information(known: &Known) -> Vec<Edit> {
    let definitions = Definitions::new(&known.code);
    let is_debug_set = |set: &Instruction| ["NonSemantic.", "DebugInfo"].iter().any(|it| set.operand(0).contains(it));
    let is_debug = |it: &&Instruction| {
        it.is_line()
            || it.op.starts_with("OpSource")
            || it.is("OpModuleProcessed")
            || (it.op.starts_with("OpExtInst") && definitions.get(it.operand(1)).is_some_and(is_debug_set))
    };
    let all: Vec<_> =
        known.code.globals.iter().chain(known.body()).filter(is_debug).flat_map(|it| removal(it).0).collect();
    Vec::from_iter((!all.is_empty()).then_some(Edit(all)))
}

/// For when sweeping them all up loses the finding.
pub fn unused(known: &Known) -> Vec<Edit> {
    let uses = known.code.instructions().filter(|it| !it.is_annotation() && !it.is("OpEntryPoint"));
    let used: HashSet<&Word> = uses.flat_map(Instruction::ids).collect();
    let is_unused = |it: &Instruction| it.result.as_ref().is_some_and(|id| !used.contains(id));
    let entries: Vec<_> = known.tidy.entries.iter().filter_map(|name| known.code.entry(name)).collect();
    let is_entry = |id: &str| entries.iter().any(|&entry| known.code.functions[entry].id() == id);
    let functions = known.functions().filter(|function| is_unused(&function.head) && !is_entry(function.id()));
    let globals = known.code.globals.iter().filter(|it| is_unused(it)).map(removal);
    functions.map(|function| Edit::remove(function.place.clone())).chain(globals).collect()
}

/// Decorations, execution modes, capabilities and extensions.
pub fn optional(known: &Known) -> Vec<Edit> {
    let is_feature = |it: &Instruction| it.is_any(&["OpCapability", "OpExtension"]);
    let rest: String = known.code.instructions().filter(|it| !is_feature(it)).map(|it| format!("{it}\n")).collect();
    let is_optional = |it: &&Instruction| match &*it.op {
        "OpDecorate" if it.operand(1) == "LinkageAttributes" => it.operand(3) == "Export",
        "OpDecorate" | "OpExecutionMode" => OPTIONAL.contains(&it.operand(1)),
        "OpMemberDecorate" => OPTIONAL.contains(&it.operand(2)),
        _ => {
            let evidence = EVIDENCE.iter().find(|(start, _)| is_feature(it) && it.operand(0).starts_with(start));
            evidence.is_some_and(|(_, pieces)| !pieces.iter().any(|piece| rest.contains(piece)))
        }
    };
    known.code.globals.iter().filter(is_optional).map(removal).collect()
}

/// The module with its numbered ids counted from 1, unless a raw word may be one of them.
pub fn renumbered(mut code: Code) -> Option<Code> {
    if code.instructions().any(|it| !it.is("OpConstant") && it.hidden_ids().next().is_some()) {
        return None;
    }
    let mut numbers = HashMap::<Word, Word>::new();
    code.rename(|id| {
        let next = format!("%{}", numbers.len() + 1);
        id[1..].parse::<u32>().is_ok().then(|| numbers.entry(id.clone()).or_insert_with(|| next.into()).clone())
    });
    if let Some((before, after)) = code.header.split_once(", with ids below ") {
        code.header =
            format!("{before}, with ids below {}{}", numbers.len() + 1, after.trim_start_matches(char::is_numeric));
    }
    Some(code)
}

//! Makes modules and jobs from bare SPIR-V instructions.
//!
//! A text is a function's body, then after each `---` declarations, annotations, execution modes and more
//! functions. `;` parts instructions. `%u_7`, `%i_-7`, `%l_7`, `%f_0.5` and `%d_0.5` are constants, and
//! `put N %x` stores a 32-bit value in word N of `output`, as `get N %x` loads a `%uint` from `input`.

use crate::support::{attempt, buffer, words};
use kerf_model::{
    Argument, Binding, Buffer, Job, Language, Launch, Leaf, Leeway, Outcome, Pass, Pipeline, Scalar, Slot, Space,
    Status,
};
use kerf_reference::read_spirv;
use kerf_spirv::Module;
use std::collections::BTreeSet;

const TYPES: &str = "%void = OpTypeVoid; %bool = OpTypeBool; %uint = OpTypeInt 32 0; %long = OpTypeInt 64 0
    %byte = OpTypeInt 8 0; %short = OpTypeInt 16 0; %half = OpTypeFloat 16; %float = OpTypeFloat 32
    %double = OpTypeFloat 64; %uint2 = OpTypeVector %uint 2; %uint4 = OpTypeVector %uint 4
    %float2 = OpTypeVector %float 2; %float4 = OpTypeVector %float 4; %true = OpConstantTrue %bool
    %own = OpTypePointer Function %uint; %shared = OpTypePointer Workgroup %uint";
const CAPABILITIES: &str = "Int8 Int16 Int64 Float16 Float64 GroupNonUniformArithmetic GroupNonUniformBallot \
    GroupNonUniformShuffle GroupNonUniformVote GroupNonUniformClustered";

/// `frame` has the places `{0}` to `{4}` for the parts of the text.
fn fill(frame: &str, text: &str, word: impl Fn(&str, &str) -> String) -> String {
    let parts = text.split("---").chain([""; 4]).take(5).enumerate();
    let source = parts.fold(frame.to_string(), |source, (at, part)| source.replace(&format!("{{{at}}}"), part));
    let expand = |(at, line): (usize, &str)| {
        let index = |text: &str| if text.starts_with('%') { text.to_string() } else { format!("%u_{text}") };
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["get", place, id] => format!("%p{at} = {}\n{id} = OpLoad %uint %p{at}\n", word("%input", &index(place))),
            ["put", place, id] => {
                let pointer = word("%output", &index(place));
                format!("%p{at} = {pointer}\n%v{at} = OpBitcast %uint {id}\nOpStore %p{at} %v{at}\n")
            }
            _ => format!("{}\n", line.trim()),
        }
    };
    let source: String = source.split([';', '\n']).enumerate().map(expand).collect();
    let constant = |id: &str| {
        let (kind, number) = id.split_once('_')?;
        let types = [("%u", "%uint"), ("%i", "%int"), ("%l", "%long"), ("%f", "%float"), ("%d", "%double")];
        Some(format!("{id} = OpConstant {} {number}\n", types.iter().find(|it| it.0 == kind)?.1))
    };
    let constants: BTreeSet<_> = source.split_whitespace().filter_map(constant).collect();
    let capabilities: String = CAPABILITIES.split(' ').map(|name| format!("OpCapability {name}\n")).collect();
    format!("; Version: 1.3\n{capabilities}{}", source.replace("CONSTANTS", &String::from_iter(constants)))
}

/// `%lane` is the local index.
pub fn shader(width: u32, text: &str) -> String {
    let frame = format!(
        "OpCapability Shader; OpCapability VariablePointers; OpCapability ImageQuery
        %std = OpExtInstImport \"GLSL.std.450\"; OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\" %index; OpExecutionMode %main LocalSize {width} 1 1; {{3}}
        OpDecorate %index BuiltIn LocalInvocationIndex; OpDecorate %words ArrayStride 4
        OpDecorate %block Block; OpMemberDecorate %block 0 Offset 0; OpDecorate %word ArrayStride 4
        OpDecorate %input DescriptorSet 0; OpDecorate %input Binding 0
        OpDecorate %output DescriptorSet 0; OpDecorate %output Binding 1; {{2}}
        {TYPES}; %int = OpTypeInt 32 1; CONSTANTS
        %words = OpTypeRuntimeArray %uint; %block = OpTypeStruct %words; %word = OpTypePointer StorageBuffer %uint
        %buffer = OpTypePointer StorageBuffer %block; %given = OpTypePointer Input %uint
        %input = OpVariable %buffer StorageBuffer; %output = OpVariable %buffer StorageBuffer
        %index = OpVariable %given Input; %signature = OpTypeFunction %void; {{1}}
        %main = OpFunction %void None %signature; %start = OpLabel; {{0}}; OpReturn; OpFunctionEnd; {{4}}"
    );
    let text = text.replace("LANE", "%lane = OpLoad %uint %index");
    fill(&frame, &text, |buffer, index| format!("OpAccessChain %word {buffer} %u_0 {index}"))
}

pub fn kernel(width: u32, text: &str) -> String {
    let frame = format!(
        "OpCapability Kernel; OpCapability Addresses; OpCapability Groups; OpCapability GenericPointer
        %std = OpExtInstImport \"OpenCL.std\"; OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %main \"main\" %index; OpExecutionMode %main LocalSize {width} 1 1; {{3}}
        OpDecorate %index BuiltIn LocalInvocationIndex; {{2}}
        {TYPES}; CONSTANTS
        %word = OpTypePointer CrossWorkgroup %uint; %given = OpTypePointer Input %long
        %index = OpVariable %given Input; %signature = OpTypeFunction %void %word %word; {{1}}
        %main = OpFunction %void None %signature; %input = OpFunctionParameter %word
        %output = OpFunctionParameter %word; %start = OpLabel; {{0}}; OpReturn; OpFunctionEnd; {{4}}"
    );
    let text = text.replace("LANE", "%wide = OpLoad %long %index; %lane = OpUConvert %uint %wide");
    fill(&frame, &text, |buffer, index| format!("OpPtrAccessChain %word {buffer} {index}"))
}

pub fn assemble(source: &str) -> Module {
    Module::assemble(source).unwrap_or_else(|error| panic!("{} in {source}", error.with_line(source)))
}

/// `input` holds 0 to 15, and `output` 16 zeros.
pub fn job_of(module: &Module, source: &str) -> Job {
    let buffers = [("input", 1), ("output", 0)].into_iter().zip(0..).map(|((name, step), binding)| Buffer {
        name: name.into(),
        slot: Slot { group: 0, binding },
        space: Space::ReadWrite,
        bytes: (0..16u32).flat_map(|index| (index * step).to_le_bytes()).collect(),
        texture: None,
    });
    let buffers: Vec<_> = buffers.collect();
    let mut pass = Pass { entry: "main".into(), workgroups: [1; 3], buffers: vec![0, 1], ..Pass::default() };
    let is_vulkan = module.vulkan_evidence().is_some();
    if is_vulkan {
        let bind = |(buffer, it): (usize, &Buffer)| Binding { buffer, slot: it.slot, element: 0, space: it.space };
        pass.pipeline =
            Some(Pipeline { bindings: buffers.iter().enumerate().map(bind).collect(), ..Pipeline::default() });
    } else {
        let size = module.exports().kernels.first().and_then(|kernel| kernel.required_size);
        let arguments = vec![Argument::Buffer(0), Argument::Buffer(1)];
        pass.launch = Some(Launch { workgroup_size: size.unwrap_or([1; 3]), shared_bytes: 0, arguments });
    }
    let spans = module.instructions().iter().filter_map(|instruction| instruction.span).collect();
    Job {
        language: if is_vulkan { Language::VulkanSpirv } else { Language::Spirv },
        source: source.into(),
        modules: vec![kerf_model::Module { bytes: module.bytes(), spans }],
        passes: vec![pass],
        buffers,
        constants: Vec::new(),
        timeout_seconds: 1.0,
        question: None,
    }
}

/// Of a module that must be valid.
pub fn job(source: &str) -> Job {
    let module = assemble(source);
    if let Err(error) = read_spirv(&module) {
        panic!("{} in {source}", error.diagnostic().with_line(source));
    }
    job_of(&module, source)
}

/// The first words of `output`, with `None` for one that is not exact. Nothing may be undefined.
pub fn results(outcome: &Outcome, count: usize) -> Vec<Option<u32>> {
    assert_eq!((outcome.status, &outcome.undefined[..]), (Status::Ran, &[][..]), "{:?}", outcome.message);
    let certainty = buffer(outcome, "output").certainty.as_ref().unwrap();
    let words = words(outcome, "output").into_iter().enumerate().take(count);
    let is_exact = |at: usize| certainty.leeway(Leaf { offset: 4 * at, scalar: Scalar::U32 }).0 == Leeway::Exact;
    words.map(|(at, word)| is_exact(at).then_some(word)).collect()
}

#[track_caller]
pub fn assert_gives(source: &str, expected: &[u32]) {
    let expected: Vec<_> = expected.iter().copied().map(Some).collect();
    assert_eq!(results(&attempt(&job(source)), expected.len()), expected, "{source}");
}

/// The first finding has these words, and points to a line that has those.
#[track_caller]
pub fn assert_undefined(source: &str, words: &str, line: &str) {
    let outcome = attempt(&job(source));
    let Some(finding) = outcome.undefined.first() else { panic!("{outcome:?} for {source}") };
    assert!(finding.message.contains(words), "{}", finding.message);
    assert!(source[finding.span.unwrap().range()].contains(line), "{}", finding.with_line(source));
}

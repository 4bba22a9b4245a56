//! Control flow, memory, resources and cooperation in SPIR-V.

use crate::spirv_support::{assert_gives, assert_undefined, job, kernel, results, shader};
use crate::support::attempt;
use kerf_model::{
    Binding, Buffer, Constant, Dimension, Scalar, Slot, Space, Status, TexelFormat, Texture, TextureAccess,
};
use kerf_reference::Settings;
use kerf_reference::trace::{Focus, Invocation, Trace};

/// Swaps two phis `%lane` times, and takes a case by the lane.
pub const LOOP_AND_SWITCH: &str = "LANE; OpBranch %head
    %head = OpLabel; %a = OpPhi %uint %u_10 %start %b %next; %b = OpPhi %uint %u_20 %start %a %next
    %i = OpPhi %uint %u_0 %start %j %next; %more = OpULessThan %bool %i %lane
    OpLoopMerge %after %next None; OpBranchConditional %more %body %after
    %body = OpLabel; %late = OpIEqual %bool %i %u_2; OpSelectionMerge %on None; OpBranchConditional %late %after %on
    %on = OpLabel; OpBranch %next
    %next = OpLabel; %j = OpIAdd %uint %i %u_1; OpBranch %head
    %after = OpLabel; OpSelectionMerge %end None; OpSwitch %lane %end 1 %one 2 %two
    %one = OpLabel; %x = OpFunctionCall %uint %twice %a; OpBranch %two
    %two = OpLabel; %y = OpPhi %uint %u_1 %after %x %one; OpBranch %end
    %end = OpLabel; %z = OpPhi %uint %i %after %y %two; %sum = OpIAdd %uint %z %a; put %lane %sum
    --- %unary = OpTypeFunction %uint %uint --- --- ---
    %twice = OpFunction %uint None %unary; %n = OpFunctionParameter %uint; %only = OpLabel
    %doubled = OpIAdd %uint %n %n; OpReturnValue %doubled; OpFunctionEnd";

/// Goes through a generic pointer, an integer and a loop that has two ways in.
pub const POINTER_WALK: &str = "%slot = OpVariable %own Function; LANE; %any = OpPtrCastToGeneric %generic %slot
    %address = OpConvertPtrToU %long %input; %further = OpIAdd %long %address %l_40
    %tenth = OpConvertUToPtr %word %further; %odd = OpINotEqual %bool %lane %u_0; OpBranchConditional %odd %back %look
    %look = OpLabel; %at = OpPhi %word %tenth %start %before %back; %seen = OpLoad %uint %at; OpStore %any %seen
    %more = OpUGreaterThan %bool %seen %u_9; OpBranchConditional %more %back %done
    %back = OpLabel; %from = OpPhi %word %tenth %start %at %look
    %before = OpPtrAccessChain %word %from %u_4294967293; OpBranch %look
    %done = OpLabel; %last = OpLoad %uint %slot; %pair = OpExtInst %uint2 %std vloadn %l_1 %at 2
    %second = OpCompositeExtract %uint %pair 1; %sum = OpIAdd %uint %last %second; put %lane %sum
    --- %generic = OpTypePointer Generic %uint";

/// Each lane reads what its neighbour wrote.
pub const EXCHANGE: &str = "LANE; %mine = OpAccessChain %shared %tile %lane; OpStore %mine %lane
    OpControlBarrier %u_2 %u_2 %u_264
    %other = OpBitwiseXor %uint %lane %u_1; %theirs = OpAccessChain %shared %tile %other
    %got = OpLoad %uint %theirs; put %lane %got
    --- %four = OpTypeArray %uint %u_4; %all = OpTypePointer Workgroup %four; %tile = OpVariable %all Workgroup";

/// Copies a row-major matrix with padding into a column-major one.
pub const LAYOUTS: &str = "%from = OpAccessChain %place %rows %u_0; %to = OpAccessChain %place %columns %u_0
    OpCopyMemory %to %from; %chosen = OpSelect %buffer %true %input %output
    %length = OpArrayLength %uint %chosen 0; put 4 %length
    --- %matrix = OpTypeMatrix %float2 2; %place = OpTypePointer StorageBuffer %matrix
    %wide = OpTypeStruct %matrix; %tight = OpTypeStruct %matrix
    %to_wide = OpTypePointer StorageBuffer %wide; %to_tight = OpTypePointer StorageBuffer %tight
    %rows = OpVariable %to_wide StorageBuffer; %columns = OpVariable %to_tight StorageBuffer
    --- OpDecorate %wide Block; OpMemberDecorate %wide 0 Offset 16; OpMemberDecorate %wide 0 RowMajor
    OpMemberDecorate %wide 0 MatrixStride 16; OpDecorate %rows DescriptorSet 0; OpDecorate %rows Binding 0
    OpDecorate %tight Block; OpMemberDecorate %tight 0 Offset 0; OpMemberDecorate %tight 0 ColMajor
    OpMemberDecorate %tight 0 MatrixStride 8; OpDecorate %columns DescriptorSet 0; OpDecorate %columns Binding 1";

#[test]
fn phis_move_at_once_and_cases_fall_through() {
    assert_gives(&shader(4, LOOP_AND_SWITCH), &[10, 60, 11, 12]);
}

#[test]
fn opencl_has_pointer_arithmetic_and_any_control_flow() {
    assert_gives(&kernel(2, POINTER_WALK), &[17, 17]);
}

#[test]
fn an_address_is_open_but_a_difference_is_not() {
    let text = "%third = OpPtrAccessChain %word %input %u_3; %a = OpConvertPtrToU %long %input
        %b = OpConvertPtrToU %long %third; %gap = OpISub %long %b %a; %low = OpUConvert %uint %gap; put 0 %low
        %bits = OpUConvert %uint %b; put 1 %bits";
    assert_eq!(results(&attempt(&job(&kernel(1, text))), 2), [Some(12), None]);
}

#[test]
fn layouts_come_from_decorations() {
    assert_gives(&shader(1, LAYOUTS), &[4, 8, 5, 9, 16]);
}

#[test]
fn variable_pointers_reach_the_buffer_that_was_chosen() {
    let text = "LANE; %a = OpAccessChain %word %input %u_0 %u_5; %b = OpAccessChain %word %input %u_0 %u_9
        %first = OpIEqual %bool %lane %u_0; %p = OpSelect %word %first %a %b; %q = OpPtrAccessChain %word %p %u_2
        %got = OpLoad %uint %q; put %lane %got";
    assert_gives(&shader(2, text), &[7, 11]);
}

#[test]
fn a_barrier_orders_only_the_memory_that_it_names() {
    assert_gives(&shader(4, EXCHANGE), &[1, 0, 3, 2]);
    assert_gives(&kernel(4, EXCHANGE), &[1, 0, 3, 2]);
    assert_undefined(&kernel(4, &EXCHANGE.replace("%u_264", "%u_520")), "race", "Op");
    assert_undefined(&shader(4, &EXCHANGE.replace("OpControlBarrier %u_2 %u_2 %u_264", "")), "race", "Op");
}

#[test]
fn bad_accesses_are_undefined() {
    assert_undefined(&shader(1, "put 16 %u_1"), "bounds", "OpStore");
    assert_undefined(&kernel(1, "put 4294967295 %u_1"), "bounds", "OpStore");
    assert_undefined(&shader(1, "%v = OpVariable %own Function; %x = OpLoad %uint %v; put 0 %x"), "`%v`", "OpLoad");
    assert_undefined(&shader(1, "OpUnreachable; %dead = OpLabel"), "OpUnreachable", "OpUnreachable");
}

#[test]
fn atomics_that_commute_give_exact_totals() {
    let text = "LANE; %a = OpAccessChain %word %output %u_0 %u_0; %b = OpAccessChain %word %output %u_0 %u_1
        %x = OpAtomicIAdd %uint %a %u_1 %u_0 %lane; %less = OpISub %uint %lane %u_2
        %y = OpAtomicSMin %uint %b %u_1 %u_0 %less";
    assert_gives(&shader(8, text), &[28, -2i32 as u32]);
    let swap = "%a = OpAccessChain %word %output %u_0 %u_0
        %old = OpAtomicCompareExchange %uint %a %u_1 %u_0 %u_0 %u_7 %u_0; put 1 %old";
    assert_gives(&shader(1, swap), &[7, 0]);
}

#[test]
fn subgroups_and_workgroups_fold_and_shuffle() {
    let each = |frame: fn(u32, &str) -> String, code: &str, expected: [u32; 4]| {
        assert_gives(&frame(4, &format!("LANE; {code}; put %lane %r")), &expected)
    };
    each(shader, "%r = OpGroupNonUniformIAdd %uint %u_3 ExclusiveScan %lane", [0, 0, 1, 3]);
    each(shader, "%r = OpGroupNonUniformUMax %uint %u_3 ClusteredReduce %lane %u_2", [1, 1, 3, 3]);
    each(shader, "%r = OpGroupNonUniformShuffleXor %uint %u_3 %lane %u_3", [3, 2, 1, 0]);
    let ballot = "%on = OpINotEqual %bool %lane %u_0; %b = OpGroupNonUniformBallot %uint4 %u_3 %on";
    each(shader, &format!("{ballot}; %r = OpGroupNonUniformBallotBitCount %uint %u_3 InclusiveScan %b"), [0, 1, 2, 3]);
    each(shader, &format!("{ballot}; %r = OpGroupNonUniformBallotFindLSB %uint %u_3 %b"), [1; 4]);
    each(kernel, "%r = OpGroupIAdd %uint %u_2 InclusiveScan %lane", [0, 1, 3, 6]);
    each(kernel, "%r = OpGroupBroadcast %uint %u_2 %lane %l_2", [2; 4]);
}

#[test]
fn workgroup_blocks_share_their_memory_and_their_initializer() {
    let text = "%p = OpAccessChain %shared %pair %u_1; %zero = OpLoad %uint %p; put 0 %zero; OpStore %p %u_5
        %q = OpAccessChain %shared %late %u_0; %five = OpLoad %uint %q; put 1 %five
        --- %two = OpTypeStruct %uint %uint; %one = OpTypeStruct %uint; %null = OpConstantNull %two
        %to_two = OpTypePointer Workgroup %two; %to_one = OpTypePointer Workgroup %one
        %unused = OpVariable %to_two Workgroup %null; %pair = OpVariable %to_two Workgroup
        %late = OpVariable %to_one Workgroup
        --- OpDecorate %two Block; OpMemberDecorate %two 0 Offset 0; OpMemberDecorate %two 1 Offset 4
        OpDecorate %one Block; OpMemberDecorate %one 0 Offset 4";
    assert_gives(&shader(1, text).replace("\"main\" %index", "\"main\" %unused"), &[0, 5]);
}

#[test]
fn a_trace_has_the_values_of_each_instruction() {
    let source = shader(4, LOOP_AND_SWITCH);
    let trace = Trace::new(&job(&source), &Settings::default(), Focus::Workgroup { pass: 0, workgroup: 0 }).unwrap();
    let values = |line: &str| -> Vec<u64> {
        let start = source.find(line).unwrap();
        let invocation = Invocation { pass: 0, workgroup: [0; 3], index: 2 };
        trace.values((start..start + line.len()).into(), invocation).iter().map(|value| value[0].bits).collect()
    };
    assert_eq!(values("%a = OpPhi %uint %u_10 %start %b %next"), [10, 20, 10]);
    assert_eq!(values("%j = OpIAdd %uint %i %u_1"), [1, 2]);
    assert_eq!(values("%doubled = OpIAdd %uint %n %n"), []);
}

#[test]
fn each_pass_has_its_own_specialization() {
    let text = "%v = OpVariable %held Function; %last = OpAccessChain %own %v %top; OpStore %last %top
        %got = OpLoad %uint %last; put %top %got
        --- %n = OpSpecConstant %uint 2; %length = OpSpecConstantOp %uint IMul %n %u_2
        %top = OpSpecConstantOp %uint ISub %length %u_1; %array = OpTypeArray %uint %length
        %held = OpTypePointer Function %array --- OpDecorate %n SpecId 7";
    let mut job = job(&shader(1, text));
    job.passes.push(job.passes[0].clone());
    let constant = Constant { name: "n".into(), id: Some(7), scalar: Scalar::U32, bits: 3 };
    job.passes[1].pipeline.as_mut().unwrap().constants.push(constant);
    assert_eq!(results(&attempt(&job), 6), [0, 0, 0, 3, 0, 5].map(Some));
}

#[test]
fn descriptor_arrays_push_constants_and_images() {
    let text = "%count = OpAccessChain %pushed %push %u_0; %which = OpLoad %uint %count
        %p = OpAccessChain %word %many %which %u_0 %u_1; %got = OpLoad %uint %p; put 0 %got
        %picture = OpLoad %image %texture; %at = OpCompositeConstruct %uint2 %u_1 %which
        %texel = OpImageRead %uint4 %picture %at; %green = OpCompositeExtract %uint %texel 1; put 1 %green
        %size = OpImageQuerySize %uint2 %picture; %height = OpCompositeExtract %uint %size 1; put 2 %height
        --- %two = OpTypeArray %block %u_2; %to_two = OpTypePointer StorageBuffer %two
        %many = OpVariable %to_two StorageBuffer; %settings = OpTypeStruct %uint
        %to_settings = OpTypePointer PushConstant %settings; %push = OpVariable %to_settings PushConstant
        %pushed = OpTypePointer PushConstant %uint; %image = OpTypeImage %uint 2D 0 0 0 2 Rgba8ui
        %to_image = OpTypePointer UniformConstant %image; %texture = OpVariable %to_image UniformConstant
        --- OpDecorate %many DescriptorSet 1; OpDecorate %many Binding 0; OpDecorate %settings Block
        OpMemberDecorate %settings 0 Offset 0; OpDecorate %texture DescriptorSet 1; OpDecorate %texture Binding 1";
    let mut job = job(&shader(1, text));
    let format = TexelFormat::named("rgba8uint").unwrap();
    let texture = Texture { dimension: Dimension::Two, access: TextureAccess::Read, format, size: [2, 3, 1] };
    let extras = [
        (0, 0, Space::ReadOnly, vec![0; 8], None),
        (0, 1, Space::ReadOnly, vec![0, 0, 0, 0, 9, 0, 0, 0], None),
        (0, 0, Space::Immediate, vec![1, 0, 0, 0], None),
        (1, 0, Space::ReadOnly, (0..24).collect(), Some(texture)),
    ];
    for (binding, element, space, bytes, texture) in extras {
        let (buffer, slot) = (job.buffers.len(), Slot { group: 1, binding });
        job.buffers.push(Buffer { name: format!("extra{buffer}"), slot, space, bytes, texture });
        job.passes[0].pipeline.as_mut().unwrap().bindings.push(Binding { buffer, slot, element, space });
    }
    assert_eq!(results(&attempt(&job), 3), [9, 13, 3].map(Some));
}

#[test]
fn what_is_unsupported_is_named_only_where_it_is_reached() {
    let prints = "%helper = OpFunction %void None %plain; %only = OpLabel; %text = OpUndef %word
        %printed = OpExtInst %uint %std printf %text; OpReturn; OpFunctionEnd";
    let with = |body: &str| kernel(1, &format!("{body} --- %plain = OpTypeFunction %void --- --- --- {prints}"));
    assert_gives(&with("put 0 %u_1"), &[1]);
    let outcome = attempt(&job(&with("%nothing = OpFunctionCall %void %helper")));
    assert_eq!(outcome.status, Status::Unsupported);
    assert!(outcome.message.unwrap().contains("`printf` of `OpenCL.std`"));
}

#[test]
fn a_step_in_workgroup_memory_is_one_element_whatever_the_strides_say() {
    let step = "%first = OpAccessChain %shared %tile %u_0; %fourth = OpAccessChain %shared %tile %u_3
        OpStore %fourth %u_7; %far = OpPtrAccessChain %shared %first %u_3; %got = OpLoad %uint %far; put 0 %got
        --- %four = OpTypeArray %uint %u_4; %all = OpTypePointer Workgroup %four; %tile = OpVariable %all Workgroup ---";
    for strides in ["", "OpDecorate %shared ArrayStride 8", "OpDecorate %four ArrayStride 16"] {
        assert_gives(&shader(1, &format!("{step} {strides}")), &[7]);
    }
}

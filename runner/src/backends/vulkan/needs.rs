//! What a module needs of a device.

use super::float_controls;
use super::offer::{Enabled, Offer};
use super::requirements::{Need, home_of_extension, home_of_version, of_capability};
use ash::vk;
use kerf_spirv::Instruction;
use kerf_translate::spirv::Index;
use rspirv::spirv::{Capability, ExecutionMode, Op, StorageClass};

/// Adds to `enabled` all that the module needs. The error tells what the device lacks, and for what.
pub fn grant(index: &Index, offer: &Offer, enabled: &mut Enabled) -> Result<(), String> {
    let lacks = |purpose: String| move |what: String| format!("the device lacks {what}, which {purpose} needs");
    let (major, minor) = index.module.version();
    offer.enable(home_of_version(minor), enabled).map_err(lacks(format!("SPIR-V {major}.{minor}")))?;
    for number in index.all(Op::Capability).filter_map(|it| it.word(0)) {
        let capability = Capability::from_u32(number);
        let name = format!("the capability {}", capability.map_or(number.to_string(), |known| format!("{known:?}")));
        let need = capability.and_then(of_capability).ok_or_else(|| format!("kerf cannot turn on {name}"))?;
        grant_need(need, offer, enabled).map_err(lacks(name))?;
    }
    for name in index.all(Op::Extension).filter_map(|it| it.string(0)) {
        let home = home_of_extension(name).ok_or_else(|| format!("kerf cannot turn on the extension {name}"))?;
        offer.enable(home, enabled).map_err(lacks(name.into()))?;
    }
    for instruction in index.module.instructions() {
        if let Some((feature, op)) = feature_of_instruction(index, instruction).zip(instruction.op) {
            offer.enable_feature(&feature, enabled).map_err(lacks(format!("an Op{op:?} here")))?;
        }
    }
    for (mode, feature) in [
        (ExecutionMode::LocalSizeId, "maintenance4"),
        (ExecutionMode::SubgroupUniformControlFlowKHR, "shader_subgroup_uniform_control_flow"),
        (ExecutionMode::MaximallyReconvergesKHR, "shader_maximal_reconvergence"),
    ] {
        if index.modes(mode).next().is_some() {
            offer.enable_feature(feature, enabled).map_err(lacks(format!("the execution mode {mode:?}")))?;
        }
    }
    if index.all(Op::TypePointer).any(|it| it.word(0) == Some(StorageClass::PhysicalStorageBuffer as u32)) {
        return Err("the module takes addresses of buffers, which a case cannot give".into());
    }
    float_controls::check(index, &offer.float_controls)
}

/// The numbers of the capabilities that a module for this device may have.
pub fn capabilities(offer: &Offer) -> Vec<u32> {
    const PAST_THE_LAST: u32 = 7000;
    let is_offered = |need| grant_need(need, offer, &mut Enabled::default()).is_ok();
    (0..PAST_THE_LAST)
        .filter(|&number| Capability::from_u32(number).and_then(of_capability).is_some_and(is_offered))
        .collect()
}

fn grant_need(need: Need, offer: &Offer, enabled: &mut Enabled) -> Result<(), String> {
    match need {
        Need::Nothing => Ok(()),
        Need::Features(names) => names.iter().try_for_each(|name| offer.enable_feature(name, enabled)),
        Need::WithExtras(names, extras) => {
            extras.iter().for_each(|name| drop(offer.enable_feature(name, enabled)));
            grant_need(Need::Features(names), offer, enabled)
        }
        Need::FeatureOr(name, minor) => {
            offer.enable_feature(name, enabled).or_else(|lack| (offer.minor_version >= minor).then_some(()).ok_or(lack))
        }
        Need::Subgroups(operations) => {
            let is_offered = offer.subgroups.supported_operations.contains(operations)
                && offer.subgroups.supported_stages.contains(vk::ShaderStageFlags::COMPUTE);
            is_offered.then_some(()).ok_or_else(|| format!("the subgroup operations {operations:?}"))
        }
    }
}

/// For the features that go by the types that an instruction works on.
fn feature_of_instruction(index: &Index, instruction: &Instruction) -> Option<String> {
    let op = instruction.op?;
    let is_between = |first: Op, last: Op| (first as u32..=last as u32).contains(&(op as u32));
    let atomic = match op {
        Op::Variable => {
            let is_zeroed =
                instruction.word(0) == Some(StorageClass::Workgroup as u32) && instruction.word(1).is_some();
            return is_zeroed.then(|| "shader_zero_initialize_workgroup_memory".into());
        }
        _ if is_between(Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap)
            || op == Op::GroupNonUniformRotateKHR =>
        {
            let value = if op == Op::GroupNonUniformAllEqual { index.operand(instruction, 1)? } else { instruction };
            let ty = index.type_of(value)?;
            let scalar = if ty.op == Some(Op::TypeVector) { index.operand(ty, 0)? } else { ty };
            let is_extended = matches!((scalar.op?, scalar.word(0)?), (Op::TypeInt, 8 | 16 | 64) | (Op::TypeFloat, 16));
            return is_extended.then(|| "shader_subgroup_extended_types".into());
        }
        Op::AtomicFAddEXT => "atomic_add",
        Op::AtomicFMinEXT | Op::AtomicFMaxEXT => "atomic_min_max",
        _ if is_between(Op::AtomicLoad, Op::AtomicXor) => "atomics",
        _ => return None,
    };
    let pointer = index.type_of(index.operand(instruction, 0)?)?;
    let place = match StorageClass::from_u32(pointer.word(0)?)? {
        StorageClass::Workgroup => "shared",
        StorageClass::Image => "image",
        _ => "buffer",
    };
    let scalar = index.operand(pointer, 1)?;
    match (scalar.op?, scalar.word(0)?) {
        (Op::TypeInt, 64) => Some(format!("shader_{place}_int64_{atomic}")),
        (Op::TypeFloat, width) => Some(format!("shader_{place}_float{width}_{atomic}")),
        _ => None,
    }
}

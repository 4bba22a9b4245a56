//! Whether a device has the modes for subnormals, special values and rounding that an entry point asks for.

use ash::vk;
use kerf_translate::spirv::Index;
use rspirv::spirv::ExecutionMode;

pub fn check(index: &Index, offered: &vk::PhysicalDeviceFloatControlsProperties) -> Result<(), String> {
    use ExecutionMode::*;
    let it = offered;
    let widths = |mode| index.modes(mode).filter_map(|instruction| instruction.word(2));
    for (mode, by_width) in [
        (
            DenormPreserve,
            [it.shader_denorm_preserve_float16, it.shader_denorm_preserve_float32, it.shader_denorm_preserve_float64],
        ),
        (
            DenormFlushToZero,
            [
                it.shader_denorm_flush_to_zero_float16,
                it.shader_denorm_flush_to_zero_float32,
                it.shader_denorm_flush_to_zero_float64,
            ],
        ),
        (
            SignedZeroInfNanPreserve,
            [
                it.shader_signed_zero_inf_nan_preserve_float16,
                it.shader_signed_zero_inf_nan_preserve_float32,
                it.shader_signed_zero_inf_nan_preserve_float64,
            ],
        ),
        (
            RoundingModeRTE,
            [
                it.shader_rounding_mode_rte_float16,
                it.shader_rounding_mode_rte_float32,
                it.shader_rounding_mode_rte_float64,
            ],
        ),
        (
            RoundingModeRTZ,
            [
                it.shader_rounding_mode_rtz_float16,
                it.shader_rounding_mode_rtz_float32,
                it.shader_rounding_mode_rtz_float64,
            ],
        ),
    ] {
        let is_offered = |width: &u32| [16, 32, 64].iter().zip(by_width).any(|pair| pair == (width, vk::TRUE));
        if let Some(width) = widths(mode).find(|width| !is_offered(width)) {
            return Err(format!(
                "the device lacks shader{mode:?}Float{width}, which the execution mode {mode:?} needs"
            ));
        }
    }
    for (one, other, independence) in [
        (DenormPreserve, DenormFlushToZero, it.denorm_behavior_independence),
        (RoundingModeRTE, RoundingModeRTZ, it.rounding_mode_independence),
    ] {
        let can_differ = |a: u32, b: u32| match independence {
            vk::ShaderFloatControlsIndependence::ALL => true,
            vk::ShaderFloatControlsIndependence::TYPE_32_ONLY => a == 32 || b == 32,
            _ => false,
        };
        if widths(one).any(|a| widths(other).any(|b| !can_differ(a, b))) {
            return Err(format!("the device cannot have {one:?} for one width of float and {other:?} for another"));
        }
    }
    Ok(())
}

//! Single instructions. Expected values are worked out from the SPIR-V, Vulkan and OpenCL specifications.

use crate::spirv_support::{assert_gives, assert_undefined, job, kernel, results, shader};
use crate::support::{attempt, words};

const OPEN: Option<u32> = None;

fn int(number: i32) -> Option<u32> {
    Some(number as u32)
}

fn float(number: f32) -> Option<u32> {
    Some(number.to_bits())
}

/// Each text ends with the instruction whose result is checked, and may use the earlier ones as `%a` and `%b`.
fn source(frame: fn(u32, &str) -> String, text: &str) -> String {
    let (code, rest) = text.split_once("---").unwrap_or((text, ""));
    let steps: Vec<_> = code.split(';').map(str::trim).collect();
    let line = |(step, id): (&&str, &str)| match step.split_once(' ') {
        Some((ty, rest)) if ty.starts_with('%') => format!("{id} = OpExtInst {ty} %std {rest};"),
        _ => format!("{id} = {step};"),
    };
    let ids = ["%a", "%b", "%c"].into_iter().take(steps.len() - 1).chain(["%r"]);
    let body: String = steps.iter().zip(ids).map(line).collect();
    let is_condition = steps[steps.len() - 1].contains("%bool");
    let end = if is_condition { "%n = OpSelect %uint %r %u_1 %u_0; put 0 %n" } else { "put 0 %r" };
    frame(1, &format!("{body} {end} --- {rest}"))
}

#[track_caller]
fn check(frame: fn(u32, &str) -> String, table: &[(&str, Option<u32>)]) {
    let found = |text| results(&attempt(&job(&source(frame, text))), 1)[0];
    let wrong: Vec<_> = table.iter().map(|it| (it.0, it.1, found(it.0))).filter(|it| it.1 != it.2).collect();
    assert!(wrong.is_empty(), "(text, expected, found): {wrong:#x?}");
}

#[test]
fn the_instruction_gives_an_integer_its_sign() {
    check(
        shader,
        &[
            ("OpSDiv %uint %u_4294967289 %u_2", int(-3)),
            ("OpUDiv %uint %u_4294967289 %u_2", int(0x7fff_fffc)),
            ("OpULessThan %bool %i_-1 %i_1", int(0)),
            ("OpSLessThan %bool %u_4294967295 %u_1", int(1)),
            ("OpShiftRightArithmetic %uint %u_2147483648 %l_31", int(-1)),
            ("OpBitFieldSExtract %uint %u_240 %u_4 %u_4", int(-1)),
            ("OpBitFieldInsert %uint %u_255 %u_0 %u_2 %u_4", int(0xc3)),
            ("OpUConvert %byte %u_384; OpSConvert %uint %a", int(-128)),
            ("OpUConvert %short %u_65535; OpIMul %short %a %a; OpUConvert %uint %b", int(1)),
            (
                "OpUMulExtended %pair %l_9223372036854775808 %l_6; OpCompositeExtract %long %a 1; OpUConvert %uint %b --- %pair = OpTypeStruct %long %long",
                int(3),
            ),
            ("%uint FindSMsb %u_4294967294", int(0)),
            ("OpCompositeExtract %uint %mixed 1 --- %mixed = OpConstantComposite %uint2 %i_1 %i_-1", int(-1)),
            ("%int UMax %i_-1 %i_5", int(-1)),
        ],
    );
}

#[test]
fn what_the_specification_leaves_undefined_is_open() {
    check(
        shader,
        &[
            ("OpUndef %uint", OPEN),
            ("OpShiftLeftLogical %uint %u_1 %u_32", OPEN),
            ("OpBitFieldUExtract %uint %u_1 %u_30 %u_3", OPEN),
            ("OpSRem %int %i_-7 %i_2", OPEN),
            ("OpConvertFToU %uint %f_-1", OPEN),
            ("OpConvertFToS %int %f_2147483648", OPEN),
            ("%uint UClamp %u_5 %u_3 %u_2", OPEN),
            ("%float Round %f_2.5", OPEN),
            ("%float SmoothStep %f_2 %f_1 %f_0", OPEN),
            (
                "OpCompositeConstruct %uint2 %u_1 %u_2; OpVectorShuffle %uint2 %a %a 4294967295 3; OpCompositeExtract %uint %b 0",
                OPEN,
            ),
            (
                "OpCompositeConstruct %uint2 %u_1 %u_2; OpVectorShuffle %uint2 %a %a 4294967295 3; OpCompositeExtract %uint %b 1",
                int(2),
            ),
            ("OpIAdd %int %i_32767 %i_1 --- --- OpDecorate %r RelaxedPrecision", OPEN),
            ("OpFAdd %float %f_2048 %f_1 --- --- OpDecorate %r RelaxedPrecision", OPEN),
            ("OpFAdd %float %f_2 %f_1 --- --- OpDecorate %r RelaxedPrecision", float(3.0)),
        ],
    );
}

#[test]
fn broken_promises_are_undefined() {
    assert_undefined(&source(shader, "OpUDiv %uint %u_1 %u_0"), "division by zero", "OpUDiv");
    assert_undefined(&source(shader, "OpSDiv %int %i_-2147483648 %i_-1"), "least integer", "OpSDiv");
    let wraps = "OpIAdd %int %i_2147483647 %i_1 --- --- OpDecorate %r NoSignedWrap";
    assert_undefined(&source(shader, wraps), "NoSignedWrap", "OpIAdd");
}

#[test]
fn shader_floats() {
    check(
        shader,
        &[
            ("OpFMod %float %f_-7 %f_4", float(1.0)),
            ("OpFRem %float %f_-7 %f_4", float(-3.0)),
            ("OpConvertFToS %int %f_-2.75", int(-2)),
            ("OpFAdd %double %d_16777216 %d_1; OpConvertFToU %uint %a", int(16_777_217)),
            ("OpFConvert %half %f_1.5; OpFMul %half %a %a; OpFConvert %float %b", float(2.25)),
            ("OpFOrdNotEqual %bool %f_1 %f_2", int(1)),
            ("OpFUnordGreaterThan %bool %f_1 %f_1", int(0)),
            ("%float Round %f_2.75", float(3.0)),
            ("%float RoundEven %f_2.5", float(2.0)),
            ("%float Ldexp %f_1.5 %l_4", float(24.0)),
            ("%float FMix %f_2 %f_6 %f_0.25", float(3.0)),
            ("%float Step %f_2 %f_2", float(1.0)),
            ("%pair FrexpStruct %f_24; OpCompositeExtract %int %a 1 --- %pair = OpTypeStruct %float %int", int(5)),
            ("OpCompositeConstruct %float2 %f_1 %f_-2; %uint PackHalf2x16 %a", Some(0xc000_3c00)),
        ],
    );
}

#[test]
fn float_controls_pin_results_down() {
    let capability =
        "OpCapability Shader\nOpCapability RoundingModeRTZ\nOpCapability RoundingModeRTE\nOpCapability DenormPreserve";
    let with = |mode: &str, text: &str| {
        let source = source(shader, &format!("{text} --- --- OpDecorate %r NoContraction --- {mode}"));
        results(&attempt(&job(&source.replace("OpCapability Shader", capability))), 1)[0]
    };
    let (sum, tiny) = ("OpFAdd %float %f_16777216 %f_3", "OpFMul %float %f_0x1p-126 %f_0.5");
    assert_eq!(with("", sum), OPEN);
    assert_eq!(with("OpExecutionMode %main RoundingModeRTZ 32", sum), float(16_777_218.0));
    assert_eq!(with("OpExecutionMode %main RoundingModeRTE 32", sum), float(16_777_220.0));
    assert_eq!(with("", tiny), OPEN);
    assert_eq!(with("OpExecutionMode %main DenormPreserve 32", tiny), Some(0x0040_0000));
}

#[test]
fn matrix_products() {
    let text = "%v = OpCompositeConstruct %float2 %f_1 %f_10; %w = OpCompositeConstruct %float2 %f_2 %f_3
        %m = OpOuterProduct %matrix %v %w; %t = OpTranspose %matrix %m; %square = OpMatrixTimesMatrix %matrix %m %t
        %left = OpVectorTimesMatrix %float2 %v %m; %right = OpMatrixTimesVector %float2 %m %v
        %a = OpCompositeExtract %float %left 1; %b = OpCompositeExtract %float %right 1
        %c = OpCompositeExtract %float %square 1 0; %d = OpDot %float %v %w
        put 0 %a; put 1 %b; put 2 %c; put 3 %d --- %matrix = OpTypeMatrix %float2 2";
    assert_gives(&shader(1, text), &[303.0, 320.0, 130.0, 32.0].map(f32::to_bits));
}

#[test]
fn opencl_integers() {
    check(
        kernel,
        &[
            ("OpSRem %uint %u_4294967289 %u_2", int(-1)),
            ("OpSMod %uint %u_4294967289 %u_2", int(1)),
            ("%uint s_add_sat %u_2147483647 %u_5", int(i32::MAX)),
            ("%uint u_sub_sat %u_3 %u_5", int(0)),
            ("%uint u_hadd %u_4294967295 %u_4294967294", int(-2)),
            ("%uint s_rhadd %u_4294967295 %u_2", int(1)),
            ("%uint s_abs_diff %u_2147483648 %u_2147483647", int(-1)),
            ("%uint s_mad_sat %u_65536 %u_4294901760 %u_7", int(i32::MIN)),
            ("%uint u_mad_hi %u_65536 %u_196608 %u_4", int(7)),
            ("%uint rotate %u_2147483649 %u_33", int(3)),
            ("%uint clz %u_0", int(32)),
            ("%uint u_mul24 %u_16777216 %u_1", OPEN),
            ("%uint bitselect %u_12 %u_3 %u_5", int(9)),
            ("%uint select %u_1 %u_2 %u_5", int(2)),
            ("OpUConvert %short %u_2; %uint u_upsample %a %a", int(0x2_0002)),
            ("OpConvertFToS %uint %f_1e30 --- --- OpDecorate %r SaturatedConversion", int(i32::MAX)),
            ("OpConvertFToS %uint %f_-1.5 --- --- OpDecorate %r FPRoundingMode RTN", int(-2)),
        ],
    );
}

#[test]
fn opencl_floats() {
    check(
        kernel,
        &[
            ("OpFAdd %float %f_16777216 %f_3", float(16_777_220.0)),
            ("OpFDiv %float %f_1 %f_0", float(f32::INFINITY)),
            ("OpFDiv %float %f_0 %f_0; OpFUnordLessThan %bool %a %f_1", int(1)),
            ("OpFDiv %float %f_0 %f_0; OpFOrdNotEqual %bool %a %f_1", int(0)),
            ("OpFMod %float %f_-7 %f_4", float(1.0)),
            ("%float round %f_-2.5", float(-3.0)),
            ("%float rint %f_-2.5", float(-2.0)),
            ("%float copysign %f_2 %f_-0.0", float(-2.0)),
            ("%float nextafter %f_1 %f_0", Some(0x3f7f_ffff)),
            ("%float maxmag %f_-3 %f_2", float(-3.0)),
            ("%float fdim %f_1 %f_2", float(0.0)),
            ("%uint ilogb %f_24", int(4)),
            ("%float fma %f_4097 %f_4097 %f_-16785408", float(1.0)),
            ("%float mad %f_4097 %f_4097 %f_-16785408 --- --- --- OpExecutionMode %main ContractionOff", OPEN),
            ("%float native_sqrt %f_4", OPEN),
        ],
    );
}

#[test]
fn approximate_functions_land_near_their_values() {
    let table = [
        (shader as fn(u32, &str) -> String, "%float Atan2 %f_1 %f_-1", 3.0 * std::f32::consts::FRAC_PI_4),
        (shader, "%float Degrees %f_1", 57.295_78),
        (shader, "OpCompositeConstruct %float2 %f_3 %f_4; %float Length %a", 5.0),
        (
            shader,
            "OpCompositeConstruct %float2 %f_1 %f_2; OpCompositeConstruct %float2 %f_3 %f_4; OpCompositeConstruct %m %a %b; %float Determinant %c --- %m = OpTypeMatrix %float2 2",
            -2.0,
        ),
        (kernel, "%float rootn %f_-27 %u_3", -3.0),
        (kernel, "%float pown %f_-2 %u_5", -32.0),
        (kernel, "%float atan2pi %f_1 %f_-1", 0.75),
        (kernel, "OpCompositeConstruct %float2 %f_3e30 %f_4e30; %float length %a", 5e30),
    ];
    for (frame, text, expected) in table {
        let found = f32::from_bits(words(&attempt(&job(&source(frame, text))), "output")[0]);
        assert!((found / expected - 1.0).abs() < 1e-5, "{text} gave {found}");
    }
}

use kerf_model::{Passing, Scalar, Shape, Type};
use kerf_spirv::Module;

const CLAMP: &str = include_str!("../../../cases/opencl/clamp_below.spvasm");
const NARROW: &str = include_str!("../../../cases/vendor/narrow_local_id.spvasm");
const WIDE: &str = include_str!("../../../cases/vendor/wide_local_id.spvasm");

const TYPES: &str = "%1 = OpTypeFloat 16 %2 = OpTypeFloat 32 %3 = OpTypeFloat 64
    %4 = OpTypeInt 16 1 %5 = OpTypeInt 64 1 %6 = OpTypeInt 8 0 %7 = OpConstant %5 0
    %8 = OpExtInstImport \"OpenCL.std\" %9 = OpExtInstImport \"GLSL.std.450\"\n";

fn assemble(text: &str) -> Module {
    Module::assemble(text).unwrap_or_else(|error| panic!("{text}: {error}"))
}

#[test]
fn instructions_get_the_words_that_spirv_as_gives_and_survive_disassembly() {
    let before = assemble(TYPES).words().len();
    let table: &[(&str, &[u32])] = &[
        ("%10 = OpConstant %1 0.1", &[0x4002b, 1, 10, 0x2e66]),
        ("%10 = OpConstant %1 -0x1.8p+16", &[0x4002b, 1, 10, 0xfe00]),
        ("%10 = OpConstant %1 0x1p-24", &[0x4002b, 1, 10, 1]),
        ("%10 = OpConstant %2 -0.0", &[0x4002b, 2, 10, 0x8000_0000]),
        ("%10 = OpConstant %2 1e-45", &[0x4002b, 2, 10, 1]),
        ("%10 = OpConstant %2 0x1p+128", &[0x4002b, 2, 10, 0x7f80_0000]),
        ("%10 = OpConstant %3 0.1", &[0x5002b, 3, 10, 0x9999_999a, 0x3fb9_9999]),
        ("%10 = OpConstant %4 0x8000", &[0x4002b, 4, 10, 0xffff_8000]),
        ("%10 = OpConstant %5 -2", &[0x5002b, 5, 10, 0xffff_fffe, 0xffff_ffff]),
        ("%name = OpConstant %6 010", &[0x4002b, 6, 10, 8]),
        ("%10 = OpSpecConstantOp %5 CompositeExtract %7 1 2", &[0x70034, 5, 10, 81, 7, 1, 2]),
        ("%10 = OpExtInst %2 %8 vloadn %7 %7 4", &[0x8000c, 2, 10, 8, 171, 7, 7, 4]),
        ("%10 = OpExtInst %2 %9 FAbs %7", &[0x6000c, 2, 10, 9, 4, 7]),
        ("%10 = OpTypeImage %2 2D 0 0 0 0 Unknown ReadOnly", &[0xa0019, 10, 2, 1, 0, 0, 0, 0, 0, 0]),
        ("OpStore %7 %7 MakePointerAvailableKHR|Aligned 4 %6", &[0x6003e, 7, 7, 10, 4, 6]),
        ("OpSwitch %7 %1 0x100000000 %2", &[0x600fb, 7, 1, 0, 1, 2]),
        ("OpName %1 \"\\\";é\" ; a remark", &[0x40005, 1, 0xa9c3_3b22, 0]),
        ("OpDecorate %1 LinkageAttributes \"x\" Import", &[0x50047, 1, 41, 0x78, 1]),
        ("OpCapability !60000", &[0x20011, 60000]),
        ("!0x0002f000 %7", &[0x2f000, 7]),
    ];
    for (line, words) in table {
        let module = assemble(&format!("{TYPES}{line}"));
        assert_eq!(&module.words()[before..], *words, "{line}");
        assert_eq!(assemble(&kerf_spirv::disassemble(&module.bytes()).unwrap()).words(), module.words(), "{line}");
    }
}

#[test]
fn a_slip_in_the_text_gets_its_line_and_cause() {
    for (line, cause) in [
        ("OpStroe %1 %2", "`OpStroe` is not an instruction"),
        ("OpStore %1", "lacks an operand: an id"),
        ("OpReturn %1", "one operand too many"),
        ("OpTypeVoid", "has a result"),
        ("%x = OpReturn", "has no result"),
        ("OpCapability Kernal", "not a value of Capability"),
        ("OpName %1 \"open", "not closed"),
        ("OpName %typo \"x\"", "uses `%typo`, which nothing defines"),
        ("%1 = OpTypeVoid", "defines `%1` again"),
        ("%x = OpConstant %6 256", "does not fit in u8"),
        ("%x = OpConstant %1 70000", "not a float of 16 bits"),
        ("%x = OpConstant %8 1", "integer or float type"),
        ("%x = OpExtInst %2 %8 FAbs %7", "imported set"),
        ("%x = OpFunction %2 None %2", "no `OpFunctionEnd`"),
    ] {
        let text = format!("{TYPES}{line}");
        let error = Module::assemble(&text).unwrap_err();
        assert!(error.message.contains(cause), "{line}: {error}");
        assert_eq!(error.span.unwrap().line(&text), 4, "{line}");
    }
}

#[test]
fn the_version_is_the_stated_one_or_the_lowest_that_will_do() {
    for (text, minor) in [
        (CLAMP, 0),
        ("; SPIR-V\r\n; Version: 1.4\r\nOpCapability Kernel", 4),
        ("OpCapability GroupNonUniform", 3),
        ("%a = OpTypeVoid OpDecorate %a NoSignedWrap", 4),
        ("OpExtension \"SPV_KHR_no_integer_wrap_decoration\" %a = OpTypeVoid OpDecorate %a NoSignedWrap", 0),
    ] {
        assert_eq!(assemble(text).version(), (1, minor), "{text}");
    }
    assert!(Module::assemble("; Version: 1.9").unwrap_err().message.contains("1.0 to 1.6"));
}

#[test]
fn a_binary_loads_in_either_byte_order_and_a_cut_names_its_instruction() {
    let module = assemble(CLAMP);
    let swapped: Vec<u8> = module.words().iter().flat_map(|word| word.to_be_bytes()).collect();
    assert_eq!(Module::load(&swapped).unwrap().words(), module.words());
    let error = Module::load(&swapped[..swapped.len() - 12]).unwrap_err().message;
    assert!(error.contains("instruction 31 at byte") && error.contains("`OpStore` is cut short"), "{error}");
}

#[test]
fn a_disassembly_keeps_the_generator_and_the_bound_under_added_directives() {
    let mut words = assemble(CLAMP).words().to_vec();
    (words[2], words[3]) = (0x0008_000b, words[3] + 9);
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    assert_eq!(assemble(&format!("; kerf: dispatch 2\n{}", kerf_spirv::disassemble(&bytes).unwrap())).words(), words);
}

#[test]
fn a_disassembly_has_no_line_end_that_an_editor_would_change() {
    let module = assemble("%1 = OpString \"a\r\nb\" OpSource GLSL 450 %1 \"c\rd\"");
    assert_eq!(assemble(&module.to_string().replace('\r', "")).words(), module.words());
}

#[test]
fn a_kernel_has_its_names_types_and_size() {
    let exports = assemble(&CLAMP.replace('\n', "\r\n").replace(' ', "\t")).exports();
    let [kernel] = &exports.kernels[..] else { panic!("{exports:?}") };
    assert_eq!((kernel.name.as_str(), kernel.required_size, exports.may_vary), ("clamp_below", Some([4, 1, 1]), false));
    let word = Shape::scalar(Scalar::U32);
    assert_eq!(kernel.parameters[0].name.as_deref(), Some("data"));
    assert_eq!(kernel.parameters[0].passing, Passing::Pointer { element: Some(word.clone()), writable: true });
    assert_eq!(kernel.parameters[1].passing, Passing::Value(word));

    let by_value = CLAMP.replace("%least = OpFunctionParameter %int", "%least = OpFunctionParameter %pair_private")
        + "%pair = OpTypeStruct %int %size %pair_private = OpTypePointer Function %pair";
    let passing = &assemble(&by_value).exports().kernels[0].parameters[1].passing;
    assert!(matches!(passing, Passing::Value(Shape { ty: Type::Struct { .. }, size: 16, .. })), "{passing:?}");
}

#[test]
fn a_built_in_narrower_than_size_t_is_named() {
    let warnings = assemble(NARROW).exports().warnings;
    assert!(matches!(&warnings[..], [only] if only.message.contains("`LocalInvocationId` is declared with 32-bit")));
    assert!(NARROW[warnings[0].span.unwrap().range()].starts_with("%id = OpVariable"));
    assert_eq!(assemble(WIDE).exports().warnings, []);
    assert_eq!(assemble(&NARROW.replace("Physical64", "Physical32")).exports().warnings, []);
}

#[test]
fn mutated_modules_never_panic_and_those_that_load_disassemble_faithfully() {
    let mut state = 7u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    let text = format!("{TYPES}%a = OpConstant %1 0x1.8p-3 %b = OpConstant %3 -1.5 OpSwitch %7 %1 5 %2\n{CLAMP}");
    let (bytes, words): (_, Vec<&str>) = (assemble(&text).bytes(), text.split(' ').collect());
    let (mut loaded, mut assembled) = (0, 0);
    for _ in 0..3000 {
        let mut mutant = bytes.clone();
        for _ in 0..=below(3) {
            mutant[20 + below(bytes.len() - 20)] = [0, 1, 0xff, below(256) as u8][below(4)];
        }
        if let Ok(module) = Module::load(&mutant) {
            module.exports();
            assert_eq!(assemble(&module.to_string()).words()[5..], module.words()[5..], "{module}");
            loaded += 1;
        }
        let mut mutant = words.clone();
        mutant[below(words.len())] = [words[below(words.len())], "", "\"", "=", "!1", "é", "0x1p99999999999"][below(7)];
        assembled += usize::from(Module::assemble(&mutant.join(" ")).map(|module| module.exports()).is_ok());
    }
    assert!((100..2900).contains(&loaded) && (100..2900).contains(&assembled), "{loaded} {assembled}");
}

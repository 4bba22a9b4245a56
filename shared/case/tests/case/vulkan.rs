//! SPIR-V for Vulkan, and GLSL as its SPIR-V.

use crate::*;
use kerf_case::{CompiledGlsl, Fault, GlslCompiler, GlslError, GlslRequest, Options};
use kerf_model::{Diagnostic, Language, Slot, Space, Span};
use kerf_spirv::Module;
use std::cell::RefCell;

pub const SCALE: &str = include_str!("../../../../cases/spirv/scale_and_offset.spvasm");
const TWO_ENTRIES: &str = include_str!("../../../../cases/spirv/two_entries.spvasm");

fn without_directives(text: &str) -> String {
    text.lines().filter(|line| !line.contains("kerf:")).map(|line| format!("{line}\n")).collect()
}

fn open(bytes: &[u8], sets: &[&str]) -> Result<Plan, CaseError> {
    let sets: Vec<String> = sets.iter().map(|set| set.to_string()).collect();
    Case::open(bytes, &Options { sets: &sets, ..Options::default() })?.plan(&NoFiles)
}

#[test]
fn text_gives_a_pipeline_with_its_bindings_and_constants() {
    let plan = open(SCALE.as_bytes(), &[]).unwrap();
    assert_eq!((plan.job.language, plan.job.check()), (Language::VulkanSpirv, Ok(())));
    let pipeline = plan.job.passes[0].pipeline.as_ref().unwrap();
    let bound: Vec<_> = pipeline
        .bindings
        .iter()
        .map(|it| (plan.job.buffers[it.buffer].name.as_str(), it.slot.binding, it.space))
        .collect();
    assert_eq!(
        bound,
        [("input", 0, Space::ReadOnly), ("output", 1, Space::ReadWrite), ("push_constants", 0, Space::Immediate)]
    );
    assert_eq!((pipeline.constants[0].id, pipeline.constants[0].bits), (Some(5), 3));
    assert_eq!((words(&plan, "push_constants"), words(&plan, "output")), (vec![100], vec![0; 8]));
    assert_eq!(&plan.job.source[plan.job.modules[0].spans[0].range()], "OpCapability Shader");
}

#[test]
fn a_binary_keeps_its_bytes_and_takes_directives_beside_it() {
    let binary = Module::assemble(TWO_ENTRIES).unwrap().bytes();
    let plan = open(&binary, &["entry add", "buffer 1:2.step = 9"]).unwrap();
    assert_eq!((plan.job.binary(), words(&plan, "state")[4]), (&binary[..], 9));
    assert_eq!(plan.job.buffers[0].slot, Slot { group: 1, binding: 2 });
    assert_eq!(&plan.job.source[plan.job.modules[0].spans.last().unwrap().range()], "OpFunctionEnd");
    assert!(open(&binary, &[]).unwrap_err().diagnostic.message.contains("several entry points"));
}

#[test]
fn init_writes_exactly_the_defaults() {
    let bare = without_directives(SCALE);
    for bytes in [bare.as_bytes().to_vec(), Module::assemble(&bare).unwrap().bytes()] {
        let text = Case::open(&bytes, &Options::default()).unwrap().with_directives(&NoFiles).unwrap();
        let (before, after) = (open(&bytes, &[]).unwrap(), open(text.as_bytes(), &[]).unwrap());
        assert_eq!((before.defaulted.len(), after.defaulted.len()), (3, 0), "{text}");
        assert_eq!((before.job.buffers, before.job.passes), (after.job.buffers, after.job.passes));
    }
}

#[test]
fn two_variables_of_one_descriptor_share_a_buffer() {
    let text = without_directives(SCALE).replace("%input Binding 0", "%input Binding 1");
    let plan = open(text.as_bytes(), &["buffer input u32 = 1 2 3 4"]).unwrap();
    assert_eq!((plan.job.buffers.len(), plan.job.buffers[0].space), (2, Space::ReadWrite));
    assert_eq!(plan.job.passes[0].pipeline.as_ref().unwrap().bindings.len(), 2);
    let error = open(text.as_bytes(), &["buffer input u32 = 1", "buffer output u32 = 2"]).unwrap_err();
    assert!(error.diagnostic.message.contains("are one buffer"));
}

#[test]
fn a_specialization_constant_sizes_a_block() {
    let (constant, array) = ("%scale = OpSpecConstant %uint 1", "%words = OpTypeRuntimeArray %uint");
    let text = without_directives(SCALE).replace(constant, "");
    let text = text.replace(array, &format!("{constant}\n%words = OpTypeArray %uint %scale"));
    let length = |sets| words(&open(text.as_bytes(), sets).unwrap(), "output").len();
    assert_eq!((length(&[]), length(&["scalar scale = 12"])), (1, 12));
}

#[test]
fn what_does_not_apply_is_refused_with_its_cause() {
    for (text, set, fault, cause) in [
        (SCALE.to_owned(), "workgroup 4", Fault::Malformed, "`LocalSize` gives the size"),
        (SCALE.to_owned(), "scalar scael = 1", Fault::Malformed, "no specialization constant `scael`; did you mean"),
        (SCALE.to_owned(), "scalar 5 f32 = 1", Fault::Malformed, "is u32, not f32"),
        (SCALE.to_owned(), "expect input u32 = 1", Fault::Malformed, "cannot write"),
        (SCALE.replace("GLCompute", "Vertex"), "repeat 1", Fault::Unsupported, "no graphics pipelines"),
        (SCALE.replace("ArrayStride 4", "ArrayStride 2"), "repeat 1", Fault::InvalidKernel, "ArrayStride"),
    ] {
        let error = open(text.as_bytes(), &[set]).unwrap_err();
        assert!(error.diagnostic.message.contains(cause) && error.fault == fault, "{set}: {error:?}");
    }
}

/// Notes what it is asked, refuses the first line with `#error` or `wrong`, and else gives one module.
#[derive(Default)]
struct Compiler(RefCell<(String, u8)>);

impl GlslCompiler for Compiler {
    fn compile(&self, request: &GlslRequest) -> Result<CompiledGlsl, GlslError> {
        self.0.replace((request.source.into(), request.spirv_minor_version));
        if let Some(at) = request.source.find("#error").or(request.source.find("wrong")) {
            return Err(GlslError::Rejected(Diagnostic::error("refused").at(Span::from(at..at + 1))));
        }
        let text = TWO_ENTRIES.replace("OpName %state \"state\"", "%file = OpString \"\"\nOpName %State \"State\"");
        let text = text.replace("%4 = OpIAdd", "OpLine %file 5 0\n%4 = OpIAdd");
        Ok(CompiledGlsl { spirv: Module::assemble(&text).unwrap().bytes(), compiler: "mock 1".into() })
    }
}

struct Headers;

impl Files for Headers {
    fn size(&self, name: &str) -> Result<u64, String> {
        self.read(name, 0).map(|bytes| bytes.len() as u64)
    }

    fn read(&self, name: &str, _: u64) -> Result<Vec<u8>, String> {
        match name {
            "lib/a.glsl" => Ok("#include \"b.glsl\"\nint a;".into()),
            "lib/b.glsl" => Ok("#include \"a.glsl\"\r\nint b;\r\n".into()),
            "bad.glsl" => Ok("\nwrong".into()),
            _ => Err("no such file".into()),
        }
    }
}

fn open_glsl(text: &str, compiler: &Compiler) -> Result<Plan, CaseError> {
    let (defines, include_folders) = (["N=4".to_owned()], ["lib".to_owned()]);
    let sets = ["entry add".to_owned(), "buffer step = 6".to_owned(), "expect State.value = 1".to_owned()];
    let (sets, defines, include_folders) = (&sets, &defines, &include_folders);
    let options = Options { extension: Some("comp"), sets, defines, include_folders, files: &Headers, glsl: compiler };
    Case::open(text.as_bytes(), &options)?.plan(&NoFiles)
}

#[test]
fn glsl_reaches_its_compiler_whole_and_is_pointed_back_into() {
    let (text, compiler) = ("#version 450\n#include <a.glsl>\n  int c;\n/*\n#include \"x\"\n*/\n", Compiler::default());
    let plan = open_glsl(text, &compiler).unwrap();
    let whole = "#version 450\n#define N 4\nint b;\nint a;\n  int c;\n/*\n#include \"x\"\n*/\n";
    assert_eq!(*compiler.0.borrow(), (whole.into(), 0));
    assert_eq!(plan.front.as_ref().unwrap().to_string(), "glsl > mock 1 > spirv");
    assert_eq!((plan.job.language, plan.job.source.as_str()), (Language::VulkanSpirv, text));
    assert_eq!(&text[plan.job.modules[0].spans.last().unwrap().range()], "int c;");
    assert_eq!(words(&plan, "State")[4], 6);

    open_glsl("#version 450\n#extension GL_KHR_shader_subgroup_vote : enable\n", &compiler).unwrap();
    assert_eq!(compiler.0.borrow().1, 3);
}

#[test]
fn an_error_in_glsl_names_its_own_line() {
    for (line, message) in [
        ("wrong", "refused"),
        ("#include \"bad.glsl\"", "bad.glsl:2: refused"),
        ("#include \"none.glsl\"", "cannot find the header `none.glsl`; name its folder with `-I`"),
    ] {
        let text = format!("#version 450\n#include <a.glsl>\n{line}\n");
        let error = open_glsl(&text, &Compiler::default()).unwrap_err();
        assert_eq!(
            (error.fault, error.diagnostic.with_line(&text)),
            (Fault::InvalidKernel, format!("line 3: {message}"))
        );
    }
    assert_eq!(open(b"#version 450\n", &[]).unwrap_err().fault, Fault::Unsupported);
}

#[test]
fn plain_wesl_is_wgsl() {
    assert_eq!(Case::read(KERNEL, Some("wesl"), &[]).unwrap().language(), Language::Wgsl);
}

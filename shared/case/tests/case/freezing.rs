//! A case with its command line and its files written into it.

use crate::{KERNEL, text};
use kerf_case::{Case, Files, Frozen, NoFiles, Options, freeze};
use kerf_model::TargetSpec;

struct Folder(&'static [(&'static str, &'static [u8])]);

impl Files for Folder {
    fn size(&self, name: &str) -> Result<u64, String> {
        self.read(name, u64::MAX).map(|bytes| bytes.len() as u64)
    }

    fn read(&self, name: &str, length: u64) -> Result<Vec<u8>, String> {
        let (_, bytes) = self.0.iter().find(|(own, _)| *own == name).ok_or("there is no such file")?;
        Ok(bytes[..length.min(bytes.len() as u64) as usize].into())
    }
}

const FOLDER: Folder = Folder(&[
    ("in.bin", &[7, 0, 0, 0, 7, 0, 0, 0, 0, 0, 0xc0, 0x7f]),
    ("lib/scale.h", b"#pragma once\n#define SCALE(x) (x * GAIN)\n"),
]);

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| text.to_string()).collect()
}

fn frozen(source: &str, sets: &[&str], targets: &str) -> String {
    let options = Options { sets: &strings(sets), files: &FOLDER, ..Options::default() };
    freeze(source.as_bytes(), &options, &TargetSpec::parse_list(targets).unwrap()).unwrap().text
}

#[test]
fn a_case_that_needs_nothing_stays_as_it_is() {
    for source in
        [text(&["dispatch  2 // twice", "buffer input u32 = iota(8)"]).replace('\n', "\r\n"), "fn invalid(".into()]
    {
        assert_eq!(frozen(&source, &[], ""), source);
    }
}

#[test]
fn a_set_takes_the_place_of_the_lines_that_it_overrules() {
    let written = text(&[
        "targets vulkan",
        "dispatch 2",
        "buffer input u32 = 1",
        "buffer params.count = 3",
        "expect output u32 = 1",
        "tolerance output 1ulp",
    ]);
    let sets =
        ["pass main 5", "// kerf: buffer 0:0 u32 = 8\n9", "buffer params.offset = 1 2 3", "tolerance 0:1 ignore"];
    let expected = [
        "buffer params.count = 3",
        "expect output u32 = 1",
        "targets ref cuda",
        sets[0],
        "buffer 0:0 u32 = 8 9",
        sets[2],
        sets[3],
    ];
    assert_eq!(frozen(&written, &sets, "ref cuda"), text(&expected));
    assert_eq!(frozen(&text(&["scalar gain = 2"]), &["scalar 7 = 3"], ""), text(&["scalar 7 = 3"]));
    assert_eq!(frozen(KERNEL, &["repeat 2"], ""), text(&["repeat 2"]));
    assert_eq!(
        frozen(&format!("{KERNEL}// kerf: repeat 2"), &["timeout 1"], ""),
        format!("{KERNEL}// kerf: repeat 2\n// kerf: timeout 1\n")
    );
}

#[test]
fn a_files_values_take_its_place_in_the_type_that_it_fills() {
    let written = text(&[
        r#"buffer input u32 = 1 FILE ( "in.bin" )2 // from "in.bin""#,
        r#"buffer params.offset = file("in.bin")"#,
    ]);
    let expected = [
        r#"buffer input u32 = 1 7*2 0x7fc00000 2 // from "in.bin""#,
        "buffer params.offset = 1e-44*2 0x7fc00000",
        "expect output u32 = 7*2 0x7fc00000",
    ];
    assert_eq!(frozen(&written, &[r#"expect output u32 = file("in.bin")"#], ""), text(&expected));
}

#[test]
fn headers_and_definitions_go_in_and_no_other_path_stays() {
    let source = "#include \"scale.h\"\n#ifdef OTHER\n#include \"../other.h\"\n#endif\n__global__ void k(int* a) { a[0] = SCALE(a[0]); }\n";
    let (defines, include_folders) = (&strings(&["GAIN=3"]), &strings(&["lib"]));
    let options = Options { extension: Some("cu"), defines, include_folders, files: &FOLDER, ..Options::default() };
    let Frozen { text, extension } = freeze(source.as_bytes(), &options, &[]).unwrap();
    assert!(
        text.starts_with("#define GAIN 3\n")
            && text.contains("#define SCALE")
            && !text.contains("#include")
            && !text.contains("#line"),
        "{text}"
    );
    assert!(Case::read(&text, Some(&extension), &[]).unwrap().plan(&NoFiles).is_ok());
}

#[test]
fn a_script_that_reads_a_file_becomes_its_module() {
    let script = r#"#!amber
SHADER compute s SPIRV-ASM
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %block BufferBlock
OpMemberDecorate %block 0 Offset 0
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
%void = OpTypeVoid
%fn = OpTypeFunction %void
%uint = OpTypeInt 32 0
%block = OpTypeStruct %uint
%pointer = OpTypePointer Uniform %block
%data = OpVariable %pointer Uniform
%main = OpFunction %void None %fn
%entry = OpLabel
%loaded = OpLoad %block %data
OpStore %data %loaded
OpReturn
OpFunctionEnd
END
BUFFER b DATA_TYPE uint32 SIZE 3 FILE BINARY in.bin
PIPELINE compute p
ATTACH s
BIND BUFFER b AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN p 1 1 1
"#;
    let module = frozen(script, &[], "ref");
    assert!(
        module.contains("; kerf: targets ref\n") && module.contains("; kerf: buffer 0:0 u32 = 7*2 0x7fc00000\n"),
        "{module}"
    );
    let whole = script.replace("FILE BINARY in.bin", "FILL 1");
    assert_eq!(frozen(&whole, &[], "ref"), whole.replace("#!amber\n", "#!amber\n# kerf: targets ref\n"));
}

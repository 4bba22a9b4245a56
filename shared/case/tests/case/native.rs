//! Cases whose kernels have parameters.

use crate::*;
use kerf_case::{Fault, Options};
use kerf_model::{Argument, Language, Launch, Space};

const CUDA: &str = "struct Pair { char tag; int value; };
__constant__ int table[4]; __device__ int total; __device__ int seeded = 5;
__global__ void __launch_bounds__(64) k(const float* in, int4* out, short n, Pair pair, Mystery m) { total = table[0]; }";
const ADD_TABLE: &str = include_str!("../../../../cases/cuda/add_table.ptx");
const CLAMP: &str = include_str!("../../../../cases/opencl/clamp_below.spvasm");

fn try_native(text: &str, extension: &str, sets: &[&str]) -> Result<Plan, CaseError> {
    Case::read(text, Some(extension), &sets.iter().map(|set| set.to_string()).collect::<Vec<_>>())?.plan(&NoFiles)
}

fn launch(plan: &Plan, pass: usize) -> &Launch {
    plan.job.passes[pass].launch.as_ref().unwrap()
}

fn value(bytes: &[u8]) -> Argument {
    Argument::Value(bytes.into())
}

#[test]
fn parameters_are_bound_by_name_or_position() {
    let sets = [
        "buffer 0 f32 = 1",
        "buffer out u8 = 1 2 3",
        "scalar 2 = -2",
        "scalar pair = 1 2",
        "scalar m f64 = 0",
        "expect total = 1",
    ];
    let plan = try_native(CUDA, "cu", &sets).unwrap();
    plan.job.check().unwrap();
    let buffers: Vec<_> = plan.job.buffers.iter().map(|it| (&*it.name, it.space, it.bytes.len())).collect();
    let (read, write) = (Space::ReadOnly, Space::ReadWrite);
    assert_eq!(buffers, [("in", read, 4), ("out", write, 3), ("table", read, 16), ("total", write, 4)]);
    let values = [value(&[0xfe, 0xff]), value(&[1, 0, 0, 0, 2, 0, 0, 0]), value(&[0; 8])];
    assert_eq!(launch(&plan, 0).arguments, [&[Argument::Buffer(0), Argument::Buffer(1)][..], &values].concat());
    assert_eq!((&plan.job.passes[0].buffers[..], launch(&plan, 0).workgroup_size), (&[0, 1, 2, 3][..], [64, 1, 1]));
    // Three bytes make no `int4`, and must still be compared.
    let outputs: Vec<_> = plan.outputs.iter().map(|it| (it.buffer, it.ty.to_string())).collect();
    assert_eq!(outputs, [(1, "array<u8>".into()), (3, "i32".into())]);
    assert_eq!((bytes(&plan, "total"), &plan.defaulted[..]), (&[0; 4][..], &["table".to_owned()][..]));
}

#[test]
fn passes_share_by_name() {
    let plan = try_native(include_str!("../../../../cases/cuda/two_passes.cu"), "cu", &[]).unwrap();
    assert_eq!(launch(&plan, 0).arguments, [Argument::Buffer(0), Argument::Buffer(1), value(&100u32.to_le_bytes())]);
    assert_eq!(launch(&plan, 1).arguments, [value(&100u64.to_le_bytes()), Argument::Buffer(2), Argument::Buffer(1)]);
    assert_eq!(plan.outputs.len(), 2);
}

#[test]
fn the_directives_give_the_types_that_a_language_leaves_open() {
    let plan = try_native(ADD_TABLE, "ptx", &[]).unwrap();
    assert_eq!((plan.outputs[0].ty.to_string(), launch(&plan, 0).workgroup_size), ("array<i32>".into(), [4, 1, 1]));
    let unused = ".entry k(.param .u64 a, .param .u64 b, .param .b32 c) { ret; }";
    let plan = try_native(unused, "ptx", &["buffer a f64 = 1", "scalar b = -1", "scalar c f32 = 2"]).unwrap();
    assert_eq!(launch(&plan, 0).arguments, [Argument::Buffer(0), value(&[0xff; 8]), value(&2f32.to_le_bytes())]);
}

#[test]
fn a_kernel_that_cannot_be_read_still_goes_to_the_compiler() {
    let broken = "__global void k(int n, float* p) {";
    let plan = try_native(broken, "cu", &["entry k", "buffer 1 f32 = 1", "scalar 0 i32 = 0"]).unwrap();
    assert_eq!(launch(&plan, 0).arguments, [value(&[0; 4]), Argument::Buffer(0)]);
    assert!(plan.warnings[0].message.contains("from the directives") && !plan.may_be_refused);
    let error = try_native("__global__ void k", "cu", &[]).unwrap_err();
    assert!(error.diagnostic.message.contains("no `__global__`") && !error.remainder.unwrap().may_be_refused);
}

#[test]
fn a_bad_line_gets_its_place_and_cause() {
    for (line, cause) in [
        ("buffer otu u32 = 1", "no parameter or variable `otu`"),
        ("buffer 5 u32 = 1", "no parameter or variable `5`"),
        ("buffer n i16 = 1", "passed by value"),
        ("buffer out u8 = 0*0", "at least one value"),
        ("buffer table i32 = 1*5", "has 16 bytes, not 20"),
        ("scalar out u64 = 0", "is a pointer"),
        ("scalar n u32 = 1", "is i16, not u32"),
        ("scalar n f16 = 1", "is i16, not f16"),
        ("scalar n = 40000", "does not fit"),
        ("scalar pair u8 = 1", "has 8 bytes, not 1"),
        ("scalar m = 1", "cannot tell the type"),
        ("expect in f32 = 1", "cannot write `in`"),
        ("expect seeded i32 = 1", "starts as"),
        ("entry kk", "no compute entry point `kk`"),
        ("entry k<int>", "no compute entry point"),
        ("workgroup 0", "at least 1"),
        ("workgroup 8 8 2", "at most 64"),
        ("shared 99999999999", "over kerf's limit"),
        ("buffer out i32 = 0*1000000000000", "over kerf's limit"),
        ("language cobol", "no language `cobol`"),
    ] {
        let text = format!("\n// kerf: {line}\n{CUDA}");
        let error = try_native(&text, "cu", &[]).unwrap_err().diagnostic;
        assert!(error.message.contains(cause), "{line}: {error}");
        assert_eq!(error.span.map(|span| span.line(&text)), Some(2), "{line}");
    }
}

#[test]
fn a_kernel_says_what_it_needs() {
    for (extension, text, cause) in [
        ("cu", "#include \"mine.h\"", "no files beside it"),
        ("cu", "template <class T> __global__ void k(T t) {}", "`// kerf: entry k<float>`"),
        ("cu", "__global__ void k(int) {} __global__ void k(char) {}", "overloaded"),
        ("cu", "// kerf: workgroup 2048\n__global__ void k() {}", "limit of 1024"),
        ("cu", "; kerf: dispatch 2", "belongs in a `//` comment"),
        ("cl", "// kerf: buffer t u32 = 1\nkernel void k(local int* t) {}", "`shared BYTES`"),
        ("ptx", &format!("// kerf: workgroup 8\n{ADD_TABLE}"), "requires a workgroup of 4 1 1"),
        ("ll", "define amdgpu_kernel void @a() {}\ndefine amdgpu_kernel void @b() {}", "`; kerf: entry a`"),
        ("spv", "\0\0\0\0", "not binary SPIR-V"),
    ] {
        let error = try_native(text, extension, &[]).unwrap_err();
        assert!(error.diagnostic.message.contains(cause), "{text}: {}", error.diagnostic);
        assert_eq!(error.fault, Fault::Malformed, "{text}");
    }
    assert_eq!(try_native("kernel void k(image2d_t i) {}", "cl", &[]).unwrap_err().fault, Fault::Unsupported);
}

#[test]
fn a_language_line_counts_in_any_comment_and_a_string_holds_no_directive() {
    for marker in ["//", ";", "#"] {
        let text = format!(
            "\u{feff}{marker}\tkerf: language OpenCL\r\n// kerf: workgroup\t2\r\nconstant char s[] = \"// kerf: no\";\r\nkernel void k() {{}}"
        );
        let plan = Case::read(&text, None, &[]).unwrap().plan(&NoFiles).unwrap();
        assert_eq!((plan.job.language, launch(&plan, 0).workgroup_size), (Language::Opencl, [2, 1, 1]));
        assert_eq!(plan.job.source.contains("language"), marker == "//");
    }
}

#[test]
fn binary_spirv_takes_its_directives_from_beside_it() {
    let text = try_native(CLAMP, "spvasm", &[]).unwrap();
    let sets: Vec<String> = CLAMP.lines().filter(|line| line.starts_with("; kerf:")).map(String::from).collect();
    let open = |sets| Case::open(text.job.binary(), &Options { sets, ..Options::default() }).unwrap();
    let job = open(&sets).plan(&NoFiles).unwrap().job;
    assert_eq!((job.binary(), &job.passes, &job.buffers), (text.job.binary(), &text.job.passes, &text.job.buffers));
    let written = Case::read(&open(&[]).with_directives(&NoFiles).unwrap(), None, &[]).unwrap().plan(&NoFiles).unwrap();
    assert_eq!((written.job.binary(), written.defaulted.len()), (job.binary(), 0));
}

#[test]
fn a_narrow_built_in_is_a_warning_that_excuses_no_compiler() {
    let plan = try_native(include_str!("../../../../cases/vendor/narrow_local_id.spvasm"), "spvasm", &[]).unwrap();
    assert!(plan.warnings[0].message.contains("LocalInvocationId") && !plan.may_be_refused);
}

/// Saved cases and links rely on these values.
#[test]
fn init_writes_the_frozen_defaults_of_a_bare_kernel() {
    let bare = include_str!("../golden/v1.cu");
    let written = Case::read(bare, Some("cu"), &[]).unwrap().with_directives(&NoFiles).unwrap();
    assert_eq!(written, include_str!("../golden/v1.cu.directives.txt").to_owned() + bare);
    let (before, after) = (try_native(bare, "cu", &[]).unwrap(), try_native(&written, "cu", &[]).unwrap());
    assert_eq!(
        (before.job.buffers, before.job.passes, after.defaulted),
        (after.job.buffers, after.job.passes, Vec::new())
    );
}

//! The passes over tokens and brackets, against compilers whose faults are planted in their text.

use crate::support::{Planted, failed, rewritten};
use kerf_model::{Contents, Job, Outcome, Route, Stage, Status};
use kerf_reduce::{Options, Reduction};
use std::cell::RefCell;

fn compiled(job: &Job) -> Outcome {
    Outcome { status: Status::Compiled, ..Outcome::ran(Route::new(job.language), Vec::new()) }
}

/// Against a compiler that crashes while the source has all these texts. It gives every source that it saw, too.
fn crashing_on(case: &str, target: &str, needed: &[&str]) -> (Reduction, Vec<String>) {
    let seen = RefCell::new(Vec::new());
    let host = Planted::new(|_, job| {
        seen.borrow_mut().push(job.source.clone());
        match needed.iter().all(|text| job.source.contains(text)) {
            true => failed(job, Status::Crash, Stage::Compile, "signal 11"),
            false => compiled(job),
        }
    });
    (host.try_reduce(case, target, &Options::default()).unwrap(), seen.take())
}

fn kernel(reduction: &Reduction) -> String {
    reduction.case.lines().filter(|line| !line.starts_with("// kerf:")).flat_map(|line| [line, "\n"]).collect()
}

const PROGRAM: &str = r#"// kerf: language cuda
#define WIDTH 8 /* lanes */
#ifdef FAST
#define SCALE(x) (x)
#else
#define SCALE(x) \
    ((x) * 2)
#endif
typedef unsigned word;
struct Range { int low, high; };
namespace detail {
__device__ int clamp(int value, Range range) { return value < range.low ? range.low : value; }
}
__global__ void fill(word* out, const float* weights, int count) {
  const char* text = "a } brace; // in a string";
  Range range = {0, WIDTH};
  for (int k = 0; k < count; k++) {
    switch (k) { case 1: out[k] = text[k]; break; default: break; }
    if (k > 2) { out[k] += 1; } else do { out[k] = SCALE(detail::clamp(k, range)) + __brev(k * 3 + weights[k]); } while (0);
  }
}
"#;

#[test]
fn a_call_deep_in_a_program_is_all_that_is_left() {
    let (reduction, seen) = crashing_on(PROGRAM, "cuda:sm_80", &["void fill(", "__brev("]);
    assert_eq!(kernel(&reduction), "__global__ void fill() {\n  __brev();\n}\n");
    let count = |source: &str, mark| source.replace("a } brace", "").matches(mark).count();
    assert!(
        seen.iter().all(|source| count(source, '{') == count(source, '}') && count(source, '(') == count(source, ')'))
    );
    assert!(reduction.progress.target_runs < 100, "{:?}", reduction.progress);
}

#[test]
fn parameters_become_numbers_and_attributes_go() {
    let source = "// kerf: language hip\n__global__ void __launch_bounds__(64) k(int a, int b) { mix(a, 7 + b); }";
    let (reduction, _) = crashing_on(source, "hip:gfx942", &["void ", "mix(", ", 7 + "]);
    assert!(kernel(&reduction).starts_with("__global__ void k() {"), "{}", reduction.case);
}

#[test]
fn the_first_step_only_formats() {
    let source = "// kerf: language opencl\n#define  N /* c */ 4\nkernel void k( global int*a ){int b[]={1,N};
        if(a[0]<-1)a[0]=- -b[0];else{a[1]>>=2;/* c */}\n#pragma unroll\nfor(;a[2]++<N;){}}";
    let host = Planted::new(|_, job| failed(job, Status::Crash, Stage::Compile, "signal 11"));
    host.try_reduce(source, "ocloc:dg2", &Options::default()).unwrap();
    let formatted =
        "#define N 4\n\nkernel void k(global int*a) {\n  int b[] = {1, N};\n  if(a[0]<-1)a[0] = - -b[0]; else {
    a[1] >>= 2;\n  }\n#pragma unroll\n  for(; a[2]++<N;) {}\n}\n";
    assert!(host.gains.borrow()[0].ends_with(formatted), "{}", host.gains.borrow()[0]);
}

#[test]
fn unused_code_costs_few_compiles_however_much_there_is() {
    let runs = |count: usize| {
        let helpers: String =
            (0..count).map(|it| format!("__device__ int spare{it}(int a) {{ return a; }}\n")).collect();
        crashing_on(&(PROGRAM.to_owned() + &helpers), "cuda:sm_80", &["__brev("]).0.progress.target_runs
    };
    assert!(runs(200) <= runs(1) + 2);
}

#[test]
fn no_compile_is_spent_on_a_name_that_has_lost_its_declaration() {
    let (_, seen) = crashing_on(PROGRAM, "cuda:sm_80", &["detail::clamp(k, range)"]);
    assert!(seen.iter().all(|source| !source.contains("clamp(k, range)") || source.contains(" range")));
    assert!(seen.iter().all(|source| !source.contains("::clamp(") || source.contains(" clamp(")));
}

#[test]
fn an_error_does_not_slide_to_another() {
    let host = Planted::new(|_, job| {
        let line = |name: &str| job.source.lines().position(|line| line.contains(name));
        let error = ["__brev", "out"].iter().find_map(|name| Some(format!("k.cu({}): error: no {name}", line(name)?)));
        error.map_or(compiled(job), |error| failed(job, Status::CompileError, Stage::Compile, &error))
    });
    let reduction = host.try_reduce(PROGRAM, "cuda:sm_80", &Options::default()).unwrap();
    assert!(kernel(&reduction).contains("__brev") && reduction.progress.tokens < 12, "{}", reduction.case);
}

#[test]
fn wgsl_that_kerf_refuses_is_reduced_if_a_compiler_dies_on_it() {
    let source = "struct Pair { a: u32, b: u32 }\nfn spare() -> u32 { return 1u; }
        @compute @workgroup_size(1) fn main() { var p: Pair; if p.a > 0u { p.b = spare(); let x = 1u +* 2u ?; } }";
    let (reduction, _) = crashing_on(source, "vulkan:faulty", &["?"]);
    assert!(kernel(&reduction).contains('?') && reduction.progress.tokens < 12, "{}", reduction.case);
}

#[test]
fn a_mismatch_is_not_traded_for_an_unset_variable_or_a_race() {
    let source = "// kerf: language opencl\n// kerf: buffer out i32 = 0
        int next(int a) { return a + 1; }
        kernel void k(global int* out) { local int tile[4]; int sum; sum = 2; tile[0] = 3;
          barrier(CLK_LOCAL_MEM_FENCE); out[0] = rotate(sum, next(tile[0])); }";
    let host = Planted::new(|target, job| {
        let has = |text| job.source.contains(text);
        let is_wrong = target.to_string().contains("faulty") && has("rotate(sum, next(tile[0]))");
        let contents = |it: &kerf_model::Buffer| Contents {
            name: it.name.clone(),
            bytes: vec![u8::from(is_wrong); it.bytes.len()],
            certainty: None,
        };
        Outcome::ran(Route::new(job.language), job.outputs().map(contents).collect())
    });
    let reduction = host.try_reduce(source, "opencl:sound opencl:faulty", &Options::default()).unwrap();
    for kept in ["sum = ", "tile[0] = ", "barrier(", "return "] {
        assert!(reduction.case.contains(kept), "{kept}\n{}", reduction.case);
    }
    assert!(reduction.notes.iter().any(|note| note.contains("not checked for undefined behaviour")));
}

#[test]
fn any_piece_of_a_program_can_be_reduced() {
    for cut in (0..PROGRAM.len()).step_by(13) {
        let source = format!(
            "// kerf: language cuda\n// kerf: entry k\n__global__ void k() {{ needle; }}\n{}",
            &PROGRAM[22 + cut.min(PROGRAM.len() - 22)..]
        );
        let (reduction, _) = crashing_on(&source, "cuda:sm_80", &["needle"]);
        assert!(reduction.progress.tokens < 14, "{}", reduction.case);
    }
}

#[test]
fn ptx_comes_down_to_the_instruction_that_is_wrong_with_its_traced_operands() {
    let mut body = String::from("ld.param.u64 %rd1, [out];\nmov.u32 %r0, %tid.x;\nmad.wide.u32 %rd2, %r0, 4, %rd1;\n");
    body += "ld.global.u32 %r1, [%rd2];\n";
    for step in 1..60 {
        let opcode = if step == 35 { "mul.hi.u32" } else { ["add.u32", "xor.b32", "mul.lo.u32"][step % 3] };
        body += &format!("{opcode} %r{}, %r{step}, {};\n", step + 1, 2_654_435_761 + 2 * step);
    }
    let case = format!(
        "// kerf: language ptx\n// kerf: workgroup 4\n// kerf: buffer out u32 = 5 6 7 8
.version 7.0\n.target sm_70\n.address_size 64
.entry k(.param .u64 out) {{\n.reg .b32 %r<64>;\n.reg .b64 %rd<3>;\n{body}st.global.u32 [%rd2], %r60;\nret;\n}}"
    );
    let host = Planted::new(|_, job| rewritten(job, |source| source.replace("mul.hi.u32", "mul.hi.s32")));
    let result = kernel(&host.try_reduce(&case, "cuda", &Options::default()).unwrap());
    assert!(result.contains("mul.hi.u32") && result.matches(';').count() <= 7, "{result}");
}

use crate::*;

/// Without the stand-ins, and with single spaces.
fn kept(source: &str) -> String {
    let device = read(source, Dialect::Cuda, &[]).device_source;
    let own = device.rsplit("#line 1\n").next().unwrap();
    assert_eq!(own.matches('\n').count(), source.matches('\n').count(), "{source}");
    own.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn device_code_reaches_the_compiler_byte_for_byte() {
    for source in [
        "#include <cuda_fp16.h>\r\nstruct Unused {};\r\n\t__global__ void k(__half* p) { /* é */ }",
        "int helper(int n) { return n; } __global__ void k(int* p) { *p = helper(1); }",
        "__global__ void k() {} this is not C++",
    ] {
        assert_eq!(read(source, Dialect::Cuda, &[]).device_source, source);
    }
}

#[test]
fn host_code_is_blanked_and_lines_stay() {
    const K: &str = "__global__ void k(T* p) {}";
    for (host, left) in [
        ("#include <vector>\n#include \"cuda_runtime.h\"\n#include <mine.h>", "#include <mine.h>"),
        ("int n; const char* s = \"é\"; void f(); template <class U> U g(U u) { return u; }", ""),
        (
            "struct Log { std::string s; }; const int N = 2; typedef int T[N]; int main() {}",
            "const int N = 2; typedef int T[N];",
        ),
        (
            "struct T { T() = default; T(int) {} void print() { cout << 1; } int n; };",
            "struct T { T() = default; int n; };",
        ),
        (
            "constexpr int f() { return 1; } using T = int[f()];",
            "__host__ __device__ constexpr int f() { return 1; } using T = int[f()];",
        ),
        (
            "using namespace std; using namespace std::chrono; using std::vector; const std::string p;",
            "using namespace std;",
        ),
        (
            "int main() {\n#define T int\n#pragma omp parallel\n#ifdef X\nf();\n#endif\n}",
            "#define T int #ifdef X #endif",
        ),
        (
            "#define BOTH __device__ int d; void h() {}\nBOTH",
            "#define BOTH __device__ int d; void h() {} __device__ int d;",
        ),
        (
            "int h; const int OLD = 1;\n#if __CUDA_ARCH__ < 700\n__device__ int d = OLD;\n#endif",
            "const int OLD = 1; #if __CUDA_ARCH__ < 700 __device__ int d = OLD; #endif",
        ),
    ] {
        assert_eq!(kept(&format!("{host}\n{K}")), format!("{left} {K}").trim_start());
    }
}

#[test]
fn only_what_is_used_and_missing_gets_a_stand_in() {
    let source = "#include <stdint.h>\ntypedef int uint8_t;\n__global__ void k(uint8_t a, uint16_t b) { b = INT_MAX; std::sqrt(2.f); assert(a); }";
    for (dialect, has_assert) in [(Dialect::Cuda, false), (Dialect::Hip, true)] {
        let device = read(source, dialect, &[]).device_source;
        let prelude = device.split_once("#line 1\n").unwrap().0;
        assert!(
            ["unsigned short uint16_t;", "#define INT_MAX", "using ::sqrt;"].iter().all(|part| prelude.contains(part))
        );
        assert!(!prelude.contains("uint8_t") && !prelude.contains("FLT_MAX"), "{prelude}");
        assert_eq!(prelude.contains("#define assert"), has_assert);
    }
}

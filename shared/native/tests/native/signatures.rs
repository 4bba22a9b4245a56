use crate::*;

fn assert_all(dialect: Dialect, table: &[(&str, &str)]) {
    let found =
        table.iter().map(|(source, wanted)| (source, summary(&read(source, dialect, &[]).exports.kernels), wanted));
    let wrong: Vec<_> = found.filter(|(_, found, wanted)| found != *wanted).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn cuda_parameters_get_their_types() {
    assert_all(
        Dialect::Cuda,
        &[
            ("__global__ void k(void) {}", "k()"),
            (
                "__global__ void k(float const* __restrict__ a, int* const b, void* c) {}",
                "k(a: *const f32/4, b: *i32/4, c: *?)",
            ),
            (
                "__global__ void k(unsigned long long int, std::uint8_t b = 1, size_t) {}",
                "k(_: u64/8, b: u8/1, _: u64/8)",
            ),
            (
                "__global__ void k(float3* a, half2 b, const __nv_bfloat16* c) {}",
                "k(a: *vec3<f32>/12, b: vec2<f16>/4, c: *const u16/2)",
            ),
            (
                "enum { N = 1 << 2 }; __global__ void k(int a[], short b[][N], int (*c)[N >> 1]) {}",
                "k(a: *i32/4, b: *array<i16, 4>/8, c: *array<i32, 2>/8)",
            ),
            (
                "typedef const float *In, One; using Out = double*; __global__ void k(In a, const Out b, One c) {}",
                "k(a: *const f32/4, b: *f64/8, c: f32/4)",
            ),
            (
                "struct P { char c; double d[2]; int x = 1, y; static int z; __device__ P() : c{0} {} }; __global__ void k(P p) {}",
                "k(p: P/32)",
            ),
            (
                "typedef struct __align__(16) { float x; } A; struct B { struct { char c; } in; A a; }; __global__ void k(A* a, struct B b) {}",
                "k(a: *A/16, b: B/32)",
            ),
            (
                "template <class T, int N = 2> struct V { using Item = T; T at[N]; }; __global__ void k(V<short> v, V<V<int, 3>>::Item* w) {}",
                "k(v: V/4, w: *V/12)",
            ),
            (
                "enum class E : uint8_t { A }; struct Op { __device__ int operator()(int); }; __global__ void k(E e, Op op) {}",
                "k(e: u8/1, op: u8/1)",
            ),
            (
                "union U { int a; }; struct B { int a : 3; }; __global__ void k(U u, B b, Mystery m, Mystery* p) {}",
                "k(u: ?, b: ?, m: ?, p: *?)",
            ),
            ("#pragma pack(1)\nstruct P { char c; int i; }; __global__ void k(P p) {}", "k(p: ?)"),
            (
                "struct H { float* p; }; __global__ void k(H h, int** p, cudaTextureObject_t t) {}",
                "k(h: opaque, p: opaque, t: opaque)",
            ),
            (
                "namespace a { using T = char; } namespace b { using T = int; __global__ void k(T x, a::T y) {} }",
                "b::k(x: i32/4, y: i8/1)",
            ),
        ],
    );
}

#[test]
fn kernels_are_found_among_everything_else() {
    assert_all(
        Dialect::Cuda,
        &[
            (
                "extern \"C\" { __global__ void k(int); } extern \"C\" [[maybe_unused]] void __global__ k(int n) {}",
                "k(n: i32/4)",
            ),
            (
                "// __global__ void a() {}\n/* __global__ */ auto s = R\"x(__global__ void b() {)\")x\"; char c = '{'; int n = 1'0; __global__ void k() {}",
                "k()",
            ),
            ("#define K(T) __global__ void k_##T(T* p) {}\nK(int) K(float)", "k_int(p: *i32/4); k_float(p: *f32/4)"),
            (
                "#define A(...) (__VA_ARGS__)\n#define int int\n__global__ void k A(int a, \\\r\n char b) {}",
                "k(a: i32/4, b: i8/1)",
            ),
            (
                "#define W 2\n#if W > 2 || defined X\n#define T int\n#elif defined(W)\n#define T char\n#else\n#define T long\n#endif\n__global__ void k(T t) {}",
                "k(t: i8/1)",
            ),
            (
                "template <class T> __global__ void k(T* p) {} template __global__ void k<unsigned int>(unsigned* p);",
                "k<unsigned int>(p: *u32/4)",
            ),
            (
                "template <class T> __global__ void k(T* p) {} template <class U> void go() { k<U><<<1, 1>>>(0); k<char><<<1, 1>>>(0); }",
                "k<char>(p: *i8/1)",
            ),
            ("template <class T = short> __global__ void k(T t) {}", "k<>(t: i16/2)"),
            (
                "__global__ void k(int* p) { p[0] = (1 }\n__global__ void j(flaot* q { q[0] = 1; }",
                "k(p: *i32/4); j(q: *?)",
            ),
            ("__global__ void k(int* p) { if (p) {", "k(p: *i32/4)"),
        ],
    );
}

#[test]
fn opencl_has_address_spaces_and_its_own_vectors() {
    assert_all(
        Dialect::Opencl,
        &[
            (
                "kernel void k(global float3* a, __constant uint* b, local int* c, uchar8 d) {}",
                "k(a: *vec3<f32>/16, b: *const u32/4, c: local, d: array<u8, 8>/8)",
            ),
            ("void helper(int n) {} __kernel void k(read_only image2d_t i, sampler_t s) {}", "k(i: opaque, s: opaque)"),
        ],
    );
    let source = "#define W 8\n__attribute__((reqd_work_group_size(W * 2, 2, 1))) kernel void k(local int* t) {}";
    let kernel = &read(source, Dialect::Opencl, &[]).exports.kernels[0];
    assert_eq!((kernel.required_size, kernel.needs_shared), (Some([16, 2, 1]), true));
}

#[test]
fn a_named_instance_binds_its_arguments() {
    let source = "#define BLOCK 64\nnamespace n { template <typename T, int N> __global__ __launch_bounds__(2 * N) void k(T (*rows)[N]) {} }";
    let kernels = read(source, Dialect::Hip, &["k< float, BLOCK >"]).exports.kernels;
    assert_eq!(summary(&kernels), "n::k<float,64>(rows: *array<f32, 64>/256)");
    assert_eq!((kernels[0].most_invocations, &*kernels[0].aliases[0]), (Some(128), "k< float, BLOCK >"));
    assert!(read(source, Dialect::Hip, &[]).exports.kernels[0].obstacle.as_ref().unwrap().contains("n::k<float,1>"));
}

#[test]
fn variables_of_the_device_are_listed() {
    let source =
        "__constant__ float a[2][3], b = 1; namespace n { __device__ int c; } __device__ const int d = 1; int e;
        __global__ void k() { a[0][0]; }";
    let variables = read(source, Dialect::Cuda, &[]).exports.variables;
    let found: Vec<_> = (variables.iter())
        .map(|it| (&*it.name, it.shape.as_ref().unwrap().size, it.writable, it.has_initializer, it.is_used))
        .collect();
    assert_eq!(found, [("a", 24, false, false, true), ("b", 4, false, true, false), ("n::c", 4, true, false, false)]);
}

#[test]
fn only_device_code_decides_whether_results_may_vary() {
    for (body, may_vary) in [
        ("*p = 0x1e << 2;", false),
        ("*p *= 1e3;", true),
        ("atomicAdd(p, 1);", true),
        ("*p = sqrtf(*p);", true),
        ("*p = warpSize;", true),
    ] {
        let source = format!("__global__ void k(int* p) {{ {body} }} int main() {{ float time = 1.5; }}");
        assert_eq!(read(&source, Dialect::Cuda, &[]).exports.may_vary, may_vary, "{body}");
    }
}

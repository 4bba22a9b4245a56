use crate::*;

const SEEDS: [&str; 7] = [
    include_str!("../../../../cases/cuda/host_program.cu"),
    include_str!("../../../../cases/cuda/template_scale.cu"),
    include_str!("../../../../cases/hip/host_program.hip"),
    include_str!("../../../../cases/opencl/scalar_widths.cl"),
    include_str!("../../../../cases/cuda/add_table.ptx"),
    include_str!("../../../../cases/hip/add_offset.ll"),
    "#define J(a, ...) a##__VA_ARGS__ #a\n#if J(1, 2) > (3 ? 4 : 5)\n#include \"a.h\"\n#endif
     enum class E : char { A, B = sizeof(int) }; template <class T, int N = B> struct alignas(8) V { T a[N], (*f)(int); V() : a{} {} };
     using W = V<V<int>>; __constant__ W J(w, 1); __global__ void k(W w, int (*p)[2]) {} bool operator<(W, W);",
];

fn read_in_every_language(text: &str) -> usize {
    let from_c = [Dialect::Cuda, Dialect::Opencl].map(|dialect| {
        let (read_header, entries) = (&|_: &str| Ok(Some("struct H;".to_owned())), &["scale<short, 3>"]);
        c::read(text, &Request { dialect, defines: &[], include_folders: &[], read_header, entries })
            .map(|it| it.exports)
    });
    let all = from_c.into_iter().flatten().chain([kerf_native::read_ptx(text), kerf_native::read_llvm(text)]);
    let kernels: Vec<Signature> = all.flat_map(|exports| exports.kernels).collect();
    assert!(kernels.iter().filter_map(|kernel| kernel.span).all(|span| text.get(span.range()).is_some()), "{text}");
    kernels.len()
}

#[test]
fn mutated_sources_never_panic() {
    let pieces: Vec<&str> =
        "( ) { } [ ] < > ; , : :: = * \" ' \\ # ## é /* // \n template struct operator typedef __global__ % @"
            .split(' ')
            .collect();
    let mut state = 3u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    let mut with_kernels = 0;
    for round in 0..2100 {
        let mut parts: Vec<&str> =
            SEEDS[round % SEEDS.len()].split_inclusive(|c: char| !c.is_alphanumeric() && c != '_').collect();
        for _ in 0..=below(12) {
            let at = below(parts.len());
            parts[at] = ["", pieces[below(pieces.len())], parts[below(parts.len())]][below(3)];
        }
        parts.truncate([parts.len(), parts.len(), below(parts.len())][below(3)]);
        with_kernels += usize::from(read_in_every_language(&parts.concat()) > 0);
    }
    assert!(with_kernels > 700, "{with_kernels}");
}

#[test]
fn nesting_and_doubling_are_cut_short() {
    let doubling = |first: &str, next: fn(usize) -> String| first.to_owned() + &(1..60).map(next).collect::<String>();
    for source in [
        doubling("#define M0 x x\n", |n| format!("#define M{n} M{0} M{0}\n", n - 1)) + "int M59;",
        doubling("struct S0 { char c; };", |n| format!("struct S{n} {{ S{0} a, b; }};", n - 1)),
        "template <int N> struct R { R<N + 1> a; R<N + 2> b; }; typedef R<0> T;".into(),
        "namespace n { struct s {".repeat(500) + &"}; }".repeat(500),
        format!("const int n = {}1{};", "(".repeat(5000), ")".repeat(5000)),
    ] {
        assert_eq!(read_in_every_language(&format!("{source}\n__global__ void k(T t, S59 s) {{}}")), 1);
    }
}

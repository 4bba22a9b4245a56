//! Operations of LLVM IR, compiled and emulated, against what LLVM's constant folder makes of the same operands.

use crate::llvm::{Call, build};
use kerf_amdgpu::ARCHITECTURES;

crate::tests![integers_are_as_llvm_folds_them, floats_are_as_llvm_folds_them, division_and_roots_are_correctly_rounded];

const SAMPLES: usize = 48;

/// `T` is the type, `C` that of a comparison, and `%a`, `%b` and `%c` are operands. The last line gives `%r`.
#[rustfmt::skip]
const OF_INTEGERS: &[&str] = &[
    "add T %a, %b", "sub T %a, %b", "mul T %a, %b", "%s = and T %b, splat(7); shl T %a, %s",
    "%s = and T %b, splat(7); ashr T %a, %s", "%d = or T %b, splat(1); udiv T %a, %d",
    "%h = lshr T %b, splat(1); %d = or T %h, splat(1); srem T %a, %d",
    "%p = icmp slt T %a, %b; select C %p, T %b, T %c", "%p = icmp uge T %a, %b; select C %p, T %c, T %a",
    "call T @llvm.smax(T %a, T %b)", "call T @llvm.umin(T %a, T %b)", "call T @llvm.abs(T %a, i1 0)",
    "call T @llvm.sadd.sat(T %a, T %b)", "call T @llvm.usub.sat(T %a, T %b)", "call T @llvm.fshl(T %a, T %b, T %c)",
    "call T @llvm.ctpop(T %a)", "call T @llvm.ctlz(T %a, i1 0)", "call T @llvm.cttz(T %a, i1 0)",
    "call T @llvm.bitreverse(T %a)",
];

#[rustfmt::skip]
const OF_FLOATS: &[&str] = &[
    "fadd T %a, %b", "fsub T %a, %b", "fmul T %a, %b", "fdiv T %a, %b", "call T @llvm.fma(T %a, T %b, T %c)",
    "call T @llvm.floor(T %a)", "call T @llvm.rint(T %a)", "call T @llvm.round(T %a)", "call T @llvm.minimum(T %a, T %b)",
    "%p = fcmp ult T %a, %b; select C %p, T %b, T %c", "%p = fcmp one T %a, %b; select C %p, T %c, T %a",
];

fn integers_are_as_llvm_folds_them() {
    compare(OF_INTEGERS, &[("i16", 16, 1), ("i16", 16, 2), ("i32", 32, 1), ("i64", 64, 1)]);
}

fn floats_are_as_llvm_folds_them() {
    compare(OF_FLOATS, &[("half", 16, 1), ("half", 16, 2), ("float", 32, 1), ("float", 32, 2), ("double", 64, 1)]);
}

/// Random bits, of which some halves are those of zeros, infinities, subnormals and the ends of ranges.
fn operands() -> impl Iterator<Item = u64> {
    const EDGES: [u64; 8] = [0, 0, 1, 0xffff, 0x8000, 0x7ff0, 0x7f80, 0x3c00];
    let mut state = 1_u64;
    let mut next = move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        state >> 33
    };
    let mut half = move || if next() % 3 == 0 { EDGES[next() as usize % EDGES.len()] } else { next() & 0xffff };
    std::iter::repeat_with(move || (0..4).fold(0, |bits, _| bits << 16 | half()))
}

/// From three i64 to one, in which every NaN is 7.
fn function(name: &str, operation: &str, (element, bits, count): (&str, u32, u32)) -> String {
    let shaped = |element: &str| if count == 1 { element.into() } else { format!("<{count} x {element}>") };
    let [narrow, widen] = if bits * count == 64 { ["bitcast"; 2] } else { ["trunc", "zext"] };
    let operand = |x| format!("%n{x} = {narrow} i64 %w{x} to I\n%{x} = bitcast I %n{x} to T\n");
    let (before, last) = operation.rsplit_once("; ").unwrap_or(("", operation));
    let settled = if element.starts_with('i') { "bitcast T %r to T" } else { "select C %nan, T splat(7.0), T %r" };
    let nan = if element.starts_with('i') { "" } else { "%nan = fcmp uno T %r, %r" };
    let mut body = format!(
        "{}{}\n%r = {last}\n{nan}\n%t = {settled}\n%i = bitcast T %t to I\n%w = {widen} I %i to i64",
        ["a", "b", "c"].map(operand).concat(),
        before.replace("; ", "\n"),
    );
    for constant in ["1", "7", "7.0"] {
        let spelt = if count == 1 { constant.into() } else { format!("splat ({element} {constant})") };
        body = body.replace(&format!("splat({constant})"), &spelt);
    }
    let body =
        body.replace('T', &shaped(element)).replace('C', &shaped("i1")).replace('I', &format!("i{}", bits * count));
    format!("define internal i64 @{name}(i64 %wa, i64 %wb, i64 %wc) alwaysinline {{\n{body}\nret i64 %w\n}}\n")
}

/// With operands from memory and `id` as the row, or with each row's as constants.
fn kernel(name: &str, functions: usize, id: Option<&str>, operands: &[u64]) -> String {
    let mut text =
        format!("define amdgpu_kernel void @{name}(ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out) {{\n");
    let mut rows: Vec<[String; 4]> =
        operands.chunks(3).zip(0..).map(|(x, row)| [row, x[0], x[1], x[2]].map(|it| it.to_string())).collect();
    if let Some(id) = id {
        text += &format!("%row = call i32 @llvm.amdgcn.{id}.id.x()\n");
        for x in 0..3 {
            text += &format!("%p{x} = getelementptr [3 x i64], ptr addrspace(1) %in, i32 %row, i32 {x}\n");
            text += &format!("%x{x} = load i64, ptr addrspace(1) %p{x}\n");
        }
        rows = vec![["%row", "%x0", "%x1", "%x2"].map(String::from)];
    }
    for (n, ([row, a, b, c], f)) in rows.iter().flat_map(|row| (0..functions).map(move |f| (row, f))).enumerate() {
        text += &format!("%r{n} = call i64 @f{f}(i64 {a}, i64 {b}, i64 {c})\n");
        text += &format!("%o{n} = getelementptr [{functions} x i64], ptr addrspace(1) %out, i32 {row}, i32 {f}\n");
        text += &format!("store volatile i64 %r{n}, ptr addrspace(1) %o{n}\n");
    }
    text + "ret void\n}\n"
}

fn halves(values: &[u64]) -> Vec<u32> {
    values.iter().flat_map(|&value| [value as u32, (value >> 32) as u32]).collect()
}

fn compare(operations: &[&str], types: &[(&str, u32, u32)]) {
    let cases: Vec<_> = types.iter().flat_map(|&of| operations.iter().map(move |operation| (*operation, of))).collect();
    let functions: String = cases
        .iter()
        .enumerate()
        .map(|(index, (operation, of))| function(&format!("f{index}"), operation, *of))
        .collect();
    let operands: Vec<u64> = operands().take(3 * SAMPLES).collect();
    let results = |built, call: Call| {
        let mut out = vec![0; 2 * SAMPLES * cases.len()];
        call.run(built, &mut [&mut halves(&operands), &mut out]).unwrap();
        out
    };
    let folded = build(&(functions.clone() + &kernel("k", cases.len(), None, &operands)), "gfx942", &["-O1"]);
    let arithmetic = folded.lines.iter().find(|line| line.text.contains("_f") || line.text.contains("mul"));
    assert_eq!(arithmetic, None, "LLVM has not folded everything");
    let expected = results(&folded, Call::of("k", 1, 1));

    // Operands that differ by lane go to the vector instructions, and those that do not to the scalar ones.
    let kernels = ["workitem", "workgroup"].map(|id| kernel(id, cases.len(), Some(id), &[])).concat();
    let builds = ARCHITECTURES.iter().zip(["-O2", "-O0", "-O2"]);
    let builds: Vec<_> =
        builds.map(|(name, level)| (name, build(&(functions.clone() + &kernels), name, &[level]))).collect();
    for (name, built) in &builds {
        for call in [Call::of("workitem", 1, SAMPLES as u32), Call::of("workgroup", SAMPLES as u32, 1)] {
            for (index, (found, expected)) in results(built, call).chunks(2).zip(expected.chunks(2)).enumerate() {
                let (case, operands) = (cases[index % cases.len()], &operands[index / cases.len() * 3..][..3]);
                assert_eq!(found, expected, "{name}: {case:?} of {operands:x?}");
            }
        }
    }
}

/// These are long sequences that scale their operands, so they get many more of them, and the host as the judge.
fn division_and_roots_are_correctly_rounded() {
    const ROWS: usize = 1 << 17;
    type Judge = fn(u64, u64) -> u64;
    fn single(value: f32) -> u64 {
        if value.is_nan() { 7.0 } else { value }.to_bits().into()
    }
    fn double(value: f64) -> u64 {
        if value.is_nan() { 7.0 } else { value }.to_bits()
    }
    let cases: [(&str, _, Judge); 4] = [
        ("fdiv T %a, %b", ("float", 32, 1), |a, b| single(f32::from_bits(a as u32) / f32::from_bits(b as u32))),
        ("fdiv T %a, %b", ("double", 64, 1), |a, b| double(f64::from_bits(a) / f64::from_bits(b))),
        ("call T @llvm.sqrt(T %a)", ("float", 32, 1), |a, _| single(f32::from_bits(a as u32).sqrt())),
        ("call T @llvm.sqrt(T %a)", ("double", 64, 1), |a, _| double(f64::from_bits(a).sqrt())),
    ];
    let functions = cases.iter().enumerate().map(|(index, it)| function(&format!("f{index}"), it.0, it.1));
    let built = build(&(functions.collect::<String>() + &kernel("k", 4, Some("workitem"), &[])), "gfx942", &["-O2"]);
    let operands: Vec<u64> = operands().take(3 * ROWS).collect();
    for operands in operands.chunks(3 * 1024) {
        let mut out = vec![0; 1024 * 4 * 2];
        Call::of("k", 1, 1024).run(&built, &mut [&mut halves(operands), &mut out]).unwrap();
        for (x, found) in operands.chunks(3).zip(out.chunks(8)) {
            assert_eq!(found, halves(&cases.map(|(.., judge)| judge(x[0], x[1]))), "{x:x?}");
        }
    }
}

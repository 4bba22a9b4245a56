//! What can be told from the text. The runner's tests compile and run the cases.

use super::*;

const BUFFER: &str = "@group(0) @binding(0) var<storage, read_write> data: array<u32>;\n";

fn try_write(source: &str, dialect: Dialect) -> Result<Kernel, Error> {
    write(&Request { source, entry: "main", constants: &[], dialect })
}

fn main_with(body: &str) -> String {
    format!("{BUFFER}@compute @workgroup_size(1) fn main() {{\n{body}\n}}")
}

fn cuda(source: &str) -> String {
    try_write(source, Dialect::Cuda).unwrap().text
}

fn deepest_nesting(text: &str) -> i32 {
    let steps = text.chars().map(|mark| i32::from("([{".contains(mark)) - i32::from(")]}".contains(mark)));
    steps.fold((0, 0), |(depth, deepest), step| (depth + step, deepest.max(depth + step))).1
}

#[test]
fn a_small_kernel_in_each_dialect() {
    let source = "\
struct Body { position: vec3f, steps: i32, mass: f32 }
@group(0) @binding(0) var<storage, read_write> bodies: array<Body>;
var<workgroup> moved: atomic<u32>;

fn advance(body: Body, by: f32) -> Body {
  atomicAdd(&moved, 1u);
  return Body(body.position * by, body.steps + 1, sqrt(body.mass));
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  for (var k = 0u; k < id.y; k++) {
    bodies[id.x] = advance(bodies[id.x], f32(k));
  }
}";
    for (name, dialect) in [("cuda", Dialect::Cuda), ("hip", Dialect::Hip), ("opencl", Dialect::OpenCl)] {
        insta::assert_snapshot!(name, try_write(source, dialect).unwrap().text);
    }
}

#[test]
fn cuda_follows_the_active_lanes() {
    let source = format!(
        "{BUFFER}@compute @workgroup_size(40)
fn main(@builtin(local_invocation_index) lid: u32) {{
  if lid > 3u {{
    if data[lid] == 0u {{ return; }}
    data[lid] = subgroupBroadcastFirst(lid);
  }}
  data[0] = subgroupBroadcastFirst(lid);
}}"
    );
    insta::assert_snapshot!("lanes", cuda(&source));
}

#[test]
fn parameters_are_the_buffers_reached_and_the_lengths_needed() {
    let source = main_with("data[1] = sizes.x + first();")
        + "@group(0) @binding(1) var<storage> unused: array<u32>;
           @group(0) @binding(2) var<uniform> sizes: vec2u;
           @group(0) @binding(3) var<storage> list: array<u32>;
           fn first() -> u32 { return list[0]; }
           fn never_called() -> u32 { return unused[0]; }";
    let kernel = try_write(&source, Dialect::OpenCl).unwrap();
    let buffer = |name: &str| Parameter::Buffer(name.into());
    assert_eq!(
        kernel.parameters,
        [buffer("data"), Parameter::ByteLength("data".into()), buffer("sizes"), buffer("list")]
    );
    assert!(kernel.text.contains(&format!("void {}(", kernel.symbol)));
    assert!(!kernel.text.contains("never_called"));
}

#[test]
fn overrides_are_filled_in_or_missed() {
    let source = "override width: u32; @compute @workgroup_size(width, 2) fn main() {}";
    let constants = [Constant { name: "width".into(), id: None, scalar: kerf_model::Scalar::U32, bits: 24 }];
    let request = Request { source, entry: "main", constants: &constants, dialect: Dialect::Hip };
    assert_eq!(write(&request).unwrap().workgroup_size, [24, 2, 1]);
    assert!(matches!(write(&Request { constants: &[], ..request }), Err(Error::Read(_))));
    assert!(matches!(write(&Request { entry: "other", ..request }), Err(Error::Read(_))));
}

#[test]
fn a_need_points_at_its_first_use() {
    let body = "data[0] = pack2x16float(vec2(f32(data[1])));\ndata[1] = u32(f16(data[0]));\ndata[2] = subgroupAdd(1u);";
    let source = format!("enable f16;\n{}", main_with(body));
    let needs = try_write(&source, Dialect::OpenCl).unwrap().needs;
    let lines: Vec<_> = needs.iter().map(|need| (need.feature, need.span.unwrap().line(&source))).collect();
    assert_eq!(lines, [(Feature::F16, 5), (Feature::Subgroups, 6), (Feature::SubgroupArithmetic, 6)]);
}

#[test]
fn what_c_cannot_express_is_named_and_placed() {
    for (declaration, statement, construct, line) in [
        (
            "@group(0) @binding(1) var image: texture_2d<u32>;",
            "data[0] = textureLoad(image, vec2(0), 0).x;",
            "texture",
            3,
        ),
        ("var<workgroup> tile: array<u32, 20000>;", "data[0] = tile[0];", "workgroup memory", 4),
    ] {
        let source = main_with(statement) + declaration;
        let Err(Error::Unsupported(diagnostic)) = try_write(&source, Dialect::Cuda) else { panic!("{source}") };
        assert!(diagnostic.message.contains(construct), "{diagnostic}");
        assert_eq!(diagnostic.span.unwrap().line(&source), line);
    }
}

#[test]
fn only_the_subgroups_extension_is_blanked() {
    for (source, blanked) in [
        ("enable subgroups; enable f16;", "                  enable f16;"),
        ("enable f16, subgroups;", "enable f16,          ;"),
        ("/* a /* b */ */ enable subgroups, f16;", "/* a /* b */ */ enable            f16;"),
        ("// enable subgroups;\nconst subgroups = 1;", "// enable subgroups;\nconst subgroups = 1;"),
    ] {
        assert_eq!(crate::without_subgroups_extension(source), blanked);
    }
}

#[test]
fn names_are_kept_unless_c_has_a_use_for_them() {
    let body = "let bounded = data[0]; let float = bounded + 1u; var größe = float; let EOF = 2u; data[größe] = EOF;";
    let text = cuda(&main_with(body));
    for wanted in ["bounded = data[0]", "float_1 = bounded + 1u", "data[bounded_1(gru00f6u00dfe_1,", "#undef EOF"] {
        assert!(text.contains(wanted), "{text}");
    }
}

#[test]
fn a_read_is_held_only_when_a_side_effect_would_overtake_it() {
    let functions = "fn reads() -> u32 { return data[0]; } fn writes() -> u32 { data[0] = 1u; return 2u; }";
    assert!(
        cuda(&(main_with("data[0] = 3u * data[0] + reads();") + functions)).contains("3u * data[0] + reads(data);")
    );
    let text = cuda(&(main_with("data[0] = 3u * data[0] + writes();") + functions));
    assert!(text.contains("t1 = 3u * data[0]; const u32 t2 = writes(data); data[0] = t1 + t2;"), "{text}");
}

#[test]
fn only_a_loop_that_must_end_goes_without_a_side_effect() {
    for (header, body, must_end) in [
        ("var k = 0u; k < data[0]; k++", "", true),
        ("var k = data[0]; k < 9u; k += 1u", "", true),
        ("var k = 0u; k <= data[0]; k++", "", false),
        ("var k = 0u; k < data[0]; k += 2u", "", false),
        ("var k = 0u; k < data[0]; k++", "k = 0u;", false),
        ("var k = 0u; k < data[0]; k++", "let p = &k; *p = 0u;", false),
    ] {
        let text = cuda(&main_with(&format!("for ({header}) {{ {body} }}")));
        assert_eq!(!text.contains("asm volatile"), must_end, "{text}");
    }
}

#[test]
fn long_chains_stay_shallow() {
    let arms =
        |condition: &str| (0..300).map(|arm| format!("if {condition} == {arm}u {{ data[0] = 1u; }} else ")).collect();
    let sum = format!("data[0] = {}1u;", "data[0] / data[0] + ".repeat(300));
    let bodies: [String; 3] = [arms("data[1] > 0u && data[0]"), arms("next()"), sum];
    // naga's reader recurses once for each arm.
    let check = move || {
        for body in bodies {
            let text = cuda(&(main_with(&(body + "{}")) + "fn next() -> u32 { data[0]++; return data[0]; }"));
            assert!(deepest_nesting(&text) < 20, "{text}");
        }
    };
    std::thread::Builder::new().stack_size(256 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn each_statement_is_on_its_source_line() {
    let source =
        main_with("data[0] = 3u;\n\nif data[0] > 1u {\ndata[0] = 6u; } else {\n\n data[0] = 8u; }\ndata[0] = 9u;");
    let text = cuda(&source);
    let mut number = 1;
    let mut checked = 0;
    for line in text.lines() {
        if let Some(directive) = line.strip_prefix("#line ") {
            number = directive.split(' ').next().unwrap().parse().unwrap();
            continue;
        }
        if line.contains("data[0] = ") {
            assert!(line.contains(&format!("data[0] = {number}u;")), "{text}");
            checked += 1;
        }
        number += 1;
    }
    assert_eq!(checked, 4);
}

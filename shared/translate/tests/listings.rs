//! Listings, and the lines that they come from.

use kerf_model::{Job, Language, Listing, Pass, Pipeline};
use kerf_translate::{Emission, EmitError, Format, emit, list, list_spirv};

const KERNEL: &str = "\
struct Cell { count: atomic<u32>, mass: vec3f }
const LIMIT = vec2u(77u, 2u);
@id(3) override gain: f32 = 2.0 * 1.5;
@group(0) @binding(0) var<storage, read_write> cells: array<Cell>;
@group(0) @binding(1) var image: texture_2d<f32>;

fn twice(x: f32) -> f32 {
  return sqrt(x) * gain;
}

@compute @workgroup_size(8)
fn main(@builtin(local_invocation_index) i: u32) {
  for (var k = 0u; k < LIMIT[i % 2u]; k++) {
    let old = atomicAdd(&cells[i].count, k);
    switch old {
      case 1u, 2u { continue; }
      default { var k = twice(f32(old)); cells[i].mass.x = k; }
    }
  }
  cells[i].mass = textureLoad(image, textureDimensions(image) - i, 0).zyx;
  storageBarrier();
}";

fn emission(source: &str, format: Format) -> Emission {
    Emission {
        source: source.into(),
        format,
        entry: "main".into(),
        constants: Vec::new(),
        bounds_checks: true,
        zero_workgroup_memory: true,
        capabilities: None,
    }
}

fn listing(source: &str, format: Format) -> Listing {
    list(&emission(source, Format::Wgsl), &[format]).remove(0).unwrap()
}

/// Of the last line that has `part`.
#[track_caller]
fn origin(listing: &Listing, part: &str) -> u32 {
    assert_eq!(listing.lines.len(), listing.text.lines().count());
    let lines = listing.text.lines().zip(&listing.lines).filter(|(line, _)| line.contains(part));
    *lines.last().unwrap_or_else(|| panic!("`{part}` is not in:\n{}", listing.text)).1
}

#[test]
fn the_ir_is_shown_whole_with_each_lines_origin() {
    let Listing { text, lines, .. } = listing(KERNEL, Format::Ir);
    let numbered: String = text.lines().zip(lines).map(|(line, origin)| format!("{origin:2} |{line}\n")).collect();
    insta::assert_snapshot!("ir", numbered);
}

#[test]
fn spirv_has_names_and_origins_and_is_the_module_that_emit_gives() {
    let listing = listing(KERNEL, Format::Spvasm);
    let origins = [
        "%cells = OpVariable",
        "%twice = OpFunction",
        " Sqrt %x",
        "OpAtomicIAdd %u32",
        "OpSwitch",
        "OpISub %v2u32",
        "OpControlBarrier",
    ];
    assert_eq!(origins.map(|part| origin(&listing, part)), [4, 7, 8, 14, 15, 20, 21]);
    let operations = |module: kerf_spirv::Module| module.instructions().iter().map(|it| it.op).collect::<Vec<_>>();
    let emitted = kerf_spirv::Module::load(&emit(&emission(KERNEL, Format::Spirv)).unwrap()).unwrap();
    assert_eq!(operations(kerf_spirv::Module::assemble(&listing.text).unwrap()), operations(emitted));
    assert_eq!(kerf_spirv::flow_graphs(&listing.text)[0].function, "main");
}

#[test]
fn each_c_dialect_is_its_compilers_text_without_the_line_directives() {
    let source: String =
        KERNEL.lines().map(|line| if line.contains("image") { "\n".into() } else { format!("{line}\n") }).collect();
    for format in [Format::Cuda, Format::Hip, Format::Opencl] {
        let (listing, emitted) =
            (listing(&source, format), String::from_utf8(emit(&emission(&source, format)).unwrap()).unwrap());
        assert!(emitted.lines().filter(|line| !line.starts_with("#line")).eq(listing.text.lines()));
        assert_eq!(
            ["typedef", "return sqrt", "atomic_add", "= twice("].map(|part| origin(&listing, part)),
            [0, 8, 14, 17]
        );
    }
}

#[test]
fn a_format_that_fails_does_not_take_the_others_with_it() {
    let listings =
        list(&emission(KERNEL, Format::Wgsl), &[Format::Cuda, Format::Msl, Format::Hlsl, Format::Glsl, Format::Wgsl]);
    assert!(matches!(listings[0], Err(EmitError::Unsupported(_))));
    for (listing, part) in listings[1..].iter().zip(["metal::", "[numthreads(8", "local_size_x = 8", "override gain"]) {
        assert!(listing.as_ref().is_ok_and(|it| it.text.contains(part) && it.lines.is_empty()), "{part}");
    }
    let refusals = list(&emission("fn main( {", Format::Wgsl), &[Format::Ir, Format::Msl]);
    assert!(matches!(refusals[..], [Err(EmitError::Read(_)), Err(EmitError::Read(_))]));
}

const ASSEMBLY: &str = r#"; a comment
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %start "main"
OpExecutionMode %start LocalSize 2 1 1
%file = OpString "a.comp"
OpSource GLSL 450 %file "void main()
{}"
%7 = OpTypeVoid
%8 = OpTypeFunction %7

%start = OpFunction %7 None %8
%first = OpLabel
OpLine %file 1 1
OpReturn
OpFunctionEnd"#;

#[test]
fn a_module_is_listed_as_it_is_and_through_naga() {
    let module = kerf_spirv::Module::assemble(ASSEMBLY).unwrap();
    let spans = module.instructions().iter().map(|instruction| instruction.span.unwrap()).collect();
    let pass = Pass { entry: "main".into(), pipeline: Some(Pipeline::default()), ..Pass::default() };
    let mut job = Job {
        language: Language::VulkanSpirv,
        source: ASSEMBLY.into(),
        modules: vec![kerf_model::Module { bytes: module.bytes(), spans }],
        passes: vec![pass.clone(), pass],
        buffers: Vec::new(),
        constants: Vec::new(),
        timeout_seconds: 1.0,
        question: None,
    };
    let formats = [Format::Spvasm, Format::Wgsl, Format::Hlsl, Format::Cuda];
    let listings: Vec<Listing> = list_spirv(&job, &formats).into_iter().map(Result::unwrap).collect();
    assert_eq!(
        ["%start = OpFunction %void None %fn_void", "OpReturn"].map(|part| origin(&listings[0], part)),
        [12, 15]
    );
    assert!(!["OpLine", "OpSource", "OpString"].iter().any(|it| listings[0].text.contains(it)));
    for (listing, part) in listings[1..].iter().zip(["@workgroup_size(2", "[numthreads(2", "__launch_bounds__(2)"]) {
        assert_eq!((listing.text.matches(part).count(), listing.lines.len()), (1, 0), "{}", listing.text);
    }
    job.language = Language::Spirv;
    assert!(matches!(list_spirv(&job, &formats[..2])[..], [Ok(_), Err(EmitError::Unsupported(_))]));
}

#[test]
fn an_empty_entry_is_the_only_one_for_compute() {
    let formats = Format::ALL.into_iter().filter(|&format| format.is_of_one_entry() && format != Format::Spirv);
    let main = "@compute @workgroup_size(1) fn main() {}\n@fragment fn paint() {}\n";
    let two = format!("{main}@compute @workgroup_size(2) fn other() {{}}");
    for format in formats {
        let text = |source: &str, entry: &str| {
            let emission = Emission { entry: entry.into(), ..emission(source, format) };
            list(&emission, &[format]).remove(0).ok().map(|listing| listing.text)
        };
        assert_eq!(text(main, "").unwrap(), text(main, "main").unwrap());
        assert_eq!([text(&two, ""), text(main, "paint"), text(main, "absent")], [None, None, None], "{format:?}");
    }
}

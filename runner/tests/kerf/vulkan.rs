//! SPIR-V for Vulkan on the drivers themselves, and through naga on everything else.

use crate::client::{Served, job};
use crate::sandbox::need_sandbox;
use crate::support::*;
use kerf_model::Status;
use kerf_protocol::Reply;
use libtest_mimic::Trial;
use serde_json::Value;

pub fn tests() -> Vec<Trial> {
    trials![
        a_module_goes_to_the_driver_without_naga,
        other_targets_get_nagas_wgsl_or_say_what_it_cannot_read,
        a_feature_is_turned_on_where_it_is_and_named_where_it_is_not,
        a_limit_of_the_device_is_unsupported,
        a_module_that_the_validator_refuses_blames_no_driver,
        a_write_past_a_buffer_is_caught,
        an_endless_module_times_out,
        each_driver_tells_its_subgroup_size_and_takes_only_its_own,
        glslang_gives_the_line_of_an_error_and_is_asked_for_when_missing,
        a_diagnostic_in_a_binary_module_shows_its_instruction,
        emit_gives_the_modules_own_bytes_or_nagas_translation,
        a_runner_takes_spirv_only_confined,
    ]
}

const DRIVERS: [&str; 2] = [LAVAPIPE, SWIFTSHADER];
const PRODUCT: &str = "cases/vulkan-only/wide_product.spvasm";

/// With one output of four words.
fn glsl(head: &str, body: &str) -> String {
    format!(
        "#version 450
{head}
// kerf: language glsl
// kerf: buffer 0:0 u32 = 1 2 3 4
layout(local_size_x = 1) in;
layout(binding = 0) buffer Out {{ uint o[]; }};
void main() {{ {body} }}"
    )
}

fn product() -> String {
    format!("; kerf: language spirv\n{}", std::fs::read_to_string(project(PRODUCT)).unwrap())
}

fn text<'a>(result: &'a Value, target: usize, field: &str) -> &'a str {
    result["targets"][target][field].as_str().unwrap_or_else(|| panic!("no {field} in {result}"))
}

#[track_caller]
fn expect_unsupported(case: &str, target: &str, cause: &str) {
    let result = expect_verdict(case, &[target], "inconclusive");
    assert_eq!(text(&result, 0, "status"), "unsupported");
    assert_contains(text(&result, 0, "message"), cause);
}

fn a_module_goes_to_the_driver_without_naga() -> Skippable {
    need(&DRIVERS)?;
    let result = expect_file(PRODUCT, &DRIVERS, "agree");
    assert!(text(&result, 0, "route").starts_with("spirv > lavapipe"), "{result}");
    assert_eq!(text(&result, 1, "route"), "spirv > SwiftShader");
    Ok(())
}

fn other_targets_get_nagas_wgsl_or_say_what_it_cannot_read() -> Skippable {
    need(&["opencl:pocl"])?;
    need_glslang()?;
    let result =
        expect_verdict(&glsl("// kerf: expect 0:0 u32 = 12", "o[0] = o[2] * o[3];"), &["opencl:pocl"], "agree");
    assert_contains(text(&result, 0, "route"), "spirv > naga 31 > wgsl > ");
    let sized_by_a_constant = product()
        .replace("OpExecutionMode %main LocalSize 1 1 1", "OpDecorate %size BuiltIn WorkgroupSize")
        .replace(
            "%data = OpV",
            "%three = OpTypeVector %uint 3 %size = OpSpecConstantComposite %three %one %one %one %data = OpV",
        )
        .replace("OpName %data \"data\"", "")
        .replace("OpUMulExtended", "OpCompositeConstruct")
        .replace("0xfffffffd 2", "0xffffffff 3");
    expect_verdict(&sized_by_a_constant, &["opencl:pocl"], "agree");
    expect_unsupported(&product(), "opencl:pocl", "naga 31 cannot read the module");
    Ok(())
}

fn a_feature_is_turned_on_where_it_is_and_named_where_it_is_not() -> Skippable {
    need(&DRIVERS)?;
    need_glslang()?;
    for (body, expected, feature) in [
        ("o[0] = uint((uint64_t(o[2]) << 31) >> 30);", 6, "shaderInt64"),
        ("o[0] = uint(uint8_t(o[2]) * uint8_t(100));", 44, "shaderInt8"),
        ("o[0] = uint(uint16_t(o[2]) * uint16_t(30000));", 24464, "shaderInt16"),
        ("o[0] = uint(float16_t(o[2]) * float16_t(0.5) * float16_t(o[3]));", 6, "shaderFloat16"),
        ("o[0] = uint(double(o[2]) + 16777216.0lf);", 16_777_219, "shaderFloat64"),
    ] {
        let extension = "#extension GL_EXT_shader_explicit_arithmetic_types : require";
        let case = glsl(&format!("{extension}\n// kerf: expect 0:0 u32 = {expected}"), body);
        expect_verdict(&case, &["ref", LAVAPIPE], "agree");
        expect_unsupported(&case, SWIFTSHADER, &format!("the device lacks {feature}"));
    }
    Ok(())
}

fn a_limit_of_the_device_is_unsupported() -> Skippable {
    need(&[SWIFTSHADER])?;
    need_glslang()?;
    for (case, cause) in [
        (glsl("", "o[0] = 7u;").replace("x = 1", "x = 32, local_size_y = 32"), "1024 invocations in a workgroup"),
        (glsl("shared uint big[30000];", "big[o[1]] = 7u; o[0] = big[2];"), "120000 bytes of workgroup memory"),
        (glsl("layout(set = 40, binding = 0) uniform Far { uint far; };", "o[0] = far;"), "41 descriptor sets"),
        (glsl("layout(push_constant) uniform P { uint p[200]; };", "o[0] = p[199];"), "800 bytes of push constants"),
    ] {
        expect_unsupported(&case, SWIFTSHADER, cause);
    }
    Ok(())
}

fn a_module_that_the_validator_refuses_blames_no_driver() -> Skippable {
    need(&[LAVAPIPE])?;
    which::which("spirv-val").map_err(|_| "spirv-val is not installed")?;
    let unaligned = product().replace("Offset 4", "Offset 6").replace("kerf: buffer", "").replace("kerf: expect", "");
    expect_unsupported(&unaligned, LAVAPIPE, "spirv-val refuses the module");
    Ok(())
}

fn a_write_past_a_buffer_is_caught() -> Skippable {
    need(&[SWIFTSHADER])?;
    need_glslang()?;
    let result = expect_verdict(&glsl("", "o[o[3] + 1u] = 7u;"), &[SWIFTSHADER], "mismatch");
    assert_eq!(result["targets"][0]["overruns"].as_array().map(Vec::len), Some(1), "{result}");
    Ok(())
}

fn an_endless_module_times_out() -> Skippable {
    need(&[SWIFTSHADER])?;
    need_glslang()?;
    let endless = glsl("// kerf: timeout 2", "while (o[1] != 0u) o[0] = o[0] * 3u + 1u;");
    assert_eq!(text(&expect_verdict(&endless, &[SWIFTSHADER], "timeout"), 0, "stage"), "run");
    Ok(())
}

fn each_driver_tells_its_subgroup_size_and_takes_only_its_own() -> Skippable {
    need(&ALL)?;
    let wgsl = "enable subgroups;
// kerf: buffer out u32 = 0*16
@group(0) @binding(0) var<storage, read_write> out: array<u32>;
@compute @workgroup_size(16) fn main(@builtin(local_invocation_index) lane: u32) { out[lane] = subgroupAdd(1u); }";
    let served = Served::start(&[]);
    let mut client = served.connect();
    for driver in DRIVERS {
        let outcome = client.run(driver, &job(wgsl)).outcome;
        let size = u32::from(outcome.buffers[0].bytes[0]);
        assert!(outcome.subgroup_sizes.contains(&size), "{driver}: {outcome:?}");
        let told = client.run(&format!("{driver},subgroup={size}"), &job(wgsl)).outcome;
        assert_eq!((told.buffers, told.subgroup_sizes), (outcome.buffers, vec![size]), "{:?}", told.message);
        expect_unsupported(wgsl, &format!("{driver},subgroup=128"), "subgroup");
    }
    expect_verdict(wgsl, &ALL, "agree");
    Ok(())
}

fn glslang_gives_the_line_of_an_error_and_is_asked_for_when_missing() -> Skippable {
    let missing = finish(run_command(&["ref"]).env("PATH", "/nonexistent"), &glsl("", "o[0] = 7u;"));
    assert_contains(missing.stderr + &missing.stdout, "glslang-tools");
    need_glslang()?;
    let refused = finish(&mut run_command(&["ref"]), &glsl("", "o[0] = nowhere;"));
    assert_eq!(refused.code, 2);
    assert_contains(&refused.stderr, "<stdin>:7:");
    assert_contains(&refused.stderr, "undeclared identifier");
    Ok(())
}

fn a_diagnostic_in_a_binary_module_shows_its_instruction() -> Skippable {
    let emit = &mut command(&["emit", "-", "--to", "spirv", "--target", "vulkan,unchecked"]);
    let file = tempfile::NamedTempFile::with_suffix(".spv").unwrap();
    std::fs::write(&file, finish(emit, &kernel("", "out[0] = out[out[1]];")).bytes).unwrap();
    let run = ["run", file.path().to_str().unwrap(), "-t", "ref", "--set", "buffer 0:0 u32 = 0 99"];
    let shown = kerf(&run);
    assert_contains(shown.stdout + &shown.stderr, " = Op");
    let result = check_verdict(kerf(&[&run[..], &["--json"]].concat()), "undefined");
    assert!(result["diagnostics"][0]["line"].as_u64() > Some(10), "{result}");
    Ok(())
}

fn emit_gives_the_modules_own_bytes_or_nagas_translation() -> Skippable {
    need_glslang()?;
    let emit = |file: &str, format| kerf(&["emit", file, "--to", format]);
    let folder = tempfile::tempdir().unwrap();
    let save = |name, bytes: &[u8]| {
        let path = folder.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        path.display().to_string()
    };
    let binary = emit(&save("k.comp", glsl("", "o[0] = o[1] + 5u;").as_bytes()), "spirv").bytes;
    let spv = save("k.spv", &binary);
    assert_eq!(emit(&spv, "spirv").bytes, binary);
    assert_eq!(emit(&save("k.spvasm", &emit(&spv, "spvasm").bytes), "spirv").bytes, binary);
    for (format, part) in [("wgsl", "@compute"), ("msl", "kernel void"), ("cuda", "__global__")] {
        assert_contains(emit(&spv, format).stdout, part);
    }
    let script = project("public/examples/two_pipelines.amber").display().to_string();
    assert_eq!(emit(&script, "wgsl").stdout.matches("@compute").count(), 2);
    assert_contains(emit(&script, "spirv").stderr, "the script has 2 shaders");
    let unread = emit(project(PRODUCT).to_str().unwrap(), "wgsl");
    assert_eq!(unread.code, 3);
    assert_contains(unread.stderr, "naga 31 cannot read the module");
    Ok(())
}

fn a_runner_takes_spirv_only_confined() -> Skippable {
    need(&[LAVAPIPE])?;
    let unconfined = Served::start_with(&[], &[("PATH", "/nonexistent")]);
    let mut client = unconfined.connect();
    client.start(0, LAVAPIPE, &job(&product()));
    assert!(matches!(client.reply(), Reply::Rejected { message, .. } if message.contains("cannot confine")));
    need_sandbox()?;
    let outcome = Served::start(&[]).connect().run(LAVAPIPE, &job(&product())).outcome;
    assert_eq!(outcome.status, Status::Ran, "{:?}", outcome.message);
    assert_eq!(outcome.buffers[0].bytes, [0xfd, 0xff, 0xff, 0xff, 2, 0, 0, 0]);
    Ok(())
}

//! What targets do with kernels that are unusual for them.

use crate::support::*;
use libtest_mimic::Trial;

pub fn tests() -> Vec<Trial> {
    trials![
        a_bare_kernel_runs_on_everything_here,
        a_missing_feature_or_limit_is_unsupported,
        groups_with_gaps_immediates_and_unused_buffers_are_bound,
        a_missing_target_says_how_to_get_it,
        clang_without_hiprtc_says_what_it_reads,
        a_broken_driver_harms_no_other,
        one_device_under_two_names_does_not_confirm_itself,
        an_endless_kernel_is_inconclusive_with_ref_and_a_timeout_without,
        a_float_difference_is_judged_by_ref_or_a_tolerance,
        a_write_out_of_bounds_is_the_kernels_fault,
        options_are_recorded_in_the_route,
    ]
}

fn a_bare_kernel_runs_on_everything_here() -> Skippable {
    need(&ALL)?;
    let result = expect_verdict(&case("bare/beside_graphics.wgsl"), &[], "agree");
    for id in ALL {
        assert!(
            result["targets"].as_array().unwrap().iter().any(|target| target["id"] == id && target["status"] == "ran")
        );
    }
    assert_eq!(result["compared_bytes"], 2048);
    Ok(())
}

fn a_missing_feature_or_limit_is_unsupported() -> Skippable {
    need(&ALL)?;
    for text in [
        kernel("enable f16;", "out[0] = u32(f16(out[1]));"),
        kernel("", "var wide: u64; out[0] = u32(wide);"),
        kernel("", "out[0] = 7u;").replace("size(1)", "size(32, 32, 2)"),
        kernel("", "out[0] = 7u;").replace("group(0)", "group(99)"),
        kernel("var<workgroup> big: array<u32, 30000>;", "out[0] = big[out[1]];"),
        kernel("@group(0) @binding(1) var<uniform> big: array<vec4u, 30000>;", "out[0] = big[out[1]].x;"),
    ] {
        assert_eq!(
            expect_verdict(&text, &[SWIFTSHADER], "inconclusive")["targets"][0]["status"],
            "unsupported",
            "{text}"
        );
    }
    // Unless it was asked for, a target may drop out.
    expect_verdict(&kernel("enable f16;", "out[0] = u32(f16(out[1]));"), &[], "agree");
    let filtered = kernel(
        "@group(0) @binding(1) var image: texture_2d<f32>; @group(0) @binding(2) var smoothly: sampler;",
        "out[0] = u32(textureSampleLevel(image, smoothly, vec2(0.5), 0.0).x);",
    );
    assert_contains(
        expect_verdict(&filtered, &ALL, "inconclusive")["reason"].as_str().unwrap(),
        "filtering is unsupported",
    );
    Ok(())
}

fn groups_with_gaps_immediates_and_unused_buffers_are_bound() -> Skippable {
    need(&ALL)?;
    let declarations = "// kerf: buffer far = 20
// kerf: buffer pushed = 300
// kerf: buffer unused = 5
// kerf: expect out u32 = 320
@group(2) @binding(9) var<uniform> far: u32;
@group(1) @binding(0) var<storage, read_write> unused: u32;
var<immediate> pushed: u32;";
    expect_verdict(&kernel(declarations, "out[0] = far + pushed;"), &ALL, "agree");
    Ok(())
}

fn a_missing_target_says_how_to_get_it() -> Skippable {
    let text = kernel("", "out[0] = 7u;");
    let finished = finish(run_command(&["ref", LAVAPIPE, "webgpu"]).env("KERF_VULKAN_DRIVERS", ""), &text);
    assert_eq!(finished.code, 3);
    assert_contains(&finished.stdout, "mesa-vulkan-drivers");
    assert_contains(&finished.stdout, "kerf serve");
    assert_contains(finish(command(&["targets"]).env("KERF_VULKAN_DRIVERS", ""), "").stdout, "chromium-common");
    Ok(())
}

fn clang_without_hiprtc_says_what_it_reads() -> Skippable {
    need_llvm()?;
    let none = tempfile::tempdir().unwrap();
    let listed = finish(command(&["targets", "hip:gfx942"]).env("KERF_TOOLCHAINS", none.path()), "").stdout;
    if listed.contains("hiprtc") {
        return Err("the system has a hiprtc".into());
    }
    assert_contains(listed, "any gfx architecture, from LLVM IR only");
    Ok(())
}

fn a_broken_driver_harms_no_other() -> Skippable {
    need(&ALL)?;
    let folder = tempfile::tempdir().unwrap();
    let manifest =
        r#"{"file_format_version": "1.0.0", "ICD": {"library_path": "./broken.json", "api_version": "1.3.0"}}"#;
    std::fs::write(folder.path().join("broken.json"), manifest).unwrap();
    assert_eq!(finish(run_command(&ALL).env("VK_ICD_FILENAMES", folder.path()), &kernel("", "out[0] = 7u;")).code, 0);
    Ok(())
}

fn one_device_under_two_names_does_not_confirm_itself() -> Skippable {
    need(&[SWIFTSHADER])?;
    expect_verdict(&kernel("", "out[0] = 7u;"), &[SWIFTSHADER, "vulkan:swift"], "inconclusive");
    Ok(())
}

fn an_endless_kernel_is_inconclusive_with_ref_and_a_timeout_without() -> Skippable {
    need(&[SWIFTSHADER])?;
    let endless = kernel("// kerf: timeout 2", ENDLESS);
    expect_verdict(&endless, &["ref", SWIFTSHADER], "inconclusive");
    assert_eq!(expect_verdict(&endless, &[SWIFTSHADER], "timeout")["targets"][0]["stage"], "run");
    Ok(())
}

fn a_float_difference_is_judged_by_ref_or_a_tolerance() -> Skippable {
    need(&ALL)?;
    let text = std::fs::read_to_string(project("public/examples/legal_floats.wgsl")).unwrap();
    assert_eq!(expect_verdict(&text, &ALL, "agree")["bounded_bytes"], 64);
    assert_ne!(expect_verdict(&text, &[LAVAPIPE, SWIFTSHADER], "inconclusive")["open_bytes"], 0);
    expect_verdict(&format!("// kerf: tolerance wave 0.0005\n{text}"), &ALL, "agree");
    expect_verdict(&format!("// kerf: tolerance wave 0ulp\n{text}"), &ALL, "mismatch");
    Ok(())
}

fn a_write_out_of_bounds_is_the_kernels_fault() -> Skippable {
    assert_eq!(expect_verdict(&kernel("", "out[out[3]] = 7u;"), &["ref"], "undefined")["diagnostics"][0]["line"], 4);
    Ok(())
}

fn options_are_recorded_in_the_route() -> Skippable {
    need(&ALL)?;
    let text = kernel("// kerf: repeat 3", "out[0] = 7u;");
    let result = expect_verdict(&text, &[LAVAPIPE, "vulkan:lavapipe,unchecked,nozero"], "agree");
    assert_contains(result["targets"][1]["route"].as_str().unwrap(), "(unchecked, nozero)");
    assert_eq!(result["repeats"], serde_json::json!({"seen": 3, "of": 3}));
    Ok(())
}

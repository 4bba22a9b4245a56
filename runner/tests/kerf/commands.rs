//! The command line's output, files and exit codes.

use crate::support::*;
use libtest_mimic::Trial;
use std::fs;

pub fn tests() -> Vec<Trial> {
    trials![
        the_terminal_shows_the_first_differences,
        json_keeps_every_field_of_version_1,
        a_malformed_case_gets_file_line_and_cause,
        input_past_a_limit_is_refused,
        text_from_a_kernel_cannot_steer_the_terminal,
        saved_buffers_can_be_read_back_and_nothing_is_overwritten,
        init_prints_the_case_or_writes_it_in_place,
        emit_prints_each_of_nagas_outputs,
        emit_reports_a_panic_in_naga,
        no_output_replaces_its_case,
    ]
}

const WRONG_EXPECT: &str = "// kerf: buffer cells = 1 2.0  3 4.0
// kerf: expect cells = 1 2.0  3 4.5
struct Cell { id: i32, mass: f32 }
@group(0) @binding(0) var<storage, read_write> cells: array<Cell>;
@compute @workgroup_size(1) fn main() { cells[1].mass = -1.5; }";

fn the_terminal_shows_the_first_differences() -> Skippable {
    let finished = finish(&mut run_command(&["ref"]), WRONG_EXPECT);
    let expected = "<stdin>: mismatch
  the expect differs from ref in 1 of 4 values
  suspect: the expect

  ref  ran  wgsl > ref

  cells          type  expect              ref
  cells[1].mass  f32   4.5 (0x40900000) !  -1.5 (0xbfc00000)
";
    assert_eq!((finished.stdout.as_str(), finished.code), (expected, 1));
    Ok(())
}

fn json_keeps_every_field_of_version_1() -> Skippable {
    let golden = serde_json::from_str(include_str!("../golden/v1.result.json")).unwrap();
    assert_has_all_of(&expect_verdict(WRONG_EXPECT, &["ref"], "mismatch"), &golden);
    Ok(())
}

fn a_malformed_case_gets_file_line_and_cause() -> Skippable {
    let folder = tempfile::tempdir().unwrap();
    for (text, place, cause) in [
        (kernel("\n// kerf: dispach 2", ""), "bad.wgsl:2:", "did you mean `dispatch`"),
        (kernel("", "out[0] = nowhere;"), "bad.wgsl:4:", "nowhere"),
        (kernel("", "out[0] = ;").replace('\n', "\r\n"), "bad.wgsl:4:", "`;`"),
        (String::new(), "bad.wgsl", "no `@compute` entry point"),
    ] {
        fs::write(folder.path().join("bad.wgsl"), text).unwrap();
        let finished = finish(command(&["run", "bad.wgsl"]).current_dir(&folder), "");
        assert_eq!((finished.code, finished.stdout.as_str()), (2, ""));
        assert_contains(&finished.stderr, place);
        assert_contains(&finished.stderr, cause);
    }
    for (arguments, cause) in [
        (&["run", "no-such.wgsl"][..], "cannot read no-such.wgsl"),
        (&["run", "-", "--target", "vulcan"], "no kind `vulcan`"),
        (&["run", "-", "--set", "dispatch x"], "--set 'dispatch x'"),
    ] {
        let finished = finish(&mut command(arguments), &kernel("", ""));
        assert_eq!(finished.code, 2);
        assert_contains(finished.stderr, cause);
    }
    assert_eq!(finish(run_command(&["ref"]).arg("--json"), "\n// kerf: repeat").json()["error"]["line"], 2);
    Ok(())
}

fn input_past_a_limit_is_refused() -> Skippable {
    for text in [
        " ".repeat(5 << 20),
        kernel("", &format!("out[0] = {}1u{};", "(".repeat(100_000), ")".repeat(100_000))),
        kernel("// kerf: buffer out u32 = 0*1000000000", ""),
        kernel("// kerf: dispatch 65535 65535", ""),
    ] {
        let finished = finish(&mut run_command(&[]), &text);
        assert_eq!(finished.code, 2);
        assert_contains(&finished.stderr, "limit");
        assert!(finished.stderr.len() < 1000);
    }
    Ok(())
}

fn text_from_a_kernel_cannot_steer_the_terminal() -> Skippable {
    let finished =
        finish(run_command(&["ref"]).env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR"), "// kerf: \x1b]0;title\x07");
    assert!(finished.stderr.contains("title") && !finished.stderr.contains("\x1b]"), "{:?}", finished.stderr);
    Ok(())
}

fn saved_buffers_can_be_read_back_and_nothing_is_overwritten() -> Skippable {
    let folder = tempfile::tempdir().unwrap();
    for value in ["7u", "8u"] {
        finish(run_command(&["ref"]).arg("--save").arg(folder.path()), &kernel("", &format!("out[0] = {value};")));
    }
    assert_eq!(fs::read(folder.path().join("stdin-2/ref/out.bin")).unwrap()[0], 8);
    let path = folder.path().join("again.wgsl");
    fs::write(&path, kernel("// kerf: expect out u32 = file(\"stdin/ref/out.bin\")", "out[0] = 7u;")).unwrap();
    assert_eq!(kerf(&["run", path.to_str().unwrap(), "--target", "ref", "--json"]).json()["compared_bytes"], 16);
    Ok(())
}

fn init_prints_the_case_or_writes_it_in_place() -> Skippable {
    let (folder, bare) = (tempfile::tempdir().unwrap(), case("bare/beside_graphics.wgsl"));
    let path = folder.path().join("bare.wgsl");
    fs::write(&path, &bare).unwrap();
    let printed = kerf(&["init", path.to_str().unwrap()]).stdout;
    assert_contains(&printed, "// kerf: buffer left i32 = random(256, 1, 1..256)\n");
    assert_eq!(fs::read_to_string(&path).unwrap(), bare);
    assert_eq!(kerf(&["init", "--write", path.to_str().unwrap()]).code, 0);
    assert_eq!(fs::read_to_string(&path).unwrap(), printed);
    Ok(())
}

fn emit_prints_each_of_nagas_outputs() -> Skippable {
    let text = case("semantics/struct_matrix_half.wgsl");
    let emit = |arguments: &[&str]| finish(command(&["emit", "-"]).args(arguments), &text);
    for (format, part) in [
        ("wgsl", "override gain"),
        ("ir", "@Compute @workgroup_size(4, 1, 1)"),
        ("spvasm", "OpEntryPoint GLCompute"),
        ("msl", "[[buffer(1)]]"),
        ("hlsl", "[numthreads(4, 1, 1)]"),
        ("glsl", "local_size_x = 4"),
    ] {
        let finished = emit(&["--to", format]);
        assert_contains(finished.stdout + &finished.stderr, part);
    }
    let (checked, unchecked) =
        (emit(&["--to", "spirv"]).bytes, emit(&["--to", "spirv", "--target", "vulkan,unchecked"]).bytes);
    assert_eq!(checked[..4], 0x0723_0203_u32.to_le_bytes());
    assert!(unchecked.len() < checked.len());
    Ok(())
}

fn no_output_replaces_its_case() -> Skippable {
    let folder = tempfile::tempdir().unwrap();
    let (path, text) = (folder.path().join("k.wgsl"), kernel("", "out[0] = 5u;"));
    std::fs::write(&path, &text).unwrap();
    for arguments in [&["emit", "--to", "msl"][..], &["link"], &["reduce"]] {
        let finished = finish(command(arguments).args(["k.wgsl", "-o", "./k.wgsl"]).current_dir(&folder), "");
        assert_contains(finished.stderr, "would replace the case");
        assert_eq!((finished.code, std::fs::read_to_string(&path).unwrap()), (2, text.clone()));
    }
    Ok(())
}

fn emit_reports_a_panic_in_naga() -> Skippable {
    let finished = finish(&mut command(&["emit", "-", "--to", "spvasm"]), &case("live-bugs/pointer_to_element.wgsl"));
    assert_eq!(finished.code, 1);
    assert_contains(finished.stderr, "crash in naga 31: panicked at naga-31");
    Ok(())
}

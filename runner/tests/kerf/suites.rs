//! `kerf run` over a folder: the table, expected failures and JUnit XML.

use crate::support::*;
use libtest_mimic::Trial;
use serde_json::Value;
use std::fs;
use tempfile::TempDir;

pub fn tests() -> Vec<Trial> {
    trials![
        a_folder_is_walked_in_order_and_only_cases_run,
        a_folder_without_cases_is_an_error,
        junit_keeps_the_form_of_version_1,
        junit_is_claimed_before_the_run,
        a_name_counts_by_its_device_version_and_options,
        an_expected_failure_hides_no_other,
        a_failure_that_has_gone_fails_the_suite,
        what_was_not_compared_does_not_pass,
        a_compiler_can_be_expected_to_fail,
        a_reason_has_the_cause_and_a_line_that_missed,
        ref_has_one_column_for_all_subgroup_sizes,
        a_file_alone_keeps_its_verdict,
    ]
}

fn folder_of(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join("suite").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn run(folder: &TempDir, arguments: &[&str]) -> Finished {
    finish(command(&["run"]).args(arguments).current_dir(folder), "")
}

fn junit(folder: &TempDir) -> String {
    fs::read_to_string(folder.path().join("out.xml")).unwrap()
}

fn sound(directives: &str) -> String {
    kernel(&format!("// kerf: expect out u32 = 7 2 3 4\n{directives}"), "out[0] = 7u;")
}

/// Runs the texts as one suite. It gives the exit code, and each case's grades in the order of its targets.
fn grades(texts: &[String], targets: &[&str]) -> (i32, Vec<String>) {
    let names = Vec::from_iter((0..texts.len()).map(|index| format!("{index:02}.wgsl")));
    let folder = folder_of(&Vec::from_iter(names.iter().zip(texts).map(|(name, text)| (&**name, &**text))));
    let options = targets.iter().flat_map(|target| ["--target", target]);
    let finished = run(&folder, &Vec::from_iter(["suite", "--json"].into_iter().chain(options)));
    (finished.code, finished.stdout.lines().map(grades_in).collect())
}

fn grades_in(line: &str) -> String {
    let result: Value = serde_json::from_str(line).unwrap();
    let grades = result["suite"]["grades"].as_array().unwrap_or_else(|| panic!("{line}"));
    Vec::from_iter(grades.iter().map(|it| it["grade"].as_str().unwrap())).join(" ")
}

#[track_caller]
fn check(targets: &[&str], code: i32, cases: &[(String, &str)]) {
    let (texts, expected): (Vec<_>, Vec<_>) = cases.iter().map(|(text, it)| (text.clone(), it.to_string())).unzip();
    assert_eq!(grades(&texts, targets), (code, expected));
}

fn with(directive: &str, path: &str) -> String {
    format!("// kerf: {directive}\n{}", case(path))
}

const LOOP_CAP: &str = "live-bugs/llvmpipe_loop_cap.wgsl";
const PANIC: &str = "live-bugs/pointer_to_element.wgsl";

fn a_folder_is_walked_in_order_and_only_cases_run() -> Skippable {
    let (good, junk) = (&*sound(""), "not a kernel");
    let folder = folder_of(&[
        ("b.WGSL", good),
        ("a/deep/z.wgsl", good),
        ("c.wgsl", good),
        ("c.md", junk),
        ("hunt.json", junk),
        ("input.bin", junk),
        ("common.cuh", junk),
        ("common.glsl", junk),
        ("._c.wgsl", junk),
        (".pending/d.wgsl", junk),
    ]);
    #[cfg(unix)]
    for (name, to) in [("a/again", ".."), ("latest", "nowhere"), (".#c.wgsl", "an editor's lock")] {
        std::os::unix::fs::symlink(to, folder.path().join("suite").join(name)).unwrap();
    }
    let finished = run(&folder, &["suite", "-t", "ref"]);
    let expected = "  case                 ref
  suite/a/deep/z.wgsl  pass
  suite/b.WGSL         pass
  suite/c.wgsl         pass

The suite passed: 3 pass
";
    assert_eq!((&*finished.stdout, &*finished.stderr, finished.code), (expected, "", 0));
    Ok(())
}

fn a_folder_without_cases_is_an_error() -> Skippable {
    let folder = folder_of(&[("notes.md", "")]);
    let finished = run(&folder, &["suite", "--junit", "out.xml"]);
    assert_eq!((finished.code, &*finished.stdout), (2, ""));
    assert_contains(finished.stderr, "suite has no case");
    assert_contains(junit(&folder), r#"<error type="malformed" message="suite has no case"#);
    Ok(())
}

fn junit_keeps_the_form_of_version_1() -> Skippable {
    let folder = folder_of(&[
        ("a <&\"\x1b[1m\n.wgsl", &sound("// kerf: targets ref")),
        ("b.wgsl", &kernel("// kerf: targets ref\n// kerf: expect out u32 = 8 2 3 4", "out[0] = 7u;")),
        ("c.wgsl", "// kerf: repeat ]]>\x07\u{ffff}"),
        ("d.wgsl", &sound("// kerf: targets ref webgpu")),
        ("e.wgsl", &kernel("// kerf: targets ref", "")),
    ]);
    let finished = run(&folder, &["suite", "--junit", "out.xml"]);
    assert_eq!(finished.code, 2);
    assert_contains(&finished.stdout, "\n  suite/a <&\"\\u{1b}[1m\\n.wgsl  pass ");
    assert_contains(&finished.stdout, "suite/b.wgsl: mismatch\n");
    let written = junit(&folder);
    let mut pieces = written.split(" time=\"");
    let first = pieces.next().unwrap().to_owned();
    let timeless = pieces.fold(first, |text, piece| text + " time=\"0\"" + piece.split_once('"').unwrap().1);
    assert_eq!(timeless, include_str!("../golden/v1.junit.xml"));
    Ok(())
}

fn junit_is_claimed_before_the_run() -> Skippable {
    let folder = folder_of(&[("a.wgsl", &sound(""))]);
    for (path, cause) in
        [("no/out.xml", "cannot write no/out.xml"), ("suite", "cannot write suite"), ("suite/a.wgsl", "would replace")]
    {
        let finished = run(&folder, &["suite", "--json", "-t", "ref", "--junit", path]);
        assert_eq!((finished.code, &*finished.stdout), (2, ""));
        assert_contains(finished.stderr, cause);
    }
    assert_eq!(run(&folder, &["suite", "-t", "ref", "--junit", "out.xml"]).code, 0);
    // After its first case, this run waits for its standard input.
    let arguments = ["run", "suite", "-", "--json", "-t", "ref", "--junit", "out.xml"];
    let mut waiting = command(&arguments).current_dir(&folder).spawn().unwrap();
    std::io::Read::read_exact(waiting.stdout.as_mut().unwrap(), &mut [0]).unwrap();
    waiting.kill().and_then(|()| waiting.wait()).unwrap();
    assert_contains(junit(&folder), r#"<error type="missing" message="the run did not finish""#);
    Ok(())
}

fn a_name_counts_by_its_device_version_and_options() -> Skippable {
    need_version(LAVAPIPE, "lavapipe 22.3")?;
    let on = |name: &str, grades| (with(&format!("xfail {name}"), LOOP_CAP), grades);
    let same = [LAVAPIPE, "vulkan:LLVMpipe mismatch", "vulkan,toolchain=22.3", "vulkan,nozero", "cuda *"];
    check(&["ref", "vulkan:lava,nozero"], 0, &same.map(|name| on(name, "pass xfail")));
    let others = [SWIFTSHADER, "vulkan crash", "vulkan,toolchain=22.30", "vulkan,unchecked", "vulkan@lab", "opencl"];
    check(&["ref", "vulkan:lava,nozero"], 1, &others.map(|name| on(name, "pass mismatch")));
    Ok(())
}

fn an_expected_failure_hides_no_other() -> Skippable {
    need(&ALL)?;
    let crash = |more: &str| with(&format!("xfail vulkan crash\n{more}"), PANIC);
    let cases = [
        (crash(""), "pass xfail xfail"),
        (with("xfail vulkan:lavapipe", PANIC), "pass xfail crash"),
        (with("xfail vulkan:lavapipe\n// kerf: repeat 2", "live-bugs/const_zero_compose.wgsl"), "pass xfail mismatch"),
        (crash("// kerf: dispatch 2").replace("= bins[0]", "+= bins[0]"), "skip xfail xfail undefined"),
    ];
    check(&ALL, 1, &cases);
    check(&["ref", LAVAPIPE, "webgpu"], 3, &[(crash(""), "pass xfail missing")]);
    Ok(())
}

fn a_failure_that_has_gone_fails_the_suite() -> Skippable {
    need(&ALL)?;
    let cases = [
        (sound("// kerf: xfail vulkan:lavapipe"), "pass xpass pass"),
        (kernel("// kerf: xfail vulkan:swiftshader crash", ""), "inconclusive inconclusive xpass"),
        (sound("// kerf: xfail cuda"), "pass pass pass"),
    ];
    check(&ALL, 1, &cases);
    Ok(())
}

fn what_was_not_compared_does_not_pass() -> Skippable {
    need(&ALL)?;
    let halves = "f16/arithmetic.wgsl";
    check(&ALL, 3, &[(case(halves), "pass pass inconclusive")]);
    let cases = [
        (with("xfail vulkan:swiftshader unsupported", halves), "pass pass xfail"),
        ("// kerf: language opencl\nkernel void k(global int *out) { out[0] = 1; }".into(), "skip skip skip"),
    ];
    check(&ALL, 0, &cases);
    assert_eq!(grades(&[cases[1].0.clone()], &ALL).0, 3);
    let absent = (sound("// kerf: xfail vulkan"), "pass missing");
    check(&["ref", "vulkan:no-such-gpu"], 3, &[absent]);
    Ok(())
}

fn a_compiler_can_be_expected_to_fail() -> Skippable {
    let text = |xfail: &str| format!("// kerf: xfail {xfail}\nkernel void k(global int *out) {{ out[0] = 1; }}");
    let folder = folder_of(&[("a.cl", &text("ocloc:DG2 crash")), ("b.cl", &text("ocloc:tgllp crash"))]);
    plant_ocloc(folder.path(), "kill -SEGV $$");
    let mut planted = command(&["run", "suite", "--json", "-t", "ocloc:dg2"]);
    let finished = finish(planted.current_dir(&folder).env("KERF_TOOLCHAINS", folder.path()), "");
    assert_eq!(Vec::from_iter(finished.stdout.lines().map(grades_in)), ["xfail", "crash"]);
    assert_eq!(finished.code, 1);
    Ok(())
}

fn a_reason_has_the_cause_and_a_line_that_missed() -> Skippable {
    need(&[LAVAPIPE])?;
    let text = case("found/naga_let_as_constant.wgsl").replace("xfail vulkan", "xfail vulkan:lavapie");
    let result = run(&folder_of(&[("a.wgsl", &text)]), &["suite", "--json", "-t", LAVAPIPE]).json();
    let reason = result["suite"]["grades"][0]["reason"].as_str().unwrap();
    assert!(reason.starts_with("Shift amount exceeds") && reason.ends_with("is not about this target"), "{reason}");
    assert_contains(reason, "`xfail vulkan:lavapie");
    Ok(())
}

fn ref_has_one_column_for_all_subgroup_sizes() -> Skippable {
    need(&ALL)?;
    let sum = || kernel("", "out[0] = subgroupAdd(7u);");
    check(&ALL, 0, &[(sum(), "pass pass pass")]);
    check(&["ref", "ref,subgroup=4", SWIFTSHADER], 0, &[(sum(), "pass pass pass")]);
    Ok(())
}

fn a_file_alone_keeps_its_verdict() -> Skippable {
    need(&[LAVAPIPE])?;
    let folder = folder_of(&[("a.wgsl", &case(PANIC))]);
    let arguments = ["suite/a.wgsl", "-t", LAVAPIPE, "--set", "xfail vulkan // known", "--json"];
    let alone = run(&folder, &arguments);
    assert_contains(&alone.stderr, "`xfail` counts only in a suite");
    assert_eq!(check_verdict(alone, "crash").get("suite"), None);
    let graded = run(&folder, &[&arguments[..], &["--junit", "out.xml"]].concat());
    assert_eq!((graded.code, &graded.json()["suite"]["ok"]), (0, &true.into()));
    assert_contains(junit(&folder), r#"<skipped type="xfail" message="crash, as expected: known"/>"#);
    Ok(())
}

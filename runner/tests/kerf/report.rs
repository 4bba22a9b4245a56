//! `kerf report`: the issue, its failure rate, and the files that it leaves alone.

use crate::support::*;
use libtest_mimic::Trial;

pub fn tests() -> Vec<Trial> {
    trials![
        an_issue_has_what_a_maintainer_needs_and_its_command_works,
        its_link_opens_the_case_and_needs_trust,
        ref_is_asked_although_it_is_not_named,
        what_is_no_finding_is_said_plainly,
        the_rate_counts_fresh_runs_and_the_reproducer_tries_often_enough,
        a_hang_is_tried_only_three_times,
        no_file_is_replaced,
        a_form_that_cannot_show_the_bug_is_refused,
    ]
}

fn report(text: &str, arguments: &[&str]) -> Finished {
    finish(command(&["report", "-"]).args(arguments), text)
}

/// The contents of the first code block that starts so.
fn block<'a>(markdown: &'a str, start: &str) -> &'a str {
    markdown.split_once(&format!("```{start}")).unwrap().1.split_once("\n```").unwrap().0
}

fn an_issue_has_what_a_maintainer_needs_and_its_command_works() -> Skippable {
    need(&ALL)?;
    let sets = ["--set", "buffer input u32 = 1000", "--set", "expect output u32 = 1000 1005 1035"];
    let finished =
        report(&case("live-bugs/const_zero_compose.wgsl"), &[&sets[..], &["-t", LAVAPIPE, "-t", SWIFTSHADER]].concat());
    assert_eq!(finished.code, 0, "{finished:?}");
    assert!(finished.stdout.starts_with("# naga 31: `output[0]` is 1005 instead of 1000 in a WGSL compute shader\n"));
    for part in [
        "5 of 5 runs",
        "| `output[1]` | u32 | 1005",
        "wgsl > naga 31 > spirv > SwiftShader",
        std::env::consts::ARCH,
        "None found",
    ] {
        assert_contains(&finished.stdout, part);
    }

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("case.wgsl"), block(&finished.stdout, "wgsl\n")).unwrap();
    let words: Vec<&str> = block(&finished.stdout, "sh\nkerf ").split(' ').chain(["--json"]).collect();
    let again = check_verdict(finish(command(&words).current_dir(&folder), ""), "mismatch");
    assert_eq!(
        [&again["suspect"], &again["targets"][0]["buffers"]["output"]["hex"]],
        ["naga 31", "e8030000ed0300000b040000"]
    );
    Ok(())
}

fn its_link_opens_the_case_and_needs_trust() -> Skippable {
    need(&ALL)?;
    let arguments = ["-t", LAVAPIPE, "-t", SWIFTSHADER, "--base", "https://kerf.test/page/"];
    let first = report(&case("live-bugs/const_zero_compose.wgsl"), &arguments);
    let link = first.stdout.split_once("[Open this case in kerf](").unwrap().1.split_once(')').unwrap().0;
    assert!(link.starts_with("https://kerf.test/page/#v1."), "{link}");

    let untrusted = kerf(&["report", link]);
    assert_eq!(untrusted.code, 3);
    assert_contains(&untrusted.stdout, "Nothing was decided");
    assert_contains(&untrusted.stdout, "--trust");
    assert_contains(untrusted.stderr, "add `--trust`");
    let trusted = kerf(&["report", link, "--trust"]);
    assert_eq!(trusted.stdout.split("## To reproduce").next(), first.stdout.split("## To reproduce").next());
    assert_contains(trusted.stderr, "This link points to");
    Ok(())
}

fn ref_is_asked_although_it_is_not_named() -> Skippable {
    need(&[LAVAPIPE])?;
    let racy = kernel("// kerf: dispatch 2\n// kerf: expect out u32 = 9 2 3 4", "out[0] += 1u;");
    let finished = report(&racy, &["-t", LAVAPIPE]);
    assert_eq!(finished.code, 3);
    assert!(finished.stdout.starts_with("# No finding: the kernel has undefined behaviour"), "{finished:?}");
    Ok(())
}

fn what_is_no_finding_is_said_plainly() -> Skippable {
    need(&[LAVAPIPE])?;
    let folder = tempfile::tempdir().unwrap();
    let finished = report(&kernel("", "out[0] = 7u;"), &["-t", LAVAPIPE, "--repro", folder.path().to_str().unwrap()]);
    assert_eq!((finished.code, folder.path().read_dir().unwrap().count()), (3, 0));
    assert_contains(finished.stdout, "no target at fault in 5 runs, so there is no bug to file");
    assert_contains(finished.stderr, "there is no finding to reproduce");
    assert_eq!(report("fn main( {", &["-t", "ref"]).code, 2);
    Ok(())
}

fn with_planted_ocloc(script: &str, directives: &str, arguments: &[&str]) -> (Finished, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let count = folder.path().join("count");
    plant_ocloc(folder.path(), &format!("echo >>{count:?}; run=$(wc -l <{count:?}); {script}; touch kernel.bin"));
    let mut report = command(&["report", "-", "-t", "ocloc:dg2"]);
    report.args(arguments).env("KERF_TOOLCHAINS", folder.path()).current_dir(&folder);
    (finish(&mut report, &kernel(directives, "out[0] = 7u;")), folder)
}

fn the_rate_counts_fresh_runs_and_the_reproducer_tries_often_enough() -> Skippable {
    let sometimes = "((run % 3 == 0)) && echo Stack dump: && exit 1";
    let (finished, folder) = with_planted_ocloc(sometimes, "", &["--repro", "out"]);
    assert_contains(&finished.stdout, "**Failure rate:** 1 of 5 runs");
    assert_contains(&finished.stdout, "--set 'repeat 21'");
    // Its next run is the second, which passes.
    std::fs::write(folder.path().join("count"), "\n").unwrap();
    let ran = crate::reproducers::run_as_announced(&finished, &[]);
    assert_eq!((ran.code, ran.stdout.as_str()), (1, "Stack dump:\nFAIL: the compiler crashed\n"));

    assert_contains(with_planted_ocloc(sometimes, "// kerf: repeat 9", &[]).0.stdout, "**Failure rate:** 3 of 9 runs");
    Ok(())
}

fn a_hang_is_tried_only_three_times() -> Skippable {
    let (finished, _folder) = with_planted_ocloc("sleep 600", "// kerf: timeout 2", &["--repro", "out"]);
    assert!(finished.stdout.starts_with("# ocloc 99.0: hang while compiling"), "{finished:?}");
    assert_contains(&finished.stdout, "3 of 3 runs");
    assert_contains(crate::reproducers::run_as_announced(&finished, &[]).stdout, "FAIL: no answer within 2 s");
    Ok(())
}

fn no_file_is_replaced() -> Skippable {
    need(&[LAVAPIPE])?;
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("Cargo.toml"), "mine").unwrap();
    let finished = report(&case("live-bugs/const_zero_compose.wgsl"), &["--repro", folder.path().to_str().unwrap()]);
    assert_eq!((finished.code, folder.path().read_dir().unwrap().count()), (2, 1));
    assert_eq!(std::fs::read_to_string(folder.path().join("Cargo.toml")).unwrap(), "mine");
    assert_contains(finished.stderr, "Cargo.toml is there already");
    assert!(finished.stdout.contains("instead of 100") && !finished.stdout.contains("attached"));
    Ok(())
}

fn a_form_that_cannot_show_the_bug_is_refused() -> Skippable {
    need(&ALL)?;
    let folder = tempfile::tempdir().unwrap();
    for (path, form, cause) in [
        ("live-bugs/const_zero_compose.wgsl", "command", "it only compiles"),
        ("live-bugs/const_zero_compose.wgsl", "opencl", "what naga 31, a suspect, made of the kernel"),
        ("live-bugs/shift_wide_var.wgsl", "amber", "does not show vulkan:swiftshader to be at fault"),
        ("textures/invert_unorm.wgsl", "cuda", "texture"),
        ("textures/sum_layers.wgsl", "amber", "no images with layers"),
        ("verdicts/undefined.across_workgroups.wgsl", "html", "the kernel itself is at fault"),
    ] {
        let arguments = ["-t", LAVAPIPE, "-t", SWIFTSHADER, "--as", form, "--repro", folder.path().to_str().unwrap()];
        let finished = report(&case(path), &arguments);
        assert_eq!((finished.code, folder.path().read_dir().unwrap().count()), (3, 0), "{path}: {}", finished.stderr);
        assert_contains(finished.stderr, cause);
    }
    Ok(())
}

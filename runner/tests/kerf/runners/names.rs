//! What names and patterns stand for in each command, and which runners are contacted for them.

use super::bench::*;
use crate::support::*;
use libtest_mimic::Trial;

pub fn tests() -> Vec<Trial> {
    trials![
        patterns_stand_for_the_devices_of_runners,
        a_runner_is_contacted_only_when_a_target_needs_it,
        the_runners_of_the_current_folder_need_the_users_say,
        a_link_contacts_no_runner_until_it_is_trusted,
        a_report_says_where_it_ran,
        assembly_from_a_runner_is_the_same_as_from_here,
    ]
}

fn two_runners() -> Bench {
    Bench::new(&(counted("a") + &counted("b")))
}

fn patterns_stand_for_the_devices_of_runners() -> Skippable {
    need(&ALL)?;
    let bench = two_runners();
    let result = bench.expect("small.wgsl", &["ref", "vulkan:swiftshader@*", "vulkan:Swift@A"], "agree");
    assert_eq!(ids(&result), ["ref", "vulkan:swiftshader@a", "vulkan:swiftshader@b"]);
    assert!(result["targets"][2]["route"].as_str().unwrap().ends_with(" on b"), "{result}");

    let result = bench.expect("small.wgsl", &["*@*"], "agree");
    for id in ["vulkan:lavapipe@a", "vulkan:swiftshader@a", "vulkan:lavapipe@b", "vulkan:swiftshader@b"] {
        assert!(ids(&result).contains(&id), "{result}");
    }
    assert!(ids(&result).iter().all(|id| !id.starts_with("ref")));
    assert_eq!(bench.read("started").lines().count(), 4);
    assert_contains(bench.excuse("metal@*"), "no runner has a `metal`");
    bench.assert_nothing_left();
    Ok(())
}

fn a_runner_is_contacted_only_when_a_target_needs_it() -> Skippable {
    need(&ALL)?;
    let bench = two_runners();
    let listed = bench.kerf(&["targets", "--json"]).json();
    assert!(ids(&listed).ends_with(&["*@a", "*@b"]), "{listed}");
    bench.expect("small.wgsl", &["ref", SWIFTSHADER], "agree");
    assert_eq!(bench.excuse("vulkan@c"), "there is no runner `c`; kerf.toml defines a, b");
    assert_eq!(bench.read("started"), "");

    let listed = bench.kerf(&["targets", "*@b", "--json"]).json();
    assert!(
        ids(&listed).contains(&"vulkan:lavapipe@b") && ids(&listed).iter().all(|id| id.ends_with("@b")),
        "{listed}"
    );
    bench.write("named.wgsl", &kernel("// kerf: targets ref@a vulkan:swiftshader@a", "out[0] = 7u;"));
    assert_eq!(bench.kerf(&["run", "named.wgsl", "named.wgsl"]).code, 0);
    assert_eq!(bench.read("started"), "b\na\n");
    Ok(())
}

fn the_runners_of_the_current_folder_need_the_users_say() -> Skippable {
    let bench = Bench::new("");
    bench.write("kerf.toml", &(counted("theirs") + &counted("other").replace("\"other\"", "\"mine\"")));
    for targets in ["ref@theirs", "*@*"] {
        bench.write("their.wgsl", &kernel(&format!("// kerf: targets ref {targets}"), "out[0] = 7u;"));
        let result = bench.expect("their.wgsl", &[], "inconclusive");
        assert_contains(result["targets"][1]["message"].as_str().unwrap(), "may be someone else's");
    }
    assert_eq!(bench.read("started"), "");

    let typed = finish(&mut bench.run_command("small.wgsl", &["ref", "ref@theirs"]), "");
    assert_contains(&typed.stderr, "theirs is `sh -c");
    assert_eq!(typed.json()["targets"][1]["status"], "ran");

    // Beside the user's own, they neither take a name nor answer to `*`.
    bench.configure(&counted("mine"));
    assert_eq!(ids(&bench.kerf(&["targets", "ref@*", "--json"]).json()), ["ref@mine"]);
    assert_eq!(bench.read("started"), "theirs\nmine\n");
    Ok(())
}

fn a_link_contacts_no_runner_until_it_is_trusted() -> Skippable {
    need(&ALL)?;
    let bench = two_runners();
    let link = bench.kerf(&["link", "small.wgsl", "--no-run", "-t", "ref@a", "-t", "vulkan:swiftshader@*"]).stdout;
    let result = bench.expect(link.trim(), &[], "inconclusive");
    assert_eq!(ids(&result), ["ref", "ref@a", "vulkan:swiftshader@*"]);
    assert_eq!(bench.kerf(&["emit", link.trim(), "--to", "ptx", "-t", "*@*"]).code, 3);
    assert_eq!(bench.read("started"), "");
    let trusted = finish(bench.run_command(link.trim(), &[]).arg("--trust"), "");
    assert_eq!(ids(&check_verdict(trusted, "agree")).len(), 3);
    Ok(())
}

fn a_report_says_where_it_ran() -> Skippable {
    need(&ALL)?;
    let bench = two_runners();
    bench.write("shift.wgsl", &UNDISTURBED);
    let issue = bench.kerf(&["report", "shift.wgsl", "-t", "vulkan:swiftshader@b"]);
    assert_eq!(issue.code, 0, "{issue:?}");
    assert_contains(&issue.stdout, " on b`");
    assert_contains(&issue.stdout, "on the runner b: SwiftShader");
    Ok(())
}

fn assembly_from_a_runner_is_the_same_as_from_here() -> Skippable {
    let (bench, toolchains) = (Bench::new(&counted("a")), toolchain_folder("cuda-12.9")?);
    let emit = |target| {
        let mut command = bench.command(&["emit", "small.wgsl", "--to", "ptx", "-t", target]);
        let finished = finish(command.env("CUDA_HOME", &toolchains), "");
        assert_eq!(finished.code, 0, "{finished:?}");
        finished.stdout
    };
    assert_eq!(emit("cuda:sm_90@*"), emit("cuda:sm_90"));
    assert_eq!(bench.read("started"), "a\n");
    Ok(())
}

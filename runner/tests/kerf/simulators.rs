//! Targets that `kerf.toml` defines by a driver library, with `stand_in.c` as the simulator.

use crate::launches::{KERNEL, build_stand_in};
use crate::support::*;
use libtest_mimic::Trial;
use serde_json::Value;
use std::process::Command;
use tempfile::TempDir;

pub fn tests() -> Vec<Trial> {
    trials![
        a_simulator_is_named_in_routes_and_suspects,
        a_simulator_is_listed_and_runs_only_if_named,
        one_with_only_old_functions_gets_ptx,
        a_missing_or_broken_library_says_why,
        a_confined_simulator_keeps_its_environment,
    ]
}

struct Lab(TempDir);

impl Lab {
    /// Each target is a name, a kind, and its other lines.
    fn new(targets: &[(&str, &str, &str)]) -> Result<Self, String> {
        need(&["cuda:sm_80"])?;
        need(&["hip:gfx942"])?;
        let folder = tempfile::tempdir().unwrap();
        build_stand_in(&folder.path().join("sim.so"), &[]);
        let entry = |&(name, kind, rest): &(&str, &str, &str)| {
            let driver = if rest.contains("driver =") { "" } else { "driver = 'sim.so'" };
            format!("[[target]]\nname = '{name}'\nkind = '{kind}'\n{driver}\n{rest}\n")
        };
        std::fs::write(folder.path().join("kerf.toml"), targets.iter().map(entry).collect::<String>()).unwrap();
        Ok(Self(folder))
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = command(arguments);
        command.current_dir(&self.0);
        command
    }

    #[track_caller]
    fn expect(&self, target: &str, verdict: &str) -> Value {
        let text = format!("// kerf: language {}\n// kerf: timeout 8\n{KERNEL}", target.split(':').next().unwrap());
        check_verdict(finish(&mut self.command(&["run", "-", "--json", "--target", target]), &text), verdict)
    }
}

fn a_simulator_is_named_in_routes_and_suspects() -> Skippable {
    let lab = Lab::new(&[
        ("sim", "cuda", "cubin = true"),
        ("sim", "hip", "arch = 'gfx90a'"),
        ("dying", "cuda", "environment = { STAND_IN_FAULT = 'segfault' }"),
        ("stuck", "hip", "environment = { STAND_IN_FAULT = 'hang' }"),
    ])?;
    assert_contains(
        lab.expect("cuda:sim", "agree")["targets"][0]["route"].to_string(),
        "> sm_80 > simulator sim (sim.so)",
    );
    assert_contains(
        lab.expect("hip:SIM,O1", "agree")["targets"][0]["route"].to_string(),
        "> gfx90a > simulator sim (sim.so)",
    );
    for (target, verdict, name) in
        [("cuda:dying", "crash", "simulator dying"), ("hip:stuck", "timeout", "simulator stuck")]
    {
        let result = lab.expect(target, verdict);
        assert_eq!(result["targets"][0]["stage"], "run");
        assert_contains(result["suspect"].to_string(), name);
        assert!(!result["suspect"].to_string().contains("driver"), "{result}");
    }
    Ok(())
}

fn a_simulator_is_listed_and_runs_only_if_named() -> Skippable {
    let lab = Lab::new(&[("sim", "cuda", "")])?;
    let listed = finish(&mut lab.command(&["targets", "--json"]), "").json();
    let own = listed["targets"].as_array().unwrap().iter().find(|it| it["id"] == "cuda:sim").unwrap();
    assert_eq!([&own["available"], &own["only_if_named"]], [true, true]);
    let by_default = finish(&mut lab.command(&["run", "-", "--json"]), &format!("// kerf: language cuda\n{KERNEL}"));
    assert_contains(&by_default.stdout, "NVRTC");
    assert!(!by_default.stdout.contains("simulator"), "{}", by_default.stdout);
    Ok(())
}

fn one_with_only_old_functions_gets_ptx() -> Skippable {
    let lab = Lab::new(&[("old", "cuda", "driver = 'old.so'\nenvironment = { STAND_IN_FAULT = 'only-ptx' }")])?;
    build_stand_in(&lab.0.path().join("old.so"), &["-DOLD"]);
    assert_contains(lab.expect("cuda:old", "agree")["targets"][0]["route"].to_string(), "> ptx > simulator old");
    Ok(())
}

fn a_missing_or_broken_library_says_why() -> Skippable {
    let lab = Lab::new(&[
        ("missing", "cuda", "driver = 'nowhere.so'"),
        ("text", "cuda", "driver = 'kerf.toml'"),
        ("partial", "cuda", "driver = 'partial.so'"),
        ("dying", "cuda", "environment = { STAND_IN_FAULT = 'segfault-at-start' }"),
    ])?;
    build_stand_in(&lab.0.path().join("partial.so"), &["-DcuLaunchKernel=other"]);
    let listed = finish(&mut lab.command(&["targets"]), "").stdout;
    for (name, cause) in
        [("missing", "nowhere.so"), ("text", "ELF"), ("partial", "has no `cuLaunchKernel`"), ("dying", "SIGSEGV")]
    {
        let target = lab.expect(&format!("cuda:{name}"), "inconclusive")["targets"][0].take();
        assert_eq!(target["status"], "unavailable");
        assert_contains(target["message"].as_str().unwrap(), cause);
        assert_contains(&listed, target["message"].as_str().unwrap());
    }
    lab.expect("cuda:sm_80", "compiled");
    Ok(())
}

fn a_confined_simulator_keeps_its_environment() -> Skippable {
    crate::sandbox::need_sandbox()?;
    let lab = Lab::new(&[("sim", "cuda", "environment = { STAND_IN_FAULT = 'overrun' }")])?;
    let text = format!("// kerf: language cuda\n{KERNEL}");
    let link = finish(&mut lab.command(&["link", "-", "--no-run", "--target", "cuda:sim"]), &text).stdout;
    check_verdict(finish(&mut lab.command(&["run", "--json", link.trim()]), ""), "inconclusive");
    let result = check_verdict(finish(&mut lab.command(&["run", "--json", "--trust", link.trim()]), ""), "mismatch");
    assert_contains(result["reason"].as_str().unwrap(), "cuda:sim wrote 4 bytes past the end");
    Ok(())
}

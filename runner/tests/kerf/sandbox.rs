//! What native code from a socket can reach, tried with files and listeners that the tests set up.

use crate::client::{Served, job};
use crate::support::*;
use kerf_model::Status;
use kerf_protocol::Reply;
use libtest_mimic::Trial;
use std::process::Command;

pub fn tests() -> Vec<Trial> {
    trials![
        a_file_of_the_users_cannot_be_included,
        a_worker_has_no_secret_no_network_and_bounded_memory,
        a_flag_that_is_not_on_the_list_is_rejected,
        without_confinement_only_wgsl_is_taken,
    ]
}

pub fn need_sandbox() -> Skippable {
    let tried = Command::new("bwrap").args(["--unshare-all", "--ro-bind", "/", "/", "true"]).output();
    tried.is_ok_and(|tried| tried.status.success()).then_some(()).ok_or("bubblewrap does not work here".into())
}

const OPENCL: &str =
    "// kerf: language opencl\n// kerf: buffer out u32 = 0\nkernel void k(global uint* out) { out[0] = 7; }";

fn a_file_of_the_users_cannot_be_included() -> Skippable {
    need_sandbox()?;
    need(&["opencl:pocl", "cuda:sm_80", "hip:gfx942", "ocloc:dg2"])?;
    let canary = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&canary, "#error the canary sings\n").unwrap();
    let cuda = "// kerf: buffer out u32 = 0\n__global__ void k(unsigned* out) { out[0] = 7; }";
    let served = Served::start(&[]);
    let mut client = served.connect();
    for (target, text) in [
        ("opencl:pocl", OPENCL.to_owned()),
        ("ocloc:dg2", OPENCL.to_owned()),
        ("cuda:sm_80", format!("// kerf: language cuda\n{cuda}")),
        ("hip:gfx942", format!("// kerf: language hip\n{cuda}")),
    ] {
        let mut job = job(&text);
        assert!(matches!(client.run(target, &job).outcome.status, Status::Ran | Status::Compiled), "{target}");
        job.source.insert_str(0, &format!("#include \"{}\"\n", canary.path().display()));
        let outcome = client.run(target, &job).outcome;
        assert_eq!(outcome.status, Status::CompileError, "{target}");
        assert!(!outcome.log.contains("sings"), "{target}: {}", outcome.log);
    }
    Ok(())
}

/// A planted compiler stands for any native code in a worker, and prints what it can see.
fn a_worker_has_no_secret_no_network_and_bounded_memory() -> Skippable {
    need_sandbox()?;
    let (listener, folder) = (std::net::TcpListener::bind("127.0.0.1:0").unwrap(), tempfile::tempdir().unwrap());
    let (port, outside) = (listener.local_addr().unwrap().port(), folder.path().join("written"));
    let script = format!(
        "echo secret=$KERF_TEST_SECRET.; echo memory=$(ulimit -d).; echo >{outside:?}; echo >/dev/tcp/127.0.0.1/{port} && echo connected; exit 1"
    );
    plant_ocloc(folder.path(), &script);
    let served = Served::start_with(
        &["--max-memory", "3"],
        &[("KERF_TOOLCHAINS", folder.path().to_str().unwrap()), ("KERF_TEST_SECRET", "hush")],
    );
    let log = served.connect().run("ocloc:dg2", &job(OPENCL)).outcome.log;
    assert_contains(&log, "secret=.");
    assert_contains(&log, &format!("memory={}.", 3 << 20));
    assert!(!log.contains("connected") && !outside.exists(), "{log}");
    Ok(())
}

fn rejection(served: &Served, target: &str, text: &str) -> Option<String> {
    let mut client = served.connect();
    client.start(0, target, &job(text));
    if let Reply::Rejected { message, .. } = client.reply() { Some(message) } else { None }
}

fn a_flag_that_is_not_on_the_list_is_rejected() -> Skippable {
    let (served, text) = (Served::start(&[]), kernel("", "out[0] = 7u;"));
    for flag in ["-I.", "-fplugin=x.so", "--pre-include=x", "\"-w -I.\"", "\"-DX=1 -I.\"", "\"@options\"", "-D"] {
        assert_contains(
            rejection(&served, &format!("cuda:sm_80,flag={flag}"), &text).expect(flag),
            "not on the runner's list",
        );
    }
    assert_eq!(rejection(&served, "cuda:sm_80,flag=--use_fast_math,flag=-DN=4", &text), None);
    Ok(())
}

fn without_confinement_only_wgsl_is_taken() -> Skippable {
    let served = Served::start_with(&[], &[("PATH", "/nonexistent")]);
    assert_contains(
        rejection(&served, "opencl:pocl", OPENCL).unwrap(),
        "cannot confine its workers: bubblewrap is not installed",
    );
    assert_eq!(served.connect().run("ref", &job(&kernel("", "out[0] = 7u;"))).outcome.status, Status::Ran);
    Ok(())
}

//! A runner that cannot be used is missing, with the cause. It is never a finding, and never a fault in kerf.

use super::bench::*;
use crate::support::*;
use kerf_model::{Certainty, Contents, Diagnostic, Doubt, Outcome, Route, Span, Stage, Status};
use kerf_protocol::{Greeting, Reply, Request, VERSION, from_bytes, to_bytes, to_text};
use libtest_mimic::Trial;
use std::net::TcpListener;
use tungstenite::Message;

pub fn tests() -> Vec<Trial> {
    trials![
        a_command_that_fails_is_quoted,
        a_token_comes_from_a_file_or_a_variable_and_a_wrong_one_is_named,
        a_version_gap_names_the_side_to_update,
        an_answer_of_the_wrong_shape_is_no_finding,
    ]
}

fn a_command_that_fails_is_quoted() -> Skippable {
    for (script, cause) in [
        (
            "echo 'Welcome to gpu1!'; exec \"$0\" serve --stdio",
            "printed `Welcome to gpu1!` in place of kerf's greeting",
        ),
        ("no-kerf serve --stdio", "not found; install kerf there"),
        ("echo 'no such host' >&2; exit 255; serve --stdio", "sh ended with exit status 255: no such host"),
    ] {
        let bench = Bench::new(&by_command("a", &["sh", "-c", script, KERF]));
        assert_contains(bench.excuse("*@*"), cause);
        bench.assert_nothing_left();
    }
    let bench = Bench::new(&by_command("a", &["no-ssh", "kerf", "serve", "--stdio"]));
    assert_contains(bench.excuse("vulkan@a"), "cannot start no-ssh");
    Ok(())
}

fn a_token_comes_from_a_file_or_a_variable_and_a_wrong_one_is_named() -> Skippable {
    let bench = Bench::new("");
    let served = bench.serve(&[]);
    let at = |name, keys| by_address(name, &format!("ws://{}", served.address), keys);
    let all = [
        at("file", "token_file = '../../work/token'"),
        at("variable", "token_env = 'LAB'"),
        at("wrong", "token = '0'"),
    ];
    bench.configure(&all.concat());
    bench.write("token", &format!("\u{feff}{}\r\n", served.token));
    let finished = finish(bench.run_command("small.wgsl", &["ref@file", "ref@variable"]).env("LAB", &served.token), "");
    assert!(finished.json()["targets"].as_array().unwrap().iter().all(|it| it["status"] == "ran"), "{finished:?}");
    assert_contains(bench.excuse("vulkan@variable"), "LAB is not set");
    assert_contains(bench.excuse("vulkan@wrong"), "the token is wrong");
    drop(served);
    assert_contains(bench.excuse("vulkan@file"), "cannot reach ws://");
    Ok(())
}

/// Serves one client, as a runner of the first release would if it gave these answers.
fn fake_runner(greeting: Greeting, spoil: fn(&mut Outcome)) -> Bench {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let bench = Bench::new(&by_address("a", &format!("ws://{}", listener.local_addr().unwrap()), "token = 't'"));
    std::thread::spawn(move || {
        let mut socket = tungstenite::accept(listener.accept().unwrap().0).unwrap();
        socket.read().unwrap();
        socket.send(Message::text(to_text(&greeting))).unwrap();
        while let Ok(Ok(Request::Run { id, job, .. })) = socket.read().map(|frame| from_bytes(&frame.into_data())) {
            let bytes = [14_u32, 2, 3, 4].map(u32::to_le_bytes).concat();
            let route = Route::new(job.language).through("fake", &[Stage::Run], None);
            let mut outcome = Outcome::ran(route, vec![Contents { name: "out".into(), bytes, certainty: None }]);
            spoil(&mut outcome);
            let _ = socket.send(Message::binary(to_bytes(&Reply::Done { id, answer: Box::new(outcome.into()) })));
        }
    });
    bench
}

fn a_version_gap_names_the_side_to_update() -> Skippable {
    for (version, advice) in [(VERSION + 1, "update kerf on this machine"), (0, "update kerf on the runner's machine")]
    {
        let refusal = Greeting::Refused { version, message: String::new(), retry: false };
        let excuse = fake_runner(refusal, |_| {}).excuse("vulkan@a");
        assert_contains(&excuse, &format!("the runner speaks version {version}"));
        assert_contains(&excuse, advice);
    }
    Ok(())
}

fn an_answer_of_the_wrong_shape_is_no_finding() -> Skippable {
    let welcome =
        || Greeting::Welcome { version: VERSION, runner: String::new(), targets: Vec::new(), extensions: Vec::new() };
    let refused: [fn(&mut Outcome); 5] = [
        |outcome| outcome.buffers.clear(),
        |outcome| outcome.buffers[0].bytes.truncate(3),
        |outcome| outcome.status = Status::Crash,
        |outcome| outcome.route.steps.clear(),
        |it| it.buffers[0].certainty = Some(Certainty { doubts: vec![(9..99, Doubt::Rounding)], ..Default::default() }),
    ];
    for spoil in refused {
        assert_contains(fake_runner(welcome(), spoil).excuse("ref@a"), "the runner's answer is malformed");
    }
    let bench = fake_runner(welcome(), |outcome| {
        outcome.buffers[0].name = "../elsewhere".into();
        outcome.subgroup_sizes = vec![0, 3, u32::MAX];
        outcome.warnings.push(Diagnostic::warning("\x1b[2J").at(Span { start: 9999, end: 2 }));
    });
    let result = bench.expect("small.wgsl", &["ref", "vulkan@a"], "agree");
    assert_eq!(result["targets"][1]["buffers"], result["targets"][0]["buffers"]);
    Ok(())
}

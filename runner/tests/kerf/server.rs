//! `kerf serve`: who is let in, and what becomes of their workers.

use crate::client::{Served, job};
use crate::processes::{comes_true, descendants, need_proc, signal, status_of};
use crate::support::*;
use kerf_model::{Job, Stage, Status};
use kerf_protocol::{Greeting, Reply, Request};
use libtest_mimic::Trial;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use tungstenite::Message;

pub fn tests() -> Vec<Trial> {
    trials![
        a_client_without_the_token_or_of_another_version_is_refused,
        a_foreign_origin_or_host_is_refused,
        a_page_folder_that_is_none_is_named,
        only_loopback_is_listened_on,
        a_bad_request_is_rejected_and_a_bad_frame_ends_the_connection,
        a_worker_stays_warm_for_its_own_client_only,
        runs_go_side_by_side_under_the_runners_time_limit,
        a_driver_crash_is_reported_and_the_next_run_works,
        workers_end_with_a_cancel_a_client_or_the_runner,
    ]
}

fn small() -> Job {
    job(&kernel("", "out[0] = 7u;"))
}

fn a_client_without_the_token_or_of_another_version_is_refused() -> Skippable {
    let served = Served::start(&[]);
    let request = kerf_protocol::to_bytes(&Request::Cancel { id: 0 });
    for (first, cause) in [
        (Message::text(r#"{"version":1}"#), "token is wrong or missing"),
        (Message::text(format!(r#"{{"version":1,"token":"{}"}}"#, "0".repeat(32))), "token is wrong or missing"),
        (
            Message::text(format!(r#"{{"version":2,"token":"{}"}}"#, served.token)),
            "version 2 of the protocol and this runner version 1",
        ),
        (Message::binary(request), "the first frame must be"),
    ] {
        let (mut client, Greeting::Refused { message, .. }) = served.greet(first) else { panic!("let in: {cause}") };
        assert_contains(message, cause);
        assert!(client.socket.read().unwrap().is_close());
    }
    assert_ne!(served.token, Served::start(&[]).token);
    Ok(())
}

fn a_foreign_origin_or_host_is_refused() -> Skippable {
    let page = tempfile::tempdir().unwrap();
    std::fs::write(page.path().join("index.html"), "kerf").unwrap();
    let served = Served::start(&["--page", page.path().to_str().unwrap()]);
    let status = |path: &str, host: &str, origin: &str| {
        let mut stream = TcpStream::connect(&served.address).unwrap();
        let upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: a2VyZmtlcmZrZXJma2VyZg==";
        write!(stream, "GET {path} HTTP/1.1\r\nHost: {host}\r\nOrigin: {origin}\r\n{upgrade}\r\n\r\n").unwrap();
        BufReader::new(stream).lines().next().unwrap().unwrap()[9..12].to_owned()
    };
    let (host, own) = (served.address.as_str(), &format!("http://{}", served.address));
    assert_eq!(status("/ws", host, own), "101");
    assert_eq!(status("/ws", "localhost:9", "http://localhost:9"), "101");
    assert_eq!(status("/", host, own), "200");
    assert_eq!(status("/../Cargo.toml", host, own), "404");
    for origin in ["http://other.example", "http://127.0.0.1:9", "null"] {
        assert_eq!(status("/ws", host, origin), "403", "{origin}");
    }
    for host in ["other.example", "localhost.other.example", "127.0.0.1.other.example", "other.example@localhost"] {
        assert_eq!(
            [status("/ws", host, &format!("http://{host}")), status("/", host, &format!("http://{host}"))],
            ["403"; 2],
            "{host}"
        );
    }
    Ok(())
}

fn a_page_folder_that_is_none_is_named() -> Skippable {
    let mut server = command(&["serve", "--listen", "127.0.0.1:0", "--page", "nowhere"]).spawn().unwrap();
    BufReader::new(server.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    crate::processes::signal("TERM", server.id());
    let printed = server.wait_with_output().unwrap().stderr;
    assert_contains(String::from_utf8(printed).unwrap(), "`--page nowhere` has no index.html");
    Ok(())
}

fn only_loopback_is_listened_on() -> Skippable {
    let finished = kerf(&["serve", "--listen", "0.0.0.0:0"]);
    assert_eq!(finished.code, 2);
    assert_contains(finished.stderr, "not a loopback address");
    Ok(())
}

fn a_bad_request_is_rejected_and_a_bad_frame_ends_the_connection() -> Skippable {
    let served = Served::start(&[]);
    let mut client = served.connect();
    let mut stray = small();
    stray.passes[0].buffers.push(9);
    for job in [stray, Job { timeout_seconds: f64::NAN, ..small() }] {
        client.start(5, "ref", &job);
        assert!(matches!(client.reply(), Reply::Rejected { id: 5, .. }));
    }
    assert_eq!(client.run("ref", &small()).outcome.status, Status::Ran);
    client.socket.send(Message::binary(&b"nonsense"[..])).unwrap();
    assert!(client.socket.read().unwrap().is_close());

    // Only the header of a masked binary frame, which claims 4 GiB.
    let mut client = served.connect();
    client.socket.get_mut().write_all(&[0x82, 0xff, 0, 0, 0, 1, 0, 0, 0, 0, 1, 2, 3, 4]).unwrap();
    assert!(client.socket.read().map_or(true, |message| message.is_close()));
    assert_eq!(served.connect().run("ref", &small()).outcome.status, Status::Ran);
    Ok(())
}

fn a_worker_stays_warm_for_its_own_client_only() -> Skippable {
    need(&[LAVAPIPE])?;
    let served = Served::start(&[]);
    let mut client = served.connect();
    assert!(client.run(LAVAPIPE, &small()).fresh);
    let again = client.run(LAVAPIPE, &small());
    assert_eq!((again.fresh, again.outcome.buffers[0].bytes[0]), (false, 7));
    assert!(served.connect().run(LAVAPIPE, &small()).fresh);
    client.send(&Request::Run { id: 1, target: LAVAPIPE.parse().unwrap(), job: small().into(), fresh: true });
    assert!(client.answer().fresh);
    Ok(())
}

fn runs_go_side_by_side_under_the_runners_time_limit() -> Skippable {
    need(&[SWIFTSHADER])?;
    let served = Served::start(&["--max-timeout", "4"]);
    let mut client = served.connect();
    client.start(1, SWIFTSHADER, &job(&kernel("// kerf: timeout 3600", ENDLESS)));
    client.start(2, "ref", &small());
    assert!(matches!(client.reply(), Reply::Done { id: 2, .. }));
    assert_eq!(client.answer().outcome.message.unwrap(), "no answer within 4 s");
    assert_eq!(client.run(SWIFTSHADER, &small()).outcome.status, Status::Ran);
    Ok(())
}

/// The server's innermost descendant: a worker, inside bubblewrap where that is used.
fn worker(served: &Served) -> Result<u32, String> {
    need_proc().map(|()| descendants(served.process.id()).pop().unwrap())
}

/// Starts an endless run, and returns its worker once that is deep in the kernel.
fn start_endless(served: &Served, client: &mut crate::client::Client) -> Result<u32, String> {
    client.run(SWIFTSHADER, &small());
    let worker = worker(served)?;
    let user_ticks = || status_of(worker).unwrap()[11].parse::<u64>().unwrap();
    let before = user_ticks();
    client.start(1, SWIFTSHADER, &job(&kernel("// kerf: timeout 100", ENDLESS)));
    assert!(comes_true(|| user_ticks() > before + 30), "never happened: the kernel runs");
    Ok(worker)
}

fn a_driver_crash_is_reported_and_the_next_run_works() -> Skippable {
    need(&[SWIFTSHADER])?;
    let served = Served::start(&[]);
    let mut client = served.connect();
    let worker = start_endless(&served, &mut client)?;
    assert!(signal("ILL", worker));
    let outcome = client.answer().outcome;
    assert_eq!((outcome.status, outcome.stage), (Status::Crash, Some(Stage::Run)));
    assert_contains(outcome.message.unwrap(), "SIGILL");
    assert_contains(outcome.route.to_string(), "SwiftShader");
    assert_contains(outcome.log, "Stack of the crash:");
    assert_eq!(client.run(SWIFTSHADER, &small()).outcome.status, Status::Ran);
    Ok(())
}

fn workers_end_with_a_cancel_a_client_or_the_runner() -> Skippable {
    need(&[SWIFTSHADER])?;
    let served = Served::start(&[]);
    let mut client = served.connect();
    let worker = start_endless(&served, &mut client)?;
    client.send(&Request::Cancel { id: 1 });
    assert!(comes_true(|| status_of(worker).is_none()), "never happened: a cancel ends the worker");

    let worker = start_endless(&served, &mut client)?;
    drop(client);
    assert!(comes_true(|| status_of(worker).is_none()), "never happened: a client's leaving ends the worker");

    let mut client = served.connect();
    let worker = start_endless(&served, &mut client)?;
    drop(served);
    assert!(comes_true(|| status_of(worker).is_none()), "never happened: the runner's death ends the worker");
    Ok(())
}

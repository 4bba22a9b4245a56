//! Who is let into a room, and what its administrator sees.

use crate::client::{Served, job};
use crate::guests::{self, Room};
use crate::support::*;
use kerf_model::Status;
use kerf_protocol::{Greeting, Hello, Reply, from_text, to_text};
use libtest_mimic::Trial;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use std::net::TcpStream;
use std::process::Command;
use std::sync::Arc;
use tungstenite::Message;
use tungstenite::client::IntoClientRequest;

pub fn tests() -> Vec<Trial> {
    trials![
        a_revoked_token_is_refused_and_its_connections_end,
        tokens_outlive_the_runner_in_a_file_of_hashes,
        tls_carries_the_socket_under_the_public_name,
        behind_a_proxy_only_the_public_origin_is_answered,
        a_room_that_would_expose_its_tokens_does_not_start,
        frames_are_small_before_the_token_and_bounded_after_it,
        a_guest_gets_no_other_runner,
        metrics_and_logs_count_jobs_and_keep_no_secret,
    ]
}

/// Without the vendors' toolchains, a runner starts sooner.
const BARE: &[(&str, &str)] = &[("KERF_TOOLCHAINS", "/nonexistent")];

fn refusal(room: &Room, token: &str) -> Option<String> {
    if let Greeting::Refused { message, retry: false, .. } = room.greet(token).1 { Some(message) } else { None }
}

fn a_revoked_token_is_refused_and_its_connections_end() -> Skippable {
    let room = Room::open(&[], BARE);
    let second = room.issue("second");
    let (mut stays, mut goes) = (room.join(), room.greet(&second).0);
    assert_eq!(room.token_command(&["list"]).stdout, b"guests\nsecond\n");
    assert!(room.token_command(&["revoke", "second"]).status.success());
    let again = room.issue("second");
    for token in ["", &"0".repeat(32), &second] {
        assert_contains(refusal(&room, token).unwrap(), "wrong or missing, or was revoked");
    }
    assert!(matches!(goes.socket.read().unwrap(), Message::Close(Some(it)) if it.reason == "the token was revoked"));
    assert_eq!(refusal(&room, &again), None);
    assert_eq!(stays.run("ref", &job(&kernel("", ""))).outcome.status, Status::Ran);
    for faulty in [["revoke", "nobody"], ["new", "guests"], ["new", "a b"]] {
        assert_eq!(room.token_command(&faulty).status.code(), Some(2));
    }
    assert_contains(String::from_utf8(room.token_command(&["new", "drawn", "--qr"]).stderr).unwrap(), "█▀▀▀▀▀█");
    Ok(())
}

fn tokens_outlive_the_runner_in_a_file_of_hashes() -> Skippable {
    let mut room = Room::open(&[], BARE);
    let (token, file) = (room.served.token.clone(), room.folder.path().join("tokens.json"));
    room.served = guests::serve(&room.folder, &[], BARE);
    assert_eq!(refusal(&room, &token), None);
    assert!(!std::fs::read_to_string(&file).unwrap().contains(&token));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o777, 0o600);

    let (golden, its_token) = (include_str!("../golden/v1.tokens.json"), "000102030405060708090a0b0c0d0e0f");
    std::fs::write(&file, golden).unwrap();
    assert_eq!(refusal(&room, its_token), None);
    std::fs::write(&file, golden.replace("\"version\": 1", "\"version\": 2")).unwrap();
    assert!(refusal(&room, its_token).is_some());
    assert_contains(room.log(), "it has version 2");
    Ok(())
}

/// The greeting, or the status with which the socket was refused, and the socket.
fn knock<S: std::io::Read + std::io::Write>(
    stream: S,
    served: &Served,
    headers: &[(&'static str, &str)],
) -> (Result<Greeting, u16>, Option<tungstenite::WebSocket<S>>) {
    let mut request = "ws://localhost/ws".into_client_request().unwrap();
    headers.iter().for_each(|(name, value)| drop(request.headers_mut().insert(*name, value.parse().unwrap())));
    match tungstenite::client(request, stream) {
        Ok((mut socket, _)) => {
            socket.send(Message::text(to_text(&Hello::new(&served.token, &[])))).unwrap();
            (Ok(from_text(socket.read().unwrap().to_text().unwrap()).unwrap()), Some(socket))
        }
        Err(tungstenite::HandshakeError::Failure(tungstenite::Error::Http(response))) => {
            (Err(response.status().into()), None)
        }
        Err(_) => (Err(0), None),
    }
}

fn tls_carries_the_socket_under_the_public_name() -> Skippable {
    let folder = tempfile::tempdir().unwrap();
    let [certificate, key] = ["certificate", "key"].map(|name| folder.path().join(name).display().to_string());
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=lab.test \
                   -addext subjectAltName=DNS:lab.test -addext basicConstraints=critical,CA:FALSE";
    let made = Command::new("openssl").args(request.split(' ')).args(["-out", &certificate, "-keyout", &key]).output();
    assert!(made.map_err(|_| "openssl is not installed")?.status.success());
    let room = Room::open(&["--tls-cert", &certificate, "--tls-key", &key, "--url", "https://lab.test:7373"], BARE);

    let mut roots = rustls::RootCertStore::empty();
    roots.add(CertificateDer::from_pem_file(&certificate).unwrap()).unwrap();
    #[expect(deprecated, reason = "it takes ring, as the runner does")]
    let config = Arc::new(rustls::ClientConfig::builder().with_root_certificates(roots).with_no_client_auth());
    let plain = || TcpStream::connect(&room.served.address).unwrap();
    let secure = |host, origin| {
        let tls = rustls::ClientConnection::new(Arc::clone(&config), "lab.test".try_into().unwrap()).unwrap();
        knock(rustls::StreamOwned::new(tls, plain()), &room.served, &[("host", host), ("origin", origin)]).0
    };
    let _silent = plain();
    assert!(matches!(secure("lab.test:7373", "https://lab.test:7373"), Ok(Greeting::Welcome { .. })));
    assert_eq!(secure("lab.test:7373", "http://lab.test:7373"), Err(403));
    assert_eq!(secure("other.test:7373", "https://other.test:7373"), Err(403));
    assert_eq!(knock(plain(), &room.served, &[]).0, Err(0));
    let printed = String::from_utf8(room.token_command(&["new", "more"]).stdout).unwrap();
    assert!(printed.starts_with("https://lab.test:7373/#token="), "{printed}");
    assert_contains(kerf(&["serve", "--tls-cert", &key, "--tls-key", &key]).stderr, "is not a certificate for the key");
    Ok(())
}

fn behind_a_proxy_only_the_public_origin_is_answered() -> Skippable {
    let room = Room::open(&["--behind-proxy", "--url", "https://lab.test", "--max-clients-per-address", "1"], BARE);
    let from = |addresses, host, origin| {
        let headers = [("host", host), ("origin", origin), ("x-forwarded-for", addresses)];
        knock(TcpStream::connect(&room.served.address).unwrap(), &room.served, &headers)
    };
    let own = "https://lab.test";
    let seated = [from("192.0.2.1", "lab.test", own), from("192.0.2.2", &room.served.address, own)];
    assert!(seated.iter().all(|(greeting, _)| matches!(greeting, Ok(Greeting::Welcome { .. }))));
    let second = from("192.0.2.9, 192.0.2.1", "lab.test", own).0;
    assert!(matches!(second, Ok(Greeting::Refused { message, .. }) if message.contains("from your address")));
    for (host, origin) in [
        ("lab.test", "https://other.test"),
        ("lab.test", "https://lab.test:8443"),
        ("lab.test", "http://lab.test"),
        ("lab.test.other.test", own),
    ] {
        assert_eq!(from("192.0.2.3", host, origin).0, Err(403), "{host} {origin}");
    }
    Ok(())
}

fn a_room_that_would_expose_its_tokens_does_not_start() -> Skippable {
    for (arguments, cause) in [
        ("--room --listen 0.0.0.0:0", "not a loopback address"),
        ("--url https://lab.test --listen [::]:0", "not a loopback address"),
        ("--behind-proxy --url http://lab.test", "must start with https://"),
        ("--url https://lab.test", "must start with https://"),
        ("--behind-proxy", "--url"),
    ] {
        let finished = finish(command(&["serve"]).args(arguments.split(' ')), "");
        assert_eq!(finished.code, 2);
        assert_contains(finished.stderr, cause);
    }
    Ok(())
}

fn frames_are_small_before_the_token_and_bounded_after_it() -> Skippable {
    let room = Room::open(&["--max-request", "1"], BARE);
    let is_answered = |padding: usize, words: usize| {
        let stream = TcpStream::connect(&room.served.address).unwrap();
        let mut socket = tungstenite::client("ws://localhost/ws", stream).unwrap().0;
        let hello = to_text(&Hello::new(&room.served.token, &[])) + &" ".repeat(padding);
        let job = job(&kernel(&format!("// kerf: buffer out u32 = 0*{words}"), "")).into();
        let run = kerf_protocol::Request::Run { id: 0, target: "ref".parse().unwrap(), job, fresh: false };
        let _ = [Message::text(hello), Message::binary(kerf_protocol::to_bytes(&run))]
            .map(|frame| socket.send(frame).is_ok());
        std::iter::from_fn(|| socket.read().ok().filter(|frame| !frame.is_close())).any(|frame| frame.is_binary())
    };
    assert!(is_answered(1000, 200_000));
    assert!(!is_answered(200_000, 1));
    assert!(!is_answered(0, 300_000));
    Ok(())
}

fn a_guest_gets_no_other_runner() -> Skippable {
    let room = Room::open(&[], BARE);
    let mut client = room.join();
    client.start(1, "ref@gpu1", &job(&kernel("", "")));
    assert!(matches!(client.reply(), Reply::Rejected { message, .. } if message.contains("there is no runner `gpu1`")));
    Ok(())
}

fn metrics_and_logs_count_jobs_and_keep_no_secret() -> Skippable {
    let room = Room::open(&["--log-level", "debug"], BARE);
    let (mut client, job) = (room.join(), job(&kernel("", "let hush = 7u; out[0] = hush;")));
    for target in ["ref", "vulkan:hush", "cuda,flag=hush"] {
        client.start(0, target, &job);
        client.reply();
    }
    refusal(&room, "hush").unwrap();
    assert!(room.get("/health", "Host: 192.0.2.1").ends_with("\r\nok\n"));
    assert_contains(room.get("/metrics", "Host: localhost\r\nAuthorization: Bearer hush"), "401 Unauthorized");
    let (metrics, log) = (room.metrics(), room.log());
    for line in [
        "kerf_clients 1",
        "kerf_idle_workers 1",
        r#"kerf_jobs_total{device="ref",status="ran"} 1"#,
        r#"kerf_jobs_total{device="none",status="unavailable"} 1"#,
        r#"kerf_refusals_total{reason="token"} 1"#,
        r#"kerf_refusals_total{reason="request"} 1"#,
    ] {
        assert_contains(&metrics, line);
    }
    let ran: serde_json::Value = from_text(log.lines().find(|line| line.contains("\"ran\"")).unwrap()).unwrap();
    assert_eq!([&ran["span"]["token_name"], &ran["span"]["address"], &ran["device"]], ["guests", "127.0.0.1", "ref"]);
    for told in [metrics, log] {
        assert!(!told.contains("hush") && !told.contains(&room.served.token), "{told}");
    }
    Ok(())
}

//! A room at a `wss://` address, with a certificate from the lab's own authority.

use super::bench::*;
use crate::client::Served;
use crate::support::*;
use libtest_mimic::Trial;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

pub fn tests() -> Vec<Trial> {
    trials![only_the_labs_own_authority_is_believed]
}

fn only_the_labs_own_authority_is_believed() -> Skippable {
    need(&ALL)?;
    which::which("openssl").map_err(|_| "openssl is not installed")?;
    let bench = Bench::new("");
    for folder in ["work/lab", "work/foreign"] {
        let made =
            Command::new("sh").arg(project("runner/tests/lab/certify")).arg(bench.path(folder)).output().unwrap();
        assert!(made.status.success(), "{made:?}");
    }
    let serve = "serve --listen 127.0.0.1:0 --tls-cert lab/cert.pem --tls-key lab/key.pem --tokens tokens.json";
    let mut process = bench.command(&serve.split(' ').collect::<Vec<_>>()).stderr(Stdio::null()).spawn().unwrap();
    let address = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let _room = Served { process, address, token: String::new() };
    let join = bench.kerf(&["token", "--tokens", "tokens.json", "new", "me"]).stdout;
    let with_ca = |name, address: &str, ca| by_address(name, address.trim(), &format!("ca = '../../work/{ca}'"));
    let all = [
        with_ca("room", &join.replace("https:", "wss:"), "lab/ca.pem"),
        with_ca("foreign", &join, "foreign/ca.pem"),
        with_ca("misnamed", &join.replace("127.0.0.1", "localhost"), "lab/ca.pem"),
        with_ca("keyed", &join, "lab/key.pem"),
        by_address("public", join.trim(), ""),
    ];
    bench.configure(&all.concat());

    bench.assert_undisturbed(&bench.reduce(&["-t", "vulkan:swiftshader@room"]), "room");
    assert_contains(bench.excuse("vulkan@foreign"), "foreign/ca.pem did not sign it");
    assert_contains(bench.excuse("vulkan@misnamed"), "not valid for name \"localhost\"");
    assert_contains(bench.excuse("vulkan@keyed"), "holds no certificate");
    assert_contains(bench.excuse("vulkan@public"), "its authority is unknown; name it with `ca`");
    assert!(bench.kerf(&["token", "--tokens", "tokens.json", "revoke", "me"]).code == 0);
    assert_contains(bench.excuse("vulkan@room"), "was revoked");
    Ok(())
}

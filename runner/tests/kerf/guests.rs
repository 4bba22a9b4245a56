//! A real room on loopback, with its tokens and its log. The benchmarks use it too.

use crate::client::{Client, Served};
use kerf_protocol::{Extension, Greeting, Hello, to_text};
use serde_json::Value;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::{Command, Output, Stdio};
use tempfile::TempDir;
use tungstenite::Message;

pub struct Room {
    /// With the token `guests`.
    pub served: Served,
    pub folder: TempDir,
}

impl Room {
    pub fn open(arguments: &[&str], environment: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        let mut room = Self { served: serve(&folder, arguments, environment), folder };
        room.served.token = room.issue("guests");
        room
    }

    pub fn token_command(&self, arguments: &[&str]) -> Output {
        kerf_in(&self.folder).arg("token").args(arguments).output().unwrap()
    }

    pub fn issue(&self, name: &str) -> String {
        let printed = String::from_utf8(self.token_command(&["new", name]).stdout).unwrap();
        printed.trim_end().split_once("/#token=").unwrap().1.into()
    }

    pub fn greet(&self, token: &str) -> (Client, Greeting) {
        self.served.greet(Message::text(to_text(&Hello::new(token, &Extension::ALL))))
    }

    /// A client that asks for every extension.
    pub fn join(&self) -> Client {
        let (client, greeting) = self.greet(&self.served.token);
        assert!(matches!(greeting, Greeting::Welcome { .. }), "{greeting:?}");
        client
    }

    pub fn log(&self) -> String {
        log(&self.folder)
    }

    /// The whole response.
    pub fn get(&self, path: &str, headers: &str) -> String {
        let mut stream = TcpStream::connect(&self.served.address).unwrap();
        write!(stream, "GET {path} HTTP/1.1\r\n{headers}\r\nConnection: close\r\n\r\n").unwrap();
        std::io::read_to_string(stream).unwrap()
    }

    pub fn metrics(&self) -> String {
        self.get("/metrics", &format!("Host: localhost\r\nAuthorization: Bearer {}", self.served.token))
    }
}

fn kerf_in(folder: &TempDir) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kerf"));
    command.env("KERF_TOKENS", folder.path().join("tokens.json"));
    command
}

fn log(folder: &TempDir) -> String {
    std::fs::read_to_string(folder.path().join("log")).unwrap()
}

/// Its token is left empty.
pub fn serve(folder: &TempDir, arguments: &[&str], environment: &[(&str, &str)]) -> Served {
    let mut command = kerf_in(folder);
    command.args(["serve", "--room", "--log-json", "--listen", "127.0.0.1:0"]).args(arguments);
    command.envs(environment.iter().copied()).stderr(std::fs::File::create(folder.path().join("log")).unwrap());
    let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
    let printed = BufReader::new(process.stdout.take().unwrap()).lines().next();
    assert!(printed.is_some_and(|line| !line.unwrap().contains("token")), "{}", log(folder));
    let log = log(folder);
    let serving =
        log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).find(|it| it["message"] == "serving");
    Served { process, address: serving.unwrap()["address"].as_str().unwrap().into(), token: String::new() }
}

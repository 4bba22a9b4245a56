//! A real `kerf serve` on loopback, and a client for its socket. The benchmarks use it too.

use kerf_model::{Answer, Job};
use kerf_protocol::{Greeting, Hello, Reply, Request};
use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{Message, WebSocket};

pub struct Served {
    pub process: Child,
    pub address: String,
    pub token: String,
}

impl Served {
    pub fn start(arguments: &[&str]) -> Self {
        Self::start_with(arguments, &[])
    }

    pub fn start_with(arguments: &[&str], environment: &[(&str, &str)]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kerf"));
        command.envs(environment.iter().copied());
        command.args(["serve", "--listen", "127.0.0.1:0"]).args(arguments).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.spawn().unwrap();
        let printed = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (address, token) = printed.strip_prefix("http://").unwrap().split_once("/#token=").unwrap();
        Self { process, address: address.into(), token: token.into() }
    }

    pub fn greet(&self, first: Message) -> (Client, Greeting) {
        let stream = TcpStream::connect(&self.address).unwrap();
        stream.set_nodelay(true).unwrap();
        let config = Some(WebSocketConfig::default().read_buffer_size(16 << 10));
        let (mut socket, _) =
            tungstenite::client::client_with_config(format!("ws://{}/ws", self.address), stream, config).unwrap();
        socket.send(first).unwrap();
        let greeting = kerf_protocol::from_text(socket.read().unwrap().to_text().unwrap()).unwrap();
        (Client { socket }, greeting)
    }

    pub fn connect(&self) -> Client {
        let (client, greeting) = self.greet(Message::text(kerf_protocol::to_text(&Hello::new(&self.token, &[]))));
        assert!(matches!(greeting, Greeting::Welcome { .. }), "{greeting:?}");
        client
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub struct Client {
    pub socket: WebSocket<TcpStream>,
}

impl Client {
    pub fn send(&mut self, request: &Request) {
        self.socket.send(Message::binary(kerf_protocol::to_bytes(request))).unwrap();
    }

    pub fn start(&mut self, id: u64, target: &str, job: &Job) {
        self.send(&Request::Run { id, target: target.parse().unwrap(), job: job.clone().into(), fresh: false });
    }

    pub fn reply(&mut self) -> Reply {
        kerf_protocol::from_bytes(&self.socket.read().unwrap().into_data()).unwrap()
    }

    pub fn answer(&mut self) -> Answer {
        match self.reply() {
            Reply::Done { answer, .. } => *answer,
            reply => panic!("{reply:?}"),
        }
    }

    pub fn run(&mut self, target: &str, job: &Job) -> Answer {
        self.start(0, target, job);
        self.answer()
    }
}

pub fn job(text: &str) -> Job {
    kerf_case::Case::read(text, None, &[]).unwrap().plan(&kerf_case::NoFiles).unwrap().job
}

//! `kerf serve --stdio`

use crate::client::job;
use crate::support::*;
use kerf_protocol::{Extension, Greeting, Hello, Reply, Request, from_bytes, from_text, to_bytes, to_text};
use libtest_mimic::Trial;
use std::io::{Read, Write};
use std::process::Child;

pub fn tests() -> Vec<Trial> {
    trials![a_pipe_needs_no_token_and_ends_with_its_input, a_pipe_names_a_version_gap_and_refuses_an_oversized_frame]
}

struct Piped(Child);

impl Piped {
    fn greet(hello: &Hello) -> (Self, Greeting) {
        let mut piped = Self(command(&["serve", "--stdio"]).spawn().unwrap());
        piped.send(to_text(hello).as_bytes());
        let greeting = from_text(str::from_utf8(&piped.receive()).unwrap()).unwrap();
        (piped, greeting)
    }

    fn send(&mut self, frame: &[u8]) {
        self.0.stdin.as_mut().unwrap().write_all(&[&(frame.len() as u32).to_be_bytes(), frame].concat()).unwrap();
    }

    fn receive(&mut self) -> Vec<u8> {
        let (output, mut length) = (self.0.stdout.as_mut().unwrap(), [0; 4]);
        output.read_exact(&mut length).unwrap();
        let mut frame = vec![0; u32::from_be_bytes(length) as usize];
        output.read_exact(&mut frame).unwrap();
        frame
    }

    fn ask(&mut self, request: &Request) -> Reply {
        self.send(&to_bytes(request));
        from_bytes(&self.receive()).unwrap()
    }
}

fn a_pipe_needs_no_token_and_ends_with_its_input() -> Skippable {
    let (mut piped, greeting) = Piped::greet(&Hello::new("", &[Extension::Ping]));
    assert!(matches!(greeting, Greeting::Welcome { extensions, .. } if extensions == [Extension::Ping]));
    assert_eq!(piped.ask(&Request::Ping { id: 4 }), Reply::Pong { id: 4 });
    let job = job(&kernel("", "out[0] = 7u;")).into();
    let reply = piped.ask(&Request::Run { id: 1, target: "ref".parse().unwrap(), job, fresh: false });
    assert!(matches!(reply, Reply::Done { id: 1, answer } if answer.outcome.buffers[0].bytes[0] == 7));
    let output = piped.0.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stdout), (Some(0), Vec::new()));
    Ok(())
}

fn a_pipe_names_a_version_gap_and_refuses_an_oversized_frame() -> Skippable {
    let (mut piped, greeting) = Piped::greet(&Hello { version: 2, ..Hello::new("", &[]) });
    assert!(matches!(greeting, Greeting::Refused { message, .. } if message.contains("version 2")));
    assert_eq!(piped.0.wait().unwrap().code(), Some(2));

    let (mut piped, _) = Piped::greet(&Hello::new("", &[]));
    piped.0.stdin.as_mut().unwrap().write_all(&[0xff; 4]).unwrap();
    assert_contains(String::from_utf8(piped.0.wait_with_output().unwrap().stderr).unwrap(), "over the size limit");
    Ok(())
}

//! Frames of version 1, as a peer of that release sends them. They must always be understood.

use kerf_model::{Space, Status};
use kerf_protocol::{Extension, Greeting, Hello, Level, Reply, Request, from_bytes, from_text, to_bytes, to_text};

#[test]
fn the_opening_frames_are_plain_json() {
    let hello = r#"{"version":1,"token":"abc"}"#;
    assert_eq!(to_text(&from_text::<Hello>(hello).unwrap()), hello);
    for greeting in [
        r#"{"type":"refused","version":1,"message":"no"}"#,
        r#"{"type":"welcome","version":1,"runner":"kerf","targets":[{"id":"ref","available":true,"detail":"","features":["f16"]}]}"#,
    ] {
        assert_eq!(to_text(&from_text::<Greeting>(greeting).unwrap()), greeting);
    }
    assert_eq!(from_text::<Hello>(r#"{"version":7,"novelty":[]}"#).unwrap().version, 7);
}

#[test]
fn the_golden_request_is_understood() {
    let request: Request = from_bytes(include_bytes!("golden/v1.request.msgpack")).unwrap();
    assert_eq!(from_bytes::<Request>(&to_bytes(&request)).unwrap(), request);
    let Request::Run { id: 7, target, job, fresh: true } = request else { panic!("{request:?}") };
    assert_eq!((target.to_string(), job.check()), ("vulkan:lavapipe,nozero".into(), Ok(())));
    assert_eq!((job.buffers[0].space, &job.buffers[0].bytes[..]), (Space::ReadWrite, &[1, 2, 3, 4][..]));
    assert_eq!((job.passes[0].workgroups, job.constants[0].value()), ([2, 1, 1], 1.0));
}

#[test]
fn the_golden_request_for_a_listing_and_its_replies_are_understood() {
    let request = from_bytes(include_bytes!("golden/v1.list.msgpack")).unwrap();
    let Request::List { id: 8, target, job, level: Level::Ptx, whole: false } = request else { panic!("{request:?}") };
    assert_eq!((target.to_string(), job.check()), ("cuda:sm_80".into(), Ok(())));

    let reply = from_bytes(include_bytes!("golden/v1.listed.msgpack")).unwrap();
    let Reply::Listed { id: 8, listing: Ok(listing) } = reply else { panic!("{reply:?}") };
    assert_eq!((listing.text.as_str(), &listing.lines[..]), ("main:\n  ret;\n", &[0, 3][..]));
    assert_eq!(listing.resources[0].to_string(), "main: 8 registers, 0 B scratch");
    assert_eq!(listing.compiler.unwrap().name, "NVRTC 12.9");

    let reply = from_bytes(include_bytes!("golden/v1.not-listed.msgpack")).unwrap();
    assert!(matches!(reply, Reply::Listed { id: 8, listing: Err(outcome) } if outcome.status == Status::Unsupported));
}

#[test]
fn the_golden_reply_is_understood() {
    let Reply::Done { id: 7, answer } = from_bytes(include_bytes!("golden/v1.reply.msgpack")).unwrap() else {
        panic!()
    };
    assert_eq!(
        (answer.outcome.status, answer.outcome.route.to_string()),
        (Status::Ran, "wgsl > naga 31 > spirv".into())
    );
    assert_eq!(answer.outcome.buffers[0].bytes, [4, 3, 2, 1]);
}

#[test]
fn extensions_are_named_in_the_opening_frames() {
    let hello = r#"{"version":1,"token":"abc","extensions":["queue","ping","busy","find"]}"#;
    assert_eq!(to_text(&Hello::new("abc", &Extension::ALL)), hello);
    let later: Hello = from_text(r#"{"version":1,"extensions":["novelty","ping"]}"#).unwrap();
    assert_eq!(later.extensions, [Extension::Unknown, Extension::Ping]);
    for greeting in [
        r#"{"type":"refused","version":1,"message":"full","retry":true}"#,
        r#"{"type":"welcome","version":1,"runner":"kerf","targets":[],"extensions":["ping"]}"#,
    ] {
        assert_eq!(to_text(&from_text::<Greeting>(greeting).unwrap()), greeting);
    }
}

#[test]
fn the_golden_frames_of_the_extensions_are_understood() {
    assert_eq!(from_bytes::<Request>(include_bytes!("golden/v1.ping.msgpack")).unwrap(), Request::Ping { id: 3 });
    for (bytes, reply, ends) in [
        (&include_bytes!("golden/v1.pong.msgpack")[..], Reply::Pong { id: 3 }, None),
        (include_bytes!("golden/v1.queued.msgpack"), Reply::Queued { id: 7, position: 2 }, None),
        (include_bytes!("golden/v1.started.msgpack"), Reply::Started { id: 7 }, None),
        (include_bytes!("golden/v1.busy.msgpack"), Reply::Busy { id: 7, message: "full".into() }, Some(7)),
    ] {
        assert_eq!((from_bytes::<Reply>(bytes).unwrap(), reply.ends()), (reply, ends));
    }
}

//! `kerf serve` as the way of its clients to the runners of `kerf.toml`.

use super::bench::*;
use crate::client::job;
use crate::guests::Room;
use crate::processes::comes_true;
use crate::support::*;
use kerf_model::Status;
use kerf_protocol::{Extension, Hello, Reply, Request, to_text};
use libtest_mimic::Trial;
use tungstenite::Message;

pub fn tests() -> Vec<Trial> {
    trials![
        each_client_has_its_own_way_through_and_it_ends_with_the_client,
        a_room_lends_its_runners_only_if_it_is_told_to,
        a_place_in_a_far_queue_reaches_the_client
    ]
}

fn each_client_has_its_own_way_through_and_it_ends_with_the_client() -> Skippable {
    need(&ALL)?;
    let bench = Bench::new(&by_command("a", &[KERF, "serve", "--stdio"]));
    let count = |part: &str| bench.processes().iter().filter(|(_, words)| words.contains(part)).count();
    let (gateway, job) = (bench.serve(&[]), job(&kernel("", "out[0] = 7u;")));
    let mut clients = [gateway.connect(), gateway.connect()];
    assert_eq!(count("--stdio"), 0);
    for client in &mut clients {
        let answers = [(); 2].map(|()| client.run("vulkan:swiftshader@a", &job));
        assert_eq!(
            answers.each_ref().map(|it| (it.outcome.status, it.fresh)),
            [(Status::Ran, true), (Status::Ran, false)]
        );
        assert_eq!(answers[0].outcome.route.runner.as_deref(), Some("a"));
    }
    assert_eq!(count("--stdio"), 2);

    clients[0].send(&Request::Find { id: 1, target: "vulkan:swift@*".parse().unwrap() });
    let Reply::Found { id: 1, targets } = clients[0].reply() else { panic!() };
    assert_eq!(targets.iter().map(|it| it.id.to_string()).collect::<Vec<_>>(), ["vulkan:swiftshader@a"]);
    clients[0].start(2, "vulkan@b", &job);
    let message = "there is no runner `b`; kerf.toml defines a".into();
    assert_eq!(clients[0].reply(), Reply::Rejected { id: 2, message });

    drop(clients);
    assert!(comes_true(|| count("--stdio") == 0 && count("worker") == 0), "{:?}", bench.processes());
    Ok(())
}

fn a_room_lends_its_runners_only_if_it_is_told_to() -> Skippable {
    let bench = Bench::new("");
    let [config, empty, started] =
        ["config/kerf/kerf.toml", "empty", "started"].map(|it| bench.path(it).display().to_string());
    bench.configure(&by_command("own", &["sh", "-c", r#"touch "$1"; exec "$0" serve --stdio"#, KERF, &started]));
    let (environment, job) =
        ([("KERF_CONFIG", &*config), ("KERF_TOOLCHAINS", &*empty)], job(&kernel("", "out[0] = 7u;")));

    let closed = Room::open(&[], &environment);
    let (mut guest, welcome) = closed.greet(&closed.served.token);
    guest.send(&Request::Find { id: 1, target: "*@*".parse().unwrap() });
    let found = guest.reply();
    assert!(!format!("{welcome:?} {found:?}").contains("\"own\""), "{welcome:?} {found:?}");
    guest.start(2, "ref@own", &job);
    assert!(matches!(guest.reply(), Reply::Rejected { id: 2, .. }));
    assert!(!bench.path("started").exists());

    let lending = Room::open(&["--lend-runners"], &environment);
    assert_eq!(lending.served.connect().run("ref@own", &job).outcome.route.runner.as_deref(), Some("own"));
    assert!(bench.path("started").exists());
    Ok(())
}

fn a_place_in_a_far_queue_reaches_the_client() -> Skippable {
    let bench = Bench::new("");
    let room = Room::open(&["--device-workers", "1"], &[("KERF_TOOLCHAINS", bench.path("empty").to_str().unwrap())]);
    let address = format!("ws://{}", room.served.address);
    bench.configure(&by_address("room", &address, &format!("token = {:?}", room.served.token)));
    let (mut first, gateway) = (room.join(), bench.serve(&[]));
    first.start(1, "ref", &job(&kernel("// kerf: timeout 120", ENDLESS)));
    assert!(comes_true(|| room.metrics().contains("kerf_running{device=\"ref\"} 1")));

    let (mut second, _) = gateway.greet(Message::text(to_text(&Hello::new(&gateway.token, &[Extension::Queue]))));
    second.start(5, "ref@room", &job(&kernel("", "out[0] = 7u;")));
    assert_eq!(second.reply(), Reply::Queued { id: 5, position: 1 });
    first.send(&Request::Cancel { id: 1 });
    assert_eq!(second.reply(), Reply::Started { id: 5 });
    assert_eq!(second.answer().outcome.status, Status::Ran);
    Ok(())
}

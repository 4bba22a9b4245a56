//! `kerf serve` as the way of its clients to the runners of `kerf.toml`.

use super::bench::*;
use crate::client::job;
use crate::support::*;
use kerf_model::Status;
use kerf_protocol::{Reply, Request};
use libtest_mimic::Trial;

pub fn tests() -> Vec<Trial> {
    trials![each_client_has_its_own_way_through_and_it_ends_with_the_client]
}

fn each_client_has_its_own_way_through_and_it_ends_with_the_client() -> Skippable {
    need(&ALL)?;
    let bench = Bench::new(&by_command("a", &[KERF, "serve", "--stdio"]));
    let count = |part: &str| bench.processes().iter().filter(|process| process.contains(part)).count();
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

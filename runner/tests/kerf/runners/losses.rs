//! Reductions that lose their runner, or the way to it.

use super::bench::*;
use crate::client::Served;
use crate::processes::comes_true;
use crate::support::*;
use libtest_mimic::Trial;
use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

pub fn tests() -> Vec<Trial> {
    trials![
        cut_connections_change_nothing,
        a_killed_runner_is_replaced_by_its_equal,
        a_killed_runner_is_waited_for,
        a_runner_that_stays_away_leaves_a_reduction_that_can_be_resumed,
    ]
}

/// A runner behind a proxy, which swallows its answer to the fourth run of a connection and hangs up.
#[derive(Clone)]
struct Flaky {
    served: Arc<Mutex<Option<Served>>>,
    cuts: Arc<AtomicUsize>,
    address: String,
}

const ANSWERS_BEFORE_CUT: usize = 3;

impl Flaky {
    fn start(bench: &Bench, most_cuts: usize, kills: bool) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("ws://{}", listener.local_addr().unwrap());
        let flaky = Self { served: Arc::default(), cuts: Arc::default(), address };
        flaky.revive(bench);
        let (served, cuts) = (Arc::downgrade(&flaky.served), Arc::clone(&flaky.cuts));
        std::thread::spawn(move || {
            for client in listener.incoming() {
                let Some(served) = served.upgrade() else { return };
                let Some(address) = served.lock().unwrap().as_ref().map(|it| it.address.clone()) else { continue };
                let (client, runner) = (client.unwrap(), TcpStream::connect(address).unwrap());
                if relay(&client, &runner, cuts.load(SeqCst) < most_cuts) {
                    served.lock().unwrap().take_if(|_| kills);
                    cuts.fetch_add(1, SeqCst);
                }
                [client, runner].iter().for_each(|stream| drop(stream.shutdown(Shutdown::Both)));
            }
        });
        flaky
    }

    /// It has a new token then, as after any restart.
    fn revive(&self, bench: &Bench) {
        let served = bench.serve(&[]);
        bench.write("token", &served.token);
        *self.served.lock().unwrap() = Some(served);
    }

    fn entry(&self) -> String {
        by_address("flaky", &self.address, "token_file = '../../work/token'")
    }

    fn stop(&self) {
        self.served.lock().unwrap().take();
    }
}

/// Tells whether it has stopped at the answer to swallow.
fn relay(mut client: &TcpStream, mut runner: &TcpStream, cuts: bool) -> bool {
    let (mut from, mut to) = (client.try_clone().unwrap(), runner.try_clone().unwrap());
    std::thread::spawn(move || {
        let _ = std::io::copy(&mut from, &mut to);
        to.shutdown(Shutdown::Both)
    });
    let (mut chunk, mut answers) = (vec![0; 1 << 16], 0);
    while let Ok(length @ 1..) = runner.read(&mut chunk) {
        answers += usize::from(chunk[..length].windows(7).any(|word| word == b"outcome"));
        if cuts && answers > ANSWERS_BEFORE_CUT {
            return true;
        }
        let _ = client.write_all(&chunk[..length]);
    }
    false
}

const ON_FLAKY: [&str; 2] = ["-t", "vulkan:swiftshader@flaky"];

fn cut_connections_change_nothing() -> Skippable {
    need(&ALL)?;
    let bench = Bench::new("");
    let flaky = Flaky::start(&bench, 2, false);
    bench.configure(&flaky.entry());
    let finished = bench.reduce(&ON_FLAKY);
    bench.assert_undisturbed(&finished, "flaky");
    assert_eq!(
        (flaky.cuts.load(SeqCst), finished.stderr.matches("flaky is back").count()),
        (2, 2),
        "{}",
        finished.stderr
    );
    flaky.stop();
    bench.assert_nothing_left();
    Ok(())
}

fn a_killed_runner_is_replaced_by_its_equal() -> Skippable {
    need(&ALL)?;
    let bench = Bench::new("");
    let flaky = Flaky::start(&bench, 1, true);
    bench.configure(&(flaky.entry() + &counted("steady")));
    let finished = bench.reduce(&["-t", "vulkan:swiftshader@*"]);
    bench.assert_undisturbed(&finished, "flaky");
    assert_contains(&finished.stderr, "going on with vulkan:swiftshader@steady");
    assert_eq!((flaky.cuts.load(SeqCst), bench.read("started")), (1, "steady\n".into()));
    bench.assert_nothing_left();
    Ok(())
}

fn a_killed_runner_is_waited_for() -> Skippable {
    need(&ALL)?;
    let bench = Bench::new("");
    let flaky = Flaky::start(&bench, 1, true);
    bench.configure(&flaky.entry());
    let log = std::fs::File::create(bench.path("work/log")).unwrap();
    let mut command = bench.reduce_command(&ON_FLAKY);
    let finished = std::thread::scope(|scope| {
        let reduction = scope.spawn(|| finish(command.stderr(log), ""));
        assert!(comes_true(|| bench.read("log").contains("waiting up to 600 s")), "{}", bench.read("log"));
        flaky.revive(&bench);
        reduction.join().unwrap()
    });
    bench.assert_undisturbed(&finished, "flaky");
    flaky.stop();
    bench.assert_nothing_left();
    Ok(())
}

fn a_runner_that_stays_away_leaves_a_reduction_that_can_be_resumed() -> Skippable {
    need(&ALL)?;
    let bench = Bench::new("");
    let flaky = Flaky::start(&bench, 1, true);
    bench.configure(&flaky.entry());
    let stopped = bench.reduce(&[&ON_FLAKY[..], &["--wait", "0"]].concat());
    assert_eq!((stopped.code, &stopped.json()["finished"]), (75, &false.into()), "{stopped:?}");
    assert_contains(&stopped.stderr, "has not come back");
    assert_contains(bench.read("out.wgsl"), "An unfinished reduction");

    flaky.revive(&bench);
    let resumed = bench.reduce(&["--resume"]);
    assert_eq!((resumed.code, &resumed.json()["verdict"]), (0, &"mismatch".into()), "{resumed:?}");
    assert_contains(bench.read("out.wgsl"), "<< span");
    Ok(())
}

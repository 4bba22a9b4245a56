//! How a room shares its devices. A planted compiler holds a worker for as long as a test likes.

use crate::client::{Client, job};
use crate::guests::Room;
use crate::processes::{comes_true, descendants, need_proc, signal, status_of};
use crate::support::*;
use kerf_model::{Job, Status};
use kerf_protocol::{Greeting, Reply, Request};
use libtest_mimic::Trial;
use tempfile::TempDir;
use tungstenite::Message;
use tungstenite::protocol::frame::coding::CloseCode;

pub fn tests() -> Vec<Trial> {
    trials![
        a_flood_holds_one_worker_and_others_pass_it,
        a_job_moves_up_as_others_are_cancelled_and_a_full_queue_is_busy,
        clients_bytes_and_idle_workers_are_bounded,
        a_client_that_does_not_read_is_dropped,
        sigterm_lets_running_jobs_end_and_sends_the_rest_away,
    ]
}

const DEVICE: &str = "ocloc:dg2";

struct Planted {
    room: Room,
    toolchains: TempDir,
}

impl Planted {
    fn open(arguments: &[&str]) -> Self {
        let toolchains = TempDir::new().unwrap();
        let go = toolchains.path().join("planted/bin/go");
        plant_ocloc(
            toolchains.path(),
            &format!("grep -rq 424242 . && until [ -e {go:?} ]; do sleep 0.1; done; exit 1"),
        );
        Self { room: Room::open(arguments, &[("KERF_TOOLCHAINS", toolchains.path().to_str().unwrap())]), toolchains }
    }

    /// A new client, whose job 1 holds a worker.
    fn holder(&self) -> Client {
        let mut client = self.room.join();
        client.start(1, DEVICE, &held());
        self.wait_for_metric("kerf_running{device=\"ocloc:", " 1");
        client
    }

    fn wait_for_metric(&self, start: &str, end: &str) {
        assert!(
            comes_true(|| self.room.metrics().lines().any(|line| line.starts_with(start) && line.ends_with(end))),
            "never happened: {start}"
        );
    }
}

fn held() -> Job {
    job(&kernel("// kerf: timeout 120", "out[0] = 424242u;"))
}

fn quick() -> Job {
    job(&kernel("", "out[0] = 7u;"))
}

fn a_flood_holds_one_worker_and_others_pass_it() -> Skippable {
    let planted = Planted::open(&["--device-workers", "2"]);
    let mut flood = planted.holder();
    for id in 2..10 {
        flood.start(id, DEVICE, &held());
        assert_eq!(flood.reply(), Reply::Queued { id, position: id as u32 - 1 });
    }
    assert_eq!(planted.room.join().run(DEVICE, &quick()).outcome.status, Status::CompileError);
    planted.wait_for_metric("kerf_running{device=\"ocloc:", " 1");
    planted.wait_for_metric("kerf_waiting{device=\"ocloc:", " 8");
    Ok(())
}

fn a_job_moves_up_as_others_are_cancelled_and_a_full_queue_is_busy() -> Skippable {
    let planted = Planted::open(&["--device-workers", "1", "--max-queue", "2"]);
    let (mut holder, [mut second, mut third, mut late]) = (planted.holder(), [(); 3].map(|()| planted.room.join()));
    for (client, position) in [(&mut second, 1), (&mut third, 2)] {
        client.start(5, DEVICE, &quick());
        assert_eq!(client.reply(), Reply::Queued { id: 5, position });
    }
    late.start(6, DEVICE, &quick());
    assert_eq!(late.reply(), Reply::Busy { id: 6, message: "the device's queue is full".into() });
    assert_eq!(late.run("ref", &quick()).outcome.status, Status::Ran);
    let mut first_release = planted.room.served.connect();
    first_release.start(6, DEVICE, &quick());
    assert!(matches!(first_release.reply(), Reply::Rejected { id: 6, .. }));

    second.send(&Request::Cancel { id: 5 });
    assert_eq!(third.reply(), Reply::Queued { id: 5, position: 1 });
    first_release.start(7, DEVICE, &quick());
    planted.wait_for_metric("kerf_waiting{device=\"ocloc:", " 2");
    holder.send(&Request::Cancel { id: 1 });
    assert_eq!(third.reply(), Reply::Started { id: 5 });
    assert!(matches!([third.reply(), first_release.reply()], [Reply::Done { id: 5, .. }, Reply::Done { id: 7, .. }]));
    Ok(())
}

fn clients_bytes_and_idle_workers_are_bounded() -> Skippable {
    let planted =
        Planted::open(&["--max-clients", "2", "--max-request", "1", "--max-queued", "3", "--max-idle-workers", "1"]);
    let [mut first, mut second] = [(); 2].map(|()| planted.room.join());
    assert!(matches!(planted.room.greet(&planted.room.served.token).1, Greeting::Refused { retry: true, .. }));

    assert_eq!([first.run("ref", &quick()).fresh, first.run("ref", &quick()).fresh], [true, false]);
    second.run("ref", &quick());
    assert!(first.run("ref", &quick()).fresh);

    let large = job(&kernel("// kerf: timeout 120\n// kerf: buffer out u32 = 0*230000", "out[0] = 424242u;"));
    let first_busy = |client: &mut Client| {
        (1..4).for_each(|id| client.start(id, DEVICE, &large));
        loop {
            if let Reply::Busy { id, message } = client.reply() {
                return (id, message);
            }
        }
    };
    assert_eq!(first_busy(&mut first), (3, "this client has as many bytes under way as it may".into()));
    assert_eq!(first_busy(&mut second), (2, "the runner has no room for more requests".into()));
    drop([first, second]);
    planted.wait_for_metric("kerf_request_bytes", " 0");
    planted.room.join();
    Ok(())
}

fn a_client_that_does_not_read_is_dropped() -> Skippable {
    let planted = Planted::open(&["--max-stall", "1"]);
    // The rejection repeats the flag.
    let target = format!("cuda,flag={}", "x".repeat(100_000)).parse().unwrap();
    let (mut client, mut request) =
        (planted.room.join(), Request::Run { id: 0, target, job: quick().into(), fresh: false });
    let is_dropped = (0..5000).any(|next| {
        if let Request::Run { id, .. } = &mut request {
            *id = next;
        }
        client.socket.send(Message::binary(kerf_protocol::to_bytes(&request))).is_err()
    });
    assert!(is_dropped);
    assert_contains(planted.room.log(), "the client does not read its replies");
    Ok(())
}

fn sigterm_lets_running_jobs_end_and_sends_the_rest_away() -> Skippable {
    need_proc()?;
    for is_patient in [true, false] {
        let mut planted = Planted::open(&["--grace", "600"]);
        let (mut client, runner) = (planted.holder(), planted.room.served.process.id());
        client.start(2, DEVICE, &quick());
        assert_eq!(client.reply(), Reply::Queued { id: 2, position: 1 });
        let workers = descendants(runner);
        assert!(signal("TERM", runner));
        assert_eq!(client.reply(), Reply::Busy { id: 2, message: "the runner is shutting down".into() });
        assert_contains(planted.room.get("/health", "Host: localhost"), "503");
        assert!(matches!(planted.room.greet(&planted.room.served.token).1, Greeting::Refused { retry: true, .. }));
        if is_patient {
            std::fs::write(planted.toolchains.path().join("planted/bin/go"), "").unwrap();
            assert!(matches!(client.reply(), Reply::Done { id: 1, .. }));
        } else {
            assert!(signal("INT", runner));
            assert!(matches!(client.reply(), Reply::Busy { id: 1, .. }));
        }
        assert!(matches!(client.socket.read().unwrap(), Message::Close(Some(it)) if it.code == CloseCode::Away));
        assert_eq!(planted.room.served.process.wait().unwrap().code(), Some(0));
        assert!(
            comes_true(|| workers.iter().all(|&worker| status_of(worker).is_none())),
            "never happened: the workers end"
        );
    }
    Ok(())
}

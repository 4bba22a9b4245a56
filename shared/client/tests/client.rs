//! The client against a runner that the test plays, on a clock that jumps whenever all is waiting.

use futures::StreamExt;
use futures::channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};
use kerf_client::{Client, Failure, News, Transport};
use kerf_model::{Answer, Job, Language, Outcome};
use kerf_protocol::{Extension, Greeting, MOST_RUNS_AT_ONCE, Reply, Request, VERSION, from_bytes, to_bytes, to_text};
use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::time::{Instant, sleep, timeout};

const IDLE_LIMIT: Duration = Duration::from_secs(300);

#[derive(Default)]
struct Facts {
    is_down: AtomicBool,
    attempts: AtomicUsize,
    news: Mutex<Vec<News>>,
}

struct Wire(Arc<Facts>, UnboundedSender<Connection>);

/// The runner's end.
struct Connection(UnboundedReceiver<Vec<u8>>, UnboundedSender<Result<Vec<u8>, String>>);

impl Transport for Wire {
    const SIDE: &str = "the test";
    const UPDATE: &str = "update the test";
    type Outgoing = UnboundedSender<Vec<u8>>;
    type Incoming = UnboundedReceiver<Result<Vec<u8>, String>>;

    fn token(&self) -> Result<String, String> {
        Ok(String::new())
    }

    async fn open(&self, _: String) -> Result<(String, Self::Outgoing, Self::Incoming), String> {
        self.0.attempts.fetch_add(1, SeqCst);
        if self.0.is_down.load(SeqCst) {
            return Err("it is down".into());
        }
        let ((outgoing, requests), (replies, incoming)) = (unbounded(), unbounded());
        self.1.unbounded_send(Connection(requests, replies)).unwrap();
        let (runner, targets, extensions) = (String::new(), Vec::new(), Extension::ALL.into());
        Ok((to_text(&Greeting::Welcome { version: VERSION, runner, targets, extensions }), outgoing, incoming))
    }

    async fn sleep(&self, time: Duration) {
        sleep(time).await;
    }

    fn tell(&self, news: News) {
        self.0.news.lock().unwrap().push(news);
    }

    fn idle_limit(&self) -> Option<Duration> {
        Some(IDLE_LIMIT)
    }
}

impl Connection {
    /// Pings are answered on the way. `None` when the client has hung up.
    async fn request(&mut self) -> Option<Request> {
        loop {
            match from_bytes(&self.0.next().await?).unwrap() {
                Request::Ping { id } => self.reply(&Reply::Pong { id }),
                request => return Some(request),
            }
        }
    }

    async fn run_id(&mut self) -> u64 {
        let Some(Request::Run { id, .. }) = self.request().await else { panic!("it is no run") };
        id
    }

    fn reply(&self, reply: &Reply) {
        let _ = self.1.unbounded_send(Ok(to_bytes(reply)));
    }

    fn finish(&self, id: u64) {
        self.reply(&Reply::Done { id, answer: answer().into() });
    }
}

fn answer() -> Answer {
    Outcome::unavailable(Language::Wgsl, "the runner's own word").into()
}

fn start() -> (Client, Arc<Facts>, UnboundedReceiver<Connection>) {
    let (facts, (sender, connections)) = (Arc::<Facts>::default(), unbounded());
    let (client, driver) = Client::new(Wire(Arc::clone(&facts), sender));
    tokio::spawn(driver);
    (client, facts, connections)
}

async fn run(client: &Client, waits: impl Fn(Option<u32>)) -> Result<Answer, Failure> {
    let (source, modules, passes, buffers, constants) = Default::default();
    let (language, timeout_seconds, question) = (Language::Wgsl, 1.0, None);
    let job = Job { language, source, modules, passes, buffers, constants, timeout_seconds, question };
    client.run(&"vulkan".parse().unwrap(), &job, false, waits).await
}

#[tokio::test(start_paused = true)]
async fn a_silent_link_is_replaced_and_a_slow_run_is_not() {
    let (client, facts, mut connections) = start();
    let runner = async {
        let _silent = connections.next().await.unwrap();
        let mut second = connections.next().await.unwrap();
        let id = second.run_id().await;
        assert!(timeout(10 * IDLE_LIMIT, second.request()).await.is_err());
        second.finish(id);
        second
    };
    let (result, _connection) = tokio::join!(run(&client, drop), runner);
    assert_eq!(result, Ok(answer()));
    assert_eq!(*facts.news.lock().unwrap(), [News::Lost("the runner has been silent for 30 s".into()), News::Back]);
}

#[tokio::test(start_paused = true)]
async fn attempts_back_off_and_end_when_nobody_asks() {
    let (client, facts, mut connections) = start();
    let runner = async {
        connections.next().await.unwrap().run_id().await;
        facts.is_down.store(true, SeqCst);
    };
    assert_eq!(tokio::join!(run(&client, drop), runner).0, Err(Failure::Lost("it is down".into())));
    let asked = Instant::now();
    assert!(run(&client, drop).await.is_err() && asked.elapsed().is_zero());
    sleep(10 * IDLE_LIMIT).await;
    assert!((4..10).contains(&facts.attempts.load(SeqCst)), "{:?}", facts.attempts);
    facts.is_down.store(false, SeqCst);
    let runner = async {
        let mut connection = connections.next().await.unwrap();
        let id = connection.run_id().await;
        connection.finish(id);
        connection
    };
    assert_eq!(tokio::join!(run(&client, drop), runner).0, Ok(answer()));
}

#[tokio::test(start_paused = true)]
async fn a_runner_that_never_answered_is_tried_once() {
    let (client, facts, _connections) = start();
    facts.is_down.store(true, SeqCst);
    assert!(run(&client, drop).await.is_err() && run(&client, drop).await.is_err());
    sleep(IDLE_LIMIT).await;
    assert_eq!(facts.attempts.load(SeqCst), 1);
}

#[tokio::test(start_paused = true)]
async fn a_request_that_ends_every_connection_is_given_up() {
    let (client, facts, connections) = start();
    tokio::spawn(connections.for_each(|mut connection| async move { drop(connection.request().await) }));
    assert!(matches!(run(&client, drop).await, Err(Failure::Lost(why)) if why.contains("4 times")));
    assert_eq!(facts.attempts.load(SeqCst), 4);
}

#[tokio::test(start_paused = true)]
async fn a_busy_runner_is_asked_again_and_its_queue_is_told() {
    let ((client, _, mut connections), places) = (start(), RefCell::new(Vec::new()));
    let runner = async {
        let mut connection = connections.next().await.unwrap();
        let id = connection.run_id().await;
        connection.reply(&Reply::Busy { id, message: String::new() });
        assert_eq!(connection.run_id().await, id);
        [Reply::Queued { id, position: 2 }, Reply::Started { id }].iter().for_each(|reply| connection.reply(reply));
        connection.finish(id);
        connection
    };
    assert_eq!(tokio::join!(run(&client, |place| places.borrow_mut().push(place)), runner).0, Ok(answer()));
    assert_eq!(places.into_inner(), [Some(2), None]);
}

#[tokio::test(start_paused = true)]
async fn no_more_than_the_limit_is_sent_and_a_dropped_run_is_cancelled() {
    let (client, _, mut connections) = start();
    let runs = futures::future::join_all((0..=MOST_RUNS_AT_ONCE).map(|_| run(&client, drop)));
    assert!(timeout(Duration::from_secs(1), runs).await.is_err());
    let mut connection = connections.next().await.unwrap();
    for _ in 0..MOST_RUNS_AT_ONCE {
        connection.run_id().await;
    }
    let idle_since = Instant::now();
    assert!(matches!(connection.request().await, Some(Request::Cancel { .. })));
    while connection.request().await.is_some() {}
    assert!(idle_since.elapsed().abs_diff(IDLE_LIMIT) < Duration::from_secs(2));
}

//! One client's connection. It has workers of its own, and they end with it.

use super::Server;
use crate::backends::View;
use crate::flags;
use crate::pool::Pool;
use axum::body::Bytes;
use futures::future::{AbortHandle, Abortable, FutureExt, TryFutureExt};
use futures::stream::{FuturesUnordered, StreamExt};
use futures::{Sink, SinkExt, Stream};
use kerf_model::{Job, Language, TargetSpec};
use kerf_protocol::{Extension, Greeting, Hello, MOST_RUNS_AT_ONCE, Reply, Request, VERSION};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use subtle::ConstantTimeEq;

const HELLO_TIMEOUT: Duration = Duration::from_secs(10);

pub enum Frame {
    Text(String),
    Binary(Bytes),
}

/// Why the runner ends a connection.
pub type Fault = &'static str;

/// The client's frames. It ends when the client has left.
pub trait Incoming: Stream<Item = Result<Frame, Fault>> + Unpin {}
impl<T: Stream<Item = Result<Frame, Fault>> + Unpin> Incoming for T {}

/// Without a `token`, whatever carries the frames has checked who the client is.
pub async fn serve(
    mut incoming: impl Incoming,
    mut outgoing: impl Sink<Frame> + Unpin,
    server: &Server,
    token: Option<&str>,
) -> Result<(), Fault> {
    let patience = if token.is_some() { HELLO_TIMEOUT } else { Duration::MAX };
    let first = tokio::time::timeout(patience, incoming.next()).await;
    let admitted = admit(first.ok().flatten().and_then(Result::ok), token);
    let greeting = match admitted.clone() {
        Err(message) => Greeting::Refused { version: VERSION, message, retry: false },
        Ok(extensions) => Greeting::Welcome {
            version: VERSION,
            runner: format!("kerf {}", env!("CARGO_PKG_VERSION")),
            targets: server.targets.clone(),
            extensions,
        },
    };
    match outgoing.send(Frame::Text(kerf_protocol::to_text(&greeting))).await {
        Ok(()) if admitted.is_ok() => answer_requests(incoming, outgoing, server).await,
        _ => Err("refused"),
    }
}

fn admit(first: Option<Frame>, wanted: Option<&str>) -> Result<Vec<Extension>, String> {
    let hello = if let Some(Frame::Text(text)) = first { kerf_protocol::from_text(&text).ok() } else { None };
    let Hello { version, token, extensions } =
        hello.ok_or("the first frame must be JSON text with `version` and `token`")?;
    if version != VERSION {
        return Err(format!(
            "the client speaks version {version} of the protocol and this runner version {VERSION}; update the older one"
        ));
    }
    if wanted.is_some_and(|wanted| !bool::from(token.as_bytes().ct_eq(wanted.as_bytes()))) {
        return Err("the token is wrong or missing; open the address that `kerf serve` printed".into());
    }
    Ok(Extension::ALL.into_iter().filter(|extension| extensions.contains(extension)).collect())
}

async fn answer_requests(
    mut incoming: impl Incoming,
    mut outgoing: impl Sink<Frame> + Unpin,
    server: &Server,
) -> Result<(), Fault> {
    let pool = Pool::new(Arc::clone(&server.catalog));
    let mut running = FuturesUnordered::new();
    let mut cancels: HashMap<u64, AbortHandle> = HashMap::new();
    loop {
        let reply = tokio::select! {
            Some(finished) = running.next() => {
                let Ok((id, reply)) = finished else { continue };
                cancels.remove(&id);
                reply
            }
            request = next_request(&mut incoming) => match request? {
                None => return Ok(()),
                Some(Request::Ping { id }) => Reply::Pong { id },
                Some(Request::Cancel { id }) => {
                    cancels.remove(&id).iter().for_each(AbortHandle::abort);
                    continue;
                }
                Some(Request::Run { id, .. } | Request::List { id, .. }) if cancels.contains_key(&id) => return Err("a request's id is in use"),
                Some(Request::Run { id, .. } | Request::List { id, .. }) if cancels.len() >= MOST_RUNS_AT_ONCE => {
                    Reply::Rejected { id, message: format!("a client may have {MOST_RUNS_AT_ONCE} runs under way") }
                }
                Some(request @ (Request::Run { id, .. } | Request::List { id, .. })) => {
                    let (cancel, registration) = AbortHandle::new_pair();
                    cancels.insert(id, cancel);
                    let reply = answer(&pool, server, request).unwrap_or_else(move |message| Reply::Rejected { id, message });
                    running.push(Abortable::new(reply.map(move |reply| (id, reply)), registration));
                    continue;
                }
            },
        };
        outgoing
            .send(Frame::Binary(kerf_protocol::to_bytes(&reply).into()))
            .await
            .map_err(|_| "the reply could not be sent")?;
    }
}

/// `None` when the client has left.
async fn next_request(incoming: &mut impl Incoming) -> Result<Option<Request>, Fault> {
    match incoming.next().await.transpose()? {
        Some(Frame::Binary(bytes)) => kerf_protocol::from_bytes(&bytes).map(Some).map_err(|_| "a request is malformed"),
        Some(Frame::Text(_)) => Err("requests are binary frames"),
        None => Ok(None),
    }
}

/// The error is why the request is rejected.
async fn answer(pool: &Pool, server: &Server, request: Request) -> Result<Reply, String> {
    Ok(match request {
        Request::Run { id, target, job, fresh } => {
            Reply::Done { id, answer: Box::new(pool.try_run(&target, &vetted(server, &target, *job)?, fresh).await?) }
        }
        Request::List { id, target, job, level } => {
            let (job, view) = (vetted(server, &target, *job)?, View { level, is_listing: true });
            Reply::Listed { id, listing: pool.assembly(&target, &job, view).await? }
        }
        Request::Cancel { .. } | Request::Ping { .. } => unreachable!("it has no job"),
    })
}

fn vetted(server: &Server, target: &TargetSpec, job: Job) -> Result<Job, String> {
    job.check()?;
    target.options.flags.iter().try_for_each(|flag| flags::check(flag))?;
    // A driver takes SPIR-V on trust, and on a CPU runs it as native code without bounds checks.
    let is_native = job.language.is_native() || job.language == Language::VulkanSpirv;
    if let Some(refusal) = server.native_refusal.clone().filter(|_| is_native) {
        return Err(refusal);
    }
    Ok(Job { timeout_seconds: job.timeout_seconds.min(server.most_timeout_seconds), ..job })
}

//! One client's connection. It has workers of its own, and they end with it.

use super::Server;
use crate::backends::View;
use crate::flags;
use crate::pool::Pool;
use axum::extract::ws::{CloseFrame, Message, WebSocket, close_code};
use futures::future::{AbortHandle, Abortable, FutureExt, TryFutureExt};
use futures::stream::{FuturesUnordered, StreamExt};
use kerf_model::{Job, Language, TargetSpec};
use kerf_protocol::{Greeting, Hello, MOST_RUNS_AT_ONCE, Reply, Request, VERSION};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use subtle::ConstantTimeEq;

const HELLO_TIMEOUT: Duration = Duration::from_secs(10);

pub async fn serve(mut socket: WebSocket, server: Arc<Server>) {
    let first = tokio::time::timeout(HELLO_TIMEOUT, socket.recv()).await;
    let refusal = admit(first.ok().flatten().and_then(Result::ok), &server).err();
    let greeting = match refusal.clone() {
        Some(message) => Greeting::Refused { version: VERSION, message },
        None => Greeting::Welcome {
            version: VERSION,
            runner: format!("kerf {}", env!("CARGO_PKG_VERSION")),
            targets: server.targets.clone(),
        },
    };
    let ended = match socket.send(Message::text(kerf_protocol::to_text(&greeting))).await {
        Ok(()) if refusal.is_none() => answer_requests(&mut socket, &server).await,
        _ => Err("refused"),
    };
    let close = ended.err().map(|reason| CloseFrame { code: close_code::POLICY, reason: reason.into() });
    let _ = socket.send(Message::Close(close)).await;
}

fn admit(first: Option<Message>, server: &Server) -> Result<(), String> {
    let hello = if let Some(Message::Text(text)) = first { kerf_protocol::from_text(&text).ok() } else { None };
    let Hello { version, token } = hello.ok_or("the first frame must be JSON text with `version` and `token`")?;
    if version != VERSION {
        return Err(format!(
            "the client speaks version {version} of the protocol and this runner version {VERSION}; update the older one"
        ));
    }
    if !bool::from(token.as_bytes().ct_eq(server.token.as_bytes())) {
        return Err("the token is wrong or missing; open the address that `kerf serve` printed".into());
    }
    Ok(())
}

async fn answer_requests(socket: &mut WebSocket, server: &Server) -> Result<(), &'static str> {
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
            request = next_request(socket) => match request? {
                None => return Ok(()),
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
        socket
            .send(Message::binary(kerf_protocol::to_bytes(&reply)))
            .await
            .map_err(|_| "the reply could not be sent")?;
    }
}

/// `None` when the client has left.
async fn next_request(socket: &mut WebSocket) -> Result<Option<Request>, &'static str> {
    loop {
        return match socket.recv().await {
            Some(Ok(Message::Binary(bytes))) => {
                kerf_protocol::from_bytes(&bytes).map(Some).map_err(|_| "a request is malformed")
            }
            Some(Ok(Message::Ping(_) | Message::Pong(_))) => continue,
            Some(Ok(Message::Text(_))) => Err("requests are binary frames"),
            Some(Err(_)) => Err("a frame is malformed or over the size limit"),
            Some(Ok(Message::Close(_))) | None => Ok(None),
        };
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
        Request::Cancel { .. } => unreachable!("it has no reply"),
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

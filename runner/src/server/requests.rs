//! Reads a client's requests and writes their replies. Its workers are its own, and end with it.
//!
//! Writing goes on beside the jobs, so a client that is slow to read holds no device.

use super::Server;
use super::job::{self, Client, Declined};
use super::queue::ClientId;
use super::session::{Fault, Frame, Incoming};
use super::shutdown::{Phase, STOPPING};
use super::tally::{Over, Share};
use crate::pool::Pool;
use crate::remote::Remotes;
use futures::future::{AbortHandle, Abortable};
use futures::stream::{FuturesUnordered, StreamExt};
use futures::{Sink, SinkExt};
use kerf_protocol::{Extension, MOST_RUNS_AT_ONCE, Reply, Request};
use std::collections::HashMap;
use std::sync::Arc;
use tokio::sync::mpsc;

/// While this many replies are unsent, no request is read.
const MOST_UNSENT: usize = 4 * MOST_RUNS_AT_ONCE;

/// A result is about as large as its request, which counts until the result is sent.
type Unsent = (Reply, Option<Share<ClientId>>);

pub async fn answer(
    incoming: impl Incoming,
    outgoing: impl Sink<Frame> + Unpin,
    server: &Server,
    id: ClientId,
    extensions: &[Extension],
) -> Result<(), Fault> {
    let (outbox, unsent) = mpsc::channel(MOST_UNSENT);
    let pool = Pool::new(Arc::clone(&server.catalog), Remotes::for_gateway(server.policy.runners.clone()));
    let client = Client { id, server, pool: Arc::new(pool) };
    let mut writing = std::pin::pin!(write(unsent, outgoing, server));
    let ended = tokio::select! {
        ended = read(incoming, outbox, client, extensions) => ended,
        written = &mut writing => return written,
    };
    if ended == Err(STOPPING) {
        writing.await?;
    }
    ended
}

async fn write(
    mut unsent: mpsc::Receiver<Unsent>,
    mut outgoing: impl Sink<Frame> + Unpin,
    server: &Server,
) -> Result<(), Fault> {
    while let Some((reply, _counted)) = unsent.recv().await {
        let bytes = kerf_protocol::to_bytes(&reply);
        drop(reply);
        tokio::time::timeout(server.limits.time_to_read(bytes.len()), outgoing.send(Frame::Binary(bytes.into())))
            .await
            .map_err(|_| "the client does not read its replies")?
            .map_err(|_| "the reply could not be sent")?;
    }
    Ok(())
}

async fn read(
    mut incoming: impl Incoming,
    outbox: mpsc::Sender<Unsent>,
    client: Client<'_>,
    extensions: &[Extension],
) -> Result<(), Fault> {
    let (server, client, outbox) = (client.server, &client, &outbox);
    let decline = |id, declined| match declined {
        Declined::Busy(reason, message) => {
            server.metrics.refused(reason);
            let message = message.into();
            if extensions.contains(&Extension::Busy) {
                Reply::Busy { id, message }
            } else {
                Reply::Rejected { id, message }
            }
        }
        Declined::Faulty(message) => {
            server.metrics.refused("request");
            Reply::Rejected { id, message }
        }
    };
    // A client that is behind with its reading can do without news of the queue.
    let tell = |news| {
        if extensions.contains(&Extension::Queue) && outbox.capacity() > MOST_RUNS_AT_ONCE {
            let _ = outbox.try_send((news, None));
        }
    };
    let mut under_way = FuturesUnordered::new();
    let mut cancels: HashMap<u64, AbortHandle> = HashMap::new();
    loop {
        let (request, bytes) = tokio::select! {
            // A cancelled job is dropped before the next request is counted.
            biased;
            Some(finished) = under_way.next() => {
                let Ok(id) = finished else { continue };
                cancels.remove(&id);
                continue;
            }
            () = server.shutdown.reaches(Phase::Draining), if cancels.is_empty() => return Err(STOPPING),
            request = async { drop(outbox.reserve().await); next_request(&mut incoming).await } => match request? {
                Some(request) => request,
                None => return Ok(()),
            },
        };
        let (id, counted) = match request {
            Request::Cancel { id } => {
                cancels.remove(&id).iter().for_each(AbortHandle::abort);
                continue;
            }
            Request::Ping { id } => {
                let _ = outbox.try_send((Reply::Pong { id }, None));
                continue;
            }
            Request::Run { id, .. } | Request::List { id, .. } | Request::Find { id, .. } => {
                (id, count(client, bytes, cancels.len()))
            }
        };
        if cancels.contains_key(&id) {
            return Err("a request's id is in use");
        }
        let (cancel, registration) = AbortHandle::new_pair();
        cancels.insert(id, cancel);
        let answer = async move {
            let unsent = match counted {
                Ok(counted) => {
                    let reply = job::answer(client, id, request, tell).await;
                    (reply.unwrap_or_else(|declined| decline(id, declined)), Some(counted))
                }
                Err(declined) => (decline(id, declined), None),
            };
            let _ = outbox.send(unsent).await;
            id
        };
        under_way.push(Abortable::new(answer, registration));
    }
}

fn count(client: &Client, bytes: usize, under_way: usize) -> Result<Share<ClientId>, Declined> {
    if under_way >= MOST_RUNS_AT_ONCE {
        return Err(Declined::Faulty(format!("a client may have {MOST_RUNS_AT_ONCE} runs under way")));
    }
    client.server.request_bytes.take(client.id, bytes).map_err(|over| match over {
        Over::OwnLimit => Declined::Busy("bytes", "this client has as many bytes under way as it may"),
        Over::CommonLimit => Declined::Busy("bytes", "the runner has no room for more requests"),
    })
}

/// With its size. `None` when the client has left.
async fn next_request(incoming: &mut impl Incoming) -> Result<Option<(Request, usize)>, Fault> {
    match incoming.next().await.transpose()? {
        Some(Frame::Binary(bytes)) => {
            Ok(Some((kerf_protocol::from_bytes(&bytes).map_err(|_| "a request is malformed")?, bytes.len())))
        }
        Some(Frame::Text(_)) => Err("requests are binary frames"),
        None => Ok(None),
    }
}

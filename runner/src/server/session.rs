//! One client's connection, whatever carries its frames: who is let in, and for how long.

use super::door::Peer;
use super::shutdown::STOPPING;
use super::tally::{Over, Share};
use super::tokens::{Pass, Tokens};
use super::{Server, requests};
use axum::body::Bytes;
use futures::{Sink, SinkExt, Stream, StreamExt};
use kerf_protocol::{Extension, Greeting, Hello, VERSION};
use std::net::IpAddr;
use std::sync::atomic::Ordering;
use std::time::Duration;
use tracing::{Instrument, field, info, info_span};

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

/// A client on the network. One on a pipe has been checked by whatever made the pipe.
pub struct Stranger<'a> {
    pub peer: &'a Peer,
    pub tokens: &'a Tokens,
}

struct Admission {
    extensions: Vec<Extension>,
    pass: Option<Pass>,
    _seat: Share<Option<IpAddr>>,
}

struct Refusal {
    /// For the metrics.
    reason: &'static str,
    message: String,
    retry: bool,
}

pub async fn serve(
    mut incoming: impl Incoming,
    mut outgoing: impl Sink<Frame> + Unpin,
    server: &Server,
    stranger: Option<Stranger<'_>>,
) -> Result<(), Fault> {
    let client = server.next_client.fetch_add(1, Ordering::Relaxed);
    let address = stranger.as_ref().map(|stranger| field::display(stranger.peer.address));
    let span = info_span!("client", id = client, address, token_name = field::Empty);
    let patience = if stranger.is_some() { HELLO_TIMEOUT } else { Duration::MAX };
    let first = tokio::time::timeout(patience, incoming.next()).await.ok().flatten().and_then(Result::ok);
    let mut greet = async |greeting| outgoing.send(Frame::Text(kerf_protocol::to_text(&greeting))).await.is_ok();
    let Admission { extensions, pass, _seat } = match admit(first, server, stranger) {
        Ok(admission) => admission,
        Err(Refusal { reason, message, retry }) => {
            server.metrics.refused(reason);
            span.in_scope(|| info!(reason, "refused"));
            greet(Greeting::Refused { version: VERSION, message, retry }).await;
            return Err("refused");
        }
    };
    span.record("token_name", pass.as_ref().map(|pass| pass.name.as_str()));
    span.in_scope(|| info!("joined"));
    let runner = format!("kerf {}", env!("CARGO_PKG_VERSION"));
    greet(Greeting::Welcome {
        version: VERSION,
        runner,
        targets: server.targets.clone(),
        extensions: extensions.clone(),
    })
    .await;
    let ended = tokio::select! {
        biased;
        Some(()) = async { pass?.revoked().await; Some(()) } => Err("the token was revoked"),
        ended = requests::answer(incoming, outgoing, server, client, &extensions).instrument(span.clone()) => ended,
    };
    span.in_scope(|| info!(reason = ended.err(), "left"));
    ended
}

fn admit(first: Option<Frame>, server: &Server, stranger: Option<Stranger>) -> Result<Admission, Refusal> {
    let for_good = |reason, message: &str| Refusal { reason, message: message.into(), retry: false };
    let hello = if let Some(Frame::Text(text)) = first { kerf_protocol::from_text(&text).ok() } else { None };
    let Hello { version, token, extensions } =
        hello.ok_or_else(|| for_good("hello", "the first frame must be JSON text with `version` and `token`"))?;
    if version != VERSION {
        let gap = format!(
            "the client speaks version {version} of the protocol and this runner version {VERSION}; update the older one"
        );
        return Err(for_good("version", &gap));
    }
    let advice = if server.policy.is_room {
        "the token is wrong or missing, or was revoked; ask for a new join address"
    } else {
        "the token is wrong or missing; open the address that `kerf serve` printed"
    };
    let pass =
        stranger.as_ref().map(|it| it.tokens.check(&token).ok_or_else(|| for_good("token", advice))).transpose()?;
    let for_now =
        |reason, message| Refusal { retry: extensions.contains(&Extension::Busy), ..for_good(reason, message) };
    if server.shutdown.has_begun() {
        return Err(for_now("stopping", STOPPING));
    }
    let seat = server.seats.take(stranger.as_ref().map(|it| it.peer.address), 1).map_err(|over| match over {
        Over::OwnLimit => for_now("clients", "the runner has as many clients from your address as it takes"),
        Over::CommonLimit => for_now("clients", "the runner has as many clients as it takes"),
    })?;
    stranger.inspect(|stranger| stranger.peer.probation.end());
    let extensions = Extension::ALL.into_iter().filter(|extension| extensions.contains(extension)).collect();
    Ok(Admission { extensions, pass, _seat: seat })
}

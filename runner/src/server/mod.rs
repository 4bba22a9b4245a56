//! The runner as clients meet it: over HTTP and a WebSocket, or on a pipe.

pub mod door;
mod guard;
pub mod http;
mod job;
pub mod join;
pub mod limits;
mod metrics;
pub mod page;
pub mod pipe;
mod probation;
mod queue;
mod requests;
mod session;
pub mod shutdown;
mod socket;
mod tally;
pub mod tokens;
mod turns;
mod warm;

use crate::catalog::Catalog;
use crate::remote::Roster;
use kerf_model::TargetInfo;
use limits::Limits;
use metrics::Metrics;
use queue::ClientId;
use shutdown::Shutdown;
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use tally::Tally;
use turns::Turns;
use warm::Warm;

/// What a client may ask for.
pub struct Policy {
    /// Why workers are not confined, if they are not.
    pub unconfined: Option<String>,
    pub most_timeout_seconds: f64,
    /// Its clients are guests, and not the one who started it.
    pub is_room: bool,
    /// The runners of `kerf.toml`, if requests are forwarded to them.
    pub runners: Option<Roster>,
}

/// What all clients share.
pub struct Server {
    catalog: Arc<Catalog>,
    pub targets: Vec<TargetInfo>,
    pub policy: Policy,
    pub limits: Limits,
    seats: Arc<Tally<Option<IpAddr>>>,
    request_bytes: Arc<Tally<ClientId>>,
    next_client: AtomicU64,
    turns: Turns,
    warm: Warm,
    metrics: Metrics,
    shutdown: Shutdown,
}

impl Server {
    pub async fn new(catalog: Catalog, policy: Policy, limits: Limits) -> Self {
        Self {
            targets: [catalog.list_all().await, policy.runners.iter().flat_map(Roster::rows).collect()].concat(),
            catalog: Arc::new(catalog),
            seats: Tally::new(limits.clients_per_address, limits.clients),
            request_bytes: Tally::new(limits.client_bytes, limits.all_bytes),
            next_client: AtomicU64::new(1),
            turns: Turns::new(limits.queue),
            warm: Warm::default(),
            metrics: Metrics::new(),
            shutdown: Shutdown::default(),
            policy,
            limits,
        }
    }
}

//! Accepts connections, with TLS or without, and bounds how many there are.

use super::limits::Limits;
use super::probation::{OnProbation, Probation};
use super::tally::Tally;
use anyhow::{Context, Result};
use axum::extract::connect_info::Connected;
use axum::serve::{IncomingStream, Listener};
use futures::future::BoxFuture;
use futures::stream::{FuturesUnordered, StreamExt};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use socket2::{SockRef, TcpKeepalive};
use std::net::{IpAddr, SocketAddr};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// A browser loads the page over six connections, beside its socket.
const CONNECTIONS_FOR_A_CLIENT: usize = 8;
/// A phone that has left the room says nothing, and would keep its seat and its workers.
const PROBE_AFTER: Duration = Duration::from_secs(60);

pub fn tls(certificate: &Path, key: &Path) -> Result<TlsAcceptor> {
    let chain = CertificateDer::pem_file_iter(certificate)
        .and_then(Iterator::collect)
        .with_context(|| format!("cannot read the certificate {}", certificate.display()))?;
    let secret = PrivateKeyDer::from_pem_file(key).with_context(|| format!("cannot read the key {}", key.display()))?;
    #[expect(
        deprecated,
        reason = "ring has no post-quantum key exchange, but the other provider takes minutes to build"
    )]
    let provider = rustls::crypto::ring::default_provider();
    let config = rustls::ServerConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, secret)
        .with_context(|| format!("{} is not a certificate for the key {}", certificate.display(), key.display()))?;
    Ok(Arc::new(config).into())
}

#[derive(Clone)]
pub struct Peer {
    pub address: IpAddr,
    pub probation: Arc<Probation>,
}

pub struct Door {
    listener: TcpListener,
    tls: Option<TlsAcceptor>,
    connections: Arc<Tally<IpAddr>>,
    /// They go on side by side, so that a silent peer holds nobody up.
    handshakes: FuturesUnordered<BoxFuture<'static, Option<(OnProbation, SocketAddr)>>>,
}

impl Door {
    pub fn new(listener: TcpListener, tls: Option<TlsAcceptor>, limits: &Limits, is_behind_proxy: bool) -> Self {
        let each = if is_behind_proxy { limits.clients } else { limits.clients_per_address };
        let [each, all] = [each, limits.clients].map(|clients| clients.saturating_mul(CONNECTIONS_FOR_A_CLIENT));
        Self { listener, tls, connections: Tally::new(each, all), handshakes: FuturesUnordered::new() }
    }

    fn shake_hands(&mut self, stream: TcpStream, address: SocketAddr) {
        let Ok(share) = self.connections.take(address.ip(), 1) else {
            return tracing::debug!(%address, "too many connections");
        };
        // Replies are small and awaited, which is the worst case for Nagle's algorithm.
        let _ = stream.set_nodelay(true);
        let _ = SockRef::from(&stream).set_tcp_keepalive(&TcpKeepalive::new().with_time(PROBE_AFTER));
        let tls = self.tls.clone();
        self.handshakes.push(Box::pin(async move {
            let Some(tls) = tls else { return Some((OnProbation::new(stream, share), address)) };
            let secured = tokio::time::timeout(HANDSHAKE_TIMEOUT, tls.accept(stream)).await.ok()?;
            let secured = secured.inspect_err(|error| tracing::debug!(%address, %error, "no TLS handshake")).ok()?;
            Some((OnProbation::new(secured, share), address))
        }));
    }
}

impl Listener for Door {
    type Io = OnProbation;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (OnProbation, SocketAddr) {
        loop {
            let (stream, address) = tokio::select! {
                Some(shaken) = self.handshakes.next() => match shaken {
                    Some(connection) => return connection,
                    None => continue,
                },
                accepted = Listener::accept(&mut self.listener) => accepted,
            };
            self.shake_hands(stream, address);
        }
    }

    fn local_addr(&self) -> std::io::Result<SocketAddr> {
        self.listener.local_addr()
    }
}

impl Connected<IncomingStream<'_, Door>> for Peer {
    fn connect_info(stream: IncomingStream<'_, Door>) -> Self {
        Self { address: stream.remote_addr().ip(), probation: Arc::clone(&stream.io().probation) }
    }
}

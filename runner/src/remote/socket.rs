//! A runner at a `wss://` address.

use super::definition::Address;
use super::line::Opened;
use futures::future::ready;
use futures::{SinkExt, StreamExt};
use kerf_protocol::MOST_FRAME_BYTES;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{CertificateError, ClientConfig, RootCertStore};
use std::sync::Arc;
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Error, Message};

const GREETING_TIMEOUT: Duration = Duration::from_secs(30);

trait Bytes: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Bytes for T {}

pub async fn open(address: &Address, hello: String) -> Opened {
    let silent = |_| format!("{} gave no greeting within {} s", address.url, GREETING_TIMEOUT.as_secs());
    tokio::time::timeout(GREETING_TIMEOUT, greet(address, hello)).await.map_err(silent)?
}

async fn greet(address: &Address, hello: String) -> Opened {
    let Address { url, host, port, .. } = address;
    let plain =
        TcpStream::connect((host.as_str(), *port)).await.map_err(|error| format!("cannot reach {url}: {error}"))?;
    let _ = plain.set_nodelay(true);
    let stream = if address.is_secure { secure(address, plain).await? } else { Box::new(plain) };
    let limits =
        WebSocketConfig::default().max_message_size(Some(MOST_FRAME_BYTES)).max_frame_size(Some(MOST_FRAME_BYTES));
    let failed = |error| match error {
        Error::Http(response) => {
            let body = String::from_utf8_lossy(response.body().as_deref().unwrap_or_default());
            format!("{url} answered {}: {:.200}", response.status(), body.trim())
        }
        error if address.is_secure => format!("{url}: {error}"),
        error => format!("{url}: {error}; if it has TLS, use wss://"),
    };
    let handshake = tokio_tungstenite::client_async_with_config(url, stream, Some(limits.read_buffer_size(16 << 10)));
    let (mut socket, _) = handshake.await.map_err(failed)?;
    socket.send(Message::text(hello)).await.map_err(failed)?;
    let Some(Message::Text(greeting)) = socket.next().await.transpose().map_err(failed)? else {
        return Err(format!("{url} sent no greeting"));
    };
    let (outgoing, incoming) = socket.split();
    let outgoing = outgoing.sink_map_err(|error| error.to_string()).with(|frame| ready(Ok(Message::binary(frame))));
    let incoming = incoming.filter_map(|message| {
        ready(match message {
            Ok(Message::Binary(frame)) => Some(Ok(frame.into())),
            Ok(Message::Close(Some(close))) => Some(Err(format!("the runner closed the connection: {}", close.reason))),
            Ok(_) => None,
            Err(error) => Some(Err(error.to_string())),
        })
    });
    Ok((greeting.to_string(), Box::pin(outgoing), incoming.boxed()))
}

async fn secure(address: &Address, plain: TcpStream) -> Result<Box<dyn Bytes>, String> {
    let Address { url, host, .. } = address;
    #[expect(deprecated, reason = "it takes ring, as the server does")]
    let provider = rustls::crypto::ring::default_provider();
    let config = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()
        .map_err(|error| error.to_string())?
        .with_root_certificates(roots(address)?)
        .with_no_client_auth();
    let name = ServerName::try_from(host.clone()).map_err(|_| format!("no certificate can be for `{host}`"))?;
    let error = match TlsConnector::from(Arc::new(config)).connect(name, plain).await {
        Ok(stream) => return Ok(Box::new(stream)),
        Err(error) => error,
    };
    Err(match error.get_ref().and_then(|inner| inner.downcast_ref()) {
        Some(rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer | CertificateError::BadSignature)) => {
            match &address.ca {
                Some(ca) => format!("the certificate of {url} is refused, since {} did not sign it", ca.display()),
                None => {
                    format!("the certificate of {url} is refused, since its authority is unknown; name it with `ca`")
                }
            }
        }
        Some(rustls::Error::InvalidCertificate(why)) => format!("the certificate of {url} is refused: {why}"),
        Some(rustls::Error::InvalidMessage(_)) => format!("{url} does not speak TLS"),
        _ => format!("TLS with {url} failed: {error}"),
    })
}

/// With `ca`, only that authority is trusted.
fn roots(address: &Address) -> Result<RootCertStore, String> {
    let mut roots = RootCertStore::empty();
    let Some(path) = &address.ca else {
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        return Ok(roots);
    };
    let bytes = std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let text = kerf_case::decode(&bytes);
    let of_text = CertificateDer::pem_slice_iter(text.as_bytes()).flatten();
    match roots.add_parsable_certificates(of_text.chain([CertificateDer::from(bytes)])) {
        (0, _) => Err(format!("{} holds no certificate", path.display())),
        _ => Ok(roots),
    }
}

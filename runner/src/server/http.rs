//! The page at `/`, the socket at `/ws`, `/health` and `/metrics`.

use super::door::{Door, Peer};
use super::join::PublicUrl;
use super::page::Page;
use super::tokens::Tokens;
use super::{Server, guard, metrics, socket};
use axum::Router;
use axum::extract::{ConnectInfo, Request, State, WebSocketUpgrade};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use std::net::IpAddr;
use std::sync::Arc;

const HEALTH: &str = "/health";

pub struct Site {
    pub server: Server,
    pub tokens: Tokens,
    pub public: Option<PublicUrl>,
    pub has_tls: bool,
    pub is_behind_proxy: bool,
}

pub async fn serve(door: Door, site: &Arc<Site>, page: &Page) -> std::io::Result<()> {
    let router = Router::new()
        .route("/ws", get(upgrade))
        .route(HEALTH, get(health))
        .route("/metrics", get(show_metrics))
        .fallback_service(page.router())
        .layer(from_fn_with_state(Arc::clone(site), screen))
        .with_state(Arc::clone(site));
    axum::serve(door, router.into_make_service_with_connect_info::<Peer>()).await
}

async fn screen(
    State(site): State<Arc<Site>>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    request: Request,
    next: Next,
) -> Response {
    peer.probation.allow_next_request();
    // A monitor asks by whatever address it has, and learns only what a connection would tell it.
    let refusal = guard::refusal(request.headers(), site.public.as_ref(), site.has_tls);
    if let Some(reason) = refusal.filter(|_| request.uri().path() != HEALTH) {
        site.server.metrics.refused("foreign-site");
        tracing::info!(address = %peer.address, reason, "refused");
        return (StatusCode::FORBIDDEN, reason).into_response();
    }
    let mut response = next.run(request).await;
    let headers = [
        (header::CACHE_CONTROL, "no-cache"),
        (header::X_FRAME_OPTIONS, "DENY"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

async fn upgrade(
    State(site): State<Arc<Site>>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    headers: HeaderMap,
    request: WebSocketUpgrade,
) -> Response {
    let address = forwarded_for(&headers).filter(|_| site.is_behind_proxy).unwrap_or(peer.address);
    let most = site.server.limits.frame_bytes;
    // tungstenite clears its read buffer before every read, so a large one costs each small frame dearly.
    let request = request.max_message_size(most).max_frame_size(most).read_buffer_size(16 << 10);
    request.on_upgrade(move |stream| socket::serve(stream, site, Peer { address, ..peer }))
}

/// The last address is the one that the proxy saw. The client may have made up those before it.
fn forwarded_for(headers: &HeaderMap) -> Option<IpAddr> {
    headers.get_all("x-forwarded-for").iter().next_back()?.to_str().ok()?.rsplit(',').next()?.trim().parse().ok()
}

async fn health(State(site): State<Arc<Site>>) -> (StatusCode, &'static str) {
    if site.server.shutdown.has_begun() {
        (StatusCode::SERVICE_UNAVAILABLE, "stopping\n")
    } else {
        (StatusCode::OK, "ok\n")
    }
}

async fn show_metrics(State(site): State<Arc<Site>>, headers: HeaderMap) -> Response {
    let token = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
    if token.and_then(|token| site.tokens.check(token)).is_none() {
        let advice = "send a token as `Authorization: Bearer TOKEN`\n";
        return (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], advice).into_response();
    }
    ([(header::CONTENT_TYPE, metrics::CONTENT_TYPE)], metrics::text(&site.server)).into_response()
}

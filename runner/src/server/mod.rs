//! The page at `/` and the socket at `/ws`.

mod guard;
pub mod pipe;
mod session;
mod socket;

use crate::catalog::Catalog;
use axum::Router;
use axum::extract::{State, WebSocketUpgrade};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{from_fn, map_response};
use axum::response::Response;
use axum::routing::get;
use axum::serve::ListenerExt;
use kerf_model::TargetInfo;
use kerf_protocol::MOST_FRAME_BYTES;
use std::path::Path;
use std::sync::Arc;
use tokio::net::TcpListener;
use tower_http::services::ServeDir;

pub const NO_PAGE: &str = "the page is not built; run `cargo xtask page` in kerf's source folder, or pass `--page DIR`";

pub struct Server {
    pub token: String,
    pub catalog: Arc<Catalog>,
    pub targets: Vec<TargetInfo>,
    /// Why native languages are refused, if they are.
    pub native_refusal: Option<String>,
    pub most_timeout_seconds: f64,
}

pub async fn serve(listener: TcpListener, server: Server, page: &Path) -> std::io::Result<()> {
    let missing = if page.join("index.html").is_file() { "not found" } else { NO_PAGE };
    let files = ServeDir::new(page).fallback(get(move || async move { (StatusCode::NOT_FOUND, missing) }));
    let router = Router::new()
        .route("/ws", get(upgrade))
        .fallback_service(files)
        .layer(map_response(add_headers))
        .layer(from_fn(guard::check))
        .with_state(Arc::new(server));
    // Replies are small and awaited, which is the worst case for Nagle's algorithm.
    axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), router).await
}

async fn upgrade(State(server): State<Arc<Server>>, request: WebSocketUpgrade) -> Response {
    // tungstenite clears its read buffer before every read, so a large one costs each small frame dearly.
    let request =
        request.max_message_size(MOST_FRAME_BYTES).max_frame_size(MOST_FRAME_BYTES).read_buffer_size(16 << 10);
    request.on_upgrade(|socket| socket::serve(socket, server))
}

async fn add_headers(mut response: Response) -> Response {
    let headers = [
        (header::CACHE_CONTROL, "no-cache"),
        (header::X_FRAME_OPTIONS, "DENY"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

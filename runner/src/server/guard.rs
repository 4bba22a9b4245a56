//! Keeps other web sites away from the runner.
//!
//! Any page can open a socket to loopback, and `Origin` gives it away. One whose name has been
//! rebound to loopback has a matching origin, and `Host` gives it away.

use axum::extract::Request;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use std::net::IpAddr;

pub async fn check(request: Request, next: Next) -> Response {
    match refusal(request.headers()) {
        Some(reason) => (StatusCode::FORBIDDEN, reason).into_response(),
        None => next.run(request).await,
    }
}

fn refusal(headers: &HeaderMap) -> Option<&'static str> {
    let Some(host) = headers.get(header::HOST).and_then(|host| host.to_str().ok()).filter(|host| is_loopback(host))
    else {
        return Some("kerf answers only to localhost and loopback addresses in `Host`");
    };
    // Programs other than browsers send no `Origin`; the token is their check.
    let is_foreign = headers.get_all(header::ORIGIN).iter().any(|origin| *origin != format!("http://{host}"));
    is_foreign.then_some("kerf answers only to its own page, and `Origin` names another")
}

/// The port is free, so that a forwarded one works.
fn is_loopback(host: &str) -> bool {
    let Some(authority) = host.parse::<Authority>().ok().filter(|_| !host.contains('@')) else { return false };
    let name = authority.host().trim_matches(['[', ']']);
    name.eq_ignore_ascii_case("localhost") || name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

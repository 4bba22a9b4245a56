//! Keeps other web sites away from the runner.
//!
//! Any page can open a socket to the runner, and `Origin` gives it away. One whose name has been
//! rebound to the runner's address has a matching origin, and `Host` gives it away.

use super::join::PublicUrl;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, header};
use std::net::IpAddr;

/// A room's `public` address counts besides loopback. A proxy may put either in `Host`.
pub fn refusal(headers: &HeaderMap, public: Option<&PublicUrl>, has_tls: bool) -> Option<&'static str> {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    // The port is free, so that a forwarded one works.
    let authority = host.parse::<Authority>().ok().filter(|_| !host.contains('@'));
    let name = authority.as_ref().map_or("", Authority::host);
    let local_origin = is_loopback(name).then(|| format!("{}://{host}", if has_tls { "https" } else { "http" }));
    if local_origin.is_none() && public.is_none_or(|public| !public.host.eq_ignore_ascii_case(name)) {
        return Some("kerf answers only to localhost, loopback addresses and the name of its `--url` in `Host`");
    }
    let own = || local_origin.iter().chain(public.map(|public| &public.origin));
    // Programs other than browsers send no `Origin`; the token is their check.
    let is_foreign = headers.get_all(header::ORIGIN).iter().any(|origin| own().all(|own| origin != own));
    is_foreign.then_some("kerf answers only to its own page, and `Origin` names another")
}

fn is_loopback(name: &str) -> bool {
    name.eq_ignore_ascii_case("localhost")
        || name.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

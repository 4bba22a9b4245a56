//! The address of a page, with which a link starts.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use std::net::IpAddr;

/// What would end a link in mail, Markdown or a shell's quotes.
const ENDS_A_LINK: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'\'')
    .add(b'`')
    .add(b'\\')
    .add(b'<')
    .add(b'>')
    .add(b'(')
    .add(b')')
    .add(b'[')
    .add(b']')
    .add(b'{')
    .add(b'}')
    .add(b'|')
    .add(b';');

struct Address<'a> {
    scheme: &'a str,
    authority: &'a str,
    path: &'a str,
}

impl<'a> Address<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (scheme, rest) = text.trim().split(['#', '?']).next()?.split_once("://")?;
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        ["http", "https"].iter().any(|it| it.eq_ignore_ascii_case(scheme)).then_some(Self { scheme, authority, path })
    }

    /// Without the port, and for IPv6 without the brackets.
    fn host(&self) -> Option<&'a str> {
        let with_port = self.authority.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
        let host = with_port.map_or(self.authority, |(host, _)| host);
        match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
            Some(address) => address.parse::<IpAddr>().is_ok().then_some(address),
            None => (!host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c)))
                .then_some(host),
        }
    }
}

/// The base as a link has it: without a query or a fragment, in which a token could travel.
pub fn check_base(base: &str) -> Result<String, String> {
    let address = Address::parse(base).ok_or("a link's base must start with `https://` or `http://`")?;
    if address.authority.contains('@') {
        return Err("a link's base cannot have a user's name or a password in it".into());
    }
    address.host().ok_or("a link's base needs a host, as in `https://example.org/kerf/`")?;
    let start = format!("{}://{}", address.scheme, address.authority).to_ascii_lowercase();
    Ok(format!("{start}/{}", utf8_percent_encode(address.path, ENDS_A_LINK)))
}

/// With its port, if the link's host is each reader's own machine.
pub fn loopback_host(link: &str) -> Option<&str> {
    let address = Address::parse(link)?;
    let host = address.host()?.trim_end_matches('.');
    let is_named = host.rsplit('.').next()?.eq_ignore_ascii_case("localhost");
    let is_own = host.parse().is_ok_and(|it: IpAddr| it.to_canonical().is_loopback() || it.is_unspecified());
    (is_named || is_own).then_some(address.authority)
}

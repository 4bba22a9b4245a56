//! The address at which guests find a room.

use anstyle::{Ansi256Color, Style};
use axum::http::Uri;
use qrcode::render::unicode::Dense1x2;
use qrcode::{EcLevel, QrCode};
use std::io::IsTerminal;
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicUrl {
    /// As a browser writes it in `Origin`: in lower case, and without the scheme's usual port.
    pub origin: String,
    pub host: String,
}

impl PublicUrl {
    pub fn is_secure(&self) -> bool {
        self.origin.starts_with("https:")
    }
}

impl FromStr for PublicUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let url: Uri = text.to_ascii_lowercase().parse().ok().filter(|_| !text.contains(['@', '#', '?']))?;
            let (scheme, host) = (url.scheme_str()?, url.host().filter(|_| url.path() == "/")?);
            let usual_port = [("https", 443), ("http", 80)].into_iter().find(|(name, _)| *name == scheme)?.1;
            let port = url.port_u16().filter(|&port| port != usual_port).map(|port| format!(":{port}"));
            Some(Self { origin: format!("{scheme}://{host}{}", port.unwrap_or_default()), host: host.into() })
        };
        parse().ok_or("it must be like https://gpu1.example.org:7373, with no path")
    }
}

/// Prints the join address, and on a terminal or `with_code` its QR code to standard error.
pub fn show(origin: &str, token: &str, with_code: bool) {
    let address = format!("{origin}/#token={token}");
    let code = QrCode::with_error_correction_level(&address, EcLevel::L).ok();
    if let Some(code) = code.filter(|_| with_code || std::io::stderr().is_terminal()) {
        // Dark on light, whatever the terminal's own colours: not every scanner reads the reverse.
        let ink = Style::new().fg_color(Some(Ansi256Color(16).into())).bg_color(Some(Ansi256Color(231).into()));
        code.render::<Dense1x2>().build().lines().for_each(|line| anstream::eprintln!("{ink}{line}{ink:#}"));
    }
    anstream::println!("{address}");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_written_as_a_browser_writes_its_origin() {
        let origin = |text: &str| text.parse().map(|url: PublicUrl| url.origin).ok();
        assert_eq!(origin("https://GPU1.example:443/").unwrap(), "https://gpu1.example");
        assert_eq!(origin("https://[::1]:7373").unwrap(), "https://[::1]:7373");
        for faulty in ["gpu1.example", "wss://gpu1.example", "https://gpu1.example/kerf", "https://a@gpu1.example"] {
            assert_eq!(origin(faulty), None, "{faulty}");
        }
    }
}

//! `kerf serve`

use crate::catalog::Catalog;
use crate::remote::Roster;
use crate::server::door::{self, Door};
use crate::server::http::{self, Site};
use crate::server::join::{self, PublicUrl};
use crate::server::limits::{self, Limits};
use crate::server::page::Page;
use crate::server::tokens::{self, TokenFile, Tokens};
use crate::server::{Policy, Server, pipe};
use crate::signals::Signals;
use crate::trust::USUAL_MEMORY_GIB;
use crate::worker::{Launcher, Sandbox};
use anyhow::{Context, Result, anyhow, ensure};
use kerf_model::limits::TIMEOUT_SECONDS;
use std::io::{ErrorKind, IsTerminal};
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::path::PathBuf;
use std::sync::Arc;
use tokio::net::TcpListener;
use tracing::level_filters::LevelFilter;

/// Links point here unless they are given another base.
pub const DEFAULT_ADDRESS: SocketAddrV4 = SocketAddrV4::new(Ipv4Addr::LOCALHOST, 7373);

#[derive(clap::Args)]
pub struct Arguments {
    /// Loopback, unless with TLS or a proxy; port 0 picks a free one [default: 127.0.0.1:7373, or a free port]
    #[arg(long, value_name = "ADDRESS:PORT")]
    listen: Option<String>,
    /// Serve one client on standard input and output, as behind `ssh` or `srun`
    #[arg(long, conflicts_with_all = ["listen", "room", "url", "tls_cert", "behind_proxy"])]
    stdio: bool,
    /// The folder of the built page [default: the one inside kerf, else the one that `cargo xtask page` builds]
    #[arg(long, value_name = "DIR", env = "KERF_PAGE")]
    page: Option<PathBuf>,
    /// The most that a client's `timeout` may be
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u64).range(1..=TIMEOUT_SECONDS.most))]
    max_timeout: u64,
    /// The most memory that one confined worker may use
    #[arg(long, value_name = "GIB", default_value_t = USUAL_MEMORY_GIB, value_parser = clap::value_parser!(u64).range(1..=1 << 20))]
    max_memory: u64,
    /// off, error, warn, info or debug [default: info for a room or with --log-json, else warn]
    #[arg(long, value_name = "LEVEL")]
    log_level: Option<LevelFilter>,
    /// Log one JSON object a line
    #[arg(long)]
    log_json: bool,
    #[command(flatten)]
    guests: Room,
    #[command(flatten)]
    limits: limits::Arguments,
}

#[derive(clap::Args)]
#[command(next_help_heading = "A room")]
struct Room {
    /// Serve guests, with limits and with tokens that can be revoked; implied by --url and --tls-cert
    #[arg(long)]
    room: bool,
    /// The address that guests open, such as https://gpu1.example.org:7373 [default: that of --listen]
    #[arg(long)]
    url: Option<PublicUrl>,
    /// The certificate and its chain, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// A proxy provides TLS at --url, and its X-Forwarded-For is believed
    #[arg(long, requires = "url")]
    behind_proxy: bool,
    /// Let clients of a room or of --stdio use the runners of this machine's kerf.toml
    #[arg(long)]
    lend_runners: bool,
    #[command(flatten)]
    location: tokens::Location,
}

impl Arguments {
    fn is_room(&self) -> bool {
        self.guests.room || self.guests.url.is_some() || self.guests.tls_cert.is_some()
    }

    fn logs_all(&self) -> bool {
        self.is_room() || self.log_json
    }

    fn warn(&self, warning: &str) {
        if self.logs_all() { tracing::warn!("{warning}") } else { anstream::eprintln!("warning: {warning}") }
    }
}

pub async fn execute(arguments: Arguments) -> Result<u8> {
    let usual_level = if arguments.logs_all() { LevelFilter::INFO } else { LevelFilter::WARN };
    let log = tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false);
    let log = log.with_max_level(arguments.log_level.unwrap_or(usual_level)).log_internal_errors(false);
    if arguments.log_json {
        log.json().flatten_event(true).with_span_list(false).init()
    } else {
        log.init()
    }
    if arguments.stdio {
        let server = prepare(&arguments).await?;
        let signals = Signals::catch()?;
        tokio::select! {
            served = pipe::serve(&server) => served?,
            () = signals.stop(&server) => {}
        }
    } else {
        serve_site(&arguments).await?;
    }
    Ok(0)
}

async fn serve_site(arguments: &Arguments) -> Result<()> {
    let room = &arguments.guests;
    let wanted = arguments.listen.as_deref().map(|listen| checked_address(listen, room)).transpose()?;
    let has_tls = room.tls_cert.is_some();
    ensure!(
        room.url.as_ref().is_none_or(|url| url.is_secure() == (has_tls || room.behind_proxy)),
        "`--url` must start with https:// when there is `--tls-cert` or `--behind-proxy`, and only then"
    );
    let tls =
        room.tls_cert.as_ref().zip(room.tls_key.as_ref()).map(|(chain, key)| door::tls(chain, key)).transpose()?;
    let listener = bind(wanted, arguments.is_room()).await?;
    let address = listener.local_addr()?;
    let own_url = format!("{}://{address}", if has_tls { "https" } else { "http" });
    let url = room.url.clone().map_or_else(|| own_url.parse(), Ok).map_err(|_| anyhow!("{address} needs `--url`"))?;
    let page = Page::new(arguments.page.as_deref());
    page.advice().inspect(|advice| arguments.warn(advice));
    let server = prepare(arguments).await?;
    let signals = Signals::catch()?;
    let here: Vec<String> = server.targets.iter().filter(|it| it.available).map(|it| it.id.to_string()).collect();
    tracing::info!(%address, url = url.origin, targets = here.join(" "), "serving");
    let tokens = if arguments.is_room() {
        open_room(room.location.path()?, &url)?
    } else {
        let (tokens, token) = Tokens::single()?;
        if !arguments.log_json {
            anstream::eprintln!("Serving {}. Open this address, and press Ctrl-C to stop:", here.join(", "));
        }
        anstream::println!("{own_url}/#token={token}");
        tokens
    };
    let door = Door::new(listener, tls, &server.limits, room.behind_proxy);
    let public = arguments.is_room().then_some(url);
    let site = Arc::new(Site { server, tokens, public, has_tls, is_behind_proxy: room.behind_proxy });
    tokio::select! {
        served = http::serve(door, &site, &page) => served?,
        () = site.tokens.follow_file() => {}
        () = signals.stop(&site.server) => {}
    }
    Ok(())
}

/// A token is shown only on a terminal, since a service's output goes to its log.
fn open_room(path: PathBuf, url: &PublicUrl) -> Result<Tokens> {
    let first = TokenFile::edit(&path, |file| {
        file.url = Some(url.origin.clone());
        (file.tokens.is_empty() && std::io::stdout().is_terminal()).then(|| file.issue("first")).transpose()
    })?;
    tracing::info!(file = %path.display(), "`kerf token new NAME` makes a join address, and `kerf token revoke NAME` ends it");
    match first {
        Some(token) => join::show(&url.origin, &token, false),
        None => anstream::println!("{}/", url.origin),
    }
    Ok(Tokens::in_file(path))
}

async fn prepare(arguments: &Arguments) -> Result<Server> {
    let sandbox = Sandbox::find(arguments.max_memory << 30).await;
    let is_room = arguments.is_room();
    let policy = Policy {
        unconfined: sandbox.as_ref().err().cloned(),
        most_timeout_seconds: arguments.max_timeout as f64,
        is_room,
        // The machines of a lab often share one `kerf.toml`, so a pipe's runner would start runners without end.
        runners: (arguments.guests.lend_runners || !(is_room || arguments.stdio)).then(Roster::load).transpose()?,
    };
    policy.native_refusal().inspect(|refusal| arguments.warn(refusal));
    policy.runners.iter().flat_map(Roster::rows).filter(|it| !it.available).for_each(|it| arguments.warn(&it.detail));
    #[cfg(unix)]
    if is_room && nix::unistd::getuid().is_root() {
        arguments.warn("the processes of root's workers cannot be bounded; run a room as another user");
    }
    let catalog = Catalog::load(Launcher { sandbox: sandbox.ok() })?;
    Ok(Server::new(catalog, policy, Limits::new(&arguments.limits, is_room)).await)
}

fn checked_address(listen: &str, room: &Room) -> Result<SocketAddr> {
    let address: SocketAddr = (listen.replace("localhost:", "127.0.0.1:").parse())
        .map_err(|_| anyhow!("`{listen}` is not an ADDRESS:PORT such as {DEFAULT_ADDRESS}"))?;
    ensure!(
        address.ip().is_loopback() || room.tls_cert.is_some() || room.behind_proxy,
        "{address} is not a loopback address, and only TLS would protect the token; pass `--tls-cert` and `--tls-key`, \
         or `--behind-proxy` if a proxy provides TLS, or forward the port with `ssh -L`"
    );
    ensure!(!address.ip().is_unspecified() || room.url.is_some(), "guests cannot open {address}; give them a `--url`");
    Ok(address)
}

/// A room's port is in its join addresses, so it does not fall back on another.
async fn bind(wanted: Option<SocketAddr>, is_room: bool) -> Result<TcpListener> {
    let address = wanted.unwrap_or(DEFAULT_ADDRESS.into());
    match TcpListener::bind(address).await {
        Err(error) if error.kind() == ErrorKind::AddrInUse && wanted.is_none() && !is_room => {
            Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?)
        }
        bound => bound.with_context(|| format!("cannot listen on {address}")),
    }
}

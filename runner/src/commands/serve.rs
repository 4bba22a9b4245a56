//! `kerf serve`

use crate::catalog::Catalog;
use crate::server::{self, Server};
use crate::trust::USUAL_MEMORY_GIB;
use crate::worker::{Launcher, Sandbox};
use anyhow::{Context, Result, anyhow, ensure};
use kerf_model::limits::TIMEOUT_SECONDS;
use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tokio::net::TcpListener;

/// Links point here unless they are given another base.
pub const DEFAULT_ADDRESS: SocketAddrV4 = SocketAddrV4::new(Ipv4Addr::LOCALHOST, 7373);

#[derive(clap::Args)]
pub struct Arguments {
    /// A loopback address; port 0 picks a free one [default: 127.0.0.1:7373, or a free port]
    #[arg(long, value_name = "ADDRESS:PORT")]
    listen: Option<String>,
    /// Serve one client on standard input and output, as behind `ssh` or `srun`
    #[arg(long, conflicts_with = "listen")]
    stdio: bool,
    /// The folder of the built page [default: the one that `cargo xtask page` builds]
    #[arg(long, value_name = "DIR", env = "KERF_PAGE")]
    page: Option<PathBuf>,
    /// The most that a client's `timeout` may be
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u64).range(1..=TIMEOUT_SECONDS.most))]
    max_timeout: u64,
    /// The most memory that one confined worker may use
    #[arg(long, value_name = "GIB", default_value_t = USUAL_MEMORY_GIB, value_parser = clap::value_parser!(u64).range(1..=1 << 20))]
    max_memory: u64,
}

pub async fn execute(arguments: Arguments) -> Result<u8> {
    if arguments.stdio {
        return server::pipe::serve(&prepare(&arguments).await?).await.map(|()| 0);
    }
    let listener = bind(arguments.listen.as_deref()).await?;
    let address = listener.local_addr()?;
    let page = arguments.page.clone().unwrap_or_else(|| Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("dist"));
    if !page.join("index.html").is_file() {
        anstream::eprintln!("warning: {}", server::NO_PAGE);
    }
    let server = prepare(&arguments).await?;
    let here: Vec<String> =
        server.targets.iter().filter(|target| target.available).map(|target| target.id.to_string()).collect();
    anstream::eprintln!("Serving {}. Open this address, and press Ctrl-C to stop:", here.join(", "));
    anstream::println!("http://{address}/#token={}", server.token);
    tokio::select! {
        served = server::serve(listener, server, &page) => served?,
        _ = tokio::signal::ctrl_c() => {}
    }
    Ok(0)
}

async fn prepare(arguments: &Arguments) -> Result<Server> {
    let mut secret = [0; 16];
    getrandom::fill(&mut secret).map_err(|error| anyhow!("cannot make a token: {error}"))?;
    let sandbox = Sandbox::find(arguments.max_memory << 30).await;
    let native_refusal = sandbox
        .as_ref()
        .err()
        .map(|why| format!("this runner takes only WGSL, since it cannot confine its workers: {why}"));
    native_refusal.iter().for_each(|refusal| anstream::eprintln!("warning: {refusal}"));
    let catalog = Arc::new(Catalog::load(Launcher { sandbox: sandbox.ok() })?);
    let targets = catalog.list_all().await;
    Ok(Server {
        token: const_hex::encode(secret),
        catalog,
        targets,
        native_refusal,
        most_timeout_seconds: arguments.max_timeout as f64,
    })
}

async fn bind(listen: Option<&str>) -> Result<TcpListener> {
    let Some(listen) = listen else {
        return Ok(match TcpListener::bind(DEFAULT_ADDRESS).await {
            Err(error) if error.kind() == ErrorKind::AddrInUse => TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await,
            bound => bound,
        }?);
    };
    let address: SocketAddr = (listen.replace("localhost:", "127.0.0.1:").parse())
        .map_err(|_| anyhow!("`{listen}` is not an ADDRESS:PORT such as {DEFAULT_ADDRESS}"))?;
    ensure!(
        address.ip().is_loopback(),
        "{address} is not a loopback address, and kerf has no TLS to protect the token; forward the port with `ssh -L` instead"
    );
    TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))
}

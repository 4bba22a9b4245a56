//! `kerf targets`

use crate::catalog::Catalog;
use crate::output::{json, terminal};
use crate::worker::Launcher;
use anyhow::Result;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub async fn execute(arguments: Arguments) -> Result<u8> {
    let targets = Catalog::load(Launcher::default())?.list_all().await;
    let mut stdout = anstream::stdout();
    if arguments.json {
        json::write_targets(&mut stdout, &targets)
    } else {
        terminal::write_targets(&mut stdout, &targets)
    }?;
    Ok(0)
}

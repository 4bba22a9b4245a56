//! `kerf targets`

use crate::output::{json, terminal};
use crate::pool::Pool;
use crate::remote::Roster;
use crate::trust::Trust;
use anyhow::{Error, Result};
use futures::future::try_join_all;
use kerf_model::TargetSpec;

#[derive(clap::Args)]
pub struct Arguments {
    /// List only what these stand for, such as '*@gpu1' or 'cuda@*'; their runners are contacted
    #[arg(value_name = "TARGET")]
    named: Vec<TargetSpec>,
    /// The same, as other commands spell it
    #[arg(short, long = "target", value_name = "TARGET")]
    targets: Vec<TargetSpec>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub async fn execute(arguments: Arguments) -> Result<u8> {
    let (pool, named) = (Pool::trusting(Trust::Own).await?, [arguments.named, arguments.targets].concat());
    let targets = if named.is_empty() {
        [pool.catalog.list_all().await, Roster::load()?.rows()].concat()
    } else {
        pool.remotes.admit(&named).map_err(Error::msg)?;
        try_join_all(named.iter().map(|target| pool.find(target))).await.map_err(Error::msg)?.concat()
    };
    let mut stdout = anstream::stdout();
    if arguments.json {
        json::write_targets(&mut stdout, &targets)
    } else {
        terminal::write_targets(&mut stdout, &targets)
    }?;
    Ok(0)
}

//! `kerf completions`

use anyhow::Result;
use clap::Command;
use clap_complete::Shell;
use std::io::Write;

#[derive(clap::Args)]
pub struct Arguments {
    shell: Shell,
}

pub fn execute(arguments: Arguments, kerf: &Command) -> Result<u8> {
    // The generators offer hidden commands too.
    let shown = kerf.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut offered = Command::new("kerf").version(env!("CARGO_PKG_VERSION")).subcommands(shown);
    // They also panic where their reader has left.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut offered, "kerf", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(0)
}

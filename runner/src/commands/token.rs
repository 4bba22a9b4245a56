//! `kerf token`

use crate::server::join;
use crate::server::tokens::{Location, TokenFile};
use anyhow::{Context, Result};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    location: Location,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Issue a token and print its join address; it cannot be shown again
    New {
        /// What logs and `revoke` call it
        name: String,
        /// Draw the QR code even if standard error is not a terminal
        #[arg(long)]
        qr: bool,
    },
    /// Revoke a token, which also ends the connections that used it
    Revoke { name: String },
    /// List the tokens' names
    List,
}

pub fn execute(Arguments { action, location }: Arguments) -> Result<u8> {
    let path = location.path()?;
    match action {
        Action::New { name, qr } => match TokenFile::edit(&path, |file| Ok((file.issue(&name)?, file.url.clone())))? {
            (token, Some(url)) => join::show(&url, &token, qr),
            (token, None) => {
                anstream::eprintln!("No room has used {} yet, so this is the token alone:", path.display());
                anstream::println!("{token}");
            }
        },
        Action::Revoke { name } => TokenFile::edit(&path, |file| {
            file.tokens
                .remove(&name)
                .map(drop)
                .with_context(|| format!("there is no token `{name}` in {}", path.display()))
        })?,
        Action::List => TokenFile::read(&path)?.tokens.keys().for_each(|name| anstream::println!("{name}")),
    }
    Ok(0)
}

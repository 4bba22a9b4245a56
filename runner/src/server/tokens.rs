//! Who may use the runner. A room's tokens are in a file that holds only their hashes.

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use subtle::ConstantTimeEq;
use tokio::sync::watch;

const FILE_VERSION: u32 = 1;
const REREAD_EVERY: Duration = Duration::from_millis(500);

/// Each token's SHA-256, by its name. Tokens are 128 random bits, so a slower hash would add nothing.
type Hashes = BTreeMap<String, String>;

#[derive(Default, Serialize, Deserialize)]
pub struct TokenFile {
    version: u32,
    /// Where the room was last served, for join addresses.
    pub url: Option<String>,
    pub tokens: Hashes,
}

#[derive(clap::Args)]
pub struct Location {
    /// A room's tokens [default: kerf/tokens.json in the user's data folder]
    #[arg(long, value_name = "FILE", env = "KERF_TOKENS", global = true)]
    tokens: Option<PathBuf>,
}

impl Location {
    pub fn path(&self) -> Result<PathBuf> {
        let usual = || Some(dirs::data_local_dir()?.join("kerf/tokens.json"));
        Ok(std::path::absolute(self.tokens.clone().or_else(usual).context("name the tokens' file with `--tokens`")?)?)
    }
}

impl TokenFile {
    /// A missing file has no tokens.
    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            let file: serde_json::Value = match std::fs::read(path) {
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
                bytes => serde_json::from_slice(&bytes?)?,
            };
            let version = &file["version"];
            ensure!(*version == FILE_VERSION, "it has version {version}, and this kerf reads {FILE_VERSION}");
            Ok(serde_json::from_value(file)?)
        };
        read().with_context(|| format!("cannot read the tokens in {}", path.display()))
    }

    /// A reader sees the old file or the new one, and only its owner can read it.
    pub fn edit<T>(path: &Path, edit: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let folder = path.parent().context("the tokens need a file")?;
        let cannot_write = || format!("cannot write the tokens to {}", path.display());
        std::fs::create_dir_all(folder).with_context(cannot_write)?;
        // Of two edits at once, one could otherwise bring a revoked token back.
        #[cfg(unix)]
        let _lock = std::fs::File::open(folder).and_then(|it| it.lock().map(|()| it)).with_context(cannot_write)?;
        let mut file = Self { version: FILE_VERSION, ..Self::read(path)? };
        let result = edit(&mut file)?;
        let write = || -> Result<()> {
            let mut new = tempfile::NamedTempFile::new_in(folder)?;
            writeln!(new, "{}", serde_json::to_string_pretty(&file)?)?;
            // After an edit by root, the service's user must still be able to read it.
            #[cfg(unix)]
            if let Ok(old) = std::fs::metadata(path).or_else(|_| std::fs::metadata(folder)) {
                use std::os::unix::fs::{MetadataExt, fchown};
                let _ = fchown(&new, Some(old.uid()), Some(old.gid()));
            }
            new.as_file().sync_all()?;
            Ok(new.persist(path).map(drop)?)
        };
        write().with_context(cannot_write).map(|()| result)
    }

    pub fn issue(&mut self, name: &str) -> Result<String> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        ensure!(!name.is_empty() && name.chars().all(is_plain), "a token's name has letters, digits, `-`, `_` and `.`");
        ensure!(!self.tokens.contains_key(name), "there is a token `{name}` already; revoke it first");
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(|error| anyhow!("cannot make a token: {error}"))?;
        let token = const_hex::encode(secret);
        self.tokens.insert(name.into(), hash(&token));
        Ok(token)
    }
}

fn hash(token: &str) -> String {
    const_hex::encode(ring::digest::digest(&ring::digest::SHA256, token.as_bytes()))
}

/// The tokens of a running server.
pub struct Tokens {
    file: Option<PathBuf>,
    valid: watch::Sender<Hashes>,
}

/// A token that was valid when it was shown.
pub struct Pass {
    pub name: String,
    hash: String,
    valid: watch::Receiver<Hashes>,
}

impl Tokens {
    /// One that lasts as long as the process.
    pub fn single() -> Result<(Self, String)> {
        let mut only = TokenFile::default();
        let token = only.issue("owner")?;
        Ok((Self { file: None, valid: watch::Sender::new(only.tokens) }, token))
    }

    pub fn in_file(path: PathBuf) -> Self {
        Self { file: Some(path), valid: watch::Sender::default() }
    }

    pub fn check(&self, token: &str) -> Option<Pass> {
        self.reread();
        let (hash, valid) = (hash(token), self.valid.subscribe());
        let name = valid.borrow().iter().find(|(_, known)| known.as_bytes().ct_eq(hash.as_bytes()).into())?.0.clone();
        Some(Pass { name, hash, valid })
    }

    /// Never ends.
    pub async fn follow_file(&self) {
        while self.file.is_some() {
            self.reread();
            tokio::time::sleep(REREAD_EVERY).await;
        }
        std::future::pending().await
    }

    /// A file that cannot be read lets nobody in, since it may be the one that revokes a token.
    fn reread(&self) {
        let Some(path) = &self.file else { return };
        let read = TokenFile::read(path).map(|file| file.tokens);
        let none = Hashes::new();
        let now = read.as_ref().unwrap_or(&none);
        if *self.valid.borrow() != *now {
            self.valid.send_replace(now.clone());
            match &read {
                Ok(now) => tracing::info!(names = ?now.keys(), "the tokens have changed"),
                Err(error) => tracing::error!(error = format!("{error:#}"), "nobody is let in"),
            }
        }
    }
}

impl Pass {
    pub async fn revoked(&mut self) {
        let _ = self.valid.wait_for(|valid| valid.get(&self.name) != Some(&self.hash)).await;
    }
}

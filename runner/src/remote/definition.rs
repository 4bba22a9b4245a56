//! A `[[runner]]` of `kerf.toml`.

use anyhow::{Context, Result, anyhow, bail, ensure};
use axum::http::Uri;
use serde::Deserialize;
use std::net::IpAddr;
use std::path::{Path, PathBuf};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub name: String,
    command: Option<Words>,
    address: Option<String>,
    token: Option<String>,
    token_file: Option<PathBuf>,
    token_env: Option<String>,
    ca: Option<PathBuf>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "a command is a string, or a list of strings")]
enum Words {
    Line(String),
    List(Vec<String>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Runner {
    pub name: String,
    pub way: Way,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Way {
    /// A program and its arguments.
    Command(Vec<String>),
    Socket(Address),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    /// `ws://` or `wss://`, and without the token.
    pub url: String,
    pub host: String,
    pub port: u16,
    pub is_secure: bool,
    pub token: Token,
    pub ca: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    Text(String),
    File(PathBuf),
    Variable(String),
}

impl Entry {
    /// `resolve` makes a path of the file absolute.
    pub fn check(self, earlier: &[Runner], resolve: impl Fn(&mut PathBuf)) -> Result<Runner> {
        let Self { name, command, address, token, mut token_file, token_env, mut ca } = self;
        let is_plain = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        ensure!(is_plain, "its name must have only letters, digits and `-_.`");
        ensure!(earlier.iter().all(|rival| !rival.name.eq_ignore_ascii_case(&name)), "there are two of that name");
        token_file.iter_mut().chain(&mut ca).for_each(&resolve);
        let tokens = [token.map(Token::Text), token_file.map(Token::File), token_env.map(Token::Variable)];
        let tokens: Vec<Token> = tokens.into_iter().flatten().collect();
        let way = match (command, address) {
            (Some(command), None) => {
                ensure!(tokens.is_empty() && ca.is_none(), "a token and `ca` are for an `address`");
                Way::Command(words(command, resolve)?)
            }
            (None, Some(address)) => Way::Socket(Address::parse(address.trim(), tokens, ca)?),
            _ => bail!("it needs either a `command` or an `address`"),
        };
        Ok(Runner { name, way })
    }
}

fn words(command: Words, resolve: impl Fn(&mut PathBuf)) -> Result<Vec<String>> {
    let mut words = match command {
        Words::Line(line) => shlex::split(&line).context("its command has a quote that is not closed")?,
        Words::List(words) => words,
    };
    // The far end of `ssh` splits its words again.
    let all: Vec<&str> = words.iter().flat_map(|word| word.split([' ', '\t', '\n', '\'', '"', ';'])).collect();
    ensure!(all.contains(&"serve") && all.contains(&"--stdio"), "its command must end in `kerf serve --stdio`");
    // A `srun` that kerf starts itself is told so in its environment.
    let has_far_srun = all[1..].iter().any(|word| Path::new(word).ends_with("srun"));
    ensure!(
        !has_far_srun || all.iter().any(|word| matches!(*word, "-u" | "--unbuffered")),
        "its `srun` needs `--unbuffered`, or it holds back every answer that ends in no newline"
    );
    if words[0].contains('/') {
        let mut program = PathBuf::from(&words[0]);
        resolve(&mut program);
        words[0] = program.display().to_string();
    }
    Ok(words)
}

impl Address {
    /// It takes the address that `kerf serve` prints too, token and all.
    fn parse(text: &str, mut tokens: Vec<Token>, ca: Option<PathBuf>) -> Result<Self> {
        let (text, fragment) = text.split_once('#').unwrap_or((text, ""));
        tokens.extend(fragment.strip_prefix("token=").map(|token| Token::Text(token.into())));
        let unfit = || anyhow!("`{text}` is not an address such as wss://gpu1.lab:7373");
        let uri: Uri = text.parse().map_err(|_| unfit())?;
        let (scheme, authority) = uri.scheme_str().zip(uri.authority()).ok_or_else(unfit)?;
        let is_secure = match scheme.to_lowercase().as_str() {
            "wss" | "https" => true,
            "ws" | "http" => false,
            _ => return Err(unfit()),
        };
        let host = authority.host().trim_matches(['[', ']']).to_owned();
        let port = match authority.as_str().strip_prefix(authority.host()) {
            Some("") => Some(if is_secure { 443 } else { 80 }),
            Some(_) => authority.port_u16(),
            None => None,
        };
        let port = port.ok_or_else(unfit)?;
        let is_loopback =
            host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        ensure!(is_secure || is_loopback, "{scheme}:// would show the token to the network; use wss://");
        ensure!(is_secure || ca.is_none(), "`ca` is for wss://");
        let [token] =
            tokens.try_into().map_err(|_| anyhow!("it needs one of `token`, `token_file` and `token_env`"))?;
        let folder = uri.path().trim_end_matches('/').trim_end_matches("/ws");
        let url = format!("{}://{authority}{folder}/ws", if is_secure { "wss" } else { "ws" });
        Ok(Self { url, host, port, is_secure, token, ca })
    }
}

impl Token {
    pub fn read(&self) -> Result<String, String> {
        let text = match self {
            Self::Text(text) => text.clone(),
            Self::File(path) => match std::fs::read(path) {
                Ok(bytes) => kerf_case::decode(&bytes),
                Err(error) => return Err(format!("cannot read its token from {}: {error}", path.display())),
            },
            Self::Variable(name) => {
                std::env::var(name).map_err(|_| format!("its token's variable {name} is not set"))?
            }
        };
        // People save the whole address that `kerf serve` printed.
        Ok(text.rsplit("#token=").next().unwrap_or_default().trim().into())
    }
}

impl std::fmt::Display for Way {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Command(words) => {
                f.write_str(&words.iter().map(|it| kerf_report::shell_word(it)).collect::<Vec<_>>().join(" "))
            }
            Self::Socket(address) => f.write_str(&address.url),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn way(keys: &str) -> Result<Way, String> {
        let entry: Entry = toml::from_str(&format!("name = 'a'\n{keys}")).map_err(|error| error.to_string())?;
        let in_lab = |path: &mut PathBuf| *path = Path::new("/lab").join(&path);
        entry.check(&[], in_lab).map(|runner| runner.way).map_err(|error| error.to_string())
    }

    #[test]
    fn an_address_may_be_typed_in_several_ways() {
        for (keys, url, port) in [
            ("address = 'wss://gpu1:7373'\ntoken = 't'", "wss://gpu1:7373/ws", 7373),
            ("address = 'WSS://gpu1/kerf/ws'\ntoken = ' t '", "wss://gpu1/kerf/ws", 443),
            ("address = ' https://gpu1:7373/#token=t'", "wss://gpu1:7373/ws", 7373),
            ("address = 'http://[::1]:7373/#token=t'", "ws://[::1]:7373/ws", 7373),
        ] {
            let Ok(Way::Socket(address)) = way(keys) else { panic!("{keys}: {:?}", way(keys)) };
            assert_eq!((address.url.as_str(), address.port, address.token.read()), (url, port, Ok("t".into())));
        }
    }

    #[test]
    fn a_command_is_split_into_words_and_never_given_to_a_shell() {
        let words = ["/lab/bin/go", "a b", "$HOME;", "kerf", "serve", "--stdio"].map(String::from).to_vec();
        assert_eq!(way(r#"command = "bin/go 'a b' $HOME; kerf serve --stdio""#), Ok(Way::Command(words)));
    }

    #[test]
    fn a_bad_runner_names_its_cause() {
        for (keys, cause) in [
            ("", "either a `command` or an `address`"),
            ("command = 7", "a list of strings"),
            ("command = []", "must end in"),
            ("command = 'ssh gpu1'", "must end in"),
            ("command = 'ssh \"gpu1 kerf serve --stdio'", "not closed"),
            ("command = 'ssh login srun kerf serve --stdio'", "--unbuffered"),
            ("command = 'kerf serve --stdio'\ntoken = 't'", "for an `address`"),
            ("address = 'ws://gpu1:7373'\ntoken = 't'", "use wss://"),
            ("address = 'gpu1:7373'\ntoken = 't'", "not an address"),
            ("address = 'wss://gpu1:73730'\ntoken = 't'", "not an address"),
            ("address = 'ws://localhost@gpu1'\ntoken = 't'", "not an address"),
            ("address = 'wss://gpu1'", "one of `token`"),
            ("address = 'wss://gpu1/#token=t'\ntoken_env = 'T'", "one of `token`"),
        ] {
            assert!(way(keys).as_ref().is_err_and(|error| error.contains(cause)), "{keys}: {:?}", way(keys));
        }
    }
}

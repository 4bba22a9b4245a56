//! The transport to one runner of `kerf.toml`.

use super::definition::{Runner, Way};
use super::{pipe, socket};
use crate::output::diagnostic::print_notice;
use futures::Sink;
use futures::stream::BoxStream;
use kerf_client::{News, Transport};
use std::pin::Pin;
use std::time::Duration;

pub type Outgoing = Pin<Box<dyn Sink<Vec<u8>, Error = String> + Send>>;
pub type Incoming = BoxStream<'static, Result<Vec<u8>, String>>;
/// The greeting, and the two halves.
pub type Opened = Result<(String, Outgoing, Incoming), String>;

pub struct Line {
    pub runner: Runner,
    pub idle_limit: Option<Duration>,
}

impl Transport for Line {
    const SIDE: &str = "this kerf";
    const UPDATE: &str = "update kerf on this machine";
    type Outgoing = Outgoing;
    type Incoming = Incoming;

    fn token(&self) -> Result<String, String> {
        match &self.runner.way {
            Way::Command(_) => Ok(String::new()),
            Way::Socket(address) => address.token.read(),
        }
    }

    async fn open(&self, hello: String) -> Opened {
        match &self.runner.way {
            Way::Command(words) => pipe::open(&self.runner.name, words, hello).await,
            Way::Socket(address) => socket::open(address, hello).await,
        }
    }

    async fn sleep(&self, time: Duration) {
        tokio::time::sleep(time).await;
    }

    fn tell(&self, news: News) {
        let name = &self.runner.name;
        print_notice(&match news {
            News::Lost(why) => format!("the connection to {name} was lost: {why}"),
            News::Back => format!("{name} is back"),
        });
    }

    fn idle_limit(&self) -> Option<Duration> {
        self.idle_limit
    }
}

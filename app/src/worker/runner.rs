//! The socket to a runner.

use crate::messages::RunnerAddress;
use futures::future::{Either, ready, select};
use futures::stream::LocalBoxStream;
use futures::{Sink, SinkExt, StreamExt};
use gloo::net::websocket::futures::WebSocket;
use gloo::net::websocket::{Message, WebSocketError};
use kerf_client::{News, Transport};
use std::cell::RefCell;
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::time::Duration;

const GREETING_TIMEOUT: Duration = Duration::from_secs(10);
const UNREACHABLE: &str = "the runner does not answer; is `kerf serve` still running?";

pub struct Socket {
    /// A new join address can take its place.
    pub address: Rc<RefCell<Option<RunnerAddress>>>,
    pub hear: fn(News),
}

impl Socket {
    fn address(&self) -> Result<RunnerAddress, String> {
        self.address.borrow().clone().ok_or_else(|| UNREACHABLE.into())
    }
}

impl Transport for Socket {
    const SIDE: &str = "this page";
    const UPDATE: &str = "reload the page to update it";
    type Outgoing = Pin<Box<dyn Sink<Vec<u8>, Error = WebSocketError>>>;
    type Incoming = LocalBoxStream<'static, Result<Vec<u8>, String>>;

    fn token(&self) -> Result<String, String> {
        Ok(self.address()?.token)
    }

    async fn open(&self, hello: String) -> Result<(String, Self::Outgoing, Self::Incoming), String> {
        let mut socket = WebSocket::open(&self.address()?.url).map_err(|_| UNREACHABLE)?;
        let greet = async {
            socket.send(Message::Text(hello)).await.ok()?;
            socket.next().await?.ok()
        };
        let greeting = match select(pin!(greet), gloo::timers::future::sleep(GREETING_TIMEOUT)).await {
            Either::Left((Some(Message::Text(greeting)), _)) => greeting,
            _ => return Err(UNREACHABLE.into()),
        };
        let (outgoing, incoming) = socket.split();
        let incoming = incoming.map(|message| match message {
            Ok(Message::Bytes(frame)) => Ok(frame),
            Err(WebSocketError::ConnectionClose(close)) if !close.reason.is_empty() => Err(close.reason),
            _ => Err("the socket has closed".into()),
        });
        Ok((greeting, Box::pin(outgoing.with(|frame| ready(Ok(Message::Bytes(frame))))), incoming.boxed_local()))
    }

    async fn sleep(&self, time: Duration) {
        gloo::timers::future::sleep(time).await;
    }

    fn tell(&self, news: News) {
        (self.hear)(news);
    }
}

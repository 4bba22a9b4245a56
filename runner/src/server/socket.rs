//! A session over a WebSocket.

use super::door::Peer;
use super::http::Site;
use super::session::{self, Frame, Stranger};
use super::shutdown::{LAST_WORDS, STOPPING};
use axum::extract::ws::{CloseFrame, Message, WebSocket, close_code};
use futures::future::ready;
use futures::{SinkExt, StreamExt};
use std::sync::Arc;

pub async fn serve(socket: WebSocket, site: Arc<Site>, peer: Peer) {
    let _awaited = site.server.shutdown.hold();
    let (mut sink, stream) = socket.split();
    let incoming =
        stream.take_while(|message| ready(!matches!(message, Ok(Message::Close(_))))).filter_map(|message| {
            ready(match message {
                Ok(Message::Text(text)) => Some(Ok(Frame::Text(text.as_str().into()))),
                Ok(Message::Binary(bytes)) => Some(Ok(Frame::Binary(bytes))),
                Ok(_) => None,
                Err(_) => Some(Err("a frame is malformed or over the size limit")),
            })
        });
    let outgoing = (&mut sink).with(|frame| {
        ready(Ok::<_, axum::Error>(match frame {
            Frame::Text(text) => Message::text(text),
            Frame::Binary(bytes) => Message::Binary(bytes),
        }))
    });
    let stranger = Stranger { peer: &peer, tokens: &site.tokens };
    let close = session::serve(incoming, outgoing, &site.server, Some(stranger)).await.err().map(|reason| CloseFrame {
        code: if reason == STOPPING { close_code::AWAY } else { close_code::POLICY },
        reason: reason.into(),
    });
    let _ = tokio::time::timeout(LAST_WORDS, sink.send(Message::Close(close))).await;
}

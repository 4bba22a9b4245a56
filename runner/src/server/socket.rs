//! A session over a WebSocket.

use super::Server;
use super::session::{self, Frame};
use axum::extract::ws::{CloseFrame, Message, WebSocket, close_code};
use futures::future::ready;
use futures::{SinkExt, StreamExt};
use std::sync::Arc;

pub async fn serve(socket: WebSocket, server: Arc<Server>) {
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
    let ended = session::serve(incoming, outgoing, &server, Some(&server.token)).await;
    let close = ended.err().map(|reason| CloseFrame { code: close_code::POLICY, reason: reason.into() });
    let _ = sink.send(Message::Close(close)).await;
}

//! A session over standard input and output, each frame behind its length in four big-endian bytes.
//!
//! Threads of their own read and write, since a blocked read in the runtime would hold up its end.

use super::Server;
use super::session::{self, Fault, Frame};
use super::shutdown::{LAST_WORDS, STOPPING};
use futures::channel::{mpsc, oneshot};
use futures::{SinkExt, StreamExt};
use pollster::block_on;
use std::io::{self, Read, Write};

pub async fn serve(server: &Server) -> anyhow::Result<()> {
    let (_awaited, most_bytes) = (server.shutdown.hold(), server.limits.frame_bytes);
    let (read, incoming) = mpsc::channel(0);
    let (outgoing, to_write) = mpsc::channel(0);
    let (written, all_written) = oneshot::channel();
    std::thread::spawn(move || read_frames(read, most_bytes));
    std::thread::spawn(move || written.send(write_frames(to_write)));
    let ended = session::serve(incoming, outgoing, server, None).await;
    let _ = tokio::time::timeout(LAST_WORDS, all_written).await;
    match ended {
        Ok(()) | Err(STOPPING) => Ok(()),
        Err(fault) => anyhow::bail!("the session on standard input has ended: {fault}"),
    }
}

fn read_frames(mut frames: mpsc::Sender<Result<Frame, Fault>>, most_bytes: usize) -> Option<()> {
    let mut input = io::stdin().lock();
    let mut is_first = true;
    loop {
        let mut length = [0; 4];
        input.read_exact(&mut length).ok()?;
        let length = u32::from_be_bytes(length) as usize;
        if length > most_bytes {
            return block_on(frames.send(Err("a frame is over the size limit"))).ok();
        }
        let mut bytes = vec![0; length];
        input.read_exact(&mut bytes).ok()?;
        let frame = if std::mem::take(&mut is_first) {
            Frame::Text(String::from_utf8_lossy(&bytes).into())
        } else {
            Frame::Binary(bytes.into())
        };
        block_on(frames.send(Ok(frame))).ok()?;
    }
}

fn write_frames(mut frames: mpsc::Receiver<Frame>) -> io::Result<()> {
    let mut output = io::stdout().lock();
    while let Some(frame) = block_on(frames.next()) {
        let bytes: &[u8] = match &frame {
            Frame::Text(text) => text.as_bytes(),
            Frame::Binary(bytes) => bytes,
        };
        output.write_all(&(bytes.len() as u32).to_be_bytes())?;
        output.write_all(bytes)?;
        output.flush()?;
    }
    Ok(())
}

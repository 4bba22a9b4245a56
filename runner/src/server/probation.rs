//! Until a connection has shown a token, it may send little and may not linger.

use super::tally::Share;
use std::io::{self, ErrorKind};
use std::net::IpAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::task::{Context, Poll, ready};
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::time::{Instant, Sleep, sleep};

/// For one HTTP request, or for the socket's first frame.
const MOST_BYTES: usize = 64 << 10;
/// Since the runner last got something sent. What the peer sends buys it no time.
const MOST_IDLE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Probation {
    is_over: AtomicBool,
    bytes_read: AtomicUsize,
}

impl Probation {
    pub fn end(&self) {
        self.is_over.store(true, Relaxed);
    }

    pub fn allow_next_request(&self) {
        self.bytes_read.store(0, Relaxed);
    }
}

pub trait Duplex: AsyncRead + AsyncWrite + Send + 'static {}
impl<T: AsyncRead + AsyncWrite + Send + 'static> Duplex for T {}

pub struct OnProbation {
    pub probation: Arc<Probation>,
    stream: Pin<Box<dyn Duplex>>,
    deadline: Pin<Box<Sleep>>,
    _counted: Share<IpAddr>,
}

impl OnProbation {
    pub fn new(stream: impl Duplex, counted: Share<IpAddr>) -> Self {
        Self {
            probation: Arc::default(),
            stream: Box::pin(stream),
            deadline: Box::pin(sleep(MOST_IDLE)),
            _counted: counted,
        }
    }

    fn applies(&self) -> bool {
        !self.probation.is_over.load(Relaxed)
    }

    fn unless_late<T>(&mut self, context: &mut Context, polled: Poll<io::Result<T>>) -> Poll<io::Result<T>> {
        let is_late = polled.is_pending() && self.applies() && self.deadline.as_mut().poll(context).is_ready();
        if is_late { Poll::Ready(Err(ErrorKind::TimedOut.into())) } else { polled }
    }
}

impl AsyncRead for OnProbation {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        if self.applies() && self.probation.bytes_read.load(Relaxed) > MOST_BYTES {
            return Poll::Ready(Err(ErrorKind::QuotaExceeded.into()));
        }
        let before = buffer.filled().len();
        let polled = self.stream.as_mut().poll_read(context, buffer);
        self.probation.bytes_read.fetch_add(buffer.filled().len() - before, Relaxed);
        self.unless_late(context, polled)
    }
}

impl AsyncWrite for OnProbation {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let polled = self.stream.as_mut().poll_write(context, bytes);
        let written = ready!(self.unless_late(context, polled));
        if self.applies() {
            self.deadline.as_mut().reset(Instant::now() + MOST_IDLE);
        }
        Poll::Ready(written)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        let polled = self.stream.as_mut().poll_flush(context);
        self.unless_late(context, polled)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        let polled = self.stream.as_mut().poll_shutdown(context);
        self.unless_late(context, polled)
    }
}

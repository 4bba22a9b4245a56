//! Slow work that keeps up with a quick signal.

use futures::StreamExt;
use futures::channel::mpsc;
use leptos::prelude::*;
use std::time::Duration;

/// Does `work` for what is `wanted`, one piece at a time, and passes over all that is outdated when its turn comes.
/// A piece is never dropped half done, since that would end its worker. So it may outlive its component.
pub fn follow<T: 'static>(pause: Duration, wanted: impl Fn() -> Option<T> + 'static, work: impl AsyncFn(T) + 'static) {
    let (notify, mut wishes) = mpsc::unbounded();
    Effect::new(move || drop(notify.unbounded_send(wanted())));
    leptos::task::spawn_local(async move {
        while let Some(mut latest) = wishes.next().await {
            if !pause.is_zero() {
                gloo::timers::future::sleep(pause).await;
            }
            while let Ok(later) = wishes.try_recv() {
                latest = later;
            }
            if let Some(latest) = latest {
                work(latest).await;
            }
        }
    });
}

//! Asks naga, which may panic, in a worker of its own.

use super::{Launcher, Order, Work};
use crate::backends::Driver;
use anyhow::Result;
use kerf_model::{Language, Route};

const TIMEOUT_SECONDS: f64 = 30.0;

pub async fn ask_naga(order: &Order<'_>) -> Result<Work> {
    Ok(Launcher::default().start(&Driver::default())?.ask(order, Route::new(Language::Wgsl), TIMEOUT_SECONDS).await)
}

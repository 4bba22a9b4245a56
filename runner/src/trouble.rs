//! An error from where none can be returned, such as the callback that saves a reduction's gain.

use anyhow::{Error, Result};
use std::cell::RefCell;
use tokio::sync::Notify;

#[derive(Default)]
pub struct Trouble(RefCell<Option<Error>>, Notify);

impl Trouble {
    pub fn check(&self, result: Result<()>) {
        if let Err(error) = result {
            self.0.replace(Some(error));
            self.1.notify_one();
        }
    }

    pub async fn wait(&self) -> Error {
        self.1.notified().await;
        self.0.take().expect("it is set before the notice")
    }
}

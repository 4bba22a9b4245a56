//! The wait for a target that is lost.

use crate::Tools;

/// Between two tries.
const PAUSE_SECONDS: f64 = 1.0;

pub struct Wait {
    most_seconds: f64,
    since: Option<f64>,
}

impl Wait {
    pub fn up_to(most_seconds: f64) -> Self {
        Self { most_seconds, since: None }
    }

    /// Pauses before the next try, and the first time has `tell` say so. The error is that the time is up.
    pub async fn after_loss(
        &mut self,
        loss: &str,
        tools: &impl Tools,
        tell: impl FnOnce(String),
    ) -> Result<(), String> {
        let (now, most) = (tools.seconds(), self.most_seconds);
        if now >= self.since.unwrap_or(now) + most {
            return Err(format!("{loss}, and has not come back within {most} s"));
        }
        if self.since.is_none() {
            tell(format!("{loss}; waiting up to {most} s for it"));
            self.since = Some(now);
        }
        tools.pause(PAUSE_SECONDS).await;
        Ok(())
    }
}

//! What a worker tells its parent, be it a process or a web worker.
//!
//! Both ends are always of one build, so these messages have no version.

use kerf_model::{Outcome, Route, Stage, Status};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// Opening a device is no fault of the kernel's, so a short `timeout` does not apply to it.
const START_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Event<T> {
    /// The worker enters a stage, and its time limit starts anew.
    Progress(Progress),
    /// A `spent` worker must be replaced.
    Done { result: T, spent: bool },
}

/// How far a worker got, which is all that is known of one that dies or hangs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Progress {
    pub stage: Stage,
    pub route: Route,
}

impl Progress {
    pub fn start(route: Route) -> Self {
        Self { stage: Stage::Start, route }
    }

    pub fn time_limit(&self, timeout_seconds: f64) -> Duration {
        if self.stage == Stage::Start { START_TIMEOUT } else { Duration::from_secs_f64(timeout_seconds) }
    }

    pub fn timed_out(self, timeout_seconds: f64) -> Outcome {
        let message = format!("no answer within {} s", self.time_limit(timeout_seconds).as_secs_f64());
        self.failed(Status::Timeout, message)
    }

    pub fn died(self, how: impl Into<String>) -> Outcome {
        self.failed(Status::Crash, how.into())
    }

    /// `file` is where the panic was raised. Drivers are not Rust, so it is naga's or else kerf's own.
    pub fn panicked(self, file: &str, message: &str) -> Outcome {
        let file = file.replace('\\', "/");
        let is_ours =
            ["shared/", "runner/", "app/"].iter().any(|folder| file.starts_with(folder)) || file.contains("/wgpu");
        let translates = self.route.steps.iter().any(|step| step.tool.starts_with("naga"));
        let in_naga = !is_ours && translates && matches!(self.stage, Stage::Translate | Stage::Compile);
        let stage = if in_naga { Stage::Translate } else { Stage::Kerf };
        Outcome::failed(self.route, Status::Crash, stage, format!("panicked at {}: {message}", within_crate(&file)))
    }

    fn failed(self, status: Status, message: String) -> Outcome {
        let status = if self.stage == Stage::Start { Status::Unavailable } else { status };
        Outcome::failed(self.route, status, self.stage, message)
    }
}

/// A source path from its crate's folder on, without the folders of the machine that built it.
fn within_crate(file: &str) -> &str {
    let Some(sources) = file.rfind("/src/") else { return file };
    file[..sources].rfind('/').map_or(file, |slash| &file[slash + 1..])
}

#[cfg(test)]
mod tests {
    use super::*;
    use kerf_model::Language;

    fn panic_in(tool: &str, stage: Stage, file: &str) -> Outcome {
        Progress { stage, route: Route::new(Language::Wgsl).through(tool, &[], None) }.panicked(file, "oh")
    }

    #[test]
    fn a_panic_in_naga_or_its_containers_is_a_crash_of_the_translation() {
        let outcome = panic_in("naga 31", Stage::Compile, "/home/a/src/index/naga-31.0.1/src/back/spv/block.rs:1:2");
        assert_eq!(outcome.stage, Some(Stage::Translate));
        assert_eq!(outcome.message.unwrap(), "panicked at naga-31.0.1/src/back/spv/block.rs:1:2: oh");
        assert_eq!(
            panic_in("naga 31", Stage::Translate, "/a/arrayvec-0.7/src/arrayvec.rs").stage,
            Some(Stage::Translate)
        );
    }

    #[test]
    fn any_other_panic_is_kerfs_own() {
        assert_eq!(panic_in("naga 31", Stage::Compile, "shared/webgpu/src/compile.rs").stage, Some(Stage::Kerf));
        assert_eq!(panic_in("naga 31", Stage::Run, "/rustc/library/core/src/slice.rs").stage, Some(Stage::Kerf));
        assert_eq!(panic_in("ref", Stage::Compile, "/a/wgsl-parse-0.4.0/src/lexer.rs").stage, Some(Stage::Kerf));
    }
}

//! What a runner's first frame says.

use crate::Transport;
use kerf_model::{TargetInfo, TargetKind, TargetSpec};
use kerf_protocol::{Extension, Greeting, VERSION};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Welcome {
    /// Its program and release.
    pub runner: String,
    pub targets: Vec<TargetInfo>,
    pub extensions: Vec<Extension>,
}

/// Why there is no connection.
pub struct Setback {
    pub why: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Unreachable,
    /// The runner has asked to be tried again.
    Busy,
    /// To wait would not help.
    Refused,
}

pub fn read<T: Transport>(text: &str) -> Result<Welcome, Setback> {
    let (side, update) = (T::SIDE, T::UPDATE);
    let refused = |why| Setback { why, kind: Kind::Refused };
    let unreadable = |error| format!("the runner's greeting is {error}; if the runner is of a later release, {update}");
    match kerf_protocol::from_text(text).map_err(|error| refused(unreadable(error)))? {
        Greeting::Welcome { version, .. } | Greeting::Refused { version, .. } if version != VERSION => {
            let advice = if version > VERSION { update } else { "update kerf on the runner's machine" };
            Err(refused(format!(
                "the runner speaks version {version} of the protocol and {side} version {VERSION}; {advice}"
            )))
        }
        Greeting::Welcome { runner, targets, extensions, .. } => Ok(Welcome { runner, targets, extensions }),
        Greeting::Refused { message, retry, .. } => Err(Setback {
            why: format!("the runner refused {side}: {message}"),
            kind: if retry { Kind::Busy } else { Kind::Refused },
        }),
    }
}

impl Welcome {
    /// For a runner that cannot be asked what a name stands for. One that it has not listed is left to a run.
    pub(crate) fn guess(&self, target: &TargetSpec) -> Vec<TargetInfo> {
        if target.kind == TargetKind::Every && target.runner.is_none() {
            return self.targets.clone();
        }
        let listed = self.targets.iter().find(|listed| listed.id == *target).cloned();
        vec![listed.unwrap_or_else(|| TargetInfo::new(target.clone(), Ok(String::new())))]
    }
}

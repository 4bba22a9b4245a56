//! The messages between a client and a runner. This is the only crate that knows the wire.
//!
//! A connection opens with two JSON text frames, [`Hello`] and [`Greeting`]. Their `version` field
//! and [`Greeting::Refused`] never change, so any two releases can tell each other of a version gap.
//! Then come binary frames of MessagePack with named fields: [`Request`]s, and for each `Run` or
//! `List` that is not cancelled one [`Reply`], in whatever order they finish.
//!
//! On a pipe, each frame stands behind its length in four big-endian bytes. Whatever was added since
//! the first release is an [`Extension`], which a client gets only by asking for it.

pub mod worker;

use kerf_model::{Answer, Job, Listing, Outcome, TargetInfo, TargetSpec, limits};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Goes up with any change that an older peer would misread. A new optional field is not one.
pub const VERSION: u32 = 1;

/// Room for the largest job.
pub const MOST_FRAME_BYTES: usize = (limits::BUFFER_BYTES.most + 2 * limits::SOURCE_BYTES.most) as usize;

/// How many runs and listings a client may have under way. One more is rejected.
pub const MOST_RUNS_AT_ONCE: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hello {
    pub version: u32,
    #[serde(default)]
    pub token: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub extensions: Vec<Extension>,
}

impl Hello {
    pub fn new(token: &str, extensions: &[Extension]) -> Self {
        Self { version: VERSION, token: token.into(), extensions: extensions.into() }
    }
}

/// A client names those that it wants, and the welcome names those of them that the runner has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Extension {
    /// [`Reply::Queued`] and [`Reply::Started`].
    Queue,
    /// [`Request::Ping`]. A runner that has not named it closes the connection on one.
    Ping,
    /// [`Reply::Busy`], and `retry` in a refusal.
    Busy,
    /// [`Request::Find`].
    Find,
    /// One of a later release.
    #[serde(other)]
    Unknown,
}

impl Extension {
    pub const ALL: [Self; 4] = [Self::Queue, Self::Ping, Self::Busy, Self::Find];
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Greeting {
    Welcome {
        version: u32,
        runner: String,
        targets: Vec<TargetInfo>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        extensions: Vec<Extension>,
    },
    /// The runner closes the connection after it.
    Refused {
        version: u32,
        message: String,
        /// The runner is full or shutting down, and the same hello may be welcome later.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        retry: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Request {
    /// `id` is the client's choice. With `fresh`, a worker that has run nothing takes the job.
    Run {
        id: u64,
        target: TargetSpec,
        job: Box<Job>,
        fresh: bool,
    },
    /// What the target's compiler makes of the job.
    List {
        id: u64,
        target: TargetSpec,
        job: Box<Job>,
        level: Level,
        /// Just as the compiler prints it, and not tidied or tied to the case's lines.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        whole: bool,
    },
    /// What a name or a pattern stands for. A gateway contacts the runners that it names.
    Find {
        id: u64,
        target: TargetSpec,
    },
    Cancel {
        id: u64,
    },
    /// Answered at once, however busy the runner is. Its `id` is apart from those of runs.
    Ping {
        id: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    Ptx,
    /// SASS, AMDGPU or Intel assembly.
    Isa,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reply {
    Done {
        id: u64,
        answer: Box<Answer>,
    },
    /// The outcome tells why there is no listing.
    Listed {
        id: u64,
        listing: Result<Listing, Box<Outcome>>,
    },
    /// Each under its plainest name, and with the options that were asked for.
    Found {
        id: u64,
        targets: Vec<TargetInfo>,
    },
    /// The request was at fault, such as a job past a limit or a device name that fits several.
    Rejected {
        id: u64,
        message: String,
    },
    /// The runner is full or shutting down. The request is over, and may be sent again later.
    /// A client without [`Extension::Busy`] gets `Rejected` instead.
    Busy {
        id: u64,
        message: String,
    },
    /// The request waits for its device, and `position` 1 is next. Sent again as it moves.
    Queued {
        id: u64,
        position: u32,
    },
    /// A request that was `Queued` has got its turn. One that never waited is not announced.
    Started {
        id: u64,
    },
    Pong {
        id: u64,
    },
}

impl Reply {
    /// The run or listing that this reply is the end of.
    pub fn ends(&self) -> Option<u64> {
        match *self {
            Self::Done { id, .. }
            | Self::Listed { id, .. }
            | Self::Found { id, .. }
            | Self::Rejected { id, .. }
            | Self::Busy { id, .. } => Some(id),
            Self::Queued { .. } | Self::Started { .. } | Self::Pong { .. } => None,
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("a malformed message: {0}")]
pub struct Malformed(String);

pub fn to_text(message: &impl Serialize) -> String {
    serde_json::to_string(message).expect("messages have only string keys")
}

pub fn from_text<T: DeserializeOwned>(text: &str) -> Result<T, Malformed> {
    serde_json::from_str(text).map_err(|error| Malformed(error.to_string()))
}

pub fn to_bytes(message: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec_named(message).expect("writing to memory does not fail")
}

pub fn from_bytes<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Malformed> {
    rmp_serde::from_slice(bytes).map_err(|error| Malformed(error.to_string()))
}

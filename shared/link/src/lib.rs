//! A case and its sender's results, as a link: `BASE#v1.DATA`.
//!
//! DATA is base64url of a zlib stream, which has a checksum and knows its own end. In it are one line of JSON, which
//! `wire` defines, and then the case. All of it comes from a stranger.

mod base;
mod pasted;
mod wire;

pub use base::check_base;

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD};
use kerf_model::limits::SOURCE_BYTES;
use kerf_verdict::Report;
use miniz_oxide::inflate::TINFLStatus;

/// The latest version of the format, which [`encode`] writes.
const VERSION: u32 = 1;
/// The largest case, and more than the line before it can take.
const MOST_INFLATED_BYTES: usize = 2 * SOURCE_BYTES.most as usize;
const MOST_SAFE_CHARACTERS: usize = 8_000;
const MOST_CHARACTERS: usize = 32_000;

/// Text that follows a link runs on into its last character.
const BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::URL_SAFE, NO_PAD.with_decode_allow_trailing_bits(true));

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shared {
    pub case: String,
    /// Of the case's file, without the dot. It may be empty.
    pub extension: String,
    pub reported: Option<Reported>,
    /// What the page had open, by the page's own names.
    pub panes: Vec<String>,
}

/// What the sender saw.
#[derive(Clone, Debug, PartialEq)]
pub struct Reported {
    pub report: Report,
    pub system: String,
    pub kerf_version: String,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LinkError {
    #[error("this is not a kerf link, which has `#v{VERSION}.` after its address")]
    NotALink,
    #[error("the link is cut short or damaged; copy all of it, or ask for it as a file")]
    Damaged,
    #[error(
        "the link is from a later version of kerf: it has format version {0}, and this kerf reads version {VERSION}"
    )]
    LaterVersion(u32),
    #[error("the link inflates past kerf's limit of {} {}", SOURCE_BYTES.most, SOURCE_BYTES.unit)]
    TooLarge,
}

/// Long texts and lists of the report are clipped. A fragment of `base` is dropped.
pub fn encode(base: &str, shared: &Shared) -> String {
    let header = serde_json::to_string(&wire::Header::of(shared)).expect("it has only string keys");
    let mut bytes = miniz_oxide::deflate::compress_to_vec_zlib(format!("{header}\n{}", shared.case).as_bytes(), 9);
    // Then the last character is never `-` or `_`, which chat clients take for punctuation.
    if bytes.len().is_multiple_of(3) {
        bytes.push(0);
    }
    format!("{}#v{VERSION}.{}", base.split('#').next().unwrap_or_default(), BASE64.encode(bytes))
}

/// Whether the text is meant as a link, though it may not open.
pub fn is_link(text: &str) -> bool {
    pasted::find(text).is_some()
}

/// Takes a link as mail and chat leave it.
pub fn decode(text: &str) -> Result<Shared, LinkError> {
    let pasted::Link { version, mut data } = pasted::find(text).ok_or(LinkError::NotALink)?;
    match version {
        VERSION => {}
        0 => return Err(LinkError::Damaged),
        later => return Err(LinkError::LaterVersion(later)),
    }
    if data.len() % 4 == 1 {
        data.pop();
    }
    let deflated = BASE64.decode(data).map_err(|_| LinkError::Damaged)?;
    let bytes =
        miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(&deflated, MOST_INFLATED_BYTES).map_err(|error| {
            let is_full = error.status == TINFLStatus::HasMoreOutput;
            if is_full { LinkError::TooLarge } else { LinkError::Damaged }
        })?;
    let (header, case) = str::from_utf8(&bytes).ok().and_then(|it| it.split_once('\n')).ok_or(LinkError::Damaged)?;
    SOURCE_BYTES.check(case.len() as u64).map_err(|_| LinkError::TooLarge)?;
    let header = serde_json::from_str::<wire::Header>(header).ok();
    header.and_then(|header| header.into_shared(case)).ok_or(LinkError::Damaged)
}

/// What its sender should know, in sentences.
pub fn cautions(link: &str) -> Vec<String> {
    let mut cautions = Vec::new();
    if let Some(host) = base::loopback_host(link) {
        cautions.push(format!(
            "This link points to {host}, so a click opens it only for someone who runs `kerf serve` at that address on \
             their own machine. Anyone else can paste it into a kerf page, or give it to `kerf run`."
        ));
    }
    let length = link.len();
    if needs_file(link) {
        cautions
            .push(format!("This link has {length} characters, too many for most mail and chat. Send it as a file."));
    } else if length > MOST_SAFE_CHARACTERS {
        cautions.push(format!(
            "This link has {length} characters, and mail or chat may cut it short. Reducing the case shortens it."
        ));
    }
    cautions
}

/// Whether it should travel in a file, whose text is just the link.
pub fn needs_file(link: &str) -> bool {
    link.len() > MOST_CHARACTERS
}

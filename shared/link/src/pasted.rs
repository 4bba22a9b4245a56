//! Finds a link in what mail and chat have made of it.

/// With its base, wrapped and percent-encoded.
const LONGEST_START: usize = 4096;

pub struct Link {
    pub version: u32,
    /// Every character of base64url that follows, which may be more than the link's own.
    pub data: Vec<u8>,
}

/// The text must start with the link: one in a kernel's comment does not make the kernel a link.
pub fn find(text: &str) -> Option<Link> {
    let text = text.trim_start_matches(|c: char| c.is_whitespace() || "\u{feff}<>\"'`(*_“‘«".contains(c));
    // Markdown's `[title](link)`.
    let titled = || text.strip_prefix('[')?.lines().next()?.find("](").map(|end| &text[end + "[](".len()..]);
    let text = titled().unwrap_or(text).trim_start_matches(['[', '<']);
    if !text.starts_with(|first: char| first.is_ascii_alphanumeric() || "#%".contains(first)) {
        return None;
    }
    let mut bytes = percent_encoding::percent_decode_str(text);
    let start: Vec<u8> = bytes.by_ref().take(LONGEST_START).collect();
    let start = unwrapped(&String::from_utf8_lossy(&start));
    let (base, fragment) = start.split_once("#v")?;
    let (version, data) = fragment.split_at(fragment.find(|c: char| !c.is_ascii_digit()).unwrap_or(fragment.len()));
    // Address bars leave the scheme out.
    let is_address = base.is_empty() || base.contains("://") || base.ends_with('/') || base.ends_with(".html");
    let is_cut = data.trim_end_matches(|c: char| c.is_ascii_punctuation()).is_empty() && !base.is_empty();
    let is_code = base.contains([' ', '\t', '{', ';']) || base.is_empty() && data.contains(['{', '[']);
    if !is_address || is_code || !(is_cut || !version.is_empty() && (data.is_empty() || data.starts_with('.'))) {
        return None;
    }
    // A manual's `#v2.1` is a heading. A link's data starts with zlib's header, which is no digit.
    if data.strip_prefix('.').is_some_and(|data| data.starts_with(|first: char| first.is_ascii_digit())) {
        return None;
    }
    let data = data.bytes().chain(bytes).filter(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte));
    Some(Link {
        version: if version.is_empty() { 0 } else { version.parse().unwrap_or(u32::MAX) },
        data: data.collect(),
    })
}

/// As one line, without the marks of a quoted reply, and the `=` at which mail breaks a line.
fn unwrapped(text: &str) -> String {
    text.lines().map(|line| line.trim_start_matches(['>', ' ', '\t']).trim_end().trim_end_matches('=')).collect()
}

//! Results for people, for programs and for the disk.

pub mod diagnostic;
pub mod json;
pub mod save;
pub mod terminal;

/// Text from a kernel or a log, without characters that a terminal would obey. Offsets stay valid.
fn inert(text: &str) -> String {
    let is_obeyed = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
    text.chars()
        .flat_map(|c| {
            std::iter::repeat_n(if is_obeyed(c) { ' ' } else { c }, if is_obeyed(c) { c.len_utf8() } else { 1 })
        })
        .collect()
}

//! Results for people, for programs and for the disk.

pub mod diagnostic;
pub mod grid;
pub mod json;
pub mod junit;
pub mod progress;
pub mod save;
pub mod terminal;

/// Text from a kernel or a log, without characters that a terminal would obey. Offsets stay valid.
pub fn inert(text: &str) -> String {
    let is_obeyed = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
    text.chars()
        .flat_map(|c| {
            std::iter::repeat_n(if is_obeyed(c) { ' ' } else { c }, if is_obeyed(c) { c.len_utf8() } else { 1 })
        })
        .collect()
}

/// Text for one line, with an escape such as `\u{1b}` for each character that a terminal obeys or XML cannot hold.
fn spelled_out(text: &str) -> String {
    let is_unfit = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.chars().map(|c| if is_unfit(c) { c.escape_default().to_string() } else { c.into() }).collect()
}

fn spelled_out_lines(text: &str) -> String {
    text.lines().map(|line| spelled_out(&line.replace('\t', "    ")) + "\n").collect()
}

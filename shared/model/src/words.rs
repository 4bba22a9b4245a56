//! Numbers and tools' messages in sentences.

pub fn plural_ending(number: u64) -> &'static str {
    if number == 1 { "" } else { "s" }
}

/// Such as `1 kernel` or `2 kernels`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", plural_ending(number))
}

/// The part of one line that says most of what a tool's message says. naga and wgpu put the cause last.
pub fn gist(message: &str) -> &str {
    let mut lines = message.lines().map(str::trim).filter(|line| !line.is_empty());
    let is_chain = message.starts_with("Validation Error") && !message.contains('┌');
    let note = lines.clone().filter_map(|line| line.strip_prefix("= ")).next_back();
    let line = match note.filter(|_| message.contains(" is invalid")) {
        None if is_chain => lines.next_back(),
        note => note.or(lines.next()),
    };
    let line = line.unwrap_or_default();
    let cause = line.rsplit_once(" is invalid: ").or(line.split_once("error: "));
    cause.map_or(line, |(_, cause)| cause).trim_end_matches([':', '.', ' '])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gist_is_the_innermost_cause() {
        for (message, expected) in [
            ("\nthe worker died with signal 11\nits stack", "the worker died with signal 11"),
            ("kernel.cu(3): error: no such name.\n  = x;", "no such name"),
            ("Shader '' parsing error: no `f`\n  ┌─ wgsl:7:16\n  = note: try `g`", "no `f`"),
            ("Shader validation error: main is invalid\n  ┌─ :1:1\n  = [6] is invalid\n  = Too wide\n", "Too wide"),
            ("line 11: main is invalid: Expression [6] is invalid: Too wide", "Too wide"),
            ("Validation Error\n\nCaused by:\n  In a call\n    No memory\n", "No memory"),
            ("", ""),
        ] {
            assert_eq!(gist(message), expected);
        }
    }
}

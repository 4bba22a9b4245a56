//! Where a target stopped, in words that stay the same while the kernel shrinks.

use kerf_model::{Outcome, Status};

/// Lines, columns, addresses, LLVM's `t12` nodes, mangled names and temporary files all change from run to run.
fn steady(text: &str) -> String {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let changes = |word: &str| {
        word.strip_prefix('t').unwrap_or(word).starts_with(|c: char| c.is_ascii_digit()) || word.starts_with("_Z")
    };
    let is_path = |piece: &str| piece.trim_start_matches(['"', '\'', '(']).starts_with('/') && piece.len() > 3;
    let pieces = text.split_inclusive(' ').filter(|piece| !is_path(piece));
    let words = pieces.flat_map(|piece| piece.split_inclusive(|c| !is_word(c)));
    words.map(|word| if changes(word) { word.trim_start_matches(is_word) } else { word }).collect()
}

/// From the word with which a tool begins a complaint. A line of source that it quotes may say `error` too.
fn complaint(line: &str) -> Option<&str> {
    let lower = line.to_ascii_lowercase();
    let is_label = |&(at, word): &(usize, &str)| {
        let rest = &lower[at + word.len()..];
        !lower[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_')
            && (rest.trim_start().starts_with([':', '#']) || word == "assertion" && rest.starts_with(' '))
    };
    let start = ["assertion", "error", "fatal"].iter().find_map(|word| lower.match_indices(word).find(is_label))?.0;
    Some(&line[start..])
}

/// naga's validator first says which function and which expression are invalid. The operands' types are left out.
fn innermost_cause(message: &str) -> Option<&str> {
    let is_from_naga = message.contains("Entry point ") || message.contains("Function [");
    let rest = message.rsplit_once(" is invalid").filter(|_| is_from_naga)?.1;
    let note = rest.lines().rev().find_map(|line| line.trim_start().strip_prefix("= "));
    note.or(rest.strip_prefix(": "))?.split([':', '{', '(', '\n']).next().map(str::trim)
}

/// The innermost frame outside the C library, of a stack that a worker, LLVM or gdb has printed.
fn frame(log: &str) -> Option<String> {
    const DYING: [&str; 7] = ["/libc.so", " libc.so", "sysdeps/", "nptl/", "abort", "raise", "__assert_fail"];
    let is_own = |frame: &&str| !DYING.iter().any(|part| frame.contains(part));
    if let Some((_, stack)) = log.split_once("Stack of the crash") {
        return Some(stack.lines().filter(|line| line.contains(".so")).find(is_own)?.split('[').next()?.into());
    }
    let is_frame = |line: &&str| {
        let number = line.split_whitespace().next().unwrap_or_default();
        number.trim_start_matches('#').parse::<u32>().is_ok() && (number.starts_with('#') || line.contains(" 0x0"))
    };
    // LLVM's own handler is above the signal.
    let has_handler = log.contains("Stack dump:");
    let frame = log.lines().filter(is_frame).skip_while(|frame| has_handler && is_own(frame)).find(is_own)?;
    // Wherever a library is loaded, an address keeps its place in its page.
    let address = frame.split_whitespace().find(|word| word.starts_with("0x")).unwrap_or_default();
    let name = frame.split('(').next()?.split_whitespace().skip(1).filter(|word| *word != address);
    Some(name.chain(address.get(address.len().saturating_sub(3)..)).collect::<Vec<_>>().join(" "))
}

pub fn place(Outcome { status, message, log, .. }: &Outcome) -> String {
    let message = message.as_deref().unwrap_or_default();
    if let Some(rest) = message.strip_prefix("panicked at ") {
        return rest.split(": ").next().unwrap_or(rest).into();
    }
    let first_line = message.lines().next().unwrap_or_default();
    let complaint = message.lines().chain(log.lines()).find_map(complaint);
    match status {
        Status::Timeout => String::new(),
        Status::CompileError => steady(innermost_cause(message).or(complaint).unwrap_or(first_line)),
        _ => [Some(first_line.into()), complaint.map(steady), frame(log)]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join("; "),
    }
}

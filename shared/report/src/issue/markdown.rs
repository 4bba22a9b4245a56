//! Someone else's text in GitHub's Markdown, where it makes no markup, link or mention.

/// Invisible. GitHub finds mentions and addresses after it has removed backslashes, so those cannot stop them.
const WORD_JOINER: &str = "&#8288;";

/// Without what a terminal would obey, or what would turn the rest of a line around.
fn visible(text: &str) -> String {
    let is_hidden = |letter: char| {
        (letter.is_control() && !matches!(letter, '\n' | '\t'))
            || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.replace("\r\n", "\n").replace('\r', "\n").replace(is_hidden, "\u{fffd}")
}

/// On one line, and cut to `most` characters.
pub fn one_line(text: &str, most: usize) -> String {
    let line = visible(text).split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(most) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line,
    }
}

/// More backticks than the text has in a row.
fn backticks(text: &str, least: usize) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

pub fn code(text: &str) -> String {
    let line = one_line(text, 400);
    let (mark, space) = (backticks(&line, 1), if line.contains('`') || line.is_empty() { " " } else { "" });
    format!("{mark}{space}{line}{space}{mark}")
}

pub fn block(language: &str, text: &str) -> String {
    let fence = backticks(text, 3);
    format!("{fence}{language}\n{}\n{fence}", visible(text).trim_end_matches('\n'))
}

/// A message of kerf's, whose names are between backticks. It must not start a line, where `-` or `1.` make lists.
pub fn prose(text: &str) -> String {
    let line = one_line(text, 400);
    let parts: Vec<&str> = line.split('`').collect();
    // An empty part would put two spans side by side, and their backticks would merge.
    if parts.len().is_multiple_of(2) || line.contains("``") {
        return escaped(&line);
    }
    parts.iter().enumerate().map(|(index, part)| if index % 2 == 1 { code(part) } else { escaped(part) }).collect()
}

fn escaped(line: &str) -> String {
    let mut text = String::new();
    for (at, letter) in line.char_indices() {
        let (before, after) = (&line[..at], &line[at + letter.len_utf8()..]);
        let is_in_word = before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric);
        if "\\`*[]<>&~#$".contains(letter) || (letter == '_' && !is_in_word) {
            text.push('\\');
        }
        text.push(letter);
        let starts_address = (letter == ':' && after.starts_with("//")) || (letter == '.' && before.ends_with("www"));
        if (matches!(letter, '@' | '#') && !after.starts_with(' ')) || starts_address {
            text += WORD_JOINER;
        }
    }
    text
}

/// `None` if it is not a web address.
pub fn link(label: &str, address: &str) -> Option<String> {
    let spell = |byte: u8| match byte.is_ascii_alphanumeric() || b"-._~:/?#@!$+,;=%".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    let is_web = address.starts_with("https://") || address.starts_with("http://");
    is_web.then(|| format!("[{label}]({})", address.bytes().map(spell).collect::<String>()))
}

/// The cells are Markdown already, and the first row is the head.
pub fn table(rows: &[Vec<String>]) -> String {
    let line = |cells: &Vec<String>| {
        format!("| {} |", cells.iter().map(|cell| cell.replace('|', "\\|")).collect::<Vec<_>>().join(" | "))
    };
    let mut lines: Vec<String> = rows.iter().map(line).collect();
    lines.insert(1, format!("|{}", "---|".repeat(rows[0].len())));
    lines.join("\n")
}

/// `summary` is kerf's own text.
pub fn folded(summary: &str, markdown: &str) -> String {
    format!("<details><summary>{summary}</summary>\n\n{markdown}\n\n</details>")
}

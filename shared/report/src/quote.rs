//! Someone else's text as a literal or a comment of a program, where it can be nothing but text.

use std::fmt::Write;

pub fn shell_word(text: &str) -> String {
    shlex::try_quote(&text.replace('\0', "")).expect("only a NUL cannot be quoted").into_owned()
}

pub fn shell_line<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    words.into_iter().map(shell_word).collect::<Vec<_>>().join(" ")
}

/// For C and C++. Octal escapes end by themselves, and `?` is escaped where it could make a trigraph.
pub fn c_string(text: &str) -> String {
    let mut literal = String::from('"');
    for byte in text.bytes() {
        match byte {
            b'\n' => literal += "\\n",
            b'"' | b'\\' => literal.extend(['\\', byte.into()]),
            b'?' if literal.ends_with('?') => literal += "\\?",
            b' '..=b'~' => literal.push(byte.into()),
            _ => _ = write!(literal, "\\{byte:03o}"),
        }
    }
    literal + "\""
}

/// One literal for each line, which C joins.
pub fn c_lines(text: &str) -> String {
    let lines: Vec<String> = text.split_inclusive('\n').map(c_string).collect();
    if lines.is_empty() { c_string("") } else { lines.join("\n  ") }
}

/// A template literal for a `<script>`, which `</script` would end and `<!--` could keep from ending.
pub fn js_string(text: &str) -> String {
    let mut literal = String::from('`');
    for letter in text.chars() {
        match letter {
            '`' | '\\' | '$' => literal.extend(['\\', letter]),
            '/' | '!' if literal.ends_with('<') => literal.extend(['\\', letter]),
            ' '..='~' | '\n' | '\t' => literal.push(letter),
            _ => _ = write!(literal, "\\u{{{:x}}}", u32::from(letter)),
        }
    }
    literal + "`"
}

/// Line comments behind `marker`, in ASCII that cannot end, extend or splice a line in any of the languages.
pub fn comment(marker: &str, paragraphs: &[String]) -> String {
    let harmless = |letter| match letter {
        '\\' | '?' | '<' => '_',
        ' '..='~' => letter,
        _ if letter.is_whitespace() => ' ',
        _ => '_',
    };
    let mut lines = Vec::new();
    for paragraph in paragraphs {
        // kerf would read this as a directive.
        let plain = paragraph.chars().map(harmless).collect::<String>().replace("kerf:", "kerf;");
        lines.extend(wrapped(&plain).into_iter().map(|line| format!("{marker} {line}")));
    }
    lines.join("\n")
}

/// Lines of about 100 characters, broken at white space.
pub fn wrapped(text: &str) -> Vec<String> {
    const WIDTH: usize = 100;
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut().filter(|line| line.len() + word.len() < WIDTH) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.into()),
        }
    }
    lines
}

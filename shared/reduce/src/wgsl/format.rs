//! One layout for WGSL, without comments. Names and literals stay as they are written.

use kerf_reference::wgsl_syntax::{Class, Lexeme, lex};

fn ends_operand(source: &str, token: Lexeme) -> bool {
    const KEYWORDS: [&str; 7] = ["return", "if", "else", "while", "switch", "case", "for"];
    match token.class {
        Class::Word => !KEYWORDS.contains(&token.text(source)) && token.text(source) != "const_assert",
        Class::Symbol => matches!(token.text(source), ")" | "]"),
        _ => token.class != Class::TemplateStart,
    }
}

pub fn format(source: &str) -> String {
    let tokens = lex(source);
    let (mut text, mut depth, mut brackets) = (String::with_capacity(source.len()), 0usize, 0usize);
    let (mut in_struct, mut is_glued) = (false, true);
    for (index, &token) in tokens.iter().enumerate() {
        let (word, next) = (token.text(source), tokens.get(index + 1).map_or("", |next| next.text(source)));
        let follows_operand = index > 0 && ends_operand(source, tokens[index - 1]);
        let is_template = matches!(token.class, Class::TemplateStart | Class::TemplateEnd);
        if word == "}" {
            depth = depth.saturating_sub(1);
            if !text.ends_with(['\n', '{']) {
                text.push('\n');
            }
        }
        let clings = is_template || matches!(word, ")" | "]" | "," | ";" | ":" | "." | "++" | "--" | "}");
        if text.ends_with('\n') {
            text.extend(std::iter::repeat_n("  ", depth));
        } else if !(is_glued || clings || (follows_operand && matches!(word, "(" | "["))) {
            text.push(' ');
        }
        text += word;
        // Two signs in a row must not become one operator.
        let is_prefix = !follows_operand && matches!(word, "-" | "*" | "&" | "!" | "~") && !next.starts_with(word);
        is_glued = is_prefix || token.class == Class::TemplateStart || matches!(word, "(" | "[" | "." | "@");
        match word {
            "struct" => in_struct = true,
            "(" | "[" => brackets += 1,
            ")" | "]" => brackets = brackets.saturating_sub(1),
            "<" if is_template => brackets += 1,
            ">" if is_template => brackets = brackets.saturating_sub(1),
            "{" => depth += 1,
            _ => {}
        }
        let ends_line = match word {
            "{" => next != "}",
            "}" => next != "else",
            ";" => brackets == 0,
            "," => in_struct && brackets == 0,
            _ => next == "fn" && !text.ends_with('\n'),
        };
        if ends_line {
            let is_apart = depth == 0
                && !next.is_empty()
                && (word == "}" || (word == ";" && starts_block(source, &tokens[index + 1..])));
            text += if is_apart { "\n\n" } else { "\n" };
        }
        in_struct &= word != "}";
    }
    text
}

/// Whether the declaration that starts here is a function or a structure.
fn starts_block(source: &str, tokens: &[Lexeme]) -> bool {
    tokens.iter().map(|token| token.text(source)).find(|word| matches!(*word, ";" | "{")) == Some("{")
}

//! The directives of a case's text as the fields of a form. The text is all that holds them.

use crate::init::text_under;
use crate::{Case, CaseError, Files, comments};
use kerf_model::{Language, Span};

/// A directive, cut into what it is about and what the user may change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// Such as `dispatch` or `buffer input f32 =`.
    pub subject: String,
    /// How many earlier fields have that subject.
    pub repetition: usize,
    pub value: String,
    /// Of the whole directive; `None` for a default, which the text does not have.
    pub span: Option<Span>,
}

/// A text, and the directives that it leaves to the defaults.
pub struct Form<'a> {
    pub text: &'a str,
    pub language: Language,
    /// From [`Case::defaults`]. They may be of a slightly older text.
    pub defaults: &'a [String],
}

impl Case {
    /// The directives that `kerf init` would add.
    pub fn defaults(mut self, files: &dyn Files) -> Result<Vec<String>, CaseError> {
        self.missing_directives(files)
    }
}

fn split(directive: &str) -> (&str, &str) {
    let after_word = |from: usize| {
        let start = directive.len() - directive[from..].trim_start().len();
        directive[start..].find(char::is_whitespace).map_or(directive.len(), |length| start + length)
    };
    let end = match directive[..after_word(0)].to_ascii_lowercase().as_str() {
        "buffer" | "expect" | "scalar" => directive.find('=').map_or(after_word(0), |at| at + 1),
        "texture" | "tolerance" => after_word(after_word(0)),
        _ => after_word(0),
    };
    (&directive[..end], directive[end..].trim())
}

impl Form<'_> {
    fn written(&self) -> Vec<Span> {
        comments::read(self.text, self.language).map(|comments| comments.directives).unwrap_or_default()
    }

    fn unwritten(&self) -> Vec<String> {
        let subjects: Vec<&str> = self.written().iter().map(|span| split(&self.text[span.range()]).0).collect();
        self.defaults.iter().filter(|default| !subjects.contains(&split(default).0)).cloned().collect()
    }

    /// The defaults come first, which is where [`Self::set`] writes them.
    pub fn fields(&self) -> Vec<Field> {
        let unwritten = self.unwritten();
        let written = self.written().into_iter().map(|span| (&self.text[span.range()], Some(span)));
        let mut fields: Vec<Field> = Vec::new();
        for (directive, span) in unwritten.iter().map(|default| (default.as_str(), None)).chain(written) {
            let (subject, value) = split(directive);
            if !["version", "language"].contains(&subject.to_ascii_lowercase().as_str()) {
                let repetition = fields.iter().filter(|field| field.subject == subject).count();
                fields.push(Field { subject: subject.into(), repetition, value: value.into(), span });
            }
        }
        fields
    }

    /// The text with that value. A default is written out with all others, since one line for a buffer ends
    /// the defaults of its other fields.
    pub fn set(&self, subject: &str, repetition: usize, value: &str) -> String {
        let field = self.fields().into_iter().filter(|field| field.subject == subject).nth(repetition);
        match field.map(|field| field.span) {
            None => self.text.into(),
            Some(None) => {
                let text = text_under(self.text, self.language, &self.unwritten());
                Form { text: &text, defaults: &[], ..*self }.set(subject, repetition, value)
            }
            Some(Some(span)) => {
                let (before, after) = (&self.text[..span.start as usize], &self.text[span.end as usize..]);
                [before, &one_line(&format!("{subject} {}", value.trim())), after].concat()
            }
        }
    }

    /// The text with one more directive, after the last that it has.
    pub fn add(&self, directive: &str) -> String {
        let last = self.written().iter().map(|span| span.end as usize).max();
        let place = last.and_then(|end| Some(end + self.text[end..].find('\n')? + 1)).unwrap_or(0);
        let directive = one_line(comments::without_marker(directive));
        self.text[..place].to_owned() + &text_under(&self.text[place..], self.language, &[directive])
    }

    /// The text without that directive's comment, and without its line if that has nothing else.
    pub fn remove(&self, directive: Span) -> String {
        let (before, after) = (&self.text[..directive.start as usize], &self.text[directive.end as usize..]);
        let name = before.trim_end().trim_end_matches(':').trim_end();
        let code = name[..name.len() - "kerf".len()].trim_end().trim_end_matches(['/', '!', ';', '#']);
        let marker = self.text[code.len()..].find(crate::comment_marker(self.language)).unwrap_or(0);
        let code = self.text[..code.len() + marker].trim_end_matches([' ', '\t']);
        let is_alone = code.is_empty() || code.ends_with('\n');
        [code, if is_alone { after.split_once('\n').map_or("", |(_, rest)| rest) } else { after }].concat()
    }
}

/// What follows a line's end would be code.
fn one_line(text: &str) -> String {
    text.replace(|it: char| it.is_control() || matches!(it, '\u{2028}' | '\u{2029}'), " ").trim().into()
}

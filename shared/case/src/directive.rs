//! The syntax of one directive.

use crate::error::{clip, suggestion};
use crate::path::Path;
use crate::values::{self, Item};
use crate::{ExpectedFailure, FORMAT_VERSION, language, number};
use kerf_model::{Diagnostic, Scalar, Span, TargetSpec, TexelFormat, limits};

pub const KEYWORDS: [&str; 16] = [
    "version",
    "language",
    "targets",
    "entry",
    "dispatch",
    "pass",
    "workgroup",
    "shared",
    "buffer",
    "texture",
    "scalar",
    "expect",
    "tolerance",
    "repeat",
    "timeout",
    "xfail",
];

/// Replaces the default rule for comparing one buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tolerance {
    /// Units in the last place; for integers, the difference.
    Ulp(u64),
    Absolute(f64),
    /// The sum of squared differences over the sum of squares.
    Nmse(f64),
    /// The same elements in any order.
    Unordered,
    Ignore,
}

#[derive(Clone, Debug)]
pub enum Directive {
    Version,
    Language,
    Targets(Vec<TargetSpec>),
    Entry(String),
    Dispatch([u32; 3]),
    Pass { entry: String, workgroups: [u32; 3] },
    Workgroup([u32; 3]),
    Shared(u32),
    Buffer(Data),
    Texture(TextureLine),
    Expect(Data),
    Scalar { name: String, scalar: Option<Scalar>, value: String },
    Tolerance { name: String, tolerance: Tolerance },
    Repeat(u32),
    Timeout(f64),
    Xfail(ExpectedFailure),
}

/// The `NAME [TYPE] = VALUES` of a `buffer` or an `expect`.
#[derive(Clone, Debug)]
pub struct Data {
    pub path: Path,
    pub scalar: Option<Scalar>,
    pub items: Vec<Item>,
}

#[derive(Clone, Debug)]
pub struct TextureLine {
    pub name: String,
    pub format: TexelFormat,
    pub size: [u32; 3],
    /// Without any, the texels get default values.
    pub items: Vec<Item>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    File(Span),
    /// Given beside the file, with this text.
    Set(String),
    /// No line is at fault, but what the kernel declares. A binary has no place to show.
    Kernel(Option<Span>),
}

impl Origin {
    pub fn error(&self, message: impl AsRef<str>) -> Diagnostic {
        match self {
            Self::File(span) => Diagnostic::error(message.as_ref()).at(*span),
            Self::Kernel(span) => Diagnostic::error(message.as_ref()).at(*span),
            Self::Set(text) => Diagnostic::error(format!("--set '{}': {}", clip(text), message.as_ref())),
        }
    }

    pub fn warning(&self, message: impl AsRef<str>) -> Diagnostic {
        let Diagnostic { message, span, .. } = self.error(message);
        Diagnostic::warning(message).at(span)
    }
}

#[derive(Clone, Debug)]
pub struct Line {
    pub directive: Directive,
    pub origin: Origin,
}

/// Of several lines on one subject, those that count: the ones given beside the file, if any.
pub fn in_force<'a, T>(lines: impl IntoIterator<Item = (T, &'a Origin)>) -> Vec<(T, &'a Origin)> {
    let (set, written): (Vec<_>, Vec<_>) = lines.into_iter().partition(|(_, origin)| matches!(origin, Origin::Set(_)));
    if set.is_empty() { written } else { set }
}

/// The one line in force on a subject that may be stated only once.
pub fn only<'a, T>(
    subject: &str,
    lines: impl IntoIterator<Item = (T, &'a Origin)>,
) -> Result<Option<(T, &'a Origin)>, Diagnostic> {
    let mut lines = in_force(lines).into_iter();
    let first = lines.next();
    match lines.next() {
        Some((_, again)) => Err(again.error(format!("`{subject}` is given twice"))),
        None => Ok(first),
    }
}

/// The lines of one kind, as `pick` sees them.
pub fn select<'a, T>(
    lines: &'a [Line],
    pick: impl Fn(&'a Directive) -> Option<T>,
) -> impl Iterator<Item = (T, &'a Origin)> {
    lines.iter().filter_map(move |line| Some((pick(&line.directive)?, &line.origin)))
}

pub fn parse_all<'a>(texts: impl Iterator<Item = (&'a str, Origin)>) -> Result<Vec<Line>, Diagnostic> {
    let mut texts: Vec<_> = texts.collect();
    // A later version explains any other line that does not parse, so it is reported first.
    texts.sort_by_key(|(text, _)| !split_word(text).0.eq_ignore_ascii_case("version"));
    let line = |(text, origin): (&str, Origin)| match parse(text) {
        Ok(directive) => Ok(Line { directive, origin }),
        Err(cause) => Err(origin.error(cause)),
    };
    texts.into_iter().map(line).collect()
}

pub fn parse(text: &str) -> Result<Directive, String> {
    let (text, remark) = split_remark(text);
    let (keyword, rest) = split_word(text);
    let keyword = keyword.to_ascii_lowercase();
    Ok(match keyword.as_str() {
        "version" => match number::count(rest)? {
            version if (1..=FORMAT_VERSION.into()).contains(&version) => Directive::Version,
            version => {
                return Err(format!(
                    "this case has format version {version}, and this kerf reads version {FORMAT_VERSION}"
                ));
            }
        },
        "language" => language::named(rest).map(|_| Directive::Language)?,
        "targets" if rest.is_empty() => return Err("`targets` needs at least one target".into()),
        "targets" => Directive::Targets(TargetSpec::parse_list(rest).map_err(|error| error.to_string())?),
        "entry" => match split_entry(rest) {
            (name, "") if !name.is_empty() => Directive::Entry(name.into()),
            _ => return Err("write `entry NAME`".into()),
        },
        "dispatch" => Directive::Dispatch(workgroups(rest, "dispatch X [Y [Z]]")?),
        "pass" => {
            let (entry, counts) = split_entry(rest);
            Directive::Pass { entry: entry.into(), workgroups: workgroups(counts, "pass ENTRY X [Y [Z]]")? }
        }
        "buffer" => Directive::Buffer(data(rest, &keyword)?),
        "expect" => Directive::Expect(data(rest, &keyword)?),
        "scalar" => {
            let (name, scalar, value) = assignment(rest, "scalar NAME TYPE = VALUE")?;
            Directive::Scalar { name: name.into(), scalar, value: value.into() }
        }
        "tolerance" => {
            let (name, rule) = split_word(rest);
            Directive::Tolerance { name: name.into(), tolerance: tolerance(rule)? }
        }
        "repeat" => match number::count(rest)? {
            0 => return Err("`repeat` must be at least 1".into()),
            count => limits::REPEATS.check(count).map(|()| Directive::Repeat(count as u32))?,
        },
        "timeout" => match rest.trim_end_matches('s').trim_end().parse::<f64>() {
            Ok(seconds) if seconds > 0.0 => {
                limits::TIMEOUT_SECONDS.check(seconds.ceil() as u64).map(|()| Directive::Timeout(seconds))?
            }
            _ => return Err(format!("`timeout` takes a positive number of seconds, not `{}`", clip(rest))),
        },
        "workgroup" => {
            Directive::Workgroup(counts(rest, "workgroup X [Y [Z]]", "a workgroup's size", limits::INVOCATIONS)?)
        }
        "shared" => {
            let bytes = number::count(rest)?;
            limits::SHARED_BYTES.check(bytes).map(|()| Directive::Shared(bytes as u32))?
        }
        "texture" => Directive::Texture(texture(rest)?),
        "xfail" => Directive::Xfail(ExpectedFailure::parse(rest, remark)?),
        "" => return Err("a directive must follow `kerf:`".into()),
        _ => return Err(format!("there is no directive `{}`{}", clip(&keyword), suggestion(&keyword, KEYWORDS))),
    })
}

/// A directive, and the `//` remark at its end.
fn split_remark(text: &str) -> (&str, &str) {
    let mut quoted = false;
    let remark = text.char_indices().find(|&(at, c)| {
        quoted ^= c == '"';
        !quoted && text[at..].starts_with("//")
    });
    let (directive, remark) = text.split_at(remark.map_or(text.len(), |(at, _)| at));
    (directive.trim(), remark.trim_start_matches('/').trim())
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

/// A template's arguments may hold spaces.
fn split_entry(text: &str) -> (&str, &str) {
    text.rfind('>').map_or_else(|| split_word(text), |end| (&text[..=end], text[end + 1..].trim()))
}

fn workgroups(text: &str, form: &str) -> Result<[u32; 3], String> {
    counts(text, form, "a count of workgroups", limits::WORKGROUPS_PER_AXIS)
}

fn counts(text: &str, form: &str, what: &str, limit: limits::Limit) -> Result<[u32; 3], String> {
    let words: Vec<&str> = text.split(values::is_separator).filter(|word| !word.is_empty()).collect();
    if !(1..=3).contains(&words.len()) {
        return Err(format!("write `{form}`"));
    }
    let mut counts = [1; 3];
    for (count, word) in counts.iter_mut().zip(words) {
        *count = match number::count(word)? {
            0 => return Err(format!("{what} must be at least 1")),
            count => limit.check(count).map(|()| count as u32)?,
        };
    }
    Ok(counts)
}

fn assignment<'a>(text: &'a str, form: &str) -> Result<(&'a str, Option<Scalar>, &'a str), String> {
    let Some((left, right)) = text.split_once('=').filter(|(left, right)| !left.is_empty() && !right.is_empty()) else {
        return Err(format!("write `{form}`"));
    };
    let left = left.trim();
    let Some((name, word)) = left.rsplit_once(char::is_whitespace).filter(|(_, word)| !word.contains(']')) else {
        return Ok((left, None, right.trim()));
    };
    match Scalar::NUMBERS.into_iter().chain([Scalar::Bool]).find(|scalar| scalar.name().eq_ignore_ascii_case(word)) {
        Some(scalar) => Ok((name.trim_end().trim_end_matches(':'), Some(scalar), right.trim())),
        None => Err(format!(
            "there is no type `{}`; the types are {}",
            clip(word),
            Scalar::NUMBERS.map(Scalar::name).join(" ")
        )),
    }
}

fn data(text: &str, keyword: &str) -> Result<Data, String> {
    let (path, scalar, values) = assignment(text, &format!("{keyword} NAME TYPE = VALUES"))?;
    if scalar == Some(Scalar::Bool) {
        return Err("a buffer cannot hold `bool`".into());
    }
    Ok(Data { path: path.parse()?, scalar, items: values::parse(values)? })
}

fn texture(text: &str) -> Result<TextureLine, String> {
    const FORM: &str = "texture NAME FORMAT W [H [D]] = VALUES";
    let (head, values) = text.split_once('=').map_or((text, None), |(head, values)| (head, Some(values)));
    let (name, rest) = split_word(head);
    let (format, size) = split_word(rest);
    let size = counts(size, FORM, "a texture's size", limits::Limit { most: u32::MAX.into(), unit: "texels" })?;
    let format = TexelFormat::named(format).ok_or_else(|| {
        let forms = "`r`, `rg` or `rgba`, then 8, 16 or 32, then `uint`, `sint`, `unorm`, `snorm` or `float`";
        format!("kerf has no texel format `{}`; write {forms}, as in `rgba8unorm`", clip(format))
    })?;
    Ok(TextureLine {
        name: name.into(),
        format,
        size,
        items: values.map(values::parse).transpose()?.unwrap_or_default(),
    })
}

fn tolerance(text: &str) -> Result<Tolerance, String> {
    let rule = text.to_ascii_lowercase();
    let bound = |text: &str| text.trim().parse().ok().filter(|bound: &f64| bound.is_finite() && *bound >= 0.0);
    let parsed = match (rule.as_str(), rule.trim_end_matches('s').strip_suffix("ulp"), rule.strip_prefix("nmse")) {
        ("unordered", ..) => Some(Tolerance::Unordered),
        ("ignore", ..) => Some(Tolerance::Ignore),
        (_, Some(units), _) => units.trim().parse().ok().map(Tolerance::Ulp),
        (_, _, Some(ratio)) => bound(ratio).map(Tolerance::Nmse),
        (difference, ..) => bound(difference).map(Tolerance::Absolute),
    };
    parsed.ok_or_else(|| "write `tolerance NAME` and one of `4ulp`, `1e-5`, `nmse 5e-4`, `unordered`, `ignore`".into())
}

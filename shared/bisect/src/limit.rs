//! LLVM's `-opt-bisect-limit`: as a flag of a target, and the lines that it has a compiler print.
//!
//! LLVM numbers each run of a pass that may be skipped, and skips those after the limit.

use kerf_model::TargetSpec;
use serde::Serialize;

/// Each back end hands it to its compiler in that compiler's own way.
pub const FLAG: &str = "-opt-bisect-limit=";
/// It skips nothing, and still has every pass printed.
pub(crate) const NONE: i64 = -1;

pub fn is_flag(flag: &str) -> bool {
    flag.strip_prefix(FLAG).is_some_and(|number| number.parse::<i32>().is_ok_and(|number| i64::from(number) >= NONE))
}

/// The limit's flag, and the other flags. One that the user hands on, as with `-mllvm`, is among the others.
pub fn split(flags: &[String]) -> (Option<&str>, Vec<&str>) {
    let (mut limit, mut others, mut is_handed_on) = (None, Vec::new(), false);
    for flag in flags {
        match is_flag(flag) && !is_handed_on {
            true => limit = Some(flag.as_str()),
            false => others.push(flag.as_str()),
        }
        is_handed_on = flag == "-mllvm" || flag.starts_with("-X") && !flag.contains('=');
    }
    (limit, others)
}

pub(crate) fn limited(target: &TargetSpec, limit: i64) -> TargetSpec {
    let others = split(&target.options.flags).1.into_iter().map(String::from);
    let mut limited = target.clone();
    limited.options.flags = others.chain([format!("{FLAG}{limit}")]).collect();
    limited
}

/// One run of a pass.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Pass {
    pub name: String,
    /// What it ran on, in LLVM's words.
    pub unit: String,
    /// That unit, or the function around that loop; none for a module.
    pub function: Option<String>,
}

impl Pass {
    /// From what LLVM prints after the number.
    pub fn read(text: &str) -> Self {
        let (name, unit) = text.rsplit_once(" on ").unwrap_or((text, ""));
        Self { name: name.into(), unit: unit.into(), function: function_of(unit).map(Into::into) }
    }
}

/// Such as `BISECT: NOT running pass (7) instcombine on main`.
#[derive(Clone, Copy)]
pub(crate) struct Line<'a> {
    pub has_run: bool,
    pub number: u32,
    rest: &'a str,
}

impl<'a> Line<'a> {
    fn read(line: &'a str) -> Option<Self> {
        let said = line.strip_prefix("BISECT: ")?;
        let skipped = said.strip_prefix("NOT ");
        let (number, rest) = skipped.unwrap_or(said).strip_prefix("running pass (")?.split_once(") ")?;
        Some(Self { has_run: skipped.is_none(), number: number.parse().ok()?, rest })
    }

    pub fn all_in(log: &'a str) -> impl Iterator<Item = Self> {
        log.lines().filter_map(Self::read)
    }

    pub fn pass(self) -> Pass {
        Pass::read(self.rest)
    }
}

/// LLVM's old pass manager says `function (f)` and `SCC (f)`, and its new one `f`, `(f)` and `loop %l in function f`.
fn function_of(unit: &str) -> Option<&str> {
    let name = match unit.rsplit_once("function ").or(unit.split_once("SCC ")) {
        Some((_, name)) => name,
        None if unit.contains(' ') || ["[module]", "loop", "region", ""].contains(&unit) => return None,
        None => unit,
    };
    Some(name.trim_start_matches('(').trim_end_matches(')')).filter(|name| !name.starts_with('<'))
}

/// The log with only the first and last of each stretch of passes that ran, or that were skipped. A compiler prints
/// thousands, which would push those at the limit out of a log that keeps only its end.
pub fn abridge(log: &[u8]) -> Vec<u8> {
    let lines: Vec<&[u8]> = log.split_inclusive(|&byte| byte == b'\n').collect();
    let read = |at: usize| Line::read(str::from_utf8(lines.get(at)?).ok()?.strip_suffix('\n')?);
    let goes_on = |at: usize| {
        read(at).zip(read(at + 1)).is_some_and(|(this, next)| this.has_run == next.has_run && this.number < next.number)
    };
    let is_inside = |at: usize| at > 0 && goes_on(at - 1) && goes_on(at);
    (0..lines.len()).filter(|&at| !is_inside(at)).flat_map(|at| lines[at]).copied().collect()
}

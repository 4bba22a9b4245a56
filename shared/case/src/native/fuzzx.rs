//! The convention of FuzzX's reproducers for AMDGPU, whose `; RUN-INPUTS:` and kin imply directives.
//!
//! By position, a kernel takes the inputs as u32, as many zeroed outputs, and their count. Whatever a directive
//! says comes first.

use crate::directive::{self, Directive, Line, Origin};
use crate::error::clip;
use crate::{Case, CaseError, Files, Plan};
use kerf_model::{Diagnostic, Exports, Passing, Signature, Span};

const KERNEL: &str = "fuzz_kernel";
const BLOCK_THREADS: u32 = 256;
const USUAL_PROCESSOR: &str = "gfx950";

/// What follows the first `; RUN-KEY:`, up to any remark.
fn setting<'a>(text: &'a str, key: &str) -> Option<(&'a str, Span)> {
    text.lines().map(str::trim).find_map(|line| {
        let value = line.strip_prefix(';')?.trim_start().strip_prefix("RUN-")?.strip_prefix(key)?.strip_prefix(':')?;
        let start = line.as_ptr() as usize - text.as_ptr() as usize;
        Some((value.split(';').next()?.trim(), (start..start + line.len()).into()))
    })
}

/// As Python reads one.
fn integer(word: &str) -> Option<i128> {
    let word = word.to_ascii_lowercase().replace('_', "");
    let digits = word.strip_prefix(['-', '+']).unwrap_or(&word);
    let prefixed =
        [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find_map(|(it, radix)| Some((digits.strip_prefix(it)?, radix)));
    let (digits, radix) = prefixed.unwrap_or((digits, 10));
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    Some(if word.starts_with('-') { -magnitude } else { magnitude })
}

/// The values as a directive has them, and how many they are.
fn inputs(list: &str) -> Result<(String, u64), String> {
    let (mut values, mut total) = (Vec::new(), 0u64);
    let words = list.trim_matches(['[', ']']).split(|c: char| c == ',' || c.is_whitespace());
    for word in words.filter(|word| !word.is_empty()) {
        let (value, count) = word.split_once('*').unwrap_or((word, "1"));
        let (value, count) = (integer(value).zip(integer(count).and_then(|count| u64::try_from(count).ok())))
            .ok_or_else(|| format!("`{}` is neither an integer nor `V*N`", clip(word)))?;
        total = total.saturating_add(count);
        match count {
            0 => {}
            1 => values.push(format!("{:#x}", value as u32)),
            _ => values.push(format!("{:#x}*{count}", value as u32)),
        }
    }
    if total == 0 { Err("it has no values".into()) } else { Ok((values.join(" "), total)) }
}

/// Whether threads beyond the count reach memory. Such a kernel counts on the slack in a device's allocations.
fn needs_slack(text: &str, count_name: Option<&str>) -> bool {
    let code = || text.lines().filter_map(|line| line.split(';').next());
    let words: Vec<&str> =
        code().flat_map(|line| line.split([' ', '\t', ',', '(', ')'])).filter(|it| !it.is_empty()).collect();
    let is_count = |word: &&&str| count_name.is_some() && word.strip_prefix('%') == count_name;
    let first = words.windows(2).find(|pair| matches!(pair, ["load" | "store" | "switch", _] | ["br", "i1"]));
    words.iter().any(|word| word.starts_with("@llvm.amdgcn.workitem.id"))
        && words.iter().filter(is_count).count() <= 1
        && matches!(first, Some(["load" | "store", _]))
}

/// What a directive can call a parameter.
fn name_of(kernel: &Signature, position: usize) -> String {
    let is_plain = |name: &&String| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    kernel.parameters[position].name.as_ref().filter(is_plain).cloned().unwrap_or(position.to_string())
}

impl Case {
    pub(super) fn follow_fuzzx(&mut self, exports: &Exports, files: &dyn Files) -> Result<(), CaseError> {
        let text = self.text.clone();
        let [given, processor, repeat] = ["INPUTS", "MCPU", "REPEAT"].map(|key| setting(&text, key));
        let Some((name, span)) = processor.or(given.or(repeat).map(|(_, span)| (USUAL_PROCESSOR, span))) else {
            return Ok(());
        };
        if !name.starts_with("gfx") || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-:+".contains(c)) {
            return Err(Diagnostic::error("`RUN-MCPU` takes one processor, such as gfx950").at(span).into());
        }
        if !self.states(|it| matches!(it, Directive::Targets(_))) {
            self.imply(format!("targets ref hip:{name},O0,emu hip:{name},O2,emu"), span)?;
        }
        if let Some((count, span)) = repeat.filter(|_| !self.states(|it| matches!(it, Directive::Repeat(_)))) {
            self.imply(format!("repeat {count}"), span)?;
        }
        let Plan { targets, repeat, .. } = Plan::outline(self.language(), "", &self.lines)?;
        (self.outline.targets, self.outline.repeat) = (targets, repeat);
        match given {
            Some((list, span)) if !exports.kernels.is_empty() => self.imply_launch(exports, list, span, files),
            _ => Ok(()),
        }
    }

    fn states(&self, is: impl Fn(&Directive) -> bool) -> bool {
        self.lines.iter().any(|line| is(&line.directive))
    }

    /// It goes in front, so that a line for part of a buffer changes what this one has filled.
    fn imply(&mut self, text: String, span: Span) -> Result<(), Diagnostic> {
        let origin = Origin::Kernel(Some(span));
        let directive = directive::parse(&text).map_err(|cause| origin.error(cause))?;
        self.lines.insert(0, Line { directive, origin });
        self.implied.push(text);
        Ok(())
    }

    fn fills(&self, kernel: &Signature, position: usize) -> bool {
        let is_it =
            |name: &str| name == position.to_string() || kernel.parameters[position].name.as_deref() == Some(name);
        self.states(|directive| match directive {
            Directive::Buffer(data) => data.path.parts.is_empty() && is_it(&data.path.root),
            Directive::Scalar { name, .. } => is_it(name),
            _ => false,
        })
    }

    fn imply_launch(&mut self, exports: &Exports, list: &str, span: Span, files: &dyn Files) -> Result<(), CaseError> {
        let has_passes = self.states(|it| matches!(it, Directive::Pass { .. }));
        let is_chosen = has_passes || self.states(|it| matches!(it, Directive::Entry(_)));
        if !is_chosen && exports.kernels.len() > 1 && exports.kernels.iter().any(|kernel| kernel.name == KERNEL) {
            self.imply(format!("entry {KERNEL}"), span)?;
        }
        let kernel = &exports.kernels[self.dispatches()?[0].entry];
        let passing = |position: usize| kernel.parameters.get(position).map(|parameter| &parameter.passing);
        let is_pointer = |position| matches!(passing(position), Some(Passing::Pointer { .. }));
        let has_count = matches!(passing(2), Some(Passing::Value(shape)) if shape.size <= 8);

        let stated = self.lines.iter().rev().find_map(|line| match line.directive {
            Directive::Workgroup(size) => Some(size),
            _ => None,
        });
        let usual = kernel.most_invocations.filter(|&most| most > 0).unwrap_or(BLOCK_THREADS).min(BLOCK_THREADS);
        let threads = kernel.required_size.or(stated).map_or(usual, |[width, ..]| width.max(1));
        if kernel.required_size.or(stated).is_none() {
            self.imply(format!("workgroup {threads}"), span)?;
        }
        let (mut values, count) = match is_pointer(0) && self.fills(kernel, 0) {
            true => (String::new(), self.stated_count(kernel, files)?),
            false => inputs(list).map_err(|cause| Diagnostic::error(format!("`RUN-INPUTS`: {cause}")).at(span))?,
        };
        let blocks = count.div_ceil(threads.into());
        if !has_passes && !self.states(|it| matches!(it, Directive::Dispatch(_))) {
            self.imply(format!("dispatch {blocks}"), span)?;
        }
        let count_name = kernel.parameters.get(2).and_then(|parameter| parameter.name.as_deref());
        let room = if needs_slack(&self.text, count_name) { blocks.saturating_mul(threads.into()) } else { count };
        if is_pointer(0) && !self.fills(kernel, 0) {
            values.extend((room > count).then(|| format!(" 0*{}", room - count)));
            self.imply(format!("buffer {} u32 = {values}", name_of(kernel, 0)), span)?;
        }
        if is_pointer(1) && !self.fills(kernel, 1) {
            self.imply(format!("buffer {} u32 = 0*{room}", name_of(kernel, 1)), span)?;
        }
        if has_count && !self.fills(kernel, 2) {
            self.imply(format!("scalar {} = {count}", name_of(kernel, 2)), span)?;
        }
        Ok(())
    }

    /// How many inputs the directives give in place of `RUN-INPUTS`.
    fn stated_count(&self, kernel: &Signature, files: &dyn Files) -> Result<u64, CaseError> {
        let (setup, name) = (self.setup()?, kernel.parameters[0].name.as_deref().unwrap_or("0"));
        let input = setup.variables()?.into_iter().find(|variable| variable.binding.name == name);
        let measured = input.map(|input| input.measure(setup.default_length, files, &mut Vec::new())).transpose()?;
        Ok(measured.map_or(1, |input| input.size.div_ceil(4).max(1)))
    }
}

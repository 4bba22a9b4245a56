//! Matches the lines of a case with the parameters and variables that they name.

use super::roles::{self, Mentions};
use crate::directive::{Data, Directive, Line};
use crate::error::{clip, suggestion};
use crate::setup::{Binding, Role};
use crate::{Case, CaseError, Fault, values};
use kerf_model::{Argument, Diagnostic, Exports, Parameter, Passing, Scalar, Signature, Slot, Space};
use std::collections::HashMap;

#[derive(Default)]
pub struct Bound {
    pub bindings: Vec<Binding>,
    /// For each pass. Every `Buffer` here is an index into `bindings`, of a value too.
    pub arguments: Vec<Vec<Argument>>,
    /// Under the bindings' own names, with `scalar` lines as `buffer` lines.
    pub lines: Vec<Line>,
    pub warnings: Vec<Diagnostic>,
}

/// The name that a line gives values or a rule to.
pub fn subject(directive: &Directive) -> Option<&str> {
    match directive {
        Directive::Buffer(data) | Directive::Expect(data) => Some(&data.path.root),
        Directive::Scalar { name, .. } => name.split(['.', '[']).next(),
        Directive::Tolerance { name, .. } => Some(name),
        _ => None,
    }
}

/// Passes share what has the same name.
fn own_name(parameter: &Parameter, position: usize) -> String {
    parameter.name.clone().unwrap_or_else(|| position.to_string())
}

/// The binding's name for each name that a line may use. An earlier meaning of a name stays.
fn names(exports: &Exports, kernels: &[&Signature]) -> HashMap<String, String> {
    let parameters = || kernels.iter().flat_map(|kernel| kernel.parameters.iter().zip(0..));
    let own = parameters().map(|(it, at)| (own_name(it, at), own_name(it, at)));
    let variables = exports.variables.iter().map(|it| (it.name.clone(), it.name.clone()));
    let positions = parameters().map(|(it, at)| (at.to_string(), own_name(it, at)));
    let aliases = parameters().filter_map(|(it, at)| Some((it.alias.clone()?, own_name(it, at))));
    let short = exports.variables.iter().filter_map(|it| Some((it.name.rsplit_once("::")?.1.into(), it.name.clone())));
    let mut names = HashMap::new();
    own.chain(variables)
        .chain(positions)
        .chain(aliases)
        .chain(short)
        .for_each(|(name, own)| _ = names.entry(name).or_insert(own));
    names
}

impl Bound {
    pub fn new(case: &Case, exports: &Exports, kernels: &[&Signature]) -> Result<Self, CaseError> {
        let mut bound = Self::default();
        let mentions = bound.take_lines(&case.lines, exports, kernels)?;
        let of = |name: &str| mentions.get(name).cloned().unwrap_or_default();
        let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
        for kernel in kernels {
            let mut arguments = Vec::new();
            for (position, parameter) in kernel.parameters.iter().enumerate() {
                let name = own_name(parameter, position);
                let mentions = of(&name);
                if let (Passing::Opaque(what), true) = (&parameter.passing, mentions.is_empty()) {
                    let message = format!(
                        "the parameter `{name}` is {what}, and this version of kerf passes only buffers and numbers"
                    );
                    let mut remainder = case.outline.clone();
                    remainder.job.source.clone_from(&case.text);
                    let diagnostic = Diagnostic::error(message).at(parameter.span);
                    return Err(CaseError {
                        fault: Fault::Unsupported,
                        diagnostic,
                        remainder: Some(Box::new(remainder)),
                    });
                }
                arguments.push(match roles::of_parameter(name, parameter, &mentions, &mut bound.warnings)? {
                    Some(binding) => Argument::Buffer(bound.share(binding, &mut by_name)?),
                    None => Argument::Local,
                });
            }
            bound.arguments.push(arguments);
        }
        // A parameter hides a variable of its name.
        for variable in &exports.variables {
            if !by_name.contains_key(&variable.name)
                && let Some(binding) = roles::of_variable(variable, &of(&variable.name))?
            {
                bound.share(binding, &mut by_name)?;
            }
        }
        Ok(bound)
    }

    /// The bindings of one pass. Any kernel may reach the module's variables.
    pub fn used_by(&self, pass: usize) -> Vec<usize> {
        let passed = self.arguments[pass]
            .iter()
            .filter_map(|it| if let Argument::Buffer(index) = it { Some(*index) } else { None });
        passed
            .chain((0..self.bindings.len()).filter(|&at| matches!(self.bindings[at].role, Role::Variable { .. })))
            .collect()
    }

    fn take_lines(
        &mut self,
        lines: &[Line],
        exports: &Exports,
        kernels: &[&Signature],
    ) -> Result<HashMap<String, Mentions>, Diagnostic> {
        let names = names(exports, kernels);
        let mut mentions: HashMap<String, Mentions> = HashMap::new();
        for Line { directive, origin } in lines {
            let Some(name) = subject(directive) else { continue };
            let Some(own) = names.get(name) else {
                let mut others = exports.kernels.iter().flat_map(|kernel| &kernel.parameters);
                if others.any(|parameter| parameter.name.as_deref() == Some(name)) {
                    self.warnings.push(origin.warning(format!(
                        "`{name}` is a parameter of a kernel that does not run, so this line has no effect"
                    )));
                    continue;
                }
                let parameters =
                    kernels.iter().flat_map(|it| it.parameters.iter().zip(0..).map(|(it, at)| own_name(it, at)));
                let known: Vec<String> = parameters.chain(exports.variables.iter().map(|it| it.name.clone())).collect();
                let hint = suggestion(name, known.iter().map(String::as_str));
                return Err(origin.error(format!("the kernel has no parameter or variable `{}`{hint}", clip(name))));
            };
            let mut renamed = match directive {
                Directive::Scalar { name, scalar, value } => {
                    Directive::Buffer(scalar_data(name, *scalar, value).map_err(|cause| origin.error(cause))?)
                }
                _ => directive.clone(),
            };
            match &mut renamed {
                Directive::Buffer(data) | Directive::Expect(data) => data.path.root.clone_from(own),
                Directive::Tolerance { name, .. } => name.clone_from(own),
                _ => {}
            }
            let line = Line { directive: renamed, origin: origin.clone() };
            mentions.entry(own.clone()).or_default().note(&line, matches!(directive, Directive::Scalar { .. }));
            self.lines.push(line);
        }
        Ok(mentions)
    }

    /// The index of `binding`, or of the one from an earlier pass that it is the same as.
    fn share(&mut self, mut binding: Binding, by_name: &mut HashMap<String, Vec<usize>>) -> Result<usize, Diagnostic> {
        let next_slot = Slot { group: 0, binding: by_name.len() as u32 };
        let namesakes = by_name.entry(binding.name.clone()).or_default();
        binding.slot = namesakes.first().map_or(next_slot, |&first| self.bindings[first].slot);
        for &index in namesakes.iter() {
            let earlier = &mut self.bindings[index];
            if earlier.is_by_value() != binding.is_by_value() {
                let message =
                    format!("`{}` is a pointer in one pass and a value in another; rename one of them", binding.name);
                return Err(Diagnostic::error(message).at(binding.span));
            }
            if !binding.is_by_value() || earlier.ty == binding.ty {
                if binding.space == Space::ReadWrite {
                    earlier.space = Space::ReadWrite;
                }
                return Ok(index);
            }
        }
        namesakes.push(self.bindings.len());
        self.bindings.push(binding);
        Ok(self.bindings.len() - 1)
    }
}

/// A `bool` is a byte here.
fn scalar_data(name: &str, scalar: Option<Scalar>, value: &str) -> Result<Data, String> {
    let is_bool = scalar == Some(Scalar::Bool) || ["true", "false"].iter().any(|word| value.eq_ignore_ascii_case(word));
    let value = if is_bool { crate::number::bits(value, Scalar::Bool)?.to_string() } else { value.into() };
    let scalar = scalar.map(|scalar| if scalar == Scalar::Bool { Scalar::U8 } else { scalar });
    Ok(Data { path: name.parse()?, scalar, items: values::parse(&value)? })
}

//! From a case to the job that targets run and the rules that judge it.

use crate::directive::{Directive, Line, in_force, only, select};
use crate::launch::Dispatch;
use crate::variable::{Measured, Variable};
use crate::{Case, CaseError, Files, Tolerance, defaults};
use kerf_model::{Constant, Diagnostic, Job, Language, Pass, Space, TargetSpec, Type, limits};
use kerf_reference::ReadError;

const DEFAULT_TIMEOUT_SECONDS: f64 = 30.0;

#[derive(Clone, Debug)]
pub struct Plan {
    pub job: Job,
    /// One for each of [`Job::outputs`].
    pub outputs: Vec<Output>,
    /// What the case names; often nothing.
    pub targets: Vec<TargetSpec>,
    pub repeat: u32,
    /// The buffers that no directive fills.
    pub defaulted: Vec<String>,
    /// Whether the kernel breaks a rule of its language, so that a compiler may rightly refuse it.
    pub breaks_a_rule: bool,
    /// Whether floats or atomics could make two correct targets differ.
    pub may_vary: bool,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Clone, Debug)]
pub struct Output {
    /// Its index in [`Job::buffers`].
    pub buffer: usize,
    pub ty: Type,
    pub expect: Option<Expect>,
    pub tolerance: Option<Tolerance>,
}

/// The right answer for all or part of a buffer. Both lists are as long as the buffer.
#[derive(Clone, Debug)]
pub struct Expect {
    pub bytes: Vec<u8>,
    pub known: Vec<bool>,
}

/// A plan whose sizes are checked and whose buffers are yet to be made.
struct Draft<'a> {
    dispatches: Vec<Dispatch<'a>>,
    constants: Vec<Constant>,
    variables: Vec<Variable<'a>>,
    measured: Vec<Measured<'a>>,
    warnings: Vec<Diagnostic>,
}

impl Plan {
    /// A plan that compiles the source and runs nothing.
    pub(crate) fn outline(language: Language, source: &str, lines: &[Line]) -> Result<Self, Diagnostic> {
        let targets = select(lines, |line| if let Directive::Targets(targets) = line { Some(targets) } else { None });
        let repeat = only(
            "repeat",
            select(lines, |line| if let Directive::Repeat(count) = line { Some(*count) } else { None }),
        )?;
        let timeout = only(
            "timeout",
            select(lines, |line| if let Directive::Timeout(seconds) = line { Some(*seconds) } else { None }),
        )?;
        Ok(Self {
            job: Job {
                language,
                source: source.into(),
                binary: Vec::new(),
                passes: Vec::new(),
                buffers: Vec::new(),
                constants: Vec::new(),
                timeout_seconds: timeout.map_or(DEFAULT_TIMEOUT_SECONDS, |(seconds, _)| seconds),
            },
            outputs: Vec::new(),
            targets: in_force(targets).into_iter().flat_map(|(targets, _)| targets.clone()).collect(),
            repeat: repeat.map_or(1, |(count, _)| count),
            defaulted: Vec::new(),
            breaks_a_rule: true,
            may_vary: false,
            warnings: Vec::new(),
        })
    }
}

impl Case {
    pub fn targets(&self) -> &[TargetSpec] {
        &self.outline.targets
    }

    /// Finds every fault that [`Self::plan`] would, but for those in single values.
    pub fn check(&self, files: &dyn Files) -> Result<Vec<Diagnostic>, CaseError> {
        self.measure(files).map(|draft| draft.warnings)
    }

    fn measure(&self, files: &dyn Files) -> Result<Draft<'_>, CaseError> {
        let dispatches = self.dispatches()?;
        if let Some((name, span)) = dispatches.iter().find_map(|dispatch| dispatch.entry.other_resource.as_ref()) {
            let message = format!("`{name}` is not a buffer, and this version of kerf binds only buffers");
            let error = ReadError::Unsupported(Diagnostic::error(message).at(*span));
            return Err(CaseError::of_kernel(error, self.outline.clone()));
        }
        let constants = self.constants()?;
        let default_length = defaults::runtime_length(self.most_invocations(&dispatches, &constants)?);
        let variables = self.variables(&dispatches)?;
        check_slots(&variables, &dispatches)?;

        let mut warnings = self.warnings.clone();
        let (mut measured, mut total) = (Vec::new(), 0u64);
        for variable in &variables {
            let variable = variable.measure(default_length, files, &mut warnings)?;
            total = total.saturating_add(variable.size);
            limits::BUFFER_BYTES.check(total).map_err(|cause| variable.origin.error(cause))?;
            measured.push(variable);
        }
        Ok(Draft { dispatches, constants, variables, measured, warnings })
    }

    pub fn plan(&self, files: &dyn Files) -> Result<Plan, CaseError> {
        let Draft { dispatches, constants, variables, measured, warnings } = self.measure(files)?;
        let generated = measured.into_iter().enumerate().map(|(index, variable)| variable.generate(index, files));
        let (buffers, outputs): (Vec<_>, Vec<_>) = generated.collect::<Result<_, _>>()?;

        let pass = |dispatch: &Dispatch| Pass {
            entry: dispatch.entry.name.clone(),
            workgroups: dispatch.workgroups,
            launch: None,
            buffers: (0..variables.len())
                .filter(|&at| dispatch.entry.resources.contains(&variables[at].index))
                .collect(),
        };
        let unfilled = variables.iter().filter(|variable| variable.inputs.is_empty());
        let outline = self.outline.clone();
        Ok(Plan {
            job: Job { passes: dispatches.iter().map(pass).collect(), buffers, constants, ..outline.job },
            outputs: outputs.into_iter().flatten().collect(),
            defaulted: unfilled.map(|variable| variable.resource.name.clone()).collect(),
            breaks_a_rule: !self.kernel.breaches().is_empty(),
            may_vary: dispatches.iter().any(|dispatch| dispatch.entry.may_vary),
            warnings,
            ..outline
        })
    }

    /// The entry point and overrides of the first pass, for translating the kernel without running it.
    pub fn pipeline(&self) -> Result<(String, Vec<Constant>), CaseError> {
        Ok((self.dispatches()?[0].entry.name.clone(), self.constants()?))
    }
}

/// Each variable is a buffer of its own. Passes that mean one buffer by two names would not get it.
fn check_slots(variables: &[Variable], dispatches: &[Dispatch]) -> Result<(), Diagnostic> {
    let is_used =
        |variable: &&Variable| dispatches.iter().any(|dispatch| dispatch.entry.resources.contains(&variable.index));
    let mut bound: Vec<_> = variables.iter().filter(is_used).map(|variable| variable.resource).collect();
    bound.retain(|resource| resource.space != Space::Immediate);
    bound.sort_by_key(|resource| resource.slot);
    match bound.windows(2).find(|pair| pair[0].slot == pair[1].slot) {
        Some([first, second]) => {
            let message = format!(
                "the passes use both `{}` and `{}` at {}; give each buffer one variable",
                first.name, second.name, first.slot
            );
            Err(Diagnostic::error(message).at(second.span))
        }
        _ => Ok(()),
    }
}

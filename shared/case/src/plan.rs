//! From a case to the job that targets run and the rules that judge it.

use crate::directive::{Directive, Line, Origin, in_force, only, select};
use crate::parts::replaces;
use crate::setup::Setup;
use crate::variable::{Measured, Variable};
use crate::{Case, CaseError, ExpectedFailure, Files, Kernel, Options, Tolerance};
use kerf_model::{
    Argument, Binding, Constant, Diagnostic, Job, Language, Launch, Leaf, Pass, Pipeline, Route, TargetSpec, Type,
    limits,
};
use std::collections::{BTreeMap, HashMap};
use std::ops::ControlFlow;

const DEFAULT_TIMEOUT_SECONDS: f64 = 30.0;

#[derive(Clone, Debug)]
pub struct Plan {
    pub job: Job,
    /// One for each of [`Job::outputs`].
    pub outputs: Vec<Output>,
    /// What the case names; often nothing.
    pub targets: Vec<TargetSpec>,
    pub repeat: u32,
    /// For a suite. They change no verdict.
    pub expected_failures: Vec<ExpectedFailure>,
    /// The buffers that no directive fills.
    pub defaulted: Vec<String>,
    /// Whether the kernel breaks a rule of its language or uses an optional part of it.
    pub may_be_refused: bool,
    /// Whether floats or atomics could make two correct targets differ.
    pub may_vary: bool,
    pub uses_subgroups: bool,
    /// The case's own language, and the compiler that made the job of it, where the job is in another.
    pub front: Option<Route>,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Clone, Debug)]
pub struct Output {
    /// Its index in [`Job::buffers`].
    pub buffer: usize,
    pub ty: Type,
    pub expect: Option<Expect>,
    pub tolerance: Option<Tolerance>,
    /// An index into [`Plan::outputs`] of one that a script expects this one to equal.
    pub same_as: Option<usize>,
}

/// The right answer for all or part of a buffer. Both lists are as long as the buffer.
#[derive(Clone, Debug)]
pub struct Expect {
    pub bytes: Vec<u8>,
    pub known: Vec<bool>,
    /// By offset, the known numbers that a script lets be other than what `bytes` has.
    pub allowed: BTreeMap<usize, Allowed>,
}

/// A script's tolerance or comparison. Both ends belong to the range, and either may be infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Allowed {
    pub low: f64,
    pub high: f64,
    /// Whether the number must lie outside instead.
    pub outside: bool,
}

impl Expect {
    /// The offset of a number of which only the first bytes are given, so that it cannot be compared.
    pub(crate) fn partly_known_number(&self, ty: &Type) -> Option<usize> {
        let mut partial = None;
        let _ = ty.visit_leaves(0, self.known.len(), &mut |Leaf { offset, scalar }| {
            if self.known.get(offset) > self.known.get(offset + scalar.size() - 1) {
                partial = Some(offset);
            }
            ControlFlow::Continue(())
        });
        partial
    }
}

/// A plan whose sizes are checked and whose buffers are yet to be made.
struct Draft<'a> {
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
        let sets = Vec::from_iter(lines.iter().filter(|line| matches!(line.origin, Origin::Set(_))));
        let expected_failure = |line: &Line| match &line.directive {
            Directive::Xfail(expected) if !sets.iter().any(|set| replaces(set, line)) => Some(expected.clone()),
            _ => None,
        };
        let is_made_spirv = matches!(language, Language::Glsl | Language::Amber | Language::Vkscript);
        Ok(Self {
            job: Job {
                language: if is_made_spirv { Language::VulkanSpirv } else { language },
                source: source.into(),
                modules: Vec::new(),
                passes: Vec::new(),
                buffers: Vec::new(),
                constants: Vec::new(),
                timeout_seconds: timeout.map_or(DEFAULT_TIMEOUT_SECONDS, |(seconds, _)| seconds),
                question: None,
            },
            outputs: Vec::new(),
            targets: in_force(targets).into_iter().flat_map(|(targets, _)| targets.clone()).collect(),
            repeat: repeat.map_or(1, |(count, _)| count),
            expected_failures: lines.iter().filter_map(expected_failure).collect(),
            defaulted: Vec::new(),
            // kerf cannot judge a native kernel and passes on no invalid SPIR-V, so those refusals count.
            may_be_refused: language == Language::Wgsl,
            may_vary: false,
            uses_subgroups: false,
            front: is_made_spirv.then(|| Route::new(language)),
            warnings: Vec::new(),
        })
    }
}

impl Case {
    /// The one that it is written in.
    pub fn language(&self) -> Language {
        self.outline.front.as_ref().map_or(self.outline.job.language, |front| front.language)
    }

    pub fn targets(&self) -> &[TargetSpec] {
        &self.outline.targets
    }

    /// Finds every fault that [`Self::plan`] would, but for those in single values.
    pub fn check(&self, files: &dyn Files) -> Result<Vec<Diagnostic>, CaseError> {
        match &self.kernel {
            Kernel::Script(test) => self.script_plan(test).map(|plan| plan.warnings),
            _ => self.measure(&self.setup()?, files).map(|draft| draft.warnings),
        }
    }

    fn measure<'a>(&self, setup: &'a Setup, files: &dyn Files) -> Result<Draft<'a>, CaseError> {
        let variables = setup.variables()?;
        let mut warnings = [&self.warnings[..], &setup.warnings].concat();
        let (mut measured, mut total) = (Vec::new(), 0u64);
        for variable in &variables {
            let variable = variable.measure(setup.default_length, files, &mut warnings)?;
            total = total.saturating_add(variable.size);
            limits::BUFFER_BYTES.check(total).map_err(|cause| variable.origin.error(cause))?;
            measured.push(variable);
        }
        Ok(Draft { variables, measured, warnings })
    }

    pub fn plan(&self, files: &dyn Files) -> Result<Plan, CaseError> {
        if let Kernel::Script(test) = &self.kernel {
            return self.script_plan(test);
        }
        let setup = self.setup()?;
        let Draft { variables, measured, warnings } = self.measure(&setup, files)?;
        let Setup { may_be_refused, may_vary, uses_subgroups, .. } = setup;
        let mut plan = Plan { may_be_refused, may_vary, uses_subgroups, warnings, ..self.outline.clone() };
        let mut made = HashMap::new();
        for (variable, measured) in variables.iter().zip(measured) {
            if variable.inputs.is_empty()
                && measured.defaults.is_some()
                && !plan.defaulted.contains(&variable.binding.name)
            {
                plan.defaulted.push(variable.binding.name.clone());
            }
            let index = plan.job.buffers.len();
            let (buffer, output) = measured.generate(index, files)?;
            if variable.binding.is_by_value() {
                made.insert(variable.index, Argument::Value(buffer.bytes));
            } else {
                made.insert(variable.index, Argument::Buffer(index));
                plan.job.buffers.push(buffer);
                plan.outputs.extend(output);
            }
        }
        plan.job.passes = setup.passes.iter().map(|pass| with_job_indices(pass, &made)).collect();
        plan.job.constants = setup.constants.clone();
        Ok(plan)
    }

    /// Like [`Self::pipeline`] for WGSL that is given no overrides, without the time that reading the kernel takes.
    /// The name is unchecked, and empty if the directives give none.
    pub fn entry_as_written(bytes: &[u8], options: &Options) -> Option<String> {
        let case = Self::without_kernel(bytes, options).ok().filter(|case| case.language() == Language::Wgsl)?;
        let mut entry = String::new();
        for line in case.lines {
            match line.directive {
                Directive::Entry(name) if entry.is_empty() => entry = name,
                Directive::Entry(_) | Directive::Pass { .. } | Directive::Scalar { .. } => return None,
                _ => {}
            }
        }
        Some(entry)
    }

    /// The entry point and overrides of the first pass, for translating the kernel without running it.
    pub fn pipeline(&self) -> Result<(String, Vec<Constant>), CaseError> {
        match &self.kernel {
            Kernel::Wgsl(kernel) => {
                let entry = &kernel.interface().entries[self.dispatches()?[0].entry];
                Ok((entry.name.clone(), self.constants(kernel.interface())?))
            }
            Kernel::Script(test) => Ok(first_pipeline(self.script_plan(test)?.job.passes)),
            Kernel::Vulkan(_) | Kernel::Native(_) => Ok(first_pipeline(self.setup()?.passes)),
        }
    }
}

fn first_pipeline(mut passes: Vec<Pass>) -> (String, Vec<Constant>) {
    let Pass { entry, pipeline, .. } = passes.swap_remove(0);
    (entry, pipeline.map(|pipeline| pipeline.constants).unwrap_or_default())
}

/// `made` has what became of each binding that the pass points to.
fn with_job_indices(pass: &Pass, made: &HashMap<usize, Argument>) -> Pass {
    let buffer = |binding: &usize| if let Argument::Buffer(index) = made.get(binding)? { Some(*index) } else { None };
    let mut buffers: Vec<usize> = pass.buffers.iter().filter_map(buffer).collect();
    buffers.sort_unstable();
    buffers.dedup();
    let argument =
        |argument: &Argument| if let Argument::Buffer(binding) = argument { &made[binding] } else { argument }.clone();
    let launch = pass
        .launch
        .as_ref()
        .map(|launch| Launch { arguments: launch.arguments.iter().map(argument).collect(), ..*launch });
    let pipeline = pass.pipeline.as_ref().map(|pipeline| {
        let bindings = pipeline.bindings.iter().filter_map(|it| Some(Binding { buffer: buffer(&it.buffer)?, ..*it }));
        Pipeline { bindings: bindings.collect(), ..pipeline.clone() }
    });
    Pass { entry: pass.entry.clone(), workgroups: pass.workgroups, buffers, launch, pipeline }
}

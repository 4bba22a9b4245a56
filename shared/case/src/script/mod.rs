//! Amber and VkScript tests, which bring their own buffers, pipelines and expectations.
//!
//! A script acts between its dispatches, and a job is only dispatches with copies before them.
//! `memory` follows where each byte of a script's buffer is at each command, and `expectation`
//! ties what the script expects to the buffer of the job that ends up with those bytes.

mod compare;
mod expectation;
mod memory;
mod outputs;
pub mod parts;
mod pipeline;
mod segments;
mod shaders;

use crate::directive::{Directive, only};
use crate::error::{clip, suggestion};
use crate::spirv::Shader;
use crate::{Case, CaseError, Kernel, Options, Plan, Tolerance};
use kerf_model::{Diagnostic, Language, Pass, limits};
use kerf_script::{Action, Command, Dialect, Script, ScriptError};
use memory::Memory;
use pipeline::Prepared;

pub struct Test {
    script: Script,
    /// For each shader of the script that runs, its module in the job.
    shaders: Vec<Option<(usize, Shader)>>,
}

impl Case {
    pub(crate) fn read_script(&mut self, options: &Options) -> Result<(), CaseError> {
        let is_vkrunner = options.extension.is_some_and(|it| it.to_ascii_lowercase().ends_with("shader_test"));
        let dialect = match self.language() {
            Language::Amber => Dialect::AmberScript,
            _ if is_vkrunner => Dialect::VkRunner,
            _ => Dialect::VkScript,
        };
        let read_file = |name: &str| {
            let size = options.files.size(name).map_err(|cause| cause.replace("`file()`", "`FILE`"))?;
            limits::BUFFER_BYTES.check(size).and_then(|()| options.files.read(name, size))
        };
        let script = kerf_script::read(&self.outline.job.source, dialect, &read_file).map_err(|it| self.refusal(it))?;
        self.refuse_directives()?;
        if !self.lines.iter().any(|line| matches!(line.directive, Directive::Timeout(_))) {
            // Its own limit is for one dispatch on a GPU, so it never shortens kerf's.
            let stated = script.timeout_seconds.unwrap_or(0.0).min(limits::TIMEOUT_SECONDS.most as f64);
            self.outline.job.timeout_seconds = self.outline.job.timeout_seconds.max(stated);
        }
        let mut shaders: Vec<_> = script.shaders.iter().map(|_| None).collect();
        for command in &script.commands {
            let Action::Run { pipeline, .. } = command.action else { continue };
            let index = script.pipelines[pipeline].shader;
            if shaders[index].is_none() {
                let module = self.outline.job.modules.len();
                shaders[index] = Some((module, self.add_script_shader(&script, index, options)?));
            }
        }
        self.kernel = Kernel::Script(Box::new(Test { script, shaders }));
        Ok(())
    }

    fn refusal(&self, error: ScriptError) -> CaseError {
        match error {
            ScriptError::Malformed(diagnostic) => diagnostic.into(),
            ScriptError::Unsupported(diagnostic) => self.unsupported(diagnostic),
        }
    }

    fn refuse_directives(&self) -> Result<(), Diagnostic> {
        use Directive::*;
        let applies = |it: &Directive| {
            matches!(it, Version | Language | Targets(_) | Tolerance { .. } | Repeat(_) | Timeout(_) | Xfail(_))
        };
        let message = "a script has its own buffers, runs and expectations; \
                       it takes only `targets`, `tolerance`, `repeat` and `timeout`, and `xfail` for a suite";
        self.lines.iter().find(|line| !applies(&line.directive)).map_or(Ok(()), |line| Err(line.origin.error(message)))
    }

    pub(crate) fn script_plan(&self, test: &Test) -> Result<Plan, CaseError> {
        let tolerances = self.script_tolerances(&test.script)?;
        let mut plan = Plan { warnings: [&self.warnings[..], &test.script.warnings].concat(), ..self.outline.clone() };
        let memory = test.play(&mut plan).map_err(|error| self.refusal(error))?;
        if plan.job.passes.is_empty() {
            return Err(
                self.unsupported(Diagnostic::error("the script runs no workgroup, so there is nothing to test"))
            );
        }
        (plan.job.buffers, plan.outputs) = memory.finish(&tolerances).map_err(|error| self.refusal(error))?;
        Ok(plan)
    }

    /// One for each buffer of the script.
    fn script_tolerances(&self, script: &Script) -> Result<Vec<Option<Tolerance>>, Diagnostic> {
        let names = || script.buffers.iter().map(|buffer| buffer.name.as_str());
        let mut stated = vec![Vec::new(); script.buffers.len()];
        for line in &self.lines {
            let Directive::Tolerance { name, tolerance } = &line.directive else { continue };
            let index = names().position(|known| known == name).ok_or_else(|| {
                line.origin.error(format!("the script has no buffer `{}`{}", clip(name), suggestion(name, names())))
            })?;
            stated[index].push((*tolerance, &line.origin));
        }
        names().zip(stated).map(|(name, lines)| Ok(only(&format!("tolerance {name}"), lines)?.unzip().0)).collect()
    }
}

impl Test {
    /// Goes through the commands, and gives the plan its passes.
    fn play(&self, plan: &mut Plan) -> Result<Memory<'_>, ScriptError> {
        let mut memory = Memory::new(&self.script);
        let mut prepared: Vec<Option<Prepared>> = self.script.pipelines.iter().map(|_| None).collect();
        let mut invocations = 0u64;
        for Command { span, action } in &self.script.commands {
            memory.command = *span;
            match *action {
                Action::Run { workgroups, .. } if workgroups.contains(&0) => {}
                Action::Run { pipeline, workgroups } => {
                    let prepared = match &mut prepared[pipeline] {
                        Some(prepared) => prepared,
                        vacant => vacant.insert(Prepared::new(self, &self.script.pipelines[pipeline])?),
                    };
                    let counts = prepared.workgroup_size.iter().chain(&workgroups);
                    invocations =
                        invocations.saturating_add(counts.fold(1u64, |all, &it| all.saturating_mul(it.into())));
                    limits::INVOCATIONS.check(invocations).map_err(|cause| memory.malformed(cause))?;
                    plan.may_vary |= prepared.entry.may_vary;
                    plan.uses_subgroups |= prepared.entry.uses_subgroups;
                    plan.job.passes.push(pass(prepared, workgroups, &mut memory)?);
                }
                Action::Write { buffer, offset, ref bytes } => memory.write(buffer, offset as usize, bytes),
                Action::Copy { from, to } => memory.copy(from, to)?,
                Action::Probe { buffer, ref probe } => memory.probe(buffer, probe)?,
                Action::Compare { buffers, rmse } => memory.compare(buffers, rmse)?,
            }
        }
        Ok(memory)
    }
}

fn pass(prepared: &Prepared, workgroups: [u32; 3], memory: &mut Memory) -> Result<Pass, ScriptError> {
    let (bindings, transfers) = memory.run(&prepared.uses)?;
    let mut buffers: Vec<usize> = bindings.iter().map(|binding| binding.buffer).collect();
    buffers.sort_unstable();
    buffers.dedup();
    let constants = prepared.constants.clone();
    let pipeline = Some(kerf_model::Pipeline { module: prepared.module, bindings, constants, transfers });
    Ok(Pass { entry: prepared.entry.name.clone(), workgroups, buffers, launch: None, pipeline })
}

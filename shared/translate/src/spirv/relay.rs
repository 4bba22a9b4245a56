//! A SPIR-V job as WGSL jobs that run one after another, each on what the last one left.

use super::import::{Kernel, Variable, import};
use crate::NAGA;
use kerf_model::{
    Buffer, Contents, Job, Language, Outcome, Pass, Pipeline, Route, Space, Stage, Status, Texture, Transfer,
};

/// A WGSL job's route as the rest of a SPIR-V job's.
pub fn behind_naga(rest: Route) -> Route {
    let import = Route::new(Language::VulkanSpirv).through(NAGA, &[Stage::Translate, Stage::Run], Some("wgsl"));
    Route { language: import.language, steps: [import.steps, rest.steps].concat(), ..rest }
}

pub struct Relay<'a> {
    job: &'a Job,
    kernels: Vec<Kernel>,
    legs: Vec<Leg<'a>>,
}

/// Passes in a row that have one pipeline, and no transfers between them.
struct Leg<'a> {
    pipeline: &'a Pipeline,
    passes: Vec<&'a Pass>,
    kernel: usize,
    /// For each of the kernel's variables, an index into the job's buffers.
    buffers: Vec<usize>,
}

impl<'a> Relay<'a> {
    /// `announce` gets the route before naga starts, since it may panic. The error is `unsupported`.
    pub fn new(job: &'a Job, announce: impl FnOnce(Route)) -> Result<Self, Box<Outcome>> {
        let route = behind_naga(Route::new(Language::Wgsl));
        announce(route.clone());
        Self::plan(job).map_err(|why| Box::new(Outcome::failed(route, Status::Unsupported, Stage::Translate, why)))
    }

    fn plan(job: &'a Job) -> Result<Self, String> {
        let (mut kernels, mut legs) = (Vec::new(), Vec::<Leg>::new());
        for pass in &job.passes {
            let pipeline = pass.pipeline.as_ref().ok_or("a pass has no pipeline")?;
            let has_kernel = |leg: &Leg| {
                (leg.pipeline.module, &leg.pipeline.constants, &leg.passes[0].entry)
                    == (pipeline.module, &pipeline.constants, &pass.entry)
            };
            let goes_on = |leg: &&mut Leg| {
                has_kernel(leg) && leg.pipeline.bindings == pipeline.bindings && pipeline.transfers.is_empty()
            };
            if let Some(leg) = legs.last_mut().filter(goes_on) {
                leg.passes.push(pass);
                continue;
            }
            let kernel = match legs.iter().find(|leg| has_kernel(leg)) {
                Some(leg) => leg.kernel,
                None => {
                    kernels.push(import(job, pipeline.module, &pass.entry, &pipeline.constants)?);
                    kernels.len() - 1
                }
            };
            legs.push(Leg { pipeline, passes: vec![pass], kernel, buffers: bind(job, pipeline, &kernels[kernel])? });
        }
        if legs.is_empty() { Err("there is no entry point to run".into()) } else { Ok(Self { job, kernels, legs }) }
    }

    /// One job for each distinct kernel, for a look at what a compiler makes of it.
    pub fn kernels(&self) -> impl Iterator<Item = Job> {
        let first_legs = (0..self.kernels.len()).filter_map(|kernel| self.legs.iter().find(|leg| leg.kernel == kernel));
        first_legs.map(|leg| self.job_of(leg, |buffer| self.job.buffers[buffer].bytes.clone()))
    }

    /// If one WGSL job does it all, that, and for each of its buffers an index into the SPIR-V job's.
    pub fn as_one_job(&self) -> Option<(Job, Vec<usize>)> {
        let [leg] = &self.legs[..] else { return None };
        let job = || self.job_of(leg, |buffer| self.job.buffers[buffer].bytes.clone());
        leg.pipeline.transfers.is_empty().then(|| (job(), leg.buffers.clone()))
    }

    /// `run` takes one WGSL job.
    pub async fn run(&self, mut run: impl AsyncFnMut(&Job) -> Outcome) -> Outcome {
        let mut memory: Vec<Vec<u8>> = self.job.buffers.iter().map(|buffer| buffer.bytes.clone()).collect();
        let mut whole = Outcome::ran(Route::new(self.job.language), Vec::new());
        for leg in &self.legs {
            for &Transfer { from, from_offset, to, to_offset, bytes } in &leg.pipeline.transfers {
                let moved = memory[from][from_offset..][..bytes].to_vec();
                memory[to][to_offset..][..bytes].copy_from_slice(&moved);
            }
            let job = self.job_of(leg, |buffer| memory[buffer].clone());
            let outcome = Self::as_own(run(&job).await);
            whole.log += &outcome.log;
            if outcome.stage.is_some() {
                return Outcome { log: whole.log, ..outcome };
            }
            let written = leg.buffers.iter().zip(&job.buffers).filter(|(_, buffer)| buffer.space == Space::ReadWrite);
            for ((&buffer, _), Contents { mut bytes, .. }) in written.zip(outcome.buffers) {
                bytes.truncate(memory[buffer].len());
                memory[buffer] = bytes;
            }
            (whole.status, whole.route) = (outcome.status, outcome.route);
            whole.overruns.extend(outcome.overruns);
            extend_distinct(&mut whole.resources, outcome.resources);
            extend_distinct(&mut whole.subgroup_sizes, outcome.subgroup_sizes);
        }
        if whole.status == Status::Ran {
            let outputs = self.job.buffers.iter().zip(memory).filter(|(buffer, _)| buffer.space == Space::ReadWrite);
            whole.buffers =
                outputs.map(|(buffer, bytes)| Contents { name: buffer.name.clone(), bytes, certainty: None }).collect();
        }
        whole
    }

    /// A WGSL job's outcome as the SPIR-V job's. WGSL is stricter than SPIR-V, as about barriers in
    /// branches, so a reader that refuses naga's text is not at fault.
    pub fn as_own(mut outcome: Outcome) -> Outcome {
        if let (Some(Stage::Translate), Status::CompileError | Status::Unsupported) = (outcome.stage, outcome.status) {
            outcome.status = Status::Unsupported;
            outcome.message = outcome.message.map(|message| format!("in the WGSL that {NAGA} made of it, {message}"));
        }
        Outcome { route: behind_naga(outcome.route), ..outcome }
    }

    fn job_of(&self, leg: &Leg, bytes_of: impl Fn(usize) -> Vec<u8>) -> Job {
        let Kernel { source, entry, variables } = &self.kernels[leg.kernel];
        let buffer = |(variable, &index): (&Variable, &usize)| {
            let mut bytes = bytes_of(index);
            bytes.resize(padded_bytes(variable, bytes.len()), 0);
            let texture = self.job.buffers[index]
                .texture
                .zip(variable.texture)
                .map(|(texture, access)| Texture { access, ..texture });
            Buffer { name: variable.name.clone(), slot: variable.slot, space: variable.space, bytes, texture }
        };
        let pass = |pass: &&Pass| Pass {
            entry: entry.clone(),
            workgroups: pass.workgroups,
            buffers: (0..variables.len()).collect(),
            ..Pass::default()
        };
        Job {
            language: Language::Wgsl,
            source: source.clone(),
            modules: Vec::new(),
            passes: leg.passes.iter().map(pass).collect(),
            buffers: variables.iter().zip(&leg.buffers).map(buffer).collect(),
            constants: Vec::new(),
            timeout_seconds: self.job.timeout_seconds,
            question: None,
        }
    }
}

fn extend_distinct<T: PartialEq>(all: &mut Vec<T>, more: Vec<T>) {
    for item in more {
        if !all.contains(&item) {
            all.push(item);
        }
    }
}

/// WebGPU binds whole words, and no less than the variable's type takes.
fn padded_bytes(variable: &Variable, bytes: usize) -> usize {
    if variable.texture.is_some() { bytes } else { bytes.max(variable.least_bytes).next_multiple_of(4) }
}

fn bind(job: &Job, pipeline: &Pipeline, kernel: &Kernel) -> Result<Vec<usize>, String> {
    let mut buffers: Vec<usize> = Vec::new();
    for variable @ Variable { name, slot, space, is_pushed, .. } in &kernel.variables {
        let mut fitting = pipeline.bindings.iter().filter(|binding| {
            (binding.space == Space::Immediate) == *is_pushed && (*is_pushed || binding.slot == *slot)
        });
        let index = fitting.next().ok_or_else(|| format!("nothing is bound to `{name}`"))?.buffer;
        let (buffer, bytes) = (&job.buffers[index], job.buffers[index].bytes.len());
        if fitting.next().is_some() {
            return Err(format!("`{name}` is an array of descriptors"));
        }
        if buffer.texture.is_some() != variable.texture.is_some() {
            return Err(format!("`{name}` cannot be bound to `{}`, since only one of them is a texture", buffer.name));
        }
        let mut earlier = buffers.iter().zip(&kernel.variables);
        if earlier.any(|(&other, it)| other == index && [*space, it.space].contains(&Space::ReadWrite)) {
            return Err(format!("`{}` is written and bound twice, which WebGPU forbids", buffer.name));
        }
        let padded = padded_bytes(variable, bytes);
        let length =
            |bytes: usize| variable.tail.and_then(|(offset, stride)| bytes.saturating_sub(offset).checked_div(stride));
        if length(padded) != length(bytes) && kernel.source.contains("arrayLength(") {
            return Err(format!(
                "WebGPU needs {padded} bytes for `{}`, which would make its array longer",
                buffer.name
            ));
        }
        kerf_model::limits::BUFFER_BYTES.check(padded as u64)?;
        buffers.push(index);
    }
    Ok(buffers)
}

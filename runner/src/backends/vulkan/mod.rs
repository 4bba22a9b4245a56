//! Vulkan without wgpu: SPIR-V goes to the driver as it is, with the features that it needs.
//!
//! wgpu can turn on few of those, and always turns on robust access, which changes the code that a
//! driver makes. So this opens a device of its own, on the physical device that wgpu found.

mod device;
mod dispatch;
pub mod drivers;
mod features;
mod float_controls;
mod image;
mod needs;
mod offer;
mod pipeline;
mod requirements;
pub mod wgsl;

use super::vendor::Failure;
use super::{Task, spirv_val};
use device::{Device, Held};
use kerf_model::{Job, Language, Outcome, Pass, Route, Stage, Status};
use kerf_protocol::worker::Progress;
use kerf_translate::spirv::Index;
use offer::{Enabled, Offer};
use pipeline::{Compiled, Layout};

pub struct Direct {
    /// Kept for as long as jobs need the same features. It must go before `offer`, which holds the instance.
    device: Option<Device>,
    offer: Offer,
    pub is_spent: bool,
}

impl Direct {
    pub fn new(adapter: &wgpu::Adapter) -> Result<Self, Failure> {
        Ok(Self { device: None, offer: Offer::of(adapter)?, is_spent: false })
    }

    pub fn run(&mut self, task: &Task) -> Outcome {
        let mut route = Route { options: task.target.options.words(), ..Route::new(task.job.language) };
        if task.job.language == Language::Wgsl {
            route = route.through(kerf_translate::NAGA, &[Stage::Translate, Stage::Compile, Stage::Run], Some("spirv"));
        }
        let mut outcome =
            Outcome::ran(route.through(&task.device.tools, &[Stage::Compile, Stage::Run], None), Vec::new());
        let (route, mut stage) = (outcome.route.clone(), Stage::Start);
        let ran = self.try_run(task, &mut outcome, &mut |next| {
            stage = next;
            (task.progress)(Progress { stage, route: route.clone() });
        });
        // On a CPU, what the guards caught may not be all that was overwritten.
        self.is_spent |= !outcome.overruns.is_empty();
        let Err(Failure { status, message, log }) = ran else { return outcome };
        self.is_spent |= matches!(status, Status::Crash | Status::Unavailable);
        Outcome { log: outcome.log + &log, ..Outcome::failed(route, status, stage, message) }
    }

    fn try_run(&mut self, task: &Task, outcome: &mut Outcome, enter: &mut dyn FnMut(Stage)) -> Result<(), Failure> {
        let (options, translated) = (&task.target.options, task.job.language == Language::Wgsl);
        let made;
        let job = if translated {
            enter(Stage::Translate);
            made = wgsl::translate(task.job, options, Some(needs::capabilities(&self.offer)))?;
            &made
        } else {
            task.job
        };
        let load = |module: &kerf_model::Module| kerf_spirv::Module::load(&module.bytes).map_err(Failure::unsupported);
        let modules: Vec<_> = job.modules.iter().map(load).collect::<Result<_, _>>()?;
        let (distinct, places) = distinct_pipelines(job);
        let mut enabled = self.offer.baseline();
        let mut layouts = Vec::new();
        for (pass, pipeline) in distinct {
            let index = Index::new(&modules[pipeline.module], &pass.entry, &pipeline.constants)
                .map_err(Failure::unsupported)?;
            needs::grant(&index, &self.offer, &mut enabled).map_err(Failure::unsupported)?;
            let sizes =
                self.offer.subgroup_sizes(&index, options.subgroup, &mut enabled).map_err(Failure::unsupported)?;
            outcome.subgroup_sizes.extend(sizes);
            layouts.push(Layout::of(&index, pass, pipeline, job, &self.offer).map_err(Failure::unsupported)?);
        }
        outcome.subgroup_sizes.sort_unstable();
        outcome.subgroup_sizes.dedup();
        if !translated {
            outcome.log += &spirv_val::check(job, &self.offer.validator_rules())?;
        }

        self.open(enabled)?;
        let mut held = Held::new(self.device.as_ref().expect("it was just opened"), &self.offer);
        let compile = |layout| {
            enter(Stage::Compile);
            Compiled::new(&mut held, layout, options.subgroup)
        };
        let compiled: Vec<Compiled> = layouts.into_iter().map(compile).collect::<Result<_, _>>()?;
        enter(Stage::Run);
        let passes: Vec<_> = job.passes.iter().zip(places.iter().map(|&place| &compiled[place])).collect();
        dispatch::run(&mut held, job, &passes, outcome)
    }

    fn open(&mut self, enabled: Enabled) -> Result<(), Failure> {
        if self.device.as_ref().is_none_or(|device| device.enabled != enabled) {
            self.device = None;
            self.device = Some(Device::open(&self.offer, enabled)?);
        }
        Ok(())
    }
}

/// The first pass of each pipeline, and for each pass its pipeline's place among those.
fn distinct_pipelines(job: &Job) -> (Vec<(&Pass, &kerf_model::Pipeline)>, Vec<usize>) {
    let (mut distinct, mut places) = (Vec::<(&Pass, &kerf_model::Pipeline)>::new(), Vec::new());
    for (pass, own) in job.passes.iter().filter_map(|pass| Some((pass, pass.pipeline.as_ref()?))) {
        let known = distinct.iter().position(|(first, other)| {
            (&first.entry, other.module, &other.constants, &other.bindings)
                == (&pass.entry, own.module, &own.constants, &own.bindings)
        });
        places.push(known.unwrap_or(distinct.len()));
        distinct.extend(known.is_none().then_some((pass, own)));
    }
    (distinct, places)
}

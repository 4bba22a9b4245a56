//! A job in the language of a reproducer, as the back end for that language would get it. It runs naga.

use super::vendor::lower;
use super::vulkan;
use kerf_model::{Job, Language, Pass, TargetSpec};
use kerf_report::Translation;
use kerf_translate::c::Dialect;
use kerf_translate::spirv::Relay;
use rspirv::spirv::Capability;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

#[derive(Serialize, Deserialize)]
pub struct Request<'a> {
    pub job: Cow<'a, Job>,
    pub language: Language,
    /// Its options apply.
    pub target: Option<TargetSpec>,
    /// For SPIR-V: whether to do without what naga uses only where a device has it.
    pub is_plain: bool,
}

pub fn translate(Request { job, language, target, is_plain }: &Request) -> Result<Translation, String> {
    let (job, origins) = match job.language {
        Language::Wgsl => (Job::clone(job), (0..job.buffers.len()).collect()),
        _ => Relay::new(job, drop)
            .map_err(|refusal| refusal.message.unwrap_or_default())?
            .as_one_job()
            .ok_or("the case has several pipelines, or changes buffers between its runs")?,
    };
    let as_it_is = |job| Translation { job, origins, units: Vec::new(), unit_of_pass: Vec::new() };
    let dialect = match language {
        Language::Cuda => Dialect::Cuda,
        Language::Hip => Dialect::Hip,
        Language::Opencl => Dialect::OpenCl,
        Language::VulkanSpirv => {
            let options = target.as_ref().map(|target| target.options.clone()).unwrap_or_default();
            let made = vulkan::wgsl::translate(&job, &options, is_plain.then(plain_capabilities));
            return made.map(as_it_is).map_err(|failure| failure.message);
        }
        _ => return Ok(as_it_is(job)),
    };
    let (units, calls) = lower::wgsl(&job, dialect, |_| true).map_err(|failure| failure.message)?;
    let pass = |call: &lower::Call| Pass {
        entry: units[call.unit].entries[call.entry].clone(),
        workgroups: call.workgroups,
        launch: Some(call.launch.clone()),
        ..Pass::default()
    };
    let (passes, unit_of_pass) = (calls.iter().map(pass).collect(), calls.iter().map(|call| call.unit).collect());
    let units = units.into_iter().map(|unit| unit.source.into_owned()).collect();
    Ok(Translation { units, unit_of_pass, ..as_it_is(Job { language: *language, passes, ..job }) })
}

fn plain_capabilities() -> Vec<u32> {
    use Capability::{DotProduct, DotProductInputAll, Int8};
    let is_optional =
        |number: &u32| *number == Int8 as u32 || (DotProductInputAll as u32..=DotProduct as u32).contains(number);
    (0..=u16::MAX.into()).filter(|&number| Capability::from_u32(number).is_some() && !is_optional(&number)).collect()
}

//! The forms that a reproducer can take, and which one is in a suspect's own terms.

use crate::Finding;
use kerf_model::{Language, Stage, Status, TargetKind};
use kerf_translate::NAGA;
use kerf_verdict::Trial;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Html,
    Wgpu,
    Amber,
    Cuda,
    Hip,
    Opencl,
    Command,
}

impl Form {
    pub const ALL: [Self; 7] =
        [Self::Html, Self::Wgpu, Self::Amber, Self::Cuda, Self::Hip, Self::Opencl, Self::Command];

    pub fn name(self) -> &'static str {
        match self {
            Self::Html => "html",
            Self::Wgpu => "wgpu",
            Self::Amber => "amber",
            Self::Cuda => "cuda",
            Self::Hip => "hip",
            Self::Opencl => "opencl",
            Self::Command => "command",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Html => "WebGPU page",
            Self::Wgpu => "wgpu project",
            Self::Amber => "Amber script",
            Self::Cuda => "CUDA program",
            Self::Hip => "HIP program",
            Self::Opencl => "OpenCL program",
            Self::Command => "compiler command",
        }
    }

    /// Those that suit the finding, the best first.
    pub fn suited_to(finding: &Finding) -> Vec<Self> {
        let Some(culprit) = finding.culprits().first().copied() else {
            // The command line cannot run the browser, but it can write the page that does.
            let is_browser = |trial: &&Trial| trial.named && trial.target.kind == TargetKind::Webgpu;
            let browser = finding.examination.trials.iter().find(is_browser);
            return browser
                .filter(|it| it.outcome.status == Status::Unavailable)
                .map(|_| Self::Html)
                .into_iter()
                .collect();
        };
        let (language, suspect) = (finding.plan.job.language, finding.report().suspect.as_deref().unwrap_or_default());
        let has_program = matches!(language, Language::Ptx | Language::Llvm);
        let is_by_wgpu = language == Language::Wgsl && Self::Wgpu.runs_on(culprit.target.kind);
        match culprit.target.kind {
            // A project gets the very naga and options that failed, and naga's command line may lag behind.
            _ if fails_in_naga(culprit) && is_by_wgpu => vec![Self::Wgpu, Self::Command],
            _ if fails_in_naga(culprit) => vec![Self::Command],
            TargetKind::Webgpu => vec![Self::Html],
            _ if language == Language::Wgsl && suspect == NAGA => vec![Self::Wgpu],
            TargetKind::Vulkan if language != Language::Wgsl || culprit.target.options.subgroup.is_some() => {
                vec![Self::Amber]
            }
            TargetKind::Vulkan if !suspect.contains(NAGA) => vec![Self::Amber, Self::Wgpu],
            TargetKind::Vulkan | TargetKind::Metal | TargetKind::Dx12 => vec![Self::Wgpu],
            TargetKind::Cuda | TargetKind::Hip if has_program && fails_to_compile(culprit) => vec![Self::Command],
            TargetKind::Cuda => vec![Self::Cuda],
            TargetKind::Hip => vec![Self::Hip],
            TargetKind::Opencl => vec![Self::Opencl],
            TargetKind::Ocloc => vec![Self::Command],
            TargetKind::Ref | TargetKind::Every => Vec::new(),
        }
    }

    /// The target at fault that this form stands in for best.
    pub fn culprit<'a>(self, finding: &Finding<'a>) -> Option<&'a Trial> {
        let is_own = |trial: &Trial| self.runs_on(trial.target.kind) || (self == Self::Command && fails_in_naga(trial));
        finding.culprits().into_iter().min_by_key(|trial| !is_own(trial))
    }

    pub fn runs_on(self, kind: TargetKind) -> bool {
        use TargetKind::*;
        match self {
            Self::Html => kind == Webgpu,
            Self::Wgpu => matches!(kind, Vulkan | Metal | Dx12),
            Self::Amber => kind == Vulkan,
            Self::Cuda => kind == Cuda,
            Self::Hip => kind == Hip,
            Self::Opencl => kind == Opencl,
            Self::Command => matches!(kind, Cuda | Hip | Ocloc),
        }
    }

    /// The language of the [`Translation`](crate::Translation) that it takes, if the kernel cannot go in as it is.
    pub fn translation(self, finding: &Finding) -> Result<Option<Language>, String> {
        let given = finding.plan.job.language;
        let (kind, language) = match (self, self.culprit(finding)) {
            (Self::Html | Self::Wgpu, _) => (TargetKind::Webgpu, Language::Wgsl),
            (Self::Amber, _) => (TargetKind::Vulkan, Language::VulkanSpirv),
            (Self::Cuda, _) => (TargetKind::Cuda, Language::Cuda),
            (Self::Hip, _) => (TargetKind::Hip, Language::Hip),
            (Self::Opencl, _) => (TargetKind::Opencl, Language::Opencl),
            (Self::Command, Some(culprit)) if fails_in_naga(culprit) => return Ok(None),
            (Self::Command, Some(culprit)) if fails_to_compile(culprit) => match culprit.target.kind {
                TargetKind::Cuda => (TargetKind::Cuda, Language::Cuda),
                TargetKind::Hip => (TargetKind::Hip, Language::Hip),
                TargetKind::Ocloc => (TargetKind::Ocloc, Language::Opencl),
                _ => return Err(format!("the compiler of {} has no command line", culprit.target)),
            },
            (Self::Command, _) => return Err("it only compiles, and no compiler crashed, hung or refused".into()),
        };
        let suspect = finding.report().suspect.as_deref().unwrap_or_default();
        let is_seen_elsewhere = self.culprit(finding).is_some_and(|culprit| !self.runs_on(culprit.target.kind));
        match given {
            _ if !kind.reads(given) => Err(format!("it cannot take a kernel in `{}`", given.name())),
            _ if given == language || given.is_native() => Ok(None),
            _ if suspect == NAGA || (is_seen_elsewhere && suspect.contains(NAGA)) => {
                Err(format!("it would hold what {NAGA}, a suspect, made of the kernel, and might fail on every target"))
            }
            _ => Ok(Some(language)),
        }
    }
}

pub fn fails_to_compile(trial: &Trial) -> bool {
    matches!(trial.outcome.stage, Some(Stage::Translate | Stage::Compile))
}

pub fn fails_in_naga(Trial { outcome, .. }: &Trial) -> bool {
    let translator = outcome.route.steps.iter().rfind(|step| step.stages.contains(&Stage::Translate));
    outcome.stage == Some(Stage::Translate) && translator.is_some_and(|step| step.tool == NAGA)
}

//! What a pane can show, and its name in links and in the browser's storage.

use kerf_model::{TargetKind, TargetSpec};
use kerf_protocol::Level;
use kerf_translate::Format;

#[derive(Clone, PartialEq)]
pub enum Subject {
    Text(Format),
    /// Of the SPIR-V.
    Graph,
    Assembly(Level, TargetSpec),
}

/// Each with the name that links know it by, and its title. Assembly has its usual target.
pub fn all() -> [(&'static str, &'static str, Subject); 14] {
    let assembly = |level, kind, architecture| Subject::Assembly(level, TargetSpec::new(kind, Some(architecture)));
    [
        ("ir", "naga's IR", Subject::Text(Format::Ir)),
        ("spirv", "SPIR-V", Subject::Text(Format::Spvasm)),
        ("flow", "Control flow", Subject::Graph),
        ("wgsl", "WGSL", Subject::Text(Format::Wgsl)),
        ("msl", "MSL", Subject::Text(Format::Msl)),
        ("hlsl", "HLSL", Subject::Text(Format::Hlsl)),
        ("glsl", "GLSL", Subject::Text(Format::Glsl)),
        ("cuda", "CUDA", Subject::Text(Format::Cuda)),
        ("hip", "HIP", Subject::Text(Format::Hip)),
        ("opencl", "OpenCL C", Subject::Text(Format::Opencl)),
        ("ptx", "PTX", assembly(Level::Ptx, TargetKind::Cuda, "sm_80")),
        ("sass", "SASS", assembly(Level::Isa, TargetKind::Cuda, "sm_80")),
        ("amdgpu", "AMDGPU", assembly(Level::Isa, TargetKind::Hip, "gfx942")),
        ("intel", "Intel", assembly(Level::Isa, TargetKind::Ocloc, "dg2")),
    ]
}

impl Subject {
    pub fn named(name: &str) -> Option<Self> {
        all().into_iter().find(|(own, ..)| *own == name).map(|(.., subject)| subject)
    }

    fn entry(&self) -> (&'static str, &'static str, Self) {
        let is_like = |(.., listed): &(_, _, Self)| match (listed, self) {
            (Self::Assembly(level, target), Self::Assembly(own_level, own)) => {
                (level, target.kind) == (own_level, own.kind)
            }
            _ => listed == self,
        };
        all().into_iter().find(is_like).expect("a subject keeps the kind of its target")
    }

    pub fn name(&self) -> &'static str {
        self.entry().0
    }

    pub fn title(&self) -> &'static str {
        self.entry().1
    }

    /// What the browser itself has to write for it.
    pub fn format(&self) -> Option<Format> {
        match self {
            Self::Text(format) => Some(*format),
            Self::Graph => Some(Format::Spvasm),
            Self::Assembly(..) => None,
        }
    }

    pub fn target(&self) -> Option<&TargetSpec> {
        if let Self::Assembly(_, target) = self { Some(target) } else { None }
    }

    /// The same assembly from another target of its kind.
    pub fn with_target(&self, typed: &str) -> Result<Self, String> {
        let Self::Assembly(level, usual) = self else { return Ok(self.clone()) };
        let target: TargetSpec = typed.trim().parse().map_err(|error| format!("{error}"))?;
        match target.kind == usual.kind {
            true => Ok(Self::Assembly(*level, target)),
            false => Err(format!("{} comes from a target that starts with {}", self.title(), usual.kind.name())),
        }
    }

    /// `NAME[~PLACE][ TARGET]`, where PLACE is that of the pane that it is compared with.
    pub fn spell(&self, against: Option<usize>) -> String {
        let (against, target) = (against.map(|it| format!("~{it}")), self.target().map(|it| format!(" {it}")));
        [self.name(), &against.unwrap_or_default(), &target.unwrap_or_default()].concat()
    }

    pub fn parse(text: &str) -> Option<(Self, Option<usize>)> {
        let (head, target) = text.split_once(' ').map_or((text, None), |(head, target)| (head, Some(target)));
        let (name, against) = head.split_once('~').map_or((head, None), |(name, place)| (name, place.parse().ok()));
        let subject = Self::named(name)?;
        Some((target.and_then(|target| subject.with_target(target).ok()).unwrap_or(subject), against))
    }
}

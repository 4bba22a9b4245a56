//! How targets are named: `KIND[:DEVICE][,OPTION]...[@RUNNER]`.
//!
//! A pattern has `*` for every device, for every runner, or for both.

use crate::Language;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TargetKind {
    Ref,
    Webgpu,
    Vulkan,
    Metal,
    Dx12,
    Cuda,
    Hip,
    Opencl,
    Ocloc,
    /// The `*` of a pattern. It is not among [`Self::ALL`].
    #[serde(skip)]
    Every,
}

impl TargetKind {
    pub const ALL: [Self; 9] = {
        use TargetKind::*;
        [Ref, Webgpu, Vulkan, Metal, Dx12, Cuda, Hip, Opencl, Ocloc]
    };

    pub fn name(self) -> &'static str {
        match self {
            Self::Ref => "ref",
            Self::Webgpu => "webgpu",
            Self::Vulkan => "vulkan",
            Self::Metal => "metal",
            Self::Dx12 => "dx12",
            Self::Cuda => "cuda",
            Self::Hip => "hip",
            Self::Opencl => "opencl",
            Self::Ocloc => "ocloc",
            Self::Every => "*",
        }
    }

    pub fn reads(self, language: Language) -> bool {
        match language {
            _ if self == Self::Every => true,
            Language::Wgsl | Language::VulkanSpirv | Language::Glsl | Language::Amber | Language::Vkscript => true,
            Language::Cuda => self == Self::Cuda,
            Language::Ptx => matches!(self, Self::Ref | Self::Cuda),
            Language::Hip => self == Self::Hip,
            Language::Llvm => matches!(self, Self::Ref | Self::Hip),
            Language::Opencl => matches!(self, Self::Opencl | Self::Ocloc),
            Language::Spirv => matches!(self, Self::Ref | Self::Opencl | Self::Ocloc),
        }
    }

    /// Whether the option of that name means anything to this kind.
    fn takes(self, option: &str) -> bool {
        match self {
            Self::Ref => option == "subgroup",
            Self::Webgpu | Self::Every => false,
            Self::Vulkan => matches!(option, "unchecked" | "nozero" | "toolchain" | "subgroup"),
            Self::Metal | Self::Dx12 => matches!(option, "unchecked" | "nozero" | "toolchain"),
            Self::Cuda | Self::Hip | Self::Opencl | Self::Ocloc => !matches!(option, "unchecked" | "nozero"),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct TargetOptions {
    /// Turns off wgpu's bounds checks.
    pub unchecked: bool,
    /// Turns off wgpu's zeroing of workgroup memory.
    pub nozero: bool,
    pub emulated: bool,
    pub optimisation: Option<u8>,
    pub arch: Option<String>,
    pub toolchain: Option<String>,
    pub subgroup: Option<u32>,
    pub flags: Vec<String>,
}

impl TargetOptions {
    /// Each option as it is typed.
    pub fn words(&self) -> Vec<String> {
        let pair = |key: &str, value: &String| {
            let plain = !value.contains(|c: char| c.is_whitespace() || ",@".contains(c));
            if plain { format!("{key}={value}") } else { format!("{key}=\"{value}\"") }
        };
        let switches = [(self.emulated, "emu"), (self.unchecked, "unchecked"), (self.nozero, "nozero")];
        (self.optimisation.iter().map(|level| format!("O{level}")))
            .chain(switches.iter().filter(|(on, _)| *on).map(|(_, name)| name.to_string()))
            .chain(self.arch.iter().map(|arch| pair("arch", arch)))
            .chain(self.toolchain.iter().map(|toolchain| pair("toolchain", toolchain)))
            .chain(self.subgroup.iter().map(|size| format!("subgroup={size}")))
            .chain(self.flags.iter().map(|flag| pair("flag", flag)))
            .collect()
    }

    /// Sets one option and returns its name.
    fn set<'a>(&mut self, option: &'a str) -> Result<&'a str, String> {
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        let value = value.replace('"', "");
        match (name.to_ascii_lowercase().as_str(), value.is_empty()) {
            ("unchecked", true) => self.unchecked = true,
            ("nozero", true) => self.nozero = true,
            ("emu", true) => self.emulated = true,
            ("o0" | "o1" | "o2" | "o3", true) => self.optimisation = name[1..].parse().ok(),
            ("arch", false) => self.arch = Some(value),
            ("toolchain", false) => self.toolchain = Some(value),
            ("flag", false) => self.flags.push(value),
            ("subgroup", false) => {
                self.subgroup = Some(value.parse().map_err(|_| format!("`{value}` is not a subgroup size"))?);
            }
            _ if TargetKind::ALL.iter().any(|kind| option.split(':').next() == Some(kind.name()))
                || option.is_empty() =>
            {
                return Err(
                    "a comma starts an option; targets are separated by white space, or each has its own `--target`"
                        .into(),
                );
            }
            _ => return Err(format!("there is no option `{option}`")),
        }
        Ok(name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct TargetSpec {
    pub kind: TargetKind,
    /// An index, part of a device's or driver's name, or an architecture.
    pub device: Option<String>,
    pub options: TargetOptions,
    pub runner: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("target `{text}`: {cause}")]
pub struct TargetError {
    pub text: String,
    pub cause: String,
}

impl TargetSpec {
    pub fn new(kind: TargetKind, device: Option<&str>) -> Self {
        Self { kind, device: device.map(Into::into), options: TargetOptions::default(), runner: None }
    }

    /// `ref`
    pub fn reference() -> Self {
        Self::new(TargetKind::Ref, None)
    }

    /// `*@RUNNER`
    pub fn all_of(runner: &str) -> Self {
        Self::new(TargetKind::Every, None).on(Some(runner))
    }

    #[must_use]
    pub fn on(&self, runner: Option<&str>) -> Self {
        Self { runner: runner.map(Into::into), ..self.clone() }
    }

    pub fn is_on_every_runner(&self) -> bool {
        self.runner.as_deref() == Some("*")
    }

    /// Whether it stands for any number of targets.
    pub fn is_pattern(&self) -> bool {
        self.kind == TargetKind::Every || self.is_on_every_runner()
    }

    /// Reads targets that are separated by white space.
    pub fn parse_list(text: &str) -> Result<Vec<Self>, TargetError> {
        Self::split_list(text).map(str::parse).collect()
    }

    /// The words of such a list.
    pub fn split_list(text: &str) -> impl Iterator<Item = &str> {
        split_outside_quotes(text, char::is_whitespace).filter(|word| !word.is_empty())
    }

    fn parse(text: &str) -> Result<Self, String> {
        if !text.matches('"').count().is_multiple_of(2) {
            return Err("a quote is not closed".into());
        }
        if split_outside_quotes(text, char::is_whitespace).nth(1).is_some() {
            return Err(
                "it has white space in it; quote a device's name, and give each target its own `--target`".into()
            );
        }
        let mut halves = split_outside_quotes(text, |c| c == '@');
        let mut parts = split_outside_quotes(halves.next().unwrap_or_default(), |c| c == ',');
        let runner = halves.next().map(str::to_owned);
        if runner.as_deref() == Some("") || halves.next().is_some() {
            return Err("one runner's name must follow `@`".into());
        }
        let head = parts.next().unwrap_or_default();
        let (kind, device) = head.split_once(':').map_or((head, None), |(kind, device)| (kind, Some(device)));
        let kind = TargetKind::ALL
            .into_iter()
            .chain([TargetKind::Every])
            .find(|known| known.name().eq_ignore_ascii_case(kind))
            .ok_or_else(|| {
                let kinds = TargetKind::ALL.map(TargetKind::name).join(", ");
                let hint = if device.is_none() { ". A device follows its kind, as in `vulkan:lavapipe`" } else { "" };
                format!("there is no kind `{kind}`; the kinds are {kinds}{hint}")
            })?;
        match (kind, device) {
            (_, Some("")) => return Err("a device must follow `:`".into()),
            (TargetKind::Ref | TargetKind::Webgpu | TargetKind::Every, Some(_)) => {
                return Err(format!("`{}` takes no device", kind.name()));
            }
            _ => {}
        }
        let mut options = TargetOptions::default();
        for option in parts {
            let name = options.set(option)?;
            if !kind.takes(&name.to_ascii_lowercase()) {
                return Err(format!("the option `{name}` does not apply to `{}`", kind.name()));
            }
        }
        Ok(Self { kind, device: device.map(|device| device.replace('"', "")), options, runner })
    }
}

fn split_outside_quotes(text: &str, separates: impl Fn(char) -> bool) -> impl Iterator<Item = &str> {
    let mut quoted = false;
    text.split(move |c| {
        quoted ^= c == '"';
        !quoted && separates(c)
    })
}

impl FromStr for TargetSpec {
    type Err = TargetError;

    fn from_str(text: &str) -> Result<Self, TargetError> {
        Self::parse(text.trim()).map_err(|cause| TargetError { text: text.into(), cause })
    }
}

impl fmt::Display for TargetSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.kind.name())?;
        match &self.device {
            Some(device) if device.contains([' ', ',', '@']) => write!(f, ":\"{device}\"")?,
            Some(device) => write!(f, ":{device}")?,
            None => {}
        }
        self.options.words().iter().try_for_each(|word| write!(f, ",{word}"))?;
        self.runner.iter().try_for_each(|runner| write!(f, "@{runner}"))
    }
}

impl From<TargetSpec> for String {
    fn from(spec: TargetSpec) -> Self {
        spec.to_string()
    }
}

impl TryFrom<String> for TargetSpec {
    type Error = TargetError;

    fn try_from(text: String) -> Result<Self, TargetError> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_reads_back_from_its_own_text() {
        for text in [
            "ref",
            "vulkan:lavapipe,unchecked,nozero",
            "hip:gfx950,O0,emu@gpu1",
            "cuda,flag=\"-a, -b@\"",
            "vulkan:\"RTX 4090\"",
            "*@*",
            "cuda,O0@*",
        ] {
            assert_eq!(text.parse::<TargetSpec>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn a_list_is_split_at_white_space_outside_quotes() {
        let targets = TargetSpec::parse_list(" REF\tcuda,flag=\"a b\" ").unwrap();
        assert_eq!(targets[0].kind, TargetKind::Ref);
        assert_eq!(targets[1].options.flags, ["a b"]);
    }

    #[test]
    fn a_bad_target_names_its_cause() {
        for (text, cause) in [
            ("vulcan", "no kind `vulcan`"),
            ("lavapipe", "as in `vulkan:lavapipe`"),
            ("ref,vulkan:lavapipe", "separated by white space"),
            ("vulkan,O2", "does not apply"),
            ("vulkan,fast", "no option `fast`"),
            ("vulkan:", "device must follow"),
            ("ref:0", "takes no device"),
            ("cuda,flag=\"x", "not closed"),
            ("cuda@", "runner's name"),
            ("*:0@gpu1", "takes no device"),
            ("*,O2@gpu1", "does not apply"),
        ] {
            let error = text.parse::<TargetSpec>().unwrap_err();
            assert!(error.cause.contains(cause), "{text}: {error}");
        }
    }
}

//! Which device a target's name means, and the plainest name for each device.

use super::{Found, Unresolved};
use crate::backends::search::version_numbers;
use crate::backends::{Backend, Class};
use kerf_model::{TargetKind, TargetSpec};

pub struct Names<'a> {
    pub backend: &'static dyn Backend,
    /// GPUs first; then the default toolchain, and the newest version of a driver.
    pub devices: &'a [Found],
}

impl<'a> Names<'a> {
    pub fn resolve(&self, target: &TargetSpec) -> Result<&'a Found, Unresolved> {
        let fitting = self.fitting(target);
        match the_one(&fitting) {
            Some(found) => Ok(found),
            None if fitting.is_empty() => Err(Unresolved::Unavailable(self.why_none(target))),
            None => Err(Unresolved::Ambiguous(format!("`{target}` fits several devices: {}", self.list(fitting)))),
        }
    }

    fn means_compiler(&self, target: &TargetSpec) -> bool {
        self.backend.is_architecture(&target.device.as_deref().unwrap_or_default().to_lowercase())
    }

    fn fitting(&self, target: &TargetSpec) -> Vec<&'a Found> {
        let of_class =
            self.devices.iter().filter(|found| (found.device.class == Class::Compiler) == self.means_compiler(target));
        let toolchain = target.options.toolchain.as_ref();
        let is_a_name = toolchain.is_some() && self.devices.iter().any(|found| found.driver.name.as_ref() == toolchain);
        let has_toolchain = |found: &&Found| match toolchain {
            None => true,
            Some(_) if is_a_name => found.driver.name.as_ref() == toolchain,
            Some(version) => {
                version.starts_with(|c: char| c.is_ascii_digit())
                    && version_numbers(&found.device.version).starts_with(&version_numbers(version))
            }
        };
        let mut candidates = of_class.filter(has_toolchain);
        let Some(wanted) = target.device.as_deref().map(str::to_lowercase).filter(|_| !self.means_compiler(target))
        else {
            return candidates.take(1).collect();
        };
        // A larger number is part of a name, as in `vulkan:4090`.
        if let Some(index) = wanted.parse().ok().filter(|&index: &usize| index < 100) {
            return candidates.nth(index).into_iter().collect();
        }
        // A driver's whole name wins: PoCL on an Intel processor is not `opencl:intel`.
        let is_driver = |found: &&Found| found.device.driver.eq_ignore_ascii_case(&wanted);
        if self.devices.iter().any(|found| is_driver(&found))
            || self.backend.advice().iter().any(|(name, _)| *name == Some(&wanted))
        {
            return candidates.filter(is_driver).collect();
        }
        candidates
            .filter(|found| {
                [&found.device.driver, &found.device.name].iter().any(|name| name.to_lowercase().contains(&wanted))
            })
            .collect()
    }

    fn why_none(&self, target: &TargetSpec) -> String {
        let mut any_toolchain = target.clone();
        any_toolchain.options.toolchain = None;
        let wanted = target.device.as_deref().unwrap_or_default().to_lowercase();
        let is_about = |name: Option<&str>| match name {
            Some(name) if self.backend.is_architecture(name) => self.means_compiler(target),
            Some(name) => name.contains(&wanted),
            None => {
                !self.means_compiler(target) && self.devices.iter().all(|found| found.device.class == Class::Compiler)
            }
        };
        match self.backend.advice().iter().find(|(name, _)| is_about(*name)) {
            Some((_, advice)) if self.fitting(&any_toolchain).is_empty() => (*advice).into(),
            _ if self.devices.is_empty() => format!("there is no {} device", target.kind.name()),
            _ => format!("nothing here fits; there is {}", self.list(self.devices)),
        }
    }

    pub fn name(&self, found: &Found) -> TargetSpec {
        let Found { driver, device } = found;
        let devices: Vec<Option<String>> = match (self.backend.kind(), device.class) {
            (TargetKind::Ref, _) => vec![None],
            (_, Class::Compiler) => vec![device.architecture.clone()],
            (TargetKind::Cuda | TargetKind::Hip, _) => vec![Some(device.ordinal.to_string())],
            _ => [device.driver.to_lowercase()]
                .into_iter()
                .chain((0..self.devices.len()).map(|index| index.to_string()))
                .map(Some)
                .collect(),
        };
        let toolchains = [None, Some(driver.name.clone().unwrap_or(device.version.clone()))];
        let mut names = devices.iter().flat_map(|device| {
            toolchains.iter().map(move |toolchain| {
                let mut name = TargetSpec::new(self.backend.kind(), device.as_deref());
                name.options.toolchain.clone_from(toolchain);
                name
            })
        });
        names
            .clone()
            .find(|name| the_one(&self.fitting(name)) == Some(found))
            .or(names.next_back())
            .expect("there are names to try")
    }

    fn list<'b>(&self, listed: impl IntoIterator<Item = &'b Found>) -> String {
        let describe = |found: &Found| format!("{} ({}, {})", self.name(found), found.device.tools, found.device.name);
        listed.into_iter().map(describe).collect::<Vec<_>>().join(", ")
    }
}

/// The first, if the others are the same device under other versions of its driver.
fn the_one<'a>(fitting: &[&'a Found]) -> Option<&'a Found> {
    let identity = |found: &'a Found| (found.device.ordinal, &found.device.driver);
    fitting.first().copied().filter(|first| fitting.iter().all(|found| identity(found) == identity(first)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backends::{self, Device, Driver};

    fn found(driver: &str, version: &str, ordinal: usize, name: &str) -> Found {
        let class = if name.is_empty() { Class::Compiler } else { Class::Gpu };
        let (driver, architecture) = (driver.to_owned(), Some("sm_80".into()));
        let device = Device {
            ordinal,
            class,
            name: name.into(),
            tools: driver.clone(),
            driver,
            version: version.into(),
            architecture,
            features: Vec::new(),
        };
        Found { driver: Driver::default(), device }
    }

    fn check(kind: TargetKind, devices: &[Found], plainest: &[&str], meanings: &[(&str, Result<usize, &str>)]) {
        let names = Names { backend: backends::find(kind).unwrap(), devices };
        assert_eq!(devices.iter().map(|found| names.name(found).to_string()).collect::<Vec<_>>(), plainest);
        for (target, meaning) in meanings {
            match (names.resolve(&target.parse().unwrap()), meaning) {
                (Ok(found), Ok(index)) => assert_eq!(found, &devices[*index], "{target}"),
                (Err(why), Err(part)) => assert!(format!("{why:?}").contains(part), "{target}: {why:?}"),
                (resolved, _) => panic!("{target}: {resolved:?}"),
            }
        }
    }

    #[test]
    fn a_name_picks_one_device_and_the_newest_driver() {
        let devices = [
            found("NVIDIA", "580.1", 0, "RTX 4090"),
            found("NVIDIA", "580.1", 1, "RTX 3060"),
            found("lavapipe", "26.2.0", 0, "llvmpipe (LLVM 21)"),
            found("lavapipe", "22.3.6", 0, "llvmpipe (LLVM 15)"),
        ];
        let meanings = [
            ("vulkan", Ok(0)),
            ("vulkan:3060", Ok(1)),
            ("vulkan:LLVMpipe", Ok(2)),
            ("vulkan:lavapipe,toolchain=22.3", Ok(3)),
            ("vulkan:lavapipe,toolchain=2", Err("nothing here fits")),
            ("vulkan:4", Err("nothing here fits")),
            ("vulkan:swiftshader", Err("install Chromium")),
            (
                "vulkan:rtx",
                Err("Ambiguous(\"`vulkan:rtx` fits several devices: vulkan:0 (NVIDIA, RTX 4090), vulkan:1 ("),
            ),
        ];
        check(
            TargetKind::Vulkan,
            &devices,
            &["vulkan:0", "vulkan:1", "vulkan:lavapipe", "vulkan:lavapipe,toolchain=22.3.6"],
            &meanings,
        );
    }

    #[test]
    fn an_architecture_means_a_compiler_even_beside_that_gpu() {
        let mut devices = [
            found("NVIDIA", "12.9", 0, "A100"),
            found("NVIDIA", "12.1", 0, "A100"),
            found("NVIDIA", "12.9", 0, ""),
            found("NVIDIA", "12.1", 0, ""),
        ];
        devices[3].driver.name = Some("old".into());
        let meanings = [
            ("cuda", Ok(0)),
            ("cuda:a100", Ok(0)),
            ("cuda:SM_90", Ok(2)),
            ("cuda:sm_80,toolchain=12.1", Ok(3)),
            ("cuda:sm_80,toolchain=new", Err("toolchain=old")),
        ];
        check(
            TargetKind::Cuda,
            &devices,
            &["cuda:0", "cuda:0,toolchain=12.1", "cuda:sm_80", "cuda:sm_80,toolchain=old"],
            &meanings,
        );
        check(TargetKind::Cuda, &devices[2..3], &["cuda:sm_80"], &[("cuda", Err("needs an NVIDIA GPU"))]);
    }

    #[test]
    fn a_processors_name_does_not_stand_for_a_runtime() {
        check(
            TargetKind::Opencl,
            &[found("PoCL", "7.1", 0, "Intel Xeon")],
            &["opencl:pocl"],
            &[("opencl:intel", Err("install Intel's"))],
        );
    }
}

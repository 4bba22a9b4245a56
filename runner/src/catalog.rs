//! The devices of this machine, and which of them a target's name means.

use crate::backends::{self, Backend, Device, Driver};
use crate::worker::{Order, Work, Worker};
use futures::future::join_all;
use kerf_model::{Language, Route, TargetInfo, TargetKind, TargetSpec};
use std::cmp::Reverse;
use std::collections::HashMap;
use tokio::sync::OnceCell;

/// A device as one driver offers it.
#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    pub driver: Driver,
    /// Its place in the driver's own list.
    pub index: usize,
    pub device: Device,
}

#[derive(Debug, PartialEq)]
pub enum Unresolved {
    /// The target is not here; the message says what would help.
    Unavailable(String),
    /// The name is the user's mistake.
    Ambiguous(String),
}

/// Asks each kind's drivers once, when that kind is first needed.
pub struct Catalog {
    kinds: HashMap<TargetKind, OnceCell<Vec<Found>>>,
}

impl Catalog {
    pub fn new() -> Self {
        Self { kinds: backends::ALL.iter().map(|backend| (backend.kind(), OnceCell::new())).collect() }
    }

    async fn devices(&self, backend: &dyn Backend) -> &[Found] {
        self.kinds[&backend.kind()].get_or_init(|| discover(backend)).await
    }

    pub async fn resolve(&self, target: &TargetSpec) -> Result<&Found, Unresolved> {
        let backend = match (backends::find(target.kind), &target.runner) {
            (_, Some(runner)) => {
                Err(format!("there is no runner `{runner}`; this version of kerf uses this machine alone"))
            }
            (None, _) => Err(why_absent(target.kind).into()),
            (Some(backend), None) => Ok(backend),
        };
        let backend = backend.map_err(Unresolved::Unavailable)?;
        let devices = self.devices(backend).await;
        choose(devices, target)?.ok_or_else(|| {
            let wanted = target.device.as_deref().unwrap_or_default().to_lowercase();
            let advice = backend.advice().into_iter().find(|(name, _)| name.is_none_or(|name| name.contains(&wanted)));
            Unresolved::Unavailable(match advice.filter(|_| target.options.toolchain.is_none()) {
                Some((_, advice)) => advice.into(),
                None if devices.is_empty() => format!("there is no {} device", target.kind.name()),
                None => format!("no device fits; there is {}", list(target.kind, devices, devices.iter())),
            })
        })
    }

    /// Every target that is here, then those that are not.
    pub async fn list(&self) -> Vec<TargetInfo> {
        let (mut here, mut absent) = (Vec::new(), Vec::new());
        let mut lack = |id, detail: &str| {
            absent.push(TargetInfo { id, available: false, detail: detail.into(), features: Vec::new() })
        };
        for (backend, devices) in
            backends::ALL.iter().zip(join_all(backends::ALL.map(|backend| self.devices(backend))).await)
        {
            here.extend(devices.iter().map(|found| TargetInfo {
                id: name(backend.kind(), devices, found),
                available: true,
                detail: format!("{}, {}", found.device.tool(), found.device.name),
                features: found.device.features.clone(),
            }));
            for (device, advice) in backend.advice() {
                let id = TargetSpec::new(backend.kind(), device);
                if choose(devices, &id) == Ok(None) {
                    lack(id, advice);
                }
            }
        }
        for kind in TargetKind::ALL.into_iter().filter(|&kind| backends::find(kind).is_none()) {
            lack(TargetSpec::new(kind, None), why_absent(kind));
        }
        here.extend(absent);
        here
    }
}

fn why_absent(kind: TargetKind) -> &'static str {
    match kind {
        TargetKind::Webgpu => "it is the browser's, so it runs in the page: `kerf serve`",
        _ => "this version of kerf has no back end for it",
    }
}

/// A driver that fails or dies while it lists its devices has none, and harms no other.
async fn discover(backend: &dyn Backend) -> Vec<Found> {
    let probe = async |driver: Driver| {
        let order = Order::Devices(backend.kind());
        let Ok(Work::Devices(devices)) =
            Worker::start(&driver).ok()?.ask(&order, Route::new(Language::Wgsl), 0.0).await
        else {
            return None;
        };
        Some(devices.into_iter().enumerate().map(move |(index, device)| Found {
            driver: driver.clone(),
            index,
            device,
        }))
    };
    let mut found: Vec<Found> = Vec::new();
    for next in join_all(backend.drivers().into_iter().map(probe)).await.into_iter().flatten().flatten() {
        // Two manifests may name one library.
        if !found.iter().any(|known| (known.index, &known.device) == (next.index, &next.device)) {
            found.push(next);
        }
    }
    found.sort_by_key(|found| {
        (!found.device.is_gpu, found.device.driver.to_lowercase(), Reverse(version_numbers(&found.device.version)))
    });
    found
}

fn version_numbers(version: &str) -> Vec<u64> {
    version.split(|c: char| !c.is_ascii_digit()).filter_map(|number| number.parse().ok()).collect()
}

/// `devices` has GPUs first, and the newest version of a driver first.
fn choose<'a>(devices: &'a [Found], target: &TargetSpec) -> Result<Option<&'a Found>, Unresolved> {
    let has_version = |found: &&Found| {
        let wanted = target.options.toolchain.as_deref().map(version_numbers);
        wanted.is_none_or(|wanted| !wanted.is_empty() && version_numbers(&found.device.version).starts_with(&wanted))
    };
    let Some(wanted) = target.device.as_deref().map(str::to_lowercase) else {
        return Ok(devices.iter().find(has_version));
    };
    // A larger number is part of a name, as in `vulkan:4090`.
    if let Some(index) = wanted.parse().ok().filter(|&index: &usize| index < 100) {
        return Ok(devices.get(index).filter(has_version));
    }
    let is_named = |found: &&Found| {
        [&found.device.driver, &found.device.name].iter().any(|name| name.to_lowercase().contains(&wanted))
    };
    let fitting = devices.iter().filter(is_named).filter(has_version);
    let Some(newest) = fitting.clone().next() else { return Ok(None) };
    if fitting.clone().all(|found| (found.index, &found.device.driver) == (newest.index, &newest.device.driver)) {
        return Ok(Some(newest));
    }
    Err(Unresolved::Ambiguous(format!("`{target}` fits several devices: {}", list(target.kind, devices, fitting))))
}

/// The plainest name that means this device.
fn name(kind: TargetKind, devices: &[Found], found: &Found) -> TargetSpec {
    if kind == TargetKind::Ref {
        return TargetSpec::new(kind, None);
    }
    let by_driver = TargetSpec::new(kind, Some(&found.device.driver.to_lowercase()));
    let mut by_version = by_driver.clone();
    by_version.options.toolchain = Some(found.device.version.clone());
    let fitting = [by_driver, by_version].into_iter().find(|name| choose(devices, name) == Ok(Some(found)));
    fitting.unwrap_or_else(|| {
        let index = devices.iter().position(|known| known == found).unwrap_or_default();
        TargetSpec::new(kind, Some(&index.to_string()))
    })
}

fn list<'a>(kind: TargetKind, devices: &[Found], listed: impl Iterator<Item = &'a Found>) -> String {
    listed.map(|found| format!("{} ({})", name(kind, devices, found), found.device.name)).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn devices() -> Vec<Found> {
        let found = |driver: &str, version: &str, index, name: &str| Found {
            driver: Driver::default(),
            index,
            device: Device {
                name: name.into(),
                driver: driver.into(),
                version: version.into(),
                is_gpu: true,
                features: Vec::new(),
            },
        };
        vec![
            found("NVIDIA", "580.1", 0, "GeForce RTX 4090"),
            found("NVIDIA", "580.1", 1, "GeForce RTX 3060"),
            found("lavapipe", "26.2.0", 0, "llvmpipe (LLVM 21)"),
            found("lavapipe", "22.3.6", 0, "llvmpipe (LLVM 15)"),
        ]
    }

    #[test]
    fn a_name_picks_one_device_and_the_newest_driver() {
        let devices = devices();
        for (target, index) in [
            ("vulkan", Some(0)),
            ("vulkan:1", Some(1)),
            ("vulkan:3060", Some(1)),
            ("vulkan:LLVMpipe", Some(2)),
            ("vulkan:lavapipe,toolchain=22.3", Some(3)),
            ("vulkan:lavapipe,toolchain=2", None),
            ("vulkan:radv", None),
            ("vulkan:4", None),
        ] {
            assert_eq!(choose(&devices, &target.parse().unwrap()), Ok(index.map(|index| &devices[index])), "{target}");
        }
    }

    #[test]
    fn a_name_that_fits_different_devices_lists_them() {
        let message = "`vulkan:rtx` fits several devices: vulkan:0 (GeForce RTX 4090), vulkan:1 (GeForce RTX 3060)";
        assert_eq!(choose(&devices(), &"vulkan:rtx".parse().unwrap()), Err(Unresolved::Ambiguous(message.into())));
    }

    #[test]
    fn each_device_gets_a_name_that_means_it() {
        let devices = devices();
        let names: Vec<String> =
            devices.iter().map(|found| name(TargetKind::Vulkan, &devices, found).to_string()).collect();
        assert_eq!(names, ["vulkan:0", "vulkan:1", "vulkan:lavapipe", "vulkan:lavapipe,toolchain=22.3.6"]);
    }
}

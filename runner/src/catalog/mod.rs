//! The devices and compilers of this machine.

mod find;
mod names;
mod simulators;
mod toolchains;

use crate::backends::{self, Backend, Class, Device, Driver, lli, search};
use crate::config::Config;
use crate::trust::USUAL_MEMORY_GIB;
use crate::worker::{Launcher, Order, Sandbox, Work};
use anyhow::{Result, ensure};
use futures::future::join_all;
use kerf_model::{Language, Route, TargetInfo, TargetKind, TargetSpec};
use names::Names;
use simulators::Simulator;
use std::cmp::Reverse;
use std::collections::HashMap;
use tokio::sync::OnceCell;

/// A device as one driver offers it.
#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    pub driver: Driver,
    pub device: Device,
}

impl Found {
    pub fn detail(&self) -> String {
        let Device { tools, name, .. } = &self.device;
        if tools.is_empty() { name.clone() } else { format!("{tools}, {name}") }
    }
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
    launcher: Launcher,
    simulators: Vec<Simulator>,
    lli: OnceCell<Result<(Found, Launcher), String>>,
    configured: Vec<(TargetKind, Driver)>,
    kinds: HashMap<TargetKind, OnceCell<Vec<Found>>>,
}

impl Catalog {
    pub fn load(launcher: Launcher) -> Result<Self> {
        let (config, mut configured) = (Config::load()?, Vec::new());
        for toolchain in config.toolchains {
            let drivers =
                backends::find(toolchain.kind).map(|backend| backend.drivers_in(&toolchain.path)).unwrap_or_default();
            let (name, kind) = (&toolchain.name, toolchain.kind.name());
            ensure!(
                !drivers.is_empty(),
                "kerf.toml: toolchain `{name}`: there is no {kind} toolchain in {}",
                toolchain.path.display()
            );
            for driver in drivers {
                let named = Driver {
                    name: Some(name.clone()),
                    is_default: toolchain.default,
                    library: toolchain.driver.clone(),
                    ..driver
                };
                configured.push((
                    toolchain.kind,
                    toolchain.environment.iter().fold(named, |driver, (name, value)| driver.with(name, value)),
                ));
            }
        }
        Ok(Self {
            launcher,
            simulators: config.targets.into_iter().map(Simulator::new).collect(),
            lli: OnceCell::new(),
            configured,
            kinds: backends::ALL.iter().map(|backend| (backend.kind(), OnceCell::new())).collect(),
        })
    }

    async fn names(&self, backend: &'static dyn Backend) -> Names<'_> {
        Names { backend, devices: self.kinds[&backend.kind()].get_or_init(|| self.discover(backend)).await }
    }

    pub async fn resolve(&self, target: &TargetSpec) -> Result<&Found, Unresolved> {
        let backend = match (backends::find(target.kind), &target.runner) {
            (_, Some(runner)) => Err(format!("it is on the runner `{runner}`")),
            (None, _) if target.is_pattern() => Err("no device takes this kernel".into()),
            (None, _) => Err(ONLY_IN_PAGE.into()),
            (Some(backend), None) => Ok(backend),
        };
        let names = self.names(backend.map_err(Unresolved::Unavailable)?).await;
        match self.simulators.iter().find(|simulator| simulator.answers_to(target)) {
            Some(simulator) => simulator.resolve(target, names, &self.launcher).await,
            None => names.resolve(target),
        }
    }

    /// What runs a job of that language on the target, and what starts its workers.
    pub async fn place(&self, target: &TargetSpec, language: Language) -> Result<(&Found, &Launcher), Unresolved> {
        if target.kind != TargetKind::Ref || language.is_interpreted() || target.runner.is_some() {
            return Ok((self.resolve(target).await?, &self.launcher));
        }
        let confine = async || {
            let found = Found { driver: lli::driver()?, device: Device::default() };
            let sandbox = match &self.launcher.sandbox {
                Some(sandbox) => sandbox.clone(),
                None => Sandbox::find(USUAL_MEMORY_GIB << 30).await.map_err(|why| {
                    format!("ref runs LLVM IR as native code, and only where it can confine that, but {why}")
                })?,
            };
            Ok((found, Launcher { sandbox: Some(sandbox) }))
        };
        let place = self.lli.get_or_init(confine).await.as_ref();
        place.map(|(found, launcher)| (found, launcher)).map_err(|why| Unresolved::Unavailable(why.clone()))
    }

    /// [`Self::list`] with the emulators and simulators, for people to choose from.
    pub async fn list_all(&self) -> Vec<TargetInfo> {
        let mut all = self.list().await;
        let has_emulator = |it: &&TargetInfo| {
            it.compile_only
                && it.id.options.toolchain.is_none()
                && matches!(it.id.kind, TargetKind::Cuda | TargetKind::Hip)
        };
        let emulated = |compiler: &TargetInfo| {
            let (mut id, tools) = (compiler.id.clone(), compiler.detail.split(',').next().unwrap_or_default());
            id.options.emulated = true;
            let code = if id.kind == TargetKind::Cuda { "its PTX" } else { "its code for gfx90a, gfx942 or gfx950" };
            TargetInfo::new(id, Ok(format!("{tools}, {code} emulated on the CPU")))
        };
        let mut more: Vec<TargetInfo> = all.iter().filter(has_emulator).map(emulated).collect();
        for id in self.simulators.iter().map(Simulator::id) {
            let detail = match self.resolve(&id).await {
                Ok(found) => Ok(found.detail()),
                Err(Unresolved::Unavailable(why) | Unresolved::Ambiguous(why)) => Err(why),
            };
            more.push(TargetInfo::new(id, detail));
        }
        all.extend(more.into_iter().map(|target| TargetInfo { only_if_named: true, ..target }));
        all.sort_by_key(|target| !target.available);
        if let Some(reference) = all.iter_mut().find(|target| target.id.kind == TargetKind::Ref) {
            reference.detail += &match self.place(&reference.id, Language::Llvm).await {
                Err(Unresolved::Unavailable(why)) => format!(" ({why})"),
                _ => ", and lli for LLVM IR".into(),
            };
        }
        all
    }

    /// The devices and compilers that are here, then those that are not.
    pub async fn list(&self) -> Vec<TargetInfo> {
        let (mut here, mut absent) = (Vec::new(), Vec::new());
        for names in join_all(backends::ALL.map(|backend| self.names(backend))).await {
            here.extend(names.devices.iter().map(|found @ Found { device, .. }| TargetInfo {
                features: device.features.clone(),
                compile_only: device.class == Class::Compiler,
                ..TargetInfo::new(names.name(found), Ok(format!("{}, {}", device.tools, device.name)))
            }));
            for &(device, advice) in names.backend.advice() {
                let id = TargetSpec::new(names.backend.kind(), device);
                if matches!(names.resolve(&id), Err(Unresolved::Unavailable(_))) {
                    absent.push(TargetInfo::new(id, Err(advice.into())));
                }
            }
        }
        absent.push(TargetInfo::new(TargetSpec::new(TargetKind::Webgpu, None), Err(ONLY_IN_PAGE.into())));
        here.extend(absent);
        here
    }

    /// Those of `kerf.toml` come first, so that a toolchain that is also found keeps its name.
    fn drivers(&self, backend: &dyn Backend) -> Vec<Driver> {
        let configured =
            self.configured.iter().filter(|(kind, _)| *kind == backend.kind()).map(|(_, driver)| driver.clone());
        let mut drivers: Vec<Driver> =
            configured.chain(search::roots().iter().flat_map(|root| backend.drivers_in(root))).collect();
        drivers.extend(backend.system_drivers(&drivers));
        let mut distinct: Vec<Driver> = Vec::new();
        for driver in drivers {
            if driver.needs.is_empty()
                || driver.name.is_some()
                || distinct.iter().all(|known| known.needs != driver.needs)
            {
                distinct.push(driver);
            }
        }
        distinct
    }

    /// A driver that fails or dies while it lists its devices has none, and harms no other.
    async fn discover(&self, backend: &dyn Backend) -> Vec<Found> {
        let probe = async |driver: Driver| {
            let order = Order::Devices { kind: backend.kind(), driver: driver.clone() };
            let Work::Devices(devices) =
                self.launcher.start(&driver).ok()?.ask(&order, Route::new(Language::Wgsl), 0.0).await
            else {
                return None;
            };
            Some(devices.into_iter().map(move |device| Found { driver: driver.clone(), device }))
        };
        let mut found: Vec<Found> = Vec::new();
        for next in join_all(self.drivers(backend).into_iter().map(probe)).await.into_iter().flatten().flatten() {
            // Two ways may lead to one library.
            if next.driver.name.is_some() || found.iter().all(|known| known.device != next.device) {
                found.push(next);
            }
        }
        found.sort_by_key(|Found { driver, device }| {
            (
                device.class,
                !driver.is_default,
                device.driver.to_lowercase(),
                Reverse(search::version_numbers(&device.version)),
            )
        });
        found
    }
}

const ONLY_IN_PAGE: &str = "it is the browser's, so it runs in the page: `kerf serve`";

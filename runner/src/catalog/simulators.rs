//! The targets of `kerf.toml`. Each is started only when it is named or listed, since it may be slow or broken.

use super::names::Names;
use super::{Found, Unresolved};
use crate::backends::vendor::simulator::VIRTUAL;
use crate::backends::{Class, Device, Driver};
use crate::config::Target;
use crate::worker::{Launcher, Order, Work};
use kerf_model::{Language, Route, TargetKind, TargetSpec};
use tokio::sync::OnceCell;

pub struct Simulator {
    defined: Target,
    /// Its device behind each of the kind's compilers in turn, and then behind none.
    found: OnceCell<Result<Vec<Found>, String>>,
}

impl Simulator {
    pub fn new(defined: Target) -> Self {
        Self { defined, found: OnceCell::new() }
    }

    pub fn id(&self) -> TargetSpec {
        TargetSpec::new(self.defined.kind, Some(&self.defined.name))
    }

    pub fn answers_to(&self, target: &TargetSpec) -> bool {
        target.kind == self.defined.kind
            && target.device.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(&self.defined.name))
    }

    pub async fn resolve(
        &self,
        target: &TargetSpec,
        names: Names<'_>,
        launcher: &Launcher,
    ) -> Result<&Found, Unresolved> {
        let found = self.found.get_or_init(|| self.discover(names.devices, launcher)).await;
        let found = found.as_ref().map_err(|why| Unresolved::Unavailable(why.clone()))?;
        let mut compiler = TargetSpec::new(target.kind, Some(self.usual_architecture()));
        compiler.options.toolchain = target.options.toolchain.clone().or(self.defined.toolchain.clone());
        let place = match names.resolve(&compiler) {
            Ok(compiler) => names.devices.iter().position(|known| known == compiler),
            Err(error) if compiler.options.toolchain.is_some() => return Err(error),
            Err(_) => None,
        };
        Ok(&found[place.unwrap_or(names.devices.len())])
    }

    fn usual_architecture(&self) -> &'static str {
        if self.defined.kind == TargetKind::Cuda { "sm_80" } else { "gfx942" }
    }

    fn behind(&self, toolchain: &Driver) -> Driver {
        let Target { driver, environment, reads, .. } = &self.defined;
        let needs = [&toolchain.needs[..], reads].concat();
        let own = Driver { library: Some(driver.clone()), needs, ..toolchain.clone() };
        environment.iter().fold(own, |driver, (name, value)| driver.with(name, value))
    }

    async fn discover(&self, compilers: &[Found], launcher: &Launcher) -> Result<Vec<Found>, String> {
        let Target { name, kind, driver: library, arch, cubin, .. } = &self.defined;
        let bare = Found { driver: Driver::default(), device: Device::default() };
        let driver = self.behind(&compilers.first().unwrap_or(&bare).driver);
        let failed = |why: String| format!("the simulator `{name}` does not start: {why}");
        let mut worker = launcher.start(&driver).map_err(|error| failed(error.to_string()))?;
        let told = match worker.ask(&Order::Simulator { kind: *kind, driver }, Route::new(Language::Wgsl), 0.0).await {
            Work::Architecture(told) => told.map_err(failed)?,
            Work::Outcome(outcome) => return Err(failed(outcome.message.unwrap_or_default())),
            _ => return Err(failed("its worker gave no answer".into())),
        };
        let architecture = arch.clone().or(told).unwrap_or(self.usual_architecture().into());
        let architecture = if *cubin { architecture } else { architecture.replace("sm_", VIRTUAL) };
        let file = library.file_name().unwrap_or_default().display();
        let with = |Found { driver, device }: &Found| Found {
            driver: self.behind(driver),
            device: Device {
                class: Class::Simulator,
                name: format!("simulator {name} ({file})"),
                architecture: Some(architecture.clone()),
                ..device.clone()
            },
        };
        Ok(compilers.iter().chain([&bare]).map(with).collect())
    }
}

//! One device under each of its toolchains, which is what `toolchain=*` lists.

use super::{Catalog, Found};
use crate::backends::{self, Class, search::version_numbers};
use kerf_model::{TargetInfo, TargetSpec};

impl Catalog {
    /// The oldest first, and builds of one version in the order of `kerf.toml`. `usual` is what the target is under
    /// its default toolchain.
    pub(super) async fn toolchains(&self, target: &TargetSpec, usual: &Found) -> Vec<TargetInfo> {
        let Some(backend) = backends::find(target.kind) else { return Vec::new() };
        let mut here: Vec<(TargetSpec, &Found)> = Vec::new();
        for Found { driver, device } in self.names(backend).await.devices {
            let mut id = target.clone();
            id.options.toolchain = Some(driver.name.clone().unwrap_or(device.version.clone()));
            if let Ok(found) = self.resolve(&id).await
                && found.driver.name == driver.name
                && is_same_device(found, usual)
                && here.iter().all(|(_, known)| *known != found)
            {
                here.push((id, found));
            }
        }
        here.sort_by_key(|(_, Found { driver, device })| {
            (version_numbers(&device.version), self.configured.iter().position(|(_, it)| it.name == driver.name))
        });
        here.into_iter().map(|(id, found)| found.row(id)).collect()
    }
}

/// A compiler's `driver` only says what it comes with.
fn is_same_device(Found { device: a, .. }: &Found, Found { device: b, .. }: &Found) -> bool {
    matches!(a.class, Class::Compiler | Class::Simulator) || (a.ordinal, &a.driver) == (b.ordinal, &b.driver)
}

//! What a name stands for on this machine, for a client that cannot see its devices.

use super::{Catalog, Found, Unresolved};
use crate::backends::{self, Class};
use kerf_bisect::EVERY_TOOLCHAIN;
use kerf_model::{TargetInfo, TargetKind, TargetOptions, TargetSpec};

impl Catalog {
    /// Two names of one device with the same options get the same `id`. The error is a name that fits several.
    pub async fn find(&self, target: &TargetSpec) -> Result<Vec<TargetInfo>, String> {
        if target.kind == TargetKind::Every {
            return Ok(self.list_all().await);
        }
        let mut usual = target.clone();
        let means_every = usual.options.toolchain.take_if(|name| name == EVERY_TOOLCHAIN).is_some();
        let found = match self.resolve(&usual).await {
            Ok(found) if means_every => return Ok(self.toolchains(target, found).await),
            Ok(found) => found,
            Err(Unresolved::Unavailable(why)) => return Ok(vec![TargetInfo::new(target.clone(), Err(why))]),
            Err(Unresolved::Ambiguous(message)) => return Err(message),
        };
        let mut id = target.clone();
        id.device = id.device.map(|name| name.to_lowercase());
        if let Some(backend) = backends::find(target.kind).filter(|_| found.device.class != Class::Simulator) {
            let plainest = self.names(backend).await.name(found);
            id.options = TargetOptions { toolchain: plainest.options.toolchain, ..id.options };
            // A compiler is listed under just one of its architectures.
            if found.device.class != Class::Compiler {
                id.device = plainest.device;
            }
        }
        Ok(vec![found.row(id)])
    }
}

impl Found {
    pub(super) fn row(&self, id: TargetSpec) -> TargetInfo {
        TargetInfo {
            features: self.device.features.clone(),
            compile_only: self.device.class == Class::Compiler && !id.options.emulated,
            ..TargetInfo::new(id, Ok(self.detail()))
        }
    }
}

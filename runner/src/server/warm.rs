//! Bounds the idle workers of all clients together.

use crate::pool::Pool;
use std::sync::{Arc, Mutex, MutexGuard, Weak};

/// The clients' pools, the one that was used last first.
#[derive(Default)]
pub struct Warm(Mutex<Vec<Weak<Pool>>>);

impl Warm {
    /// Takes from whoever has most, so that a client which tries many options cools nobody else.
    pub fn trim_after_use(&self, used: &Arc<Pool>, most: usize) {
        let (mut pools, used) = (self.pools(), Arc::downgrade(used));
        pools.retain(|pool| pool.strong_count() > 0 && !pool.ptr_eq(&used));
        pools.insert(0, used);
        let pools: Vec<_> = pools.iter().filter_map(Weak::upgrade).collect();
        for _ in most..pools.iter().map(|pool| pool.idle_workers()).sum() {
            pools.iter().max_by_key(|pool| pool.idle_workers()).inspect(|pool| pool.end_idlest_worker());
        }
    }

    pub fn count(&self) -> usize {
        self.pools().iter().filter_map(Weak::upgrade).map(|pool| pool.idle_workers()).sum()
    }

    fn pools(&self) -> MutexGuard<'_, Vec<Weak<Pool>>> {
        self.0.lock().expect("nothing panics with the pools locked")
    }
}

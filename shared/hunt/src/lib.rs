//! Runs random kernels on targets, and reduces and groups what they find.
//!
//! It does no I/O: a [`Host`] runs the jobs and is shown the [`State`] whenever that has changed. To stop, drop
//! the future. Any state that the host was shown can be resumed, and no kernel is then lost or counted twice.
//!
//! ```text
//! seed --generate--> kernel --examine--> finding --triage--> a known group's, or --reduce--> likeness --> group
//! ```

mod clock;
mod filing;
mod grounds;
mod group;
mod likeness;
mod reducing;
mod state;
mod triage;

pub use clock::Times;
pub use grounds::probe;
pub use group::Group;
pub use kerf_generate::Feature;
pub use likeness::Likeness;
pub use state::State;

use futures::future::{select, try_join_all};
use grounds::Ground;
use kerf_model::Language;
use kerf_reduce::{Input, Tools};
use kerf_verdict::Bench;
use std::cell::{Ref, RefCell};
use std::pin::pin;

/// What there are generators for.
pub const LANGUAGES: [Language; 2] = [Language::Wgsl, Language::Llvm];

pub trait Host: Bench {
    fn tools(&self) -> &impl Tools;

    fn show(&self, state: &State);

    /// Whether a new group must not get this name, though no group has it.
    fn is_taken(&self, _name: &str) -> bool {
        false
    }

    /// A new group that is not muted. The state has it already.
    fn found(&self, _group: &Group) -> impl Future<Output = ()> {
        async {}
    }

    /// Another case that was put into a group and may yet be another bug, and the number of its kernel.
    fn found_again(&self, _group: &Group, _kernel: u64, _case: &str) {}
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// No kernel is begun after so many. Reductions under way get a quarter more, but at most a minute.
    pub seconds: Option<f64>,
    /// For the whole hunt, with those before it was resumed.
    pub kernels: Option<u64>,
    /// How many kernels are under way at once.
    pub jobs: usize,
    /// How long to wait for a target that is lost.
    pub wait_seconds: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { seconds: None, kernels: None, jobs: 1, wait_seconds: kerf_reduce::USUAL_WAIT_SECONDS }
    }
}

pub struct Hunt<'a, H> {
    host: &'a H,
    limits: Limits,
    grounds: Vec<Ground>,
    state: RefCell<State>,
    /// What the host's clock said, or would have said, when the state's was 0.
    origin: f64,
    /// Why a kernel is waiting for a target.
    loss: RefCell<Option<String>>,
}

impl<'a, H: Host> Hunt<'a, H> {
    /// Asks the targets what they can take. The error is why there is nothing to hunt on.
    pub async fn new(state: State, limits: Limits, host: &'a H) -> Result<Self, String> {
        let origin = host.tools().seconds() - state.seconds;
        let grounds = grounds::survey(&state, host).await?;
        Ok(Self { host, limits, grounds, state: state.into(), origin, loss: RefCell::default() })
    }

    pub fn state(&self) -> Ref<'_, State> {
        self.state.borrow()
    }

    /// Mutes the bug that a case shows on the hunt's targets. The error is why it shows none.
    ///
    /// The hunt that found the case knows best which `constructs` it needs.
    pub async fn mute(&self, name: &str, input: Input, constructs: Option<Vec<String>>) -> Result<(), String> {
        let mut group = self.identify(input).await?;
        group.likeness.constructs = constructs.unwrap_or(group.likeness.constructs);
        (group.name, group.is_muted) = (name.into(), true);
        self.change(|state| match state.group_like(&group.likeness) {
            Some(known) => state.groups[known].is_muted = true,
            None => drop(state.add(group, |_| false)),
        });
        Ok(())
    }

    /// Ends at a limit. The error is that a target has stayed away.
    pub async fn run(&self) -> Result<(), String> {
        let end = self.limits.seconds.map(|seconds| self.host.tools().seconds() + seconds);
        let left_over: RefCell<Vec<u64>> = self.state().under_way.keys().rev().copied().collect::<Vec<_>>().into();
        let take = || {
            let is_late = end.is_some_and(|end| self.host.tools().seconds() >= end);
            (!is_late).then(|| left_over.borrow_mut().pop().or_else(|| self.begin_kernel())).flatten()
        };
        let job = async || {
            while let Some(kernel) = take() {
                self.timed_while_busy(|times| &mut times.comparing, self.try_kernel(kernel)).await?;
            }
            Ok::<(), String>(())
        };
        let work = async { try_join_all((0..self.limits.jobs.max(1)).map(|_| job())).await.map(drop) };
        let overtime = async {
            let Some(seconds) = self.limits.seconds else { return std::future::pending().await };
            self.host.tools().pause(seconds + (seconds / 4.0).min(60.0)).await;
            self.loss.take().map_or(Ok(()), Err)
        };
        let result = select(pin!(work), pin!(overtime)).await.factor_first().0;
        self.change(|_| ());
        result
    }

    fn begin_kernel(&self) -> Option<u64> {
        let state = &mut *self.state.borrow_mut();
        let kernel = Some(state.next).filter(|&next| self.limits.kernels.is_none_or(|most| next < most))?;
        state.under_way.insert(kernel, None);
        state.next += 1;
        Some(kernel)
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state.borrow_mut());
        self.state.borrow_mut().seconds = self.host.tools().seconds() - self.origin;
        self.host.show(&self.state());
        result
    }
}

//! Hunts on a target that is `ref` with planted faults.

use kerf_case::{Case, NoFiles};
use kerf_hunt::{Feature, Group, Host, Hunt, Limits, State};
use kerf_model::{Answer, Job, Language, Outcome, Route, Stage, Status, TargetSpec};
use kerf_reduce::{Input, Tools};
use kerf_verdict::{Bench, Verdict};
use pollster::block_on;
use std::cell::{Cell, RefCell};

const KERNELS: u64 = 150;

#[derive(Default)]
struct Planted {
    /// It takes the first function for the second.
    confusions: Vec<(&'static str, &'static str)>,
    dies_on: Option<&'static str>,
    /// The numbers of the runs whose answers are lost.
    lost: std::ops::Range<u64>,
    runs: Cell<u64>,
    clock: Cell<f64>,
    shown: RefCell<Vec<State>>,
    found: RefCell<Vec<String>>,
}

fn buggy() -> Planted {
    let confusions = vec![("reverseBits(", "countOneBits("), ("firstLeadingBit(", "firstTrailingBit(")];
    Planted { confusions, dies_on: Some("countTrailingZeros("), ..Planted::default() }
}

impl Bench for Planted {
    async fn run(&self, _: &TargetSpec, job: &Job, _: bool) -> Answer {
        let route = Route::new(job.language).through("planted 1", &[Stage::Compile, Stage::Run], None);
        if self.lost.contains(&self.runs.replace(self.runs.get() + 1)) {
            return Outcome::lost(job.language, "the line is dead").into();
        } else if self.dies_on.is_some_and(|word| job.source.contains(word)) {
            return Outcome::failed(route, Status::Crash, Stage::Compile, "panicked at fold.rs:7:1: oh").into();
        }
        let source = self.confusions.iter().fold(job.source.clone(), |text, (right, wrong)| text.replace(right, wrong));
        let mut outcome = Outcome { route, ..kerf_reference::run(&Job { source, ..job.clone() }, 1 << 26) };
        outcome.buffers.iter_mut().for_each(|buffer| buffer.certainty = None);
        outcome.into()
    }
}

impl Tools for Planted {
    fn seconds(&self) -> f64 {
        self.clock.get()
    }

    /// Only waiting takes time, and a reduction never waits for its limit.
    async fn pause(&self, seconds: f64) {
        self.clock.set(self.clock.get() + seconds);
    }
}

impl Host for Planted {
    fn tools(&self) -> &impl Tools {
        self
    }

    fn show(&self, state: &State) {
        self.shown.borrow_mut().push(state.clone());
    }

    async fn found(&self, group: &Group) {
        assert_eq!(self.shown.borrow().last().unwrap().groups.last(), Some(group));
        self.found.borrow_mut().push(group.name.clone());
    }
}

fn new_state() -> State {
    let mut state = State::new(5, vec!["vulkan".parse().unwrap()]);
    state.without = Feature::ALL.into_iter().filter(|it| *it != Feature::Branches).collect();
    state
}

fn limits() -> Limits {
    Limits { kernels: Some(KERNELS), wait_seconds: 5, ..Limits::default() }
}

fn hunt(state: State, host: &Planted) -> Result<State, String> {
    let hunt = block_on(Hunt::new(state, limits(), host))?;
    block_on(hunt.run()).map(|()| hunt.state().clone())
}

fn names(state: &State) -> Vec<&str> {
    let mut names: Vec<&str> = state.groups.iter().map(|group| group.name.as_str()).collect();
    names.sort();
    names
}

#[test]
fn a_correct_target_gives_no_finding() {
    let state = hunt(State::new(5, vec!["vulkan".parse().unwrap()]), &Planted::default()).unwrap();
    assert_eq!((state.count(Verdict::Agree), state.groups.len()), (KERNELS, 0), "{:?}", state.last_doubt);
}

#[test]
fn each_bug_gets_one_small_group_and_most_duplicates_cost_no_reduction() {
    let host = buggy();
    let state = hunt(new_state(), &host).unwrap();
    let expected =
        ["planted-crash-counttrailingzeros", "planted-mismatch-firstleadingbit", "planted-mismatch-reversebits"];
    assert_eq!((names(&state), host.found.borrow().len()), (expected.into(), 3));
    assert!(state.groups.iter().all(|group| group.tokens < 70 && group.hits > 5), "{:#?}", state.groups);
    let reduced = host.shown.take().iter().flat_map(|it| Vec::from_iter(it.unfinished().map(|it| it.0))).collect();
    let reduced: std::collections::HashSet<u64> = reduced;
    assert!(reduced.len() as u64 * 4 < state.groups.iter().map(|group| group.hits).sum());
}

#[test]
fn a_muted_bug_is_counted_and_hides_no_other() {
    let known = "// kerf: buffer out u32 = 6
        @group(0) @binding(0) var<storage, read_write> out: array<u32>;
        @compute @workgroup_size(1) fn main() { out[0] = reverseBits(out[0] * 3u); }";
    let input = |text: &str| Input::new(Case::read(text, None, &[]), &NoFiles).unwrap();
    let host = buggy();
    let hunt = block_on(Hunt::new(new_state(), limits(), &host)).unwrap();
    block_on(hunt.mute("ticket 12", input(known), None)).unwrap();
    let refusal = block_on(hunt.mute("fixed", input(&known.replace("reverseBits", "abs")), None)).unwrap_err();
    assert!(refusal.contains("`agree`"), "{refusal}");
    block_on(hunt.run()).unwrap();
    let muted = &hunt.state().groups[0];
    assert!(muted.is_muted && muted.name == "ticket 12" && muted.hits > 5, "{muted:?}");
    let mut found = host.found.take();
    found.sort();
    assert_eq!(found, ["planted-crash-counttrailingzeros", "planted-mismatch-firstleadingbit"]);
}

#[test]
fn a_hunt_resumed_in_mid_reduction_loses_and_repeats_nothing() {
    let host = buggy();
    let whole = hunt(new_state(), &host).unwrap();
    let shown = host.shown.take();
    let reducing: Vec<&State> = shown.iter().filter(|it| it.unfinished().next().is_some()).collect();
    for stopped in [reducing[2], reducing[reducing.len() / 2]] {
        let resumed = hunt(State::from_json(&stopped.to_json()).unwrap(), &buggy()).unwrap();
        assert_eq!((&resumed.verdicts, names(&resumed)), (&whole.verdicts, names(&whole)));
        assert!(resumed.under_way.is_empty());
    }
}

#[test]
fn an_unfinished_finding_that_does_not_show_again_is_kept() {
    let host = buggy();
    hunt(new_state(), &host).unwrap();
    let stopped = host.shown.take().into_iter().find(|it| it.unfinished().next().is_some()).unwrap();
    let case = stopped.unfinished().next().unwrap().1.case.clone();
    let [group] = &hunt(stopped, &Planted::default()).unwrap().groups[..] else { panic!("it has one group") };
    assert!(group.case == case && group.notes[0].contains("did not show again"), "{group:?}");
}

#[test]
fn a_lost_answer_is_waited_for_and_is_no_verdict() {
    let state = hunt(new_state(), &Planted { lost: 10..13, ..Planted::default() }).unwrap();
    assert_eq!(state.count(Verdict::Agree), KERNELS);
    let host = Planted { lost: 10..u64::MAX, ..Planted::default() };
    let why = hunt(new_state(), &host).unwrap_err();
    assert!(why.contains("the line is dead") && why.contains("5 s"), "{why}");
    let last = host.shown.take().pop().unwrap();
    assert_eq!((last.kernels() + 1, last.under_way.len()), (last.next, 1));
}

#[test]
fn a_target_that_takes_nothing_is_refused_at_once() {
    let why = hunt(new_state(), &Planted { lost: 0..u64::MAX, ..Planted::default() }).unwrap_err();
    assert_eq!(why, "vulkan cannot take part: the line is dead");
    let only_ref = State::new(1, vec!["ref".parse().unwrap()]);
    assert!(hunt(only_ref, &buggy()).unwrap_err().contains("beside ref"));
    let mut only_llvm = new_state();
    only_llvm.languages = vec![Language::Llvm];
    assert!(hunt(only_llvm, &buggy()).unwrap_err().contains("reads none"));
}

#[test]
fn a_stored_hunt_of_version_1_opens_whole() {
    let golden = include_str!("golden/v1.hunt.json");
    let state = State::from_json(golden).unwrap();
    let value = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
    assert_eq!(value(&state.to_json()), value(golden));
    let refusal = |old, new| State::from_json(&golden.replacen(old, new, 1)).unwrap_err();
    assert!(refusal("\"name\": \"naga-", "\"name\": \"../").contains("no name for a group"));
    assert!(refusal("\"llvm\"", "\"cuda\"").contains("no kernels in cuda"));
    assert!(state.groups.len() > 1 && state.unfinished().count() == 1);
    assert!(
        State::from_json(&golden.replacen("\"version\": 1", "\"version\": 2", 1)).unwrap_err().contains("version 2")
    );
}

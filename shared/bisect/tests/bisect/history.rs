use crate::*;
use kerf_bisect::State;

fn story(deeds: &[Deed]) -> String {
    planted(deeds.len(), |version, _| deeds[version]).bisect().history.sentences().join("\n")
}

#[test]
fn a_boundary_is_a_regression_or_a_fix() {
    assert_eq!(
        story(&[RIGHT, RIGHT, WRONG, WRONG]),
        "A regression between cc 1.1 and cc 1.2: cc 1.1 is the last good, cc 1.2 the first bad."
    );
    assert_eq!(
        story(&[WRONG, RIGHT, RIGHT]),
        "A fix between cc 1.0 and cc 1.1: cc 1.0 is the last bad, cc 1.1 the first good."
    );
}

#[test]
fn a_bug_that_comes_and_goes_has_every_boundary() {
    let story = story(&[RIGHT, WRONG, RIGHT, WRONG]);
    let changes: Vec<&str> = story.lines().map(|line| line.split(" and ").next().unwrap()).collect();
    assert_eq!(changes, ["A regression between cc 1.0", "A fix between cc 1.1", "A regression between cc 1.2"]);
}

#[test]
fn without_a_boundary_it_says_why() {
    assert_eq!(story(&[WRONG; 3]), "Every toolchain is bad, from cc 1.0 to cc 1.2.");
    assert_eq!(story(&[UNFIT, WRONG, WRONG]), "Every toolchain that could be judged is bad, from cc 1.1 to cc 1.2.");
    assert_eq!(story(&[UNFIT, WRONG]), "cc 1.1 is bad, and no other toolchain could be judged.");
    assert!(story(&[WRONG]).starts_with("cc 1.0 is the only toolchain"));
    assert_eq!(planted(3, |_, _| RIGHT).bisect_with(EXPECT, "hip"), None);
}

#[test]
fn what_is_unfit_or_fails_in_another_way_makes_a_range() {
    assert_eq!(
        story(&[RIGHT, UNFIT, CRASH, WRONG]),
        "A regression in the range from cc 1.0 (good) to cc 1.3 (bad); cc 1.1, cc 1.2 could not be judged."
    );
}

#[test]
fn a_crash_is_the_same_at_another_address_and_not_with_another_assertion() {
    let deeds = [RIGHT, OTHER_CRASH, CRASH, CRASH];
    let toolchains = planted(4, |version, _| deeds[version]).bisect().history.toolchains;
    assert_eq!(Vec::from_iter(toolchains.iter().map(|it| it.state.name())), ["good", "skipped", "bad", "bad"]);
}

#[test]
fn other_wrong_values_are_bad_with_a_warning() {
    let toolchains = planted(3, |version, _| [Deed::Stores(9), WRONG, WRONG][version]).bisect().history.toolchains;
    let warned: Vec<_> = toolchains.iter().map(|it| (it.state, it.remark.is_some())).collect();
    assert_eq!(warned, [(State::Bad, true), (State::Bad, false), (State::Bad, false)]);
}

#[test]
fn a_target_that_merely_runs_is_good_beside_a_crash() {
    let bisection = planted(2, |version, _| [CRASH, RIGHT][version]).bisect_with("", "hip").unwrap();
    assert!(bisection.history.sentences()[0].starts_with("A fix between cc 1.0 and cc 1.1"));
    assert_eq!(bisection.passes.target.to_string(), "hip,toolchain=1.0");
}

#[test]
fn another_target_judges_where_nothing_else_can() {
    let host = planted(3, |version, _| [RIGHT, RIGHT, WRONG][version]);
    assert_eq!(host.bisect_with("", "hip"), None);
    let bisection = host.bisect_with("", "hip hip,toolchain=1.0").unwrap();
    assert!(bisection.history.sentences()[0].starts_with("A regression between cc 1.1 and cc 1.2"));
    assert_eq!(bisection.premises(), ["Nothing says which is right, so `hip,toolchain=1.0` is taken to be."]);
}

#[test]
fn an_intermittent_finding_gets_as_many_runs_as_its_rate_needs() {
    let bad_runs = Cell::new(0);
    let host = planted(3, |version, _| {
        bad_runs.update(|runs| runs + u32::from(version > 0));
        if version > 0 && bad_runs.get().is_multiple_of(4) { WRONG } else { RIGHT }
    });
    let bisection = host.bisect_with(&format!("{EXPECT}\n// kerf: repeat 8"), "hip").unwrap();
    let boundary = &bisection.history.boundaries[0];
    assert_eq!((bisection.runs_for_good, &*boundary.newer, boundary.is_confirmed), (17, "cc 1.1", true));
}

#[test]
fn a_boundary_that_does_not_hold_twice_is_not_confirmed() {
    let was_right = Cell::new(false);
    let host = planted(2, |version, _| if version == 0 && !was_right.replace(true) { RIGHT } else { WRONG });
    assert!(host.bisect().history.sentences()[0].contains("A second run did not confirm that"));
}

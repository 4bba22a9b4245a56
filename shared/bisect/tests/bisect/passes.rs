use crate::*;
use kerf_bisect::Passes;

fn search(deed: impl Fn(u32) -> Deed) -> Passes {
    planted(1, |_, limit| deed(limit)).bisect().passes.answer
}

#[track_caller]
fn assert_found(answer: Passes, planted: u32) {
    let Passes::Found { number, candidates, good, .. } = answer else { panic!("{answer:?}") };
    assert_eq!((number, candidates.len(), &candidates[0].name), (planted, 1, &format!("pass-{planted}")));
    assert_eq!(good.to_string(), format!("hip,flag=-opt-bisect-limit={}", planted - 1));
}

#[test]
fn a_wrong_value_a_crash_and_a_hang_are_traced_to_their_pass() {
    // The hang leaves no log, so the passes are not counted.
    for fault in [WRONG, CRASH, Deed::Fails(Status::Timeout, Stage::Compile, "no answer")] {
        for first in [1, 2, 377, PASSES - 1, PASSES] {
            assert_found(search(|limit| if limit >= first { fault } else { RIGHT }), first);
        }
    }
}

#[test]
fn a_thousand_passes_take_few_runs() {
    let host = planted(1, |_, limit| if limit >= 377 { WRONG } else { RIGHT });
    assert!(host.bisect().passes.sentences()[0].ends_with("cc 1.0 is number 377: `pass-377` on the function `k`."));
    assert!(host.runs.get() <= 16, "{}", host.runs.get());
}

#[test]
fn a_fault_without_any_pass_cannot_be_skipped() {
    assert!(matches!(search(|_| WRONG), Passes::Unskippable { remark: None, .. }));
    let other = search(|limit| if limit == 0 { Deed::Stores(9) } else { WRONG });
    assert!(matches!(other, Passes::Unskippable { remark: Some(_), .. }));
    assert_eq!(search(|_| Deed::Fails(Status::CompileError, Stage::Compile, "error: no")), Passes::BeforePasses);
}

#[test]
fn limits_that_fail_in_another_way_are_gone_around() {
    for broken in [0..1, 0..300, 100..650, 480..520, 705..990] {
        let deed = |limit| match limit {
            _ if broken.contains(&limit) => OTHER_CRASH,
            700.. => CRASH,
            _ => RIGHT,
        };
        assert_found(search(deed), 700);
    }
}

#[test]
fn a_boundary_among_such_limits_is_a_range() {
    for (broken, good) in [(300..700, Some(299)), (699..700, Some(698)), (0..700, None)] {
        let answer = search(|limit| match limit {
            _ if broken.contains(&limit) => CRASH,
            700.. => WRONG,
            _ => RIGHT,
        });
        assert!(matches!(answer, Passes::Range { last_good, first_bad: 700, .. } if last_good == good), "{answer:?}");
    }
}

#[test]
fn a_limit_that_does_not_hold_twice_names_no_pass() {
    let was_right = Cell::new(false);
    let answer = search(|limit| if limit < 9 || limit == 9 && !was_right.replace(true) { RIGHT } else { WRONG });
    assert!(matches!(&answer, Passes::Unknown { why } if why.contains("limit 9 differ")), "{answer:?}");
}

#[test]
fn out_of_time_it_gives_the_range_so_far() {
    let host = Planted { most_runs: 6, ..planted(1, |_, limit| if limit >= 377 { WRONG } else { RIGHT }) };
    let answer = host.bisect().passes.answer;
    assert!(matches!(answer, Passes::Range { last_good: Some(250), first_bad: 500, .. }), "{answer:?}");
}

#[test]
fn a_lost_runner_ends_the_search() {
    let host = planted(1, |_, limit| match limit {
        0 => RIGHT,
        PASSES => WRONG,
        _ => Deed::Fails(Status::Unavailable, Stage::Start, "the runner is gone"),
    });
    assert!(host.bisect().passes.sentences()[0].ends_with("among the numbers 1 to 1000: the runner is gone."));
    assert_eq!(host.runs.get(), 5);
}

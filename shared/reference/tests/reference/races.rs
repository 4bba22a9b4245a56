//! Data races, within and across workgroups.

use crate::support::{draw, job, kernel, ran};
use kerf_model::Outcome;

fn outcome(width: u32, workgroups: u32, text: &str) -> Outcome {
    let source = kernel(width, &format!("{text} --- var<workgroup> w: array<u32, 16>;"));
    ran(&job(&source.replace("lane: u32)", "lane: u32, @builtin(workgroup_id) group: vec3u)"), [workgroups, 1, 1]))
}

#[test]
fn a_race_names_both_accesses() {
    let found = outcome(2, 1, "w[lane] = lane + 1;\noutput[lane] = w[1 - lane];").undefined;
    let expected = "data race on `w` at byte 4: invocation (0, 0, 0) of workgroup (0, 0, 0) reads it here, \
        and invocation (1, 0, 0) of workgroup (0, 0, 0) writes it on line 1; a value read here reaches an output";
    assert_eq!(found.iter().map(|it| it.message.as_str()).collect::<Vec<_>>(), [expected]);
    assert!(found[0].other.unwrap().end < found[0].span.unwrap().start);
}

#[test]
fn races_are_undefined_unless_nothing_can_come_of_them() {
    for (width, workgroups, text, undefined, warnings) in [
        (2, 1, "output[0] = lane + 1;", 1, 0),
        (1, 2, "output[0] = group.x + 1;", 1, 0),
        (2, 1, "let x = w[1 - lane]; w[lane] = 5; output[lane] = x;", 1, 0),
        (1, 2, "let x = output[1 - group.x]; output[group.x] = x + 1;", 1, 0),
        (2, 1, "output[lane] = 7; workgroupBarrier(); output[2 + lane] = output[1 - lane];", 1, 0),
        (2, 1, "w[lane] = 7; storageBarrier(); output[lane] = w[1 - lane];", 1, 0),
        (1, 2, "output[group.x] = 7; storageBarrier(); output[2 + group.x] = output[1 - group.x];", 1, 0),
        (2, 1, "w[lane] = 7; if w[1 - lane] == 7 { }", 1, 0),
        (2, 1, "output[0] = 7;", 0, 1),
        (2, 2, "output[0] = 7;", 0, 1),
        (2, 1, "w[0] = 7; output[lane] = w[0];", 0, 2),
        (2, 1, "w[lane] = 7; let dropped = w[1 - lane]; output[lane] = select(dropped, 1, lane < 9);", 0, 1),
        (2, 1, "w[lane] = 7; workgroupBarrier(); output[lane] = w[1 - lane];", 0, 0),
        (2, 1, "output[lane] = 7; storageBarrier(); output[2 + lane] = output[1 - lane];", 0, 0),
        (2, 2, "w[lane] = group.x; output[2 * group.x + lane] = w[lane] + output[9];", 0, 0),
        (4, 2, "atomicAdd(&cells[0], lane);", 0, 0),
    ] {
        let outcome = outcome(width, workgroups, text);
        let found = (outcome.undefined.len(), outcome.warnings.len());
        assert_eq!(found, (undefined, warnings), "{text}: {:?} {:?}", outcome.undefined, outcome.warnings);
    }
}

/// Rounds in which each invocation stores its value and takes another's, so that every barrier is needed.
#[test]
fn removing_a_needed_barrier_is_always_caught() {
    for seed in 0..150 {
        let state = &mut { seed };
        let (width, mut text) = (2 + draw(state, 15), String::from("var x = lane * 7919 + 1;"));
        let (memory, barrier) =
            [("w", "workgroupBarrier();"), ("output", "storageBarrier();")][draw(state, 2) as usize];
        for _ in 0..1 + draw(state, 3) {
            let (shift, factor) = (1 + draw(state, width - 1), 3 + 2 * draw(state, 1000));
            let round = format!("{memory}[lane] = x; | x = x * {factor} + {memory}[(lane + {shift}) % {width}]; |");
            text += &match draw(state, 3) {
                0 => format!("for (var i = 0; i < 2; i++) {{ {round} }}"),
                1 => format!("if input[1] == 1 {{ {round} }}"),
                _ => round,
            };
        }
        text += &format!("{memory}[lane] = x; atomicStore(&cells[lane], x);");
        let whole = outcome(width, 1, &text.replace('|', barrier));
        assert_eq!((whole.undefined, whole.warnings), (Vec::new(), Vec::new()), "{text}");
        for (at, _) in text.match_indices('|') {
            let broken = [&text[..at], &text[at + 1..]].concat().replace('|', barrier);
            let found = outcome(width, 1, &broken).undefined;
            assert!(found.first().is_some_and(|it| it.message.starts_with("data race")), "{broken}");
        }
    }
}

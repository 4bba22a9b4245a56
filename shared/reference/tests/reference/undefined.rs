//! Out-of-bounds accesses and divergent barriers.

use crate::support::run_body;
use kerf_model::Severity::{Error, Warning};

#[test]
fn each_place_is_reported_once_with_its_first_invocation() {
    for (text, severity, message) in [
        (
            "output[14 + lane] = 1;",
            Error,
            "write to `output` at index 16, by invocation (2, 0, 0) of workgroup (0, 0, 0)",
        ),
        ("var a: array<vec2u, 2>; a[i32(lane) - 1].x = 1;", Error, "write to `a` at index -1"),
        ("atomicAdd(&cells[99 + lane], 1);", Error, "write to `cells` at index 99"),
        ("output[lane] = input[99 + lane] + 1;", Error, "reaches an output"),
        (
            "let table = array(1u, 2); var copy = array(table[lane]); output[lane] = copy[0];",
            Error,
            "read of `table` at index 2",
        ),
        ("output[lane + input[99 + lane]] = 1;", Error, "reaches an address"),
        ("if input[99 + lane] == 0 { }", Error, "reaches a branch"),
        (
            "if lane != 1 { workgroupBarrier(); }",
            Error,
            "only 3 of 4 invocations reach this barrier; invocation (1, 0, 0)",
        ),
        ("if lane < 2 { f(); } else { f(); } --- fn f() { storageBarrier(); }", Error, "only 2 of 4"),
        ("output[lane] = select(0, input[lane - 1], lane > 0);", Warning, "read of `input` at index 4294967295"),
        ("output[lane] = input[lane - 1] * u32(lane > 0);", Warning, "no use"),
    ] {
        let outcome = run_body(4, text);
        let (found, other) = if severity == Error {
            (&outcome.undefined, &outcome.warnings)
        } else {
            (&outcome.warnings, &outcome.undefined)
        };
        assert_eq!((found.len(), other.len()), (1, 0), "{text}: {found:?} {other:?}");
        assert!(found[0].message.contains(message) && found[0].span.is_some(), "{text}: {}", found[0]);
    }
}

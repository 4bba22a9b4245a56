//! The haystacks, reduced against the live bugs that they hide.

use crate::support::*;
use libtest_mimic::Trial;

/// The result must be small, show the finding when it is run by itself, and still have `kept`.
/// A bug of naga's needs no `version`, since the lock file fixes it.
fn haystack(
    name: &'static str,
    (target, version): (&'static str, Option<&'static str>),
    verdict: &'static str,
    most_tokens: u64,
    kept: &'static str,
) -> Trial {
    trial(format!("reduce_wgsl::{name}"), move || {
        version.map_or_else(|| need(&[target]), |version| need_version(target, version))?;
        let folder = tempfile::tempdir().unwrap();
        let (case, out) = (project(&format!("cases/haystacks/{name}.wgsl")), folder.path().join("out.wgsl"));
        let result = kerf(&["reduce", case.to_str().unwrap(), "-o", out.to_str().unwrap(), "--json"]).json();
        let text = std::fs::read_to_string(&out).unwrap();
        assert!(
            result["tokens"].as_u64().unwrap() <= most_tokens && result["target_runs"].as_u64().unwrap() <= 100,
            "{result}\n{text}"
        );
        assert_contains(&text, kept);
        expect_verdict(&text, &[], verdict);
        Ok(())
    })
}

pub fn tests() -> Vec<Trial> {
    vec![
        haystack("shift", (SWIFTSHADER, None), "mismatch", 50, "<< span"),
        haystack("shift_barriers", (SWIFTSHADER, None), "mismatch", 50, "<< span"),
        haystack("loopcap", (LAVAPIPE, Some("lavapipe 22.3")), "mismatch", 80, "for ("),
        haystack("panic", (LAVAPIPE, None), "crash", 45, "select("),
    ]
}

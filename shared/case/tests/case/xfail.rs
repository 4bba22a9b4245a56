//! The failures that a case expects.

use crate::{plan, text, try_plan};
use kerf_case::{Case, Failure, Form, NoFiles, Options, Plan, freeze};
use kerf_model::Language;

fn lines(plan: &Plan) -> Vec<String> {
    plan.expected_failures.iter().map(ToString::to_string).collect()
}

#[test]
fn a_line_has_targets_kinds_and_a_reason() {
    let typed = "XFAIL\tVulkan:\"RTX 4090\"  hip:gfx950,O0 Crash, timeout  //  see https://example.org/1#a ";
    let plan = plan(&[typed, "xfail *"]);
    let expected = "xfail vulkan:\"RTX 4090\" hip:gfx950,O0 crash timeout // see https://example.org/1#a";
    assert_eq!(lines(&plan), [expected, "xfail *"]);
    let allowed = |failure| Vec::from_iter(plan.expected_failures.iter().map(|line| line.allows(failure)));
    assert_eq!(allowed(Failure::Timeout), [true, true]);
    assert_eq!(allowed(Failure::Mismatch), [false, true]);
    assert_eq!(allowed(Failure::Unsupported), [false, false]);
}

#[test]
fn a_slip_is_never_taken_for_a_reason() {
    for (line, cause) in [
        ("xfail", "write `xfail TARGET"),
        ("xfail crash", "write `xfail TARGET"),
        ("xfail lavapipe", "no kind `lavapipe`"),
        ("xfail vulkan mismach", "did you mean `mismatch`"),
        ("xfail vulkan crash old driver", "[// REASON]`: `old` is no target"),
        ("xfail vulkan cuda,fast", "no option `fast`"),
        ("xfail ref", "`ref` is the judge"),
    ] {
        let message = try_plan(&text(&[line]), &[], &NoFiles).unwrap_err().diagnostic.message;
        assert!(message.contains(cause), "{line}: {message}");
    }
}

#[test]
fn a_set_replaces_only_the_line_with_its_targets_and_is_frozen() {
    let (written, sets) = (text(&["xfail vulkan crash", "xfail cuda // old"]), ["xfail vulkan timeout // slow"]);
    let expected = ["xfail cuda // old", sets[0]];
    assert_eq!(lines(&try_plan(&written, &sets, &NoFiles).unwrap()), expected);
    let options = Options { sets: &sets.map(String::from), ..Options::default() };
    let frozen = freeze(written.as_bytes(), &options, &[]).unwrap().text;
    assert_eq!(lines(&try_plan(&frozen, &[], &NoFiles).unwrap()), expected);
}

#[test]
fn the_form_edits_it_and_a_reduction_drops_it() {
    let written = text(&["xfail cuda // old"]);
    let form = Form { text: &written, language: Language::Wgsl, defaults: &[] };
    assert_eq!(form.fields()[0].value, "cuda // old");
    assert_eq!(form.set("xfail", 0, "hip crash"), text(&["xfail hip crash"]));
    let parts = Case::read(&written, None, &[]).unwrap().into_parts(&NoFiles).unwrap();
    assert!(!parts.text(&[], &[]).contains("xfail"));
}

use crate::{Planted, failing, kernel, wrong};
use kerf_model::{Outcome, Scalar, Stage, Status};
use kerf_report::{Form, html_reproducer, reproducer};
use kerf_verdict::{Verdict, judge};

/// A reproducer is written only if it fails on what the target gave, so that shows where its checks draw the line.
#[test]
fn its_checks_draw_the_line_where_the_verdict_does() {
    let case = |ty: &str, tolerance: &str, value: &str| {
        format!(
            "// kerf: buffer out {ty} = 1 2 3\n{tolerance}
            @group(0) @binding(0) var<storage, read_write> out: array<{ty}>;
            @compute @workgroup_size(1) fn main() {{ out[0] = {value}; }}"
        )
    };
    for (ty, tolerance, value, step) in [
        ("f32", "", "out[1] / out[2]", 1),
        ("f32", "", "-sin(out[1])", 1000),
        ("f32", "3ulp", "-out[1]", 1),
        ("f32", "1e-6", "out[1]", 1),
        ("f32", "nmse 1e-12", "out[2]", 3),
        ("i32", "2ulp", "out[0] - 2", 1),
        ("i32", "2.5", "out[0] + 0x7ffffffd", 1),
        ("u32", "unordered", "out[2]", 1),
    ] {
        let directive =
            if tolerance.is_empty() { String::new() } else { format!("// kerf: tolerance out {tolerance}") };
        let mut verdicts = Vec::new();
        for distance in -20..=20 {
            let nudge = |outcome: &mut Outcome| {
                let bytes = &mut outcome.buffers[0].bytes;
                let bits = Scalar::U32.read(bytes, 0).unwrap().wrapping_add_signed(distance * step);
                Scalar::U32.write(bytes, 0, bits);
            };
            let mut planted = Planted::new(&case(ty, &directive, value), "webgpu", nudge);
            let verdict = planted.examination.report.verdict;
            // The target is accused in any case.
            planted.examination.report =
                Planted::new(&case(ty, "", value), "webgpu", |it| it.buffers[0].bytes[11] = 9).examination.report;
            let is_written = html_reproducer(&planted.finding()).is_ok();
            assert_eq!(is_written, verdict == Verdict::Mismatch, "{value} within `{tolerance}`, {distance} steps off");
            verdicts.push(verdict);
        }
        assert!(verdicts.contains(&Verdict::Agree) && verdicts.contains(&Verdict::Mismatch), "{value} {tolerance}");
    }
}

#[test]
fn none_is_written_without_a_right_answer() {
    let mut planted = Planted::new(&kernel("", "out[0] = 7u;"), "webgpu", wrong);
    planted.examination.trials[0].target = "vulkan".parse().unwrap();
    planted.examination.report = judge(&planted.plan, &planted.examination.trials);
    assert!(html_reproducer(&planted.finding()).unwrap_err().contains("nothing says which result is right"));
}

#[test]
fn a_form_in_another_language_needs_its_translation() {
    let planted = Planted::new(&kernel("", "out[0] = 7u;"), "opencl", wrong);
    assert_eq!(Form::suited_to(&planted.finding()), [Form::Opencl]);
    assert!(reproducer(&planted.finding(), Form::Opencl, None).unwrap_err().contains("must first be made `opencl`"));

    let through_naga = |outcome: &mut Outcome| {
        wrong(outcome);
        outcome.route = outcome.route.clone().through(kerf_translate::NAGA, &[Stage::Translate], None);
    };
    let planted = Planted::new(&kernel("", "out[0] = 7u;"), "vulkan", through_naga);
    assert!(Form::Opencl.translation(&planted.finding()).unwrap_err().contains("might fail on every target"));
}

#[test]
fn a_message_stays_in_its_comment() {
    let message = "</script>\u{2028}BREAK \r BREAK \u{202e} ??/ \\";
    let planted = Planted::new(&kernel("", "out[0] = 7u;"), "webgpu", failing(Status::Crash, Stage::Run, message));
    for form in [Form::Html, Form::Wgpu] {
        let text =
            String::from_utf8(reproducer(&planted.finding(), form, None).unwrap().files.remove(0).bytes).unwrap();
        assert!(text.is_ascii() && text.contains("BREAK") && text.matches("</script").count() <= 1);
        let mut lines = text.split(['\n', '\r']).filter(|line| line.contains("BREAK"));
        assert!(lines.all(|line| line.starts_with("// ") && !line.contains(['\\', '?'])), "{text}");
    }
}

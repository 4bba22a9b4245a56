//! What a trace tells, and the inputs that it finds behind a result.

use crate::support::{job, kernel};
use kerf_model::{Cause, Leeway, Span};
use kerf_reference::trace::{Focus, Invocation, Trace};
use kerf_reference::{Settings, run_with};

const BODY: &str = "
    let unrelated = input[9] * 5;
    var sum = 0u;
    for (var i = 0u; i < lane; i++) { sum += twice(input[i + 1]); }
    if lane > 99 { sum = 12345; }
    w[lane] = sum;
    output[8 + lane] = unrelated;
    workgroupBarrier();
    output[lane] = w[3 - lane] + u32(sin(f32(lane)) * 0);
    --- var<workgroup> w: array<u32, 4>;
    fn twice(x: u32) -> u32 { return x << 1; }";

fn traced() -> (String, Trace) {
    let source = kernel(4, BODY);
    let trace = Trace::new(&job(&source, [1; 3]), &Settings::default(), Focus::Workgroup { pass: 0, workgroup: 0 });
    (source, trace.unwrap())
}

fn span(source: &str, text: &str) -> Span {
    let start = source.find(text).unwrap();
    (start..start + text.len()).into()
}

fn invocation(index: u32) -> Invocation {
    Invocation { pass: 0, workgroup: [0; 3], index }
}

#[test]
fn it_tells_which_code_ran() {
    let (source, trace) = traced();
    let count = |text| trace.coverage().into_iter().find(|(at, _)| *at == span(&source, text)).map(|found| found.1);
    assert_eq!([count("x << 1"), count("12345"), count("lane > 99")], [Some(6), Some(0), Some(4)]);
    assert!(trace.is_whole());
    assert_eq!(trace.outcome, run_with(&job(&source, [1; 3]), &Settings::default()));
}

#[test]
fn it_tells_the_values_of_an_expression() {
    let (source, trace) = traced();
    let values = |text, index| trace.values(span(&source, text), invocation(index)).concat();
    assert_eq!(values("x << 1", 3).iter().map(|number| number.bits).collect::<Vec<_>>(), [2, 4, 6]);
    assert_eq!(values("x << 1", 0), []);
    assert!(matches!(values("sin(f32(lane))", 1)[0].leeway, Leeway::Bounded(..)));
}

#[test]
fn it_tells_what_an_output_depends_on() {
    let (source, trace) = traced();
    let slice = trace.slice("output", 4);
    let has = |text| slice.spans.contains(&span(&source, text));
    assert_eq!([has("x << 1"), has("i < lane"), has("3 - lane")], [true; 3]);
    assert_eq!([has("input[9] * 5"), has("lane > 99")], [false; 2]);
    assert_eq!(
        (slice.writer, Vec::from_iter(slice.inputs.clone())),
        (Some(invocation(1)), vec![(0, 4), (0, 6), (0, 8), (0, 10)])
    );
}

#[test]
fn an_undefined_or_empty_result_names_its_inputs() {
    let value = |name: &str| Cause::Value(name.into());
    for (text, expected) in [
        ("output[16 + p.first + lane] = p.second;", vec![value("p.first"), Cause::Size("output".into())]),
        ("if lane < p.second { output[lane] = p.first; }", vec![value("p.second")]),
        ("output[lane] = bitcast<u32>(1 / f32(input[0]));", vec![value("input")]),
        ("output[lane] = p.first;", vec![]),
    ] {
        let declarations = "struct P { first: u32, second: u32 } @group(1) @binding(0) var<uniform> p: P;";
        let job = job(&kernel(2, &format!("{text} --- {declarations}")), [1; 3]);
        assert_eq!(run_with(&job, &Settings { explains: true, ..Settings::default() }).causes, expected, "{text}");
    }
}

//! Large and deep sources, on a stack no larger than a browser worker's.

use crate::support::{kernel, run_body, words};
use kerf_reference::{ReadError, check_nesting, read_wgsl};

fn on_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(1 << 20).spawn(test).unwrap().join().unwrap();
}

fn nest(open: &str, middle: &str, close: &str, depth: usize) -> String {
    format!("{}{middle}{}", open.repeat(depth), close.repeat(depth))
}

fn chain(count: usize, link: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|index| link(index, index + 1)).collect()
}

#[test]
fn a_source_that_is_too_deep_is_refused_before_it_is_parsed() {
    on_small_stack(|| {
        for (open, close) in [
            ("(", ")"),
            ("{", "}"),
            ("a<", ">"),
            ("a[", "]"),
            ("1+", ""),
            ("-", ""),
            ("!", ""),
            ("", ".b"),
            ("", "[0]"),
            ("     ", ""),
        ] {
            let source = format!("const c = {};", nest(open, "a", close, 1_000_000));
            assert!(check_nesting(&source).unwrap_err().message.contains("limit"), "{open} {close}");
            assert!(matches!(read_wgsl(&source), Err(ReadError::Limit(_))), "{open} {close}");
        }
    });
}

#[test]
fn what_would_be_huge_is_refused() {
    on_small_stack(|| {
        let doubling = |depth| {
            chain(depth, |this, next| format!("struct S{this} {{ a: S{next}, b: S{next} }}"))
                + &format!("alias S{depth} = u32;")
        };
        for source in [
            "alias A = array<array<u32, 1000000>, 1000000>;".into(),
            "const a = array<u32, 100000000>();".into(),
            doubling(100),
            doubling(24) + "@group(0) @binding(0) var<storage> b: S0;",
            chain(60, |this, next| format!("const c{next} = array(c{this}, c{this});")) + "const c0 = 1;",
            chain(10_000, |this, next| format!("struct S{this} {{ a: S{next} }}")) + "alias S10000 = u32;",
        ] {
            assert!(matches!(read_wgsl(&source), Err(ReadError::Limit(_))), "{}", &source[..30]);
        }
    });
}

#[test]
fn what_is_within_the_limits_runs() {
    on_small_stack(|| {
        let assign = |expression: String| format!("workgroupBarrier(); output[0] = {expression};");
        for (text, expected) in [
            (assign(nest("", "lane", " + 1", 2000)), 2000),
            (assign(nest("u32(false || lane < 1 + 1 * ", "lane", ")", 250)), 1),
            (assign(nest("input[", "1", "]", 250)), 1),
            (format!("var a: {}; output[0] = 3;", nest("array<", "u32", ", 1>", 250)), 3),
            (nest("for (var i = 0; i < 1; i++) {", &assign("3".into()), "}", 250), 3),
            (nest("switch 0 { default { if true {", &assign("3".into()), "}}}", 83), 3),
            (
                chain(5000, |this, _| format!("if input[7] * 700 == {this} {{ output[0] = {this}; }} else "))
                    + "{} workgroupBarrier();",
                4900,
            ),
            (
                assign("c0".into())
                    + "--- const c30000 = 0u;"
                    + &chain(30_000, |this, next| format!("const c{this} = c{next} + 1;")),
                30_000,
            ),
            (
                assign("A0(3)".into())
                    + "--- alias A30000 = u32;"
                    + &chain(30_000, |this, next| format!("alias A{this} = A{next};")),
                3,
            ),
            (
                assign("o0".into())
                    + "--- override o9000 = 0u;"
                    + &chain(9000, |this, next| format!("override o{this} = o{next} + 1;")),
                9000,
            ),
            (
                assign("f0()".into())
                    + "--- fn f20000() -> u32 { return 0; }"
                    + &chain(20_000, |this, next| format!("fn f{this}() -> u32 {{ return f{next}() + 1; }}")),
                20_000,
            ),
        ] {
            assert_eq!(check_nesting(&kernel(1, &text)), Ok(()));
            assert_eq!(words(&run_body(1, &text), "output")[0], expected, "{}", &text[..60]);
        }
    });
}

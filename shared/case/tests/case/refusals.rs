//! A malformed case gets its line and its cause.

use crate::*;
use kerf_case::Fault;

fn refusal(text: &str) -> (Option<usize>, String) {
    let error = try_plan(text, &[], &NoFiles).unwrap_err().diagnostic;
    (error.span.map(|span| span.line(text)), error.message)
}

#[test]
fn a_bad_directive_is_named() {
    for (line, cause) in [
        ("bufer input u32 = 1", "did you mean `buffer`"),
        ("", "a directive must follow"),
        ("version 2", "format version 2"),
        ("language hlsl", "no language `hlsl`"),
        ("targets ref,vulkan", "white space"),
        ("entry mian", "did you mean `main`"),
        ("dispatch", "dispatch X"),
        ("dispatch 0", "at least 1"),
        ("dispatch -1", "not a whole number"),
        ("dispatch 1 2 3 4", "dispatch X"),
        ("workgroup 4", "does not apply"),
        ("texture t r32uint 1 = 0", "no texture `t`"),
        ("buffer inptu u32 = 1", "did you mean `input`"),
        ("buffer 5:5 u32 = 1", "no buffer `5:5`"),
        ("buffer input u33 = 1", "no type `u33`"),
        ("buffer input u32 1", "NAME TYPE = VALUES"),
        ("buffer input u32 = ,", "values must follow"),
        ("buffer input u32 = 1.5", "not a whole number"),
        ("buffer input u32 = -1", "does not fit in u32"),
        ("buffer input u8 = 0x100*4", "does not fit in u8"),
        ("buffer input f16 = 70000*2", "does not fit in f16"),
        ("buffer input f32 = 1;2", "`1;2` is not a number"),
        ("buffer input u32 = *4", "a number must come before"),
        ("buffer input u32 = 1*0", "needs at least 4 bytes, not 0"),
        ("buffer input u32 = iota(4", "not closed"),
        ("buffer input u32 = random(4)", "random(N, SEED)"),
        ("buffer input u32 = random(4, 1, 5..5)", "LO below HI"),
        ("buffer input u32 = file(\"a.bin\")", "only on the command line"),
        ("buffer params u32 = 1 2", "needs at least 32 bytes, not 8"),
        ("buffer params.cuont = 1", "did you mean `count`"),
        ("buffer params.count f32 = 1", "holds `u32`, not f32"),
        ("buffer params.offset = 1 2", "takes 3 values, not 2"),
        ("buffer params.turn[2] = 1 2", "past the end"),
        ("buffer params.count[0] = 1", "has no elements"),
        ("buffer points = 1 2 3 4", "3 values for each element"),
        ("buffer points[3..1] = 1", "empty"),
        ("expect input u32 = 1", "cannot write `input`"),
        ("scalar gian f32 = 1", "did you mean `gain`"),
        ("scalar gain u32 = 1", "is f32, not u32"),
        ("scalar gain f32 = nan", "finite"),
        ("tolerance output close", "`4ulp`"),
        ("repeat 0", "at least 1"),
        ("timeout 0", "positive"),
    ] {
        let (at, message) = refusal(&text(&["version 1", line]));
        assert!(message.contains(cause), "{line}: {message}");
        assert_eq!(at, Some(2), "{line}");
    }
}

#[test]
fn lines_that_contradict_each_other_are_refused() {
    for (lines, cause) in [
        (["dispatch 1", "dispatch 2"], "given twice"),
        (["pass main 1", "dispatch 2"], "neither `entry` nor `dispatch`"),
        (["buffer output u32 = 0", "expect output u32 = 1 2"], "gives 8 bytes, but the buffer `output` has 4"),
        (["expect output u8 = 1 0 0 0 9", "buffer output u32 = 0 0"], "ends inside `output[1]`"),
        (["novelty 1", "version 9"], "format version 9"),
    ] {
        let (at, message) = refusal(&text(&lines));
        assert!(message.contains(cause) && at == Some(2), "{lines:?}: {message}");
    }
}

#[test]
fn sizes_past_the_limits_are_refused_before_anything_is_allocated() {
    for line in [
        "buffer input u32 = 0*1000000000000",
        "buffer input u64 = iota(18446744073709551615) 1*18446744073709551615",
        "buffer grid.cells[18446744073709551614].mass = 1",
        "buffer points = random(3000000000000, 1)",
        "dispatch 65536",
        "dispatch 65535 65535",
        "repeat 1000000",
        "timeout 1e300",
    ] {
        let (at, message) = refusal(&text(&[line]));
        assert!(message.contains("over kerf's limit") && at == Some(1), "{line}: {message}");
    }
    assert!(refusal(&text(&["expect output u32 = 0*1000000000000"])).1.contains("over kerf's limit"));
    assert!(refusal(&" ".repeat(5 << 20)).1.contains("bytes of source"));
}

#[test]
fn a_kernel_says_what_it_needs() {
    let entry = |name: &str| format!("@compute @workgroup_size(1) fn {name}() {{ _ = n; }}\n");
    assert!(refusal("fn f() {}").1.contains("no `@compute` entry point"));
    assert!(refusal(&format!("const n = 1;\n{}{}", entry("a"), entry("b"))).1.contains("// kerf: entry a"));
    assert!(refusal(&format!("override n: u32;\n{}", entry("a"))).1.contains("// kerf: scalar n u32 = VALUE"));
    assert!(refusal(&format!("/* kerf: dispatch 2 */{KERNEL}")).1.contains("`//` comment"));
    assert_eq!(try_plan(&entry("a"), &[], &NoFiles).unwrap_err().fault, Fault::InvalidKernel);
    assert!(Case::read(KERNEL, Some("FRAG"), &[]).err().unwrap().diagnostic.message.contains("for graphics"));
}

#[test]
fn mutated_directives_never_panic() {
    const PIECES: [&str; 16] =
        ["*", "(", ")", "[", "]", "..", ".", "=", ",", "\"", " ", "0", "-", "é", "99999999999999999999", "0x"];
    let lines = [
        "buffer grid.cells[0..4].velocity = random(9, 1, -1..1) 2*3",
        "expect points f32 = edges(8) iota(4)",
        "targets vulkan:0,nozero cuda,flag=\"a b\"@x",
        "scalar gain f32 = 1e3",
        "tolerance output nmse 1e-3",
        "pass main 1 2",
    ];
    let mut random = Random(1);
    let mut below = |bound| random.below(bound);
    let mut refused = 0;
    for _ in 0..3000 {
        let mut line: Vec<String> = lines[below(lines.len())].chars().map(String::from).collect();
        for _ in 0..=below(3) {
            let at = below(line.len());
            line[at] =
                [String::new(), PIECES[below(16)].into(), line[at].clone() + PIECES[below(16)]][below(3)].clone();
        }
        refused += usize::from(try_plan(&text(&[&line.concat()]), &[], &NoFiles).is_err());
    }
    assert!((1000..3000).contains(&refused), "{refused}");
}

//! A file as people save or type it reads like the clean one.

use crate::*;

const CLEAN: [&str; 4] =
    ["dispatch 2 3", "buffer input u32 = 1 2 0xff 7*2", "buffer points f32 = 1.5 2 3 4", "targets ref vulkan"];

fn assert_reads_like_clean(how: &str, bytes: &[u8]) {
    let (clean, plan) = (plan(&CLEAN), try_plan(&kerf_case::decode(bytes), &[], &NoFiles).unwrap());
    assert_eq!(
        (plan.job.buffers, plan.job.passes, plan.targets),
        (clean.job.buffers, clean.job.passes, clean.targets),
        "{how}"
    );
}

#[test]
fn encodings_and_line_ends_make_no_difference() {
    let clean = text(&CLEAN);
    assert_reads_like_clean("CRLF", clean.replace('\n', "\r\n").as_bytes());
    assert_reads_like_clean("CR", clean.replace('\n', "\r").as_bytes());
    assert_reads_like_clean("BOM", format!("\u{feff}{clean}").as_bytes());
    assert_reads_like_clean(
        "UTF-16",
        &format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    assert_reads_like_clean("Latin-1 comment", &[b"// caf\xe9\n", clean.as_bytes()].concat());
}

#[test]
fn spacing_case_and_commas_make_no_difference() {
    for (from, to) in [
        (" ", "\t"),
        ("u32 =", "U32 ="),
        ("f32 = 1.5", "F32=1.5f"),
        ("1 2 0xff 7*2", "1u, 2,0XFF, 7 * 2,"),
        ("1 2 0xff", "1\u{a0}2 0xff"),
        ("dispatch 2 3", "Dispatch 2, 3 // a remark"),
        ("// kerf: ", "  //KERF:"),
        ("// kerf: ", "/// kerf : "),
        ("// kerf: dispatch", "const a = 1 / 2; // kerf: dispatch"),
    ] {
        assert_reads_like_clean(to, text(&CLEAN).replace(from, to).as_bytes());
    }
}

#[test]
fn a_directive_that_is_commented_out_does_not_count() {
    let commented = format!("/* /* */\n// kerf: dispatch 9\n*/\n// // kerf: dispatch 8\n{}", text(&CLEAN));
    assert_reads_like_clean("commented out", commented.as_bytes());
}

#[test]
fn a_missing_colon_gets_a_warning() {
    let plan = try_plan(&format!("// kerf dispatch 4\n// kerf is a tool\n{KERNEL}"), &[], &NoFiles).unwrap();
    assert_eq!(plan.warnings.len(), 1);
    assert!(plan.warnings[0].message.contains("lacks the colon"));
}

use crate::*;

#[test]
fn definitions_and_headers_become_part_of_the_source() {
    let source = "// top\n#include \"sub/a.h\" // rest\n#include <b.h>\n__global__ void k(A a, B b) {}";
    let headers = [
        ("sub/a.h", "#include \"../c.h\"\ntypedef C A;"),
        ("c.h", "typedef REAL C;"),
        ("/inc/b.h", "typedef char B[N];"),
    ];
    let reading = read_with(source, &["REAL=double", "N"], &headers).unwrap();
    assert_eq!(summary(&reading.exports.kernels), "k(a: f64/8, b: array<i8, 1>/1)");
    assert_eq!(reading.exports.kernels[0].span.map(|span| (&source[span.range()], span.line(source))), Some(("k", 4)));
    assert!(reading.frozen.starts_with("#define REAL double\n#define N 1\n#line 1\n// top\n#line 1 \"sub/a.h\"\n"));
    assert!(reading.frozen.ends_with("#line 3 \"kernel.cu\"\n\n__global__ void k(A a, B b) {}"), "{}", reading.frozen);
    assert_eq!(read_with(&reading.frozen, &[], &[]).unwrap().device_source, reading.device_source);
}

#[test]
fn guards_and_cycles_leave_one_copy() {
    let headers = [
        ("once.h", "#pragma once\n#include \"guard.h\"\nstruct Once {};"),
        ("guard.h", "#ifndef GUARD\n#define GUARD\n#include \"once.h\"\nstruct Guard {};\n#endif"),
        ("list.h", "X(1)"),
    ];
    let source =
        ["once.h", "guard.h", "./once.h", "list.h", "list.h"].map(|name| format!("#include \"{name}\"\n")).concat();
    let frozen = read_with(&source, &[], &headers).unwrap().frozen;
    let counts =
        ["struct Once", "struct Guard", "X(1)", "#include", "#pragma"].map(|part| frozen.matches(part).count());
    assert_eq!(counts, [1, 1, 2, 0, 0], "{frozen}");
}

#[test]
fn a_header_for_another_target_is_kept_and_one_for_no_target_is_not_needed() {
    let source = "#if __CUDA_ARCH__ < 700\n#include \"old.h\"\n#endif\n#if 0\n#include \"gone.h\"\n#endif";
    assert!(read_with(source, &[], &[("old.h", "struct Old {};")]).unwrap().frozen.contains("struct Old"));
}

#[test]
fn what_cannot_be_included_gets_the_line_of_the_case() {
    let large = "x".repeat(3 << 20);
    for (header, cause) in [("#include \"gone.h\"", "cannot include \"gone.h\""), (&large, "over kerf's limit")] {
        let source = "\n#include \"a.h\"\n#include \"a.h\"";
        let error = read_with(source, &[], &[("a.h", header)]).err().unwrap();
        assert!(error.message.contains(cause) && error.span.unwrap().line(source) >= 2, "{error}");
    }
    assert!(read_with("", &["A=1\n#error"], &[]).err().unwrap().message.contains("on one line"));
}

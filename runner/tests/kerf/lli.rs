//! `ref` on LLVM IR: what it computes, what it finds undefined, what it leaves open and what it refuses.

use crate::client::{Served, job};
use crate::support::*;
use kerf_model::Status;
use libtest_mimic::Trial;
use serde_json::Value;

pub fn tests() -> Vec<Trial> {
    trials![
        the_projects_cases_meet_their_expectations,
        undefined_behaviour_is_named_with_its_line,
        poison_that_is_not_used_does_no_harm,
        what_a_target_may_choose_is_left_open,
        what_it_cannot_run_is_unsupported_by_name,
        an_endless_kernel_is_no_fault_of_kerf,
        without_confinement_or_lli_it_says_so,
        a_link_needs_trust_and_a_socket_gets_it_confined,
    ]
}

/// Two invocations, for which `%x` is 0 and 0x80000000. `body` starts on line 12, and `%r` is stored.
fn module(body: &str) -> String {
    format!(
        "; kerf: language llvm
; kerf: workgroup 2
; kerf: buffer in u32 = 0 0x80000000
; kerf: buffer out u32 = 1 1
@lds = addrspace(3) global [2 x i32] poison
define amdgpu_kernel void @k(ptr addrspace(1) readonly %in, ptr addrspace(1) %out) {{
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %lane
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  %x = load i32, ptr addrspace(1) %from
  %f = uitofp i32 %lane to float
  {}
  store i32 %r, ptr addrspace(1) %to
  ret void
}}",
        body.replace(" | ", "\n  ")
    )
}

/// One result for each body, from one warm worker.
fn on_ref(bodies: &[&str]) -> Vec<Value> {
    let folder = tempfile::tempdir().unwrap();
    let mut run = command(&["run", "--json", "--target", "ref"]);
    for (index, body) in bodies.iter().enumerate() {
        let path = folder.path().join(index.to_string());
        std::fs::write(&path, module(body)).unwrap();
        run.arg(path);
    }
    let results: Vec<Value> = finish(&mut run, "").stdout.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    assert_eq!(results.len(), bodies.len());
    results
}

fn the_projects_cases_meet_their_expectations() -> Skippable {
    need_llvm()?;
    for file in project("cases/llvm").read_dir().unwrap() {
        let path = format!("cases/llvm/{}", file.unwrap().file_name().display());
        let result = expect_file(&path, &["ref", "hip:gfx942,O0,emu", "hip:gfx942,O2,emu"], "agree");
        assert_eq!(result["open_bytes"], 0, "{path}");
        assert_contains(result["targets"][0]["route"].as_str().unwrap(), "llvm > lli 2");
    }
    expect_file("cases/hip/add_offset.ll", &["ref"], "agree");
    Ok(())
}

fn undefined_behaviour_is_named_with_its_line() -> Skippable {
    need_llvm()?;
    let barrier = "call void @llvm.amdgcn.s.barrier()";
    let parted = format!(
        "%c = trunc i32 %lane to i1 | br i1 %c, label %a, label %b | a: {barrier} | br label %b | b: %r = add i32 1, 1"
    );
    let table = [
        ("%r = shl i32 1, %x", 12, "poison from a shift"),
        ("%r = add nsw i32 %x, %x", 12, "poison from a flag"),
        ("%r = or disjoint i32 %x, -1", 12, "poison from a flag"),
        ("%r = lshr exact i32 3, %lane", 12, "poison from a flag"),
        ("%r = call i32 @llvm.ctlz.i32(i32 %x, i1 true)", 12, "poison from a flag"),
        ("%r = call range(i32 0, 1) i32 @llvm.amdgcn.workitem.id.x()", 12, "or a range"),
        ("%r = udiv i32 1, %x", 12, "divides by zero"),
        ("%r = srem i32 %x, -1", 12, "least signed number by -1"),
        ("%r = add i32 %x, undef", 12, "`undef` reaches byte 0 of `out`"),
        ("%r = extractelement <2 x i32> zeroinitializer, i32 %x", 12, "an index outside its vector"),
        ("%n = fneg float %f | %r = fptoui float %n to i32", 13, "does not fit its integer"),
        ("%q = fdiv nnan float %f, %f | %r = bitcast float %q to i32", 12, "poison from a flag"),
        ("%p = alloca i32, addrspace(5) | %r = load i32, ptr addrspace(5) %p", 12, "uninitialised"),
        ("%r = load i32, ptr addrspace(3) @lds", 12, "uninitialised"),
        (
            "%p = getelementptr i32, ptr addrspace(1) %from, i32 1 | %r = load i32, ptr addrspace(1) %p",
            13,
            "outside its buffer",
        ),
        ("%p = getelementptr i8, ptr addrspace(1) %in, i32 1 | %r = load i32, ptr addrspace(1) %p", 13, "not aligned"),
        ("%r = load i32, ptr null", 12, "in no object"),
        (
            "%p = getelementptr i32, ptr addrspace(1) %out, i32 2 | store i8 0, ptr addrspace(1) %p | %r = add i32 1, 1",
            13,
            "offset 8 of `out`",
        ),
        ("store i32 %x, ptr addrspace(3) @lds | %r = add i32 1, 1", 12, "a data race"),
        ("%r = load i32, ptr addrspace(1) %out", 12, "a data race"),
        ("br i1 poison, label %a, label %a | a: %r = add i32 1, 1", 12, "`poison` is used"),
        ("unreachable | a: %r = add i32 1, 1", 12, "`unreachable` is reached"),
        (&parted, 14, "not all invocations"),
    ];
    for ((body, line, cause), result) in table.into_iter().zip(on_ref(&table.map(|row| row.0))) {
        assert_eq!(
            (&result["verdict"], &result["diagnostics"][0]["line"]),
            (&"undefined".into(), &line.into()),
            "{body}: {result}"
        );
        assert_contains(result["reason"].as_str().unwrap(), cause);
    }
    Ok(())
}

fn poison_that_is_not_used_does_no_harm() -> Skippable {
    need_llvm()?;
    for result in on_ref(&[
        "%s = shl i32 7, %x | %c = icmp ult i32 %x, 32 | %r = select i1 %c, i32 %s, i32 7",
        "%v = insertelement <2 x i32> poison, i32 7, i32 1 | %r = extractelement <2 x i32> %v, i32 1",
        "%v = bitcast <4 x i16> <i16 7, i16 0, i16 poison, i16 0> to <2 x i32> | %r = extractelement <2 x i32> %v, i32 0",
        "store i32 7, ptr addrspace(3) @lds | %r = add nuw nsw i32 3, 4",
    ]) {
        assert_eq!(result["targets"][0]["buffers"]["out"]["hex"], "0700000007000000", "{result}");
        assert_eq!(result["diagnostics"], serde_json::json!([]));
    }
    Ok(())
}

/// The `expect` is wrong, and only an exact value can show that.
fn what_a_target_may_choose_is_left_open() -> Skippable {
    need_llvm()?;
    let float = |operation: &str| format!("%g = {operation} | %r = bitcast float %g to i32");
    let parted = "%c = trunc i32 %lane to i1 | br i1 %c, label %a, label %b | a: call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x) | \
                  br label %b | b: %r = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x)";
    let flushing = module(&float("fmul float %f, 0x36A0000000000000"))
        .replace(") {", ") \"denormal-fp-math-f32\"=\"preserve-sign,preserve-sign\" {");
    assert_eq!(
        finish(run_command(&["ref"]).args(["--json", "--set", "expect out u32 = 5 5"]), &flushing).json()["open_bytes"],
        8
    );
    for (body, open_bytes) in [
        (float("fdiv float %f, 3.0"), 0),
        (float("fdiv float %f, %f"), 4),
        (float("fdiv afn float %f, 3.0"), 8),
        (float("fadd contract float %f, 3.0"), 8),
        (float("fmul float %f, 0x36A0000000000000"), 0),
        (float("call float @llvm.fmuladd.f32(float %f, float 3.0, float 1.0)"), 0),
        (float("fmul nsz float %f, 3.0"), 4),
        (float("call float @llvm.sin.f32(float %f)"), 8),
        ("%r = freeze i32 poison".into(), 8),
        ("%r = ptrtoint ptr addrspace(1) %to to i32".into(), 8),
        ("%r = atomicrmw add ptr addrspace(1) %to, i32 1 monotonic".into(), 8),
        ("%u = freeze i1 undef | br i1 %u, label %a, label %a | a: %r = add i32 1, 1".into(), 8),
        (parted.into(), 8),
    ] {
        let result =
            finish(run_command(&["ref"]).args(["--json", "--set", "expect out u32 = 5 5"]), &module(&body)).json();
        assert_eq!(result["open_bytes"], open_bytes, "{body}: {result}");
        assert_eq!(result["verdict"], if open_bytes == 8 { "inconclusive" } else { "mismatch" }, "{body}");
    }
    Ok(())
}

fn what_it_cannot_run_is_unsupported_by_name() -> Skippable {
    need_llvm()?;
    let table = [
        ("%r = call i32 @llvm.amdgcn.s.getreg(i32 1)", "line 12: ref cannot run `@llvm.amdgcn.s.getreg`"),
        ("%r = call i32 @getpid()", "`@getpid`, which the module does not define"),
        ("%r = call i32 asm \"v_mov_b32 $0, 1\", \"=v\"()", "inline assembly"),
        ("%r = load i32, ptr addrspace(7) null", "`addrspace(7)`"),
        ("%r = add i64 %x, 1", "does not have the type"),
        ("call void @llvm.trap() | %r = add i32 1, 1", "the kernel traps"),
        (
            "call void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) | %r = add i32 1, 1",
            "lli could not run the kernel",
        ),
    ];
    for ((body, cause), result) in table.into_iter().zip(on_ref(&table.map(|row| row.0))) {
        assert_eq!([&result["verdict"], &result["targets"][0]["status"]], ["inconclusive", "unsupported"], "{body}");
        assert_contains(result["targets"][0]["message"].as_str().unwrap(), cause);
    }
    Ok(())
}

fn an_endless_kernel_is_no_fault_of_kerf() -> Skippable {
    need_llvm()?;
    let endless = module("br label %a | a: br label %a | b: %r = add i32 1, 1") + "\n; kerf: timeout 2";
    assert_eq!(expect_verdict(&endless, &["ref"], "inconclusive")["targets"][0]["status"], "timeout");
    Ok(())
}

const SEVENS: &str = "%r = add i32 3, 4 ; kerf: expect out u32 = 7 7";

fn without_confinement_or_lli_it_says_so() -> Skippable {
    need_llvm()?;
    for (variable, cause) in [("PATH", "only where it can confine that"), ("KERF_LLI", "LLVM IR needs lli")] {
        let finished = finish(run_command(&["ref"]).arg("--json").env(variable, "/nonexistent"), &module(SEVENS));
        assert_contains(check_verdict(finished, "inconclusive")["targets"][0]["message"].as_str().unwrap(), cause);
    }
    Ok(())
}

fn a_link_needs_trust_and_a_socket_gets_it_confined() -> Skippable {
    need_llvm()?;
    let link = finish(&mut command(&["link", "-", "--target", "ref"]), &module(SEVENS)).stdout;
    let withheld = check_verdict(kerf(&["run", "--json", link.trim()]), "inconclusive");
    assert_eq!([&withheld["targets"][0]["status"], &withheld["reported"]["verdict"]], ["unavailable", "agree"]);
    assert_contains(withheld["targets"][0]["message"].as_str().unwrap(), "add `--trust`");
    check_verdict(kerf(&["run", "--json", "--trust", link.trim()]), "agree");
    let outcome = Served::start(&[]).connect().run("ref", &job(&module(SEVENS))).outcome;
    assert_eq!((outcome.status, &outcome.buffers[0].bytes[..]), (Status::Ran, &[7, 0, 0, 0, 7, 0, 0, 0][..]));
    Ok(())
}

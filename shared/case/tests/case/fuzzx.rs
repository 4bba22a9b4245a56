//! The convention of FuzzX's reproducers.

use kerf_case::{Case, NoFiles, Options, Plan, freeze};
use kerf_model::Argument;

const KERNEL: &str = "define amdgpu_kernel void @fuzz_kernel(ptr addrspace(1) %a, ptr addrspace(1) %b, i32 %n.0) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %live = icmp ult i32 %id, %n.0
  ret void
}
";

fn read(text: &str, sets: &[&str]) -> Case {
    Case::read(text, Some("ll"), &Vec::from_iter(sets.iter().map(ToString::to_string))).unwrap()
}

fn plan(head: &str, sets: &[&str]) -> Plan {
    read(&format!("{head}\n{KERNEL}"), sets).plan(&NoFiles).unwrap()
}

fn words(plan: &Plan, buffer: usize) -> Vec<u32> {
    plan.job.buffers[buffer].bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect()
}

/// The workgroups, their size, and the count that the kernel gets.
fn launch(plan: &Plan) -> (u32, u32, Option<Argument>) {
    let (pass, launch) = (&plan.job.passes[0], plan.job.passes[0].launch.as_ref().unwrap());
    (pass.workgroups[0], launch.workgroup_size[0], launch.arguments.get(2).cloned())
}

fn count(value: u32) -> Option<Argument> {
    Some(Argument::Value(value.to_le_bytes().into()))
}

fn targets(plan: &Plan) -> String {
    plan.targets.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
}

#[test]
fn inputs_are_read_in_every_spelling_and_the_first_line_wins() {
    for head in [
        "; RUN-INPUTS: 7 7 0xFFFFFFFF",
        "\u{feff};RUN-INPUTS:\t[0x7*2, -1]\r",
        "  ; RUN-INPUTS: 0b111,0o7,5*0,0x1ffffffff ; a remark\n; RUN-INPUTS: 9\n; RUN-LLVM-BUILD: build/x\n; RUN-COMBINED: 1",
    ] {
        let plan = plan(head, &[]);
        assert_eq!([words(&plan, 0), words(&plan, 1)], [[7, 7, u32::MAX], [0; 3]], "{head}");
        assert_eq!(launch(&plan), (1, 256, count(3)));
        assert_eq!(targets(&plan), "ref hip:gfx950,O0,emu hip:gfx950,O2,emu");
    }
}

#[test]
fn repeat_and_processor_are_honoured_and_blocks_cover_the_inputs() {
    let plan = plan("; RUN-INPUTS: 1*257\n; RUN-REPEAT: 5\n; RUN-MCPU: gfx90a", &[]);
    assert_eq!((plan.repeat, launch(&plan)), (5, (2, 256, count(257))));
    assert_eq!(targets(&plan), "ref hip:gfx90a,O0,emu hip:gfx90a,O2,emu");
}

#[test]
fn a_kernel_that_never_counts_gets_room_for_every_thread() {
    let kernel = KERNEL
        .replace(", i32 %n.0", "")
        .replace("%live = icmp ult i32 %id, %n.0", "store i32 %id, ptr addrspace(1) %b");
    let plan = read(&format!("; RUN-INPUTS: 3 4\n{kernel}"), &[]).plan(&NoFiles).unwrap();
    assert_eq!((launch(&plan), &words(&plan, 0)[..3], words(&plan, 1).len()), ((1, 256, None), &[3, 4, 0][..], 256));
}

#[test]
fn directives_come_first_and_the_count_follows_them() {
    let head = "; RUN-INPUTS: 1 2\n; RUN-REPEAT: 5\n; kerf: workgroup 2\n; kerf: repeat 2\n; kerf: targets ref";
    let plan = plan(head, &["buffer a u32 = iota(5)"]);
    assert_eq!((words(&plan, 0), words(&plan, 1)), (vec![0, 1, 2, 3, 4], vec![0; 5]));
    assert_eq!((plan.repeat, launch(&plan), targets(&plan)), (2, (3, 2, count(5)), "ref".into()));
}

#[test]
fn init_links_and_reduction_keep_the_job() {
    let (text, sets) = (format!("; RUN-INPUTS: 1 2\n; RUN-REPEAT: 5\n{KERNEL}"), ["scalar 2 = 1".to_owned()]);
    let options = Options { extension: Some("ll"), sets: &sets, ..Options::default() };
    let frozen = freeze(text.as_bytes(), &options, &[]).unwrap().text;
    let case = || read(&frozen, &[]);
    let initialised = read(&case().with_directives(&NoFiles).unwrap().replace("RUN-", ""), &[]);
    let mut parts = case().into_parts(&NoFiles).unwrap();
    parts.kernel = KERNEL.into();
    for plan in [case().plan(&NoFiles), initialised.plan(&NoFiles), parts.plan()].map(Result::unwrap) {
        assert_eq!((plan.repeat, words(&plan, 0), launch(&plan)), (5, vec![1, 2], (1, 256, count(1))));
    }
}

#[test]
fn a_bad_line_is_named() {
    for (line, cause) in [
        ("INPUTS: dword 1", "`dword` is neither"),
        ("INPUTS: []", "no values"),
        ("INPUTS: 1*-2", "`1*-2`"),
        ("INPUTS: 0*99999999999", "over kerf's limit"),
        ("REPEAT: 0", "at least 1"),
        ("MCPU: gfx950,flag=-x", "one processor"),
    ] {
        let text = format!("\n; RUN-{line}\n{KERNEL}");
        let error = Case::read(&text, Some("ll"), &[]).and_then(|case| case.plan(&NoFiles)).unwrap_err();
        let message = error.diagnostic.with_line(&text);
        assert!(message.starts_with("line 2: ") && message.contains(cause), "{message}");
    }
}

//! Whole kernels: how they start, wait for each other and fail, and the lineage of what they store.

use crate::llvm::{Built, Call, build};
use kerf_amdgpu::{ARCHITECTURES, Error};
use kerf_model::{Executed, Question};

crate::tests![
    ids_and_sizes_arrive_in_every_version_of_the_abi,
    calls_go_through_relocated_pointers_and_endless_recursion_faults,
    waves_and_workgroups_may_wait_for_later_ones,
    a_launch_that_no_device_takes_is_unsupported,
    a_lineage_has_the_arithmetic_of_one_lane_through_spills,
    a_lineage_keeps_the_instructions_nearest_to_the_last_store,
    no_garbled_instruction_makes_it_panic,
];

fn everywhere(ir: &str) -> impl Iterator<Item = Built> {
    ARCHITECTURES.into_iter().flat_map(move |name| ["-O0", "-O2"].map(|level| build(ir, name, &[level])))
}

fn ids_and_sizes_arrive_in_every_version_of_the_abi() {
    let mut ir = "define amdgpu_kernel void @k(ptr addrspace(1) inreg %out, ptr addrspace(1) inreg %last) {
        %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
        %at = getelementptr i32, ptr addrspace(4) %packet, i32 4
        %d0 = load i32, ptr addrspace(4) %at\n"
        .to_owned();
    let ids = ["workitem.id.x", "workitem.id.y", "workitem.id.z", "workgroup.id.x", "workgroup.id.y", "workgroup.id.z"];
    for (n, id) in ids.iter().enumerate() {
        ir += &format!(
            "%i{n} = call i32 @llvm.amdgcn.{id}()\n%m{n} = mul i32 %d{n}, 10\n%d{} = add i32 %m{n}, %i{n}\n",
            n + 1
        );
    }
    ir += "atomicrmw add ptr addrspace(1) %out, i32 1 monotonic\natomicrmw umax ptr addrspace(1) %last, i32 %d6 monotonic\nret void\n}";
    for (architecture, version) in ARCHITECTURES.into_iter().zip(4..) {
        let (mut count, mut last) = ([0], [0]);
        let call = Call { workgroups: [2, 3, 4], size: [7, 6, 5], ..Call::of("k", 0, 0) };
        let built = build(&ir, architecture, &["-O2", &format!("-mcode-object-version={version}")]);
        call.run(&built, &mut [&mut count, &mut last]).unwrap();
        // The grid is 18 invocations high.
        assert_eq!((count, last), ([24 * 210], [18_654_123]), "{architecture}");
    }
}

fn calls_go_through_relocated_pointers_and_endless_recursion_faults() {
    let ir = "@table = addrspace(1) global [2 x ptr] [ptr @double, ptr @triangle]
    define i32 @double(i32 %n) { %r = shl i32 %n, 1  ret i32 %r }
    define i32 @triangle(i32 %n) noinline optnone {
        %done = icmp eq i32 %n, 0
        br i1 %done, label %end, label %more
    more:
        %m = sub i32 %n, 1  %rest = call i32 @triangle(i32 %m)  %r = add i32 %rest, %n
        ret i32 %r
    end:
        ret i32 0
    }
    define amdgpu_kernel void @k(ptr addrspace(1) %data) {
        %lane = call i32 @llvm.amdgcn.workitem.id.x()  %odd = and i32 %lane, 1
        %entry = getelementptr ptr, ptr addrspace(1) @table, i32 %odd  %f = load ptr, ptr addrspace(1) %entry
        %at = getelementptr i32, ptr addrspace(1) %data, i32 %lane  %n = load i32, ptr addrspace(1) %at
        %r = call i32 %f(i32 %n)
        store i32 %r, ptr addrspace(1) %at
        ret void
    }";
    for built in everywhere(ir) {
        let mut data = [5, 4, 7, 10];
        Call::of("k", 1, 4).run(&built, &mut [&mut data]).unwrap();
        assert_eq!(data, [10, 10, 14, 55]);
        let error = Call::of("k", 1, 2).run(&built, &mut [&mut [0, u32::MAX]]).unwrap_err();
        assert!(matches!(&error, Error::Fault { detail, .. } if detail.contains("outside scratch")), "{error}");
    }
}

fn waves_and_workgroups_may_wait_for_later_ones() {
    let ir = "define amdgpu_kernel void @k(ptr addrspace(1) %count) {
        atomicrmw add ptr addrspace(1) %count, i32 1 monotonic
        br label %wait
    wait:
        %seen = load atomic i32, ptr addrspace(1) %count monotonic, align 4  %all = icmp eq i32 %seen, 384
        br i1 %all, label %end, label %wait
    end:
        ret void
    }";
    let mut count = [0];
    Call::of("k", 3, 128).run(&build(ir, "gfx942", &["-O2"]), &mut [&mut count]).unwrap();
    assert_eq!(count, [384]);
}

fn a_launch_that_no_device_takes_is_unsupported() {
    let ir = r#"define amdgpu_kernel void @k(ptr addrspace(1) %p) "amdgpu-flat-work-group-size"="1,64" { ret void }"#;
    for (architecture, call, buffers, part) in [
        ("gfx942", Call::of("k", 1, 65), 1, "65 invocations in a workgroup"),
        ("gfx942", Call::of("other", 1, 1), 1, "a kernel `other`"),
        ("gfx942", Call::of("k", 1, 1), 0, "an argument"),
        ("gfx1100", Call::of("k", 1, 1), 1, "only gfx90a, gfx942, gfx950"),
    ] {
        let error = call.run(&build(ir, architecture, &[]), &mut [&mut [0][..]][..buffers]).unwrap_err();
        assert!(matches!(&error, Error::Unsupported(why) if why.contains(part)), "{error}");
    }
}

fn lineage(built: &Built, data: &mut [u32], element: usize) -> Vec<Executed> {
    let question = Some(Question { buffer: 0, offset: 4 * element });
    Call { question, ..Call::of("k", 1, 70) }.run(built, &mut [data]).unwrap()
}

fn a_lineage_has_the_arithmetic_of_one_lane_through_spills() {
    let ir = "define amdgpu_kernel void @k(ptr addrspace(1) %data) {
        %slot = alloca i32, addrspace(5)
        %lane = call i32 @llvm.amdgcn.workitem.id.x()
        %at = getelementptr i32, ptr addrspace(1) %data, i32 %lane  %x = load i32, ptr addrspace(1) %at
        %far = getelementptr i32, ptr addrspace(1) %at, i32 70
        %unrelated = sub i32 1000, %x
        store i32 %unrelated, ptr addrspace(1) %far
        %square = mul i32 %x, %x
        store volatile i32 %square, ptr addrspace(5) %slot
        %is_late = icmp ugt i32 %lane, 2
        br i1 %is_late, label %late, label %end
    late:
        %back = load volatile i32, ptr addrspace(5) %slot  %r = xor i32 %back, %x
        store i32 %r, ptr addrspace(1) %at
        br label %end
    end:
        ret void
    }";
    for built in everywhere(ir) {
        let mut data: Vec<u32> = (0..140).collect();
        let found = lineage(&built, &mut data, 66);
        let found: Vec<_> =
            found.iter().map(|it| (it.instruction.split('_').nth(1).unwrap(), &it.result[..])).collect();
        let expected = [("load", "0x00000042"), ("mul", "0x00001104"), ("xor", "0x00001146"), ("store", "0x00001146")];
        assert_eq!((&found[..], data[66]), (&expected[..], 0x1146));
        assert_eq!(lineage(&built, &mut data, 1), []);
    }
}

fn a_lineage_keeps_the_instructions_nearest_to_the_last_store() {
    let ir = "define amdgpu_kernel void @k(ptr addrspace(1) %data) {
    start:
        br label %again
    again:
        %n = phi i32 [0, %start], [%next, %again]  %next = add i32 %n, 1
        store volatile i32 %next, ptr addrspace(1) %data
        %done = icmp eq i32 %next, 1000
        br i1 %done, label %end, label %again
    end:
        ret void
    }";
    let found = lineage(&build(ir, "gfx942", &["-O1"]), &mut [0], 0);
    let expected = (1002 - Executed::MOST..=1000).chain([1000]).map(|value| format!("{value:#010x}"));
    assert_eq!(found.into_iter().map(|it| it.result).collect::<Vec<_>>(), expected.collect::<Vec<_>>());
}

/// Every mnemonic of the rows gets the operands of every row, in the place of a kernel's first instruction.
fn no_garbled_instruction_makes_it_panic() {
    let rows = [
        include_str!("rows/scalar.txt"),
        include_str!("rows/integer.txt"),
        include_str!("rows/float.txt"),
        include_str!("rows/lanes.txt"),
        include_str!("rows/memory.txt"),
    ]
    .concat();
    let statements = rows.lines().filter_map(|row| row.split_once(" => ")).flat_map(|(code, _)| code.split("; "));
    let statements: Vec<_> = statements.filter(|it| !it.contains('=')).filter_map(|it| it.split_once(' ')).collect();
    let mnemonics: std::collections::BTreeSet<&str> = statements.iter().map(|it| it.0).collect();
    let mut built = build(
        "define amdgpu_kernel void @k(ptr addrspace(1) %p) { store i32 0, ptr addrspace(1) %p  ret void }",
        "gfx942",
        &["-O2"],
    );
    built.lines.truncate(2);
    built.lines[1].text = "s_endpgm".into();
    let mut ran = 0;
    for (index, mnemonic) in mnemonics.into_iter().enumerate() {
        for (_, operands) in statements.iter().skip(index % 4).step_by(4) {
            built.lines[0].text = format!("{mnemonic} {operands}");
            ran += usize::from(Call::of("k", 1, 3).run(&built, &mut [&mut [0]]).is_ok());
        }
    }
    assert!(ran > 1000, "only {ran} were understood");
}

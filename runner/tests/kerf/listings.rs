//! The vendors' assembly as a client gets it from the socket.

use crate::client::{Client, Served, job};
use crate::support::*;
use kerf_model::{Job, Listing, Outcome, Status};
use kerf_protocol::{Level, Reply, Request};
use libtest_mimic::Trial;

pub fn tests() -> Vec<Trial> {
    let mut tests = trials![
        intel_assembly_comes_with_its_resources,
        ptx_and_llvm_ir_are_listed_without_a_map,
        a_listing_of_spirv_has_no_lines_of_nagas_wgsl,
        a_listing_is_held_to_the_rules_of_a_run,
    ];
    for (target, level, operations) in [
        ("cuda:sm_80", Level::Ptx, ["atom.", "sqrt.", "bar.sync"]),
        ("cuda:sm_80,O0", Level::Ptx, ["call", "call", "bar.sync"]),
        ("cuda:sm_80,toolchain=12.1", Level::Ptx, ["atom.", "sqrt.", "bar.sync"]),
        ("cuda:sm_80", Level::Isa, ["ATOM", "MUFU", "BAR.SYNC"]),
        ("hip:gfx942", Level::Isa, ["atomic_add", "v_sqrt", "s_barrier"]),
        ("hip:gfx950", Level::Isa, ["atomic_add", "v_sqrt", "s_barrier"]),
        ("hip:gfx1100,O0", Level::Isa, ["atomic_add", "v_sqrt", "s_barrier"]),
    ] {
        let name = format!("listings::code_is_the_compilers_own_and_has_the_cases_lines::{target}::{level:?}");
        tests.push(trial(name, move || code_is_the_compilers_own_and_has_the_cases_lines(target, level, operations)));
    }
    tests
}

/// Both have an atomic on line 5, a square root on line 6 and a barrier on line 7.
const WGSL: &str = "@group(0) @binding(0) var<storage, read_write> counts: array<atomic<u32>>;
@group(0) @binding(1) var<storage, read_write> out: array<f32>;
@compute @workgroup_size(256) fn main(@builtin(local_invocation_index) i: u32) {
  for (var k = 0u; k < arrayLength(&out); k++) {
    let old = atomicAdd(&counts[i], k);
    out[i] = sqrt(f32(old));
    workgroupBarrier();
  }
}";
const C: &str = "// kerf: language LANGUAGE
#include <cstdint>
__global__ void main_kernel(uint32_t* counts, float* out, int n) {
  for (int k = 0; k < n; k++) {
    uint32_t old = atomicAdd(&counts[threadIdx.x], k);
    out[threadIdx.x] = sqrtf(old);
    __syncthreads();
  }
}";

fn ask(client: &mut Client, id: u64, target: &str, job: &Job, level: Level) {
    client.send(&Request::List { id, target: target.parse().unwrap(), job: job.clone().into(), level, whole: false });
}

fn list(client: &mut Client, target: &str, job: &Job, level: Level) -> Result<Listing, Box<Outcome>> {
    ask(client, 3, target, job, level);
    match client.reply() {
        Reply::Listed { id: 3, listing } => listing,
        reply => panic!("{reply:?}"),
    }
}

fn code_is_the_compilers_own_and_has_the_cases_lines(target: &str, level: Level, operations: [&str; 3]) -> Skippable {
    need(&[target])?;
    let served = Served::start(&[]);
    let mut client = served.connect();
    for source in [WGSL, &C.replace("LANGUAGE", target.split(':').next().unwrap())] {
        let Listing { text, lines, resources, compiler } = list(&mut client, target, &job(source), level).unwrap();
        assert_eq!(lines.len(), text.lines().count());
        assert!(lines.iter().all(|&line| line as usize <= source.lines().count()));
        for (operation, line) in operations.into_iter().zip(5..) {
            let is_there = text.lines().zip(&lines).any(|(code, &origin)| code.contains(operation) && origin == line);
            // Unoptimised, a library's function is called and not inlined.
            let is_called = target.ends_with("O0") && text.contains(operation) && lines.contains(&line);
            assert!(is_there || is_called, "no {operation} of line {line} in {lines:?}:\n{text}");
        }
        assert!(
            ![".loc\t", ".loc ", ".file", ".section", "//", "/*"].iter().any(|noise| text.contains(noise)),
            "{text}"
        );

        // Each instruction is one that `emit` prints, in the same order.
        let format = if level == Level::Ptx { "ptx" } else { "isa" };
        let emitted = finish(&mut command(&["emit", "-", "--to", format, "--target", target]), source).stdout;
        let mut emitted = emitted.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
        assert!(text.lines().all(|line| line.is_empty() || emitted.any(|own| own.contains(line.trim()))), "{text}");

        let ran = client.run(target, &job(source)).outcome;
        assert!(resources[0].registers > Some(0) && resources[0].scratch_bytes.is_some());
        assert_eq!((resources, compiler), (ran.resources, ran.route.compiler));
    }
    Ok(())
}

fn intel_assembly_comes_with_its_resources() -> Skippable {
    let served = Served::start(&[]);
    for target in ["ocloc:dg2", "ocloc:dg2,toolchain=22"] {
        need(&[target])?;
        let listing = list(&mut served.connect(), target, &job(WGSL), Level::Isa).unwrap();
        assert!(listing.text.starts_with("main_kernel:\n") && listing.text.contains("send"), "{}", listing.text);
        assert!(listing.lines.is_empty() && !listing.text.contains('\0'));
        assert_eq!((listing.resources[0].entry.as_str(), listing.resources[0].registers), ("main", Some(128)));
    }
    Ok(())
}

fn ptx_and_llvm_ir_are_listed_without_a_map() -> Skippable {
    let served = Served::start(&[]);
    for (path, language, target, last) in
        [("cuda/add_table.ptx", "ptx", "cuda:sm_80", "EXIT"), ("hip/add_offset.ll", "llvm", "hip:gfx942", "s_endpgm")]
    {
        need(&[target])?;
        let job = job(&format!("// kerf: language {language}\n{}", case(path)));
        let Listing { text, lines, resources, .. } = match list(&mut served.connect(), target, &job, Level::Isa) {
            Err(outcome) if outcome.status == Status::Unavailable => return Err(outcome.message.unwrap_or_default()),
            listing => listing.unwrap(),
        };
        assert!(text.contains(last) && !text.contains("amdhsa") && !text.contains(".size"), "{text}");
        assert!(lines.is_empty() && resources[0].registers > Some(0));
    }
    Ok(())
}

fn a_listing_of_spirv_has_no_lines_of_nagas_wgsl() -> Skippable {
    need(&["cuda:sm_80"])?;
    let module =
        finish(&mut command(&["emit", "-", "--to", "spvasm"]), &kernel("", "out[0] = out[1] * 12345u;")).stdout;
    let listing = list(&mut Served::start(&[]).connect(), "cuda:sm_80", &job(&module), Level::Ptx).unwrap();
    assert!(listing.text.contains("12345") && listing.lines.is_empty(), "{listing:?}");
    Ok(())
}

fn a_listing_is_held_to_the_rules_of_a_run() -> Skippable {
    need(&["cuda:sm_80", "hip:gfx942"])?;
    let served = Served::start(&[]);
    let mut client = served.connect();
    ask(&mut client, 1, "cuda:sm_80,flag=--pre-include=a.h", &job(WGSL), Level::Ptx);
    assert!(matches!(client.reply(), Reply::Rejected { id: 1, message } if message.contains("is not on")));
    ask(&mut client, 2, "hip:gfx942", &job(WGSL), Level::Isa);
    client.send(&Request::Cancel { id: 2 });
    for target in ["ref", "hip:gfx942"] {
        assert_eq!(list(&mut client, target, &job(WGSL), Level::Ptx).unwrap_err().status, Status::Unsupported);
    }

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("own.h"), "").unwrap();
    let source = format!("#include <{}/own.h>\n{}", folder.path().display(), C.replace("LANGUAGE", "cuda"));
    let refusal = list(&mut client, "cuda:sm_80", &job(&source), Level::Ptx).unwrap_err();
    assert_eq!(refusal.status, Status::CompileError);
    assert_contains(refusal.log, "own.h");
    Ok(())
}

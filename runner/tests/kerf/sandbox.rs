//! What native code from a socket can reach, tried with files and listeners that the tests set up.

use crate::client::{Served, job};
use crate::support::*;
use kerf_model::Status;
use kerf_protocol::Reply;
use libtest_mimic::Trial;
use std::process::Command;

pub fn tests() -> Vec<Trial> {
    trials![
        a_file_of_the_users_cannot_be_included,
        assembly_cannot_embed_a_file_of_the_users,
        a_kernel_on_the_cpu_reads_no_file_and_reaches_no_listener,
        a_file_directive_is_never_followed,
        a_worker_has_no_secret_no_network_and_bounded_memory,
        a_flag_that_is_not_on_the_list_is_rejected,
        without_confinement_only_wgsl_is_taken,
    ]
}

pub fn need_sandbox() -> Skippable {
    let tried = Command::new("bwrap").args(["--unshare-all", "--ro-bind", "/", "/", "true"]).output();
    tried.is_ok_and(|tried| tried.status.success()).then_some(()).ok_or("bubblewrap does not work here".into())
}

const OPENCL: &str =
    "// kerf: language opencl\n// kerf: buffer out u32 = 0\nkernel void k(global uint* out) { out[0] = 7; }";

/// The control: how the same case fares as the user's own, which is not confined.
fn unconfined(target: &str, text: &str) -> serde_json::Value {
    finish(run_command(&[target]).arg("--json"), text).json()["targets"][0].take()
}

fn a_file_of_the_users_cannot_be_included() -> Skippable {
    need_sandbox()?;
    need(&["opencl:pocl", "cuda:sm_80", "hip:gfx942", "ocloc:dg2"])?;
    let canary = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&canary, "#error the canary sings\n").unwrap();
    let cuda = "// kerf: buffer out u32 = 0\n__global__ void k(unsigned* out) { out[0] = 7; }";
    let served = Served::start(&[]);
    let mut client = served.connect();
    for (target, text) in [
        ("opencl:pocl", OPENCL.to_owned()),
        ("ocloc:dg2", OPENCL.to_owned()),
        ("cuda:sm_80", format!("// kerf: language cuda\n{cuda}")),
        ("hip:gfx942", format!("// kerf: language hip\n{cuda}")),
    ] {
        let mut job = job(&text);
        assert!(matches!(client.run(target, &job).outcome.status, Status::Ran | Status::Compiled), "{target}");
        let include = format!("#include <{}>\n", canary.path().display());
        assert_contains(unconfined(target, &format!("{include}{text}"))["log"].as_str().unwrap(), "sings");
        job.source.insert_str(0, &include);
        let outcome = client.run(target, &job).outcome;
        assert_eq!(outcome.status, Status::CompileError, "{target}");
        assert!(!outcome.log.contains("sings"), "{target}: {}", outcome.log);
    }
    Ok(())
}

const POCL: &str = "opencl:pocl";
/// `sing`, as a buffer's bytes.
const SONG: &str = "73696e67";

fn canary_for_pocl() -> Result<tempfile::NamedTempFile, String> {
    need_sandbox()?;
    need(&[POCL])?;
    cfg!(all(target_os = "linux", target_arch = "x86_64"))
        .then_some(())
        .ok_or("the assembly is for Linux on x86-64")?;
    let canary = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&canary, "sing").unwrap();
    Ok(canary)
}

fn assembly_cannot_embed_a_file_of_the_users() -> Skippable {
    let canary = canary_for_pocl()?;
    let assembly = format!(r#"jmp 3f\n2: .incbin \"{}\"\n3: movl 2b(%%rip), %0"#, canary.path().display());
    let text = OPENCL
        .replace("out[0] = 7;", &format!(r#"uint word; __asm__ volatile("{assembly}" : "=r"(word)); out[0] = word;"#));
    assert_eq!(unconfined(POCL, &text)["buffers"]["out"]["hex"], SONG);
    let outcome = Served::start(&[]).connect().run(POCL, &job(&text)).outcome;
    // Some versions of PoCL go on without the file.
    assert!(matches!(outcome.status, Status::Ran | Status::CompileError), "{outcome:?}");
    assert!(outcome.buffers.iter().all(|out| out.bytes != b"sing"), "{outcome:?}");
    Ok(())
}

fn a_kernel_on_the_cpu_reads_no_file_and_reaches_no_listener() -> Skippable {
    let canary = canary_for_pocl()?;
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let (path, [high, low]) = (canary.path().display(), listener.local_addr().unwrap().port().to_be_bytes());
    let text = format!(
        r#"// kerf: language opencl
        // kerf: workgroup 1
        // kerf: buffer out u32 = 0 7
        enum {{ READ = 0, OPEN = 2, SOCKET = 41, CONNECT = 42 }};
        long call(long number, long a, long b, long c) {{
            __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory");
            return number;
        }}
        constant char path[] = "{path}";
        constant uchar listener[16] = {{2, 0, {high}, {low}, 127, 0, 0, 1}};
        kernel void k(global uint* out) {{
            call(READ, call(OPEN, (long)path, 0, 0), (long)out, 4);
            out[1] = call(CONNECT, call(SOCKET, 2, 1, 0), (long)listener, 16) == 0;
        }}"#
    );
    let outcome = Served::start(&[]).connect().run(POCL, &job(&text)).outcome;
    assert_eq!(outcome.buffers.first().map(|out| &out.bytes[..]), Some(&[0; 8][..]), "{outcome:?}");
    assert!(listener.accept().is_err());
    assert_eq!(unconfined(POCL, &text)["buffers"]["out"]["hex"], format!("{SONG}01000000"));
    assert!(listener.accept().is_ok());
    Ok(())
}

/// A socket carries finished buffers, and whoever makes them for it has no files.
fn a_file_directive_is_never_followed() -> Skippable {
    let canary = tempfile::Builder::new().suffix(".bin").tempfile().unwrap();
    std::fs::write(&canary, "sing").unwrap();
    let text = kernel(&format!("// kerf: buffer out u32 = file({:?})", canary.path()), "out[1] = 2u;");
    assert_contains(unconfined("ref", &text)["buffers"]["out"]["hex"].as_str().unwrap(), SONG);
    let refusal = kerf_case::Case::read(&text, None, &[]).unwrap().plan(&kerf_case::NoFiles).err().unwrap();
    assert_contains(refusal.diagnostic.message, "`file()` works only on the command line");
    let smuggled = kerf_model::Job { source: text, ..job(&kernel("", "out[1] = 2u;")) };
    assert_eq!(Served::start(&[]).connect().run("ref", &smuggled).outcome.buffers[0].bytes, smuggled.buffers[0].bytes);
    Ok(())
}

/// A planted compiler stands for any native code in a worker, and prints what it can see.
fn a_worker_has_no_secret_no_network_and_bounded_memory() -> Skippable {
    need_sandbox()?;
    let (listener, folder) = (std::net::TcpListener::bind("127.0.0.1:0").unwrap(), tempfile::tempdir().unwrap());
    let (port, outside) = (listener.local_addr().unwrap().port(), folder.path().join("written"));
    let script = format!(
        "echo secret=$KERF_TEST_SECRET.; echo memory=$(ulimit -d).; echo tasks=$(ulimit -u).; [ -w /dev ] || echo sealed; echo >{outside:?}; echo >/dev/tcp/127.0.0.1/{port} && echo connected; exit 1"
    );
    plant_ocloc(folder.path(), &script);
    let served = Served::start_with(
        &["--max-memory", "3"],
        &[("KERF_TOOLCHAINS", folder.path().to_str().unwrap()), ("KERF_TEST_SECRET", "hush")],
    );
    let log = served.connect().run("ocloc:dg2", &job(OPENCL)).outcome.log;
    assert_contains(&log, "secret=.");
    assert_contains(&log, &format!("memory={}.", 3 << 20));
    assert!(!log.contains("connected") && !outside.exists(), "{log}");
    assert_contains(&log, &format!("tasks={}.", 256 + 4 * std::thread::available_parallelism().unwrap().get()));
    assert_contains(&log, "sealed");

    let mut control = run_command(&["ocloc:dg2"]);
    control.arg("--json").env("KERF_TOOLCHAINS", folder.path()).env("KERF_TEST_SECRET", "hush");
    let log = finish(&mut control, OPENCL).stdout;
    assert!(log.contains("secret=hush.") && log.contains("connected") && outside.exists(), "{log}");
    Ok(())
}

fn rejection(served: &Served, target: &str, text: &str) -> Option<String> {
    let mut client = served.connect();
    client.start(0, target, &job(text));
    if let Reply::Rejected { message, .. } = client.reply() { Some(message) } else { None }
}

fn a_flag_that_is_not_on_the_list_is_rejected() -> Skippable {
    let (served, text) = (Served::start(&[]), kernel("", "out[0] = 7u;"));
    for flag in ["-I.", "-fplugin=x.so", "--pre-include=x", "\"-w -I.\"", "\"-DX=1 -I.\"", "\"@options\"", "-D"] {
        assert_contains(
            rejection(&served, &format!("cuda:sm_80,flag={flag}"), &text).expect(flag),
            "not on the runner's list",
        );
    }
    assert_eq!(rejection(&served, "cuda:sm_80,flag=--use_fast_math,flag=-DN=4", &text), None);
    Ok(())
}

fn without_confinement_only_wgsl_is_taken() -> Skippable {
    let served = Served::start_with(&[], &[("PATH", "/nonexistent")]);
    assert_contains(
        rejection(&served, "opencl:pocl", OPENCL).unwrap(),
        "cannot confine its workers: bubblewrap is not installed",
    );
    assert_eq!(served.connect().run("ref", &job(&kernel("", "out[0] = 7u;"))).outcome.status, Status::Ran);
    let llvm = "; kerf: language llvm\n; kerf: buffer 0 u32 = 0\ndefine amdgpu_kernel void @k(ptr addrspace(1) %out) {\nret void\n}";
    assert_contains(rejection(&served, "ref", llvm).unwrap(), "cannot confine its workers");

    let room = crate::guests::Room::open(&[], &[("PATH", "/nonexistent")]);
    let (unchecked, text) = ("vulkan:lavapipe,unchecked", kernel("", "out[0] = 7u;"));
    assert_contains(rejection(&room.served, unchecked, &text).unwrap(), "only WGSL with bounds checks");
    assert_eq!([rejection(&room.served, LAVAPIPE, &text), rejection(&served, unchecked, &text)], [None, None]);
    Ok(())
}

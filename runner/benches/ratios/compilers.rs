//! What kerf adds to a vendor's compile, and whether targets run side by side.
//!
//! kerf's time is for WGSL sent through the socket, so naga and the C writer are in it. The peer's is
//! for the finished C and the same options, given straight to the vendor's library or program.

use crate::client::{Served, job};
use crate::{medians, print_ratio, variant};
use kerf_model::Status;
use kerf_translate::c::{self, Dialect};
use std::ffi::{CString, c_char, c_int, c_void};
use std::path::PathBuf;
use std::process::Command;
use std::ptr::{null, null_mut};

const ROUNDS: u32 = 15;

fn toolchain_file(pattern: &str) -> Option<PathBuf> {
    let all = std::env::var_os("KERF_TOOLCHAINS")
        .map_or_else(|| dirs::data_dir().unwrap().join("kerf/toolchains"), PathBuf::from);
    glob::glob(all.join(pattern).to_str()?).ok()?.flatten().next()
}

pub fn nvrtc() {
    let peer = toolchain_file("cuda-12.9/nvidia/*/lib/libnvrtc.so.12").map(|path| rtc(path, "nvrtc"));
    compare("cuda:sm_80,toolchain=12.9", Dialect::Cuda, peer);
}

pub fn hiprtc() {
    let peer = toolchain_file("hip-6.3/lib/libhiprtc.so").map(|path| rtc(path, "hiprtc"));
    compare("hip:gfx942,toolchain=6.3", Dialect::Hip, peer);
}

pub fn ocloc() {
    compare("ocloc:dg2,toolchain=22", Dialect::OpenCl, Some(run_ocloc));
}

pub fn opencl() {
    compare("opencl:intel", Dialect::OpenCl, toolchain_file("intel-opencl/etc/OpenCL/vendors").map(opencl_build));
}

/// Two targets at once, against one after the other.
pub fn side_by_side() {
    let served = Served::start(&[]);
    let (targets, mut client, mut other) = (["hip:gfx942", "hip:gfx1100"], served.connect(), served.connect());
    if client.run(targets[0], &job(&variant(0))).outcome.status != Status::Compiled {
        return println!("  skipped, since hiprtc is not installed");
    }
    let together = |round| {
        (0..).zip(targets).for_each(|(id, target)| client.start(id, target, &job(&variant(round))));
        targets.iter().for_each(|_| drop(client.answer()));
    };
    let in_turn = |round| targets.iter().for_each(|target| drop(other.run(target, &job(&variant(round)))));
    print_ratio(&targets.join(" "), medians(ROUNDS, together, in_turn), 0.75);
}

fn compare(target: &str, dialect: Dialect, peer: Option<impl Fn(&str, &[String])>) {
    let served = Served::start(&[]);
    let mut client = served.connect();
    let first = client.run(target, &job(&variant(0))).outcome;
    let (Some(peer), Some(compiler)) = (peer, first.route.compiler) else {
        return println!("  {target}: skipped, since it is not installed");
    };
    let write =
        |round| c::write(&c::Request { source: &variant(round), entry: "main", constants: &[], dialect }).unwrap().text;
    let (jobs, texts): (Vec<_>, Vec<_>) =
        (0..2 * ROUNDS).map(|round| (job(&variant(1 + 2 * round)), write(2 + 2 * round))).collect();
    let through_kerf = |round| {
        assert!(matches!(client.run(target, &jobs[round as usize]).outcome.status, Status::Compiled | Status::Ran))
    };
    print_ratio(
        &compiler.name,
        medians(ROUNDS, through_kerf, |round| peer(&texts[round as usize], &compiler.options)),
        1.2,
    );
}

fn rtc(path: PathBuf, prefix: &str) -> impl Fn(&str, &[String]) {
    type Create = unsafe extern "C" fn(
        *mut *mut c_void,
        *const c_char,
        *const c_char,
        c_int,
        *const c_void,
        *const c_void,
    ) -> c_int;
    type Compile = unsafe extern "C" fn(*mut c_void, c_int, *const *const c_char) -> c_int;
    type Destroy = unsafe extern "C" fn(*mut *mut c_void) -> c_int;
    // SAFETY: it is the vendor's library, and is never unloaded.
    let library: &libloading::Library = Box::leak(Box::new(unsafe { libloading::Library::new(path) }.unwrap()));
    move |text, options| {
        let options: Vec<CString> = options.iter().map(|option| CString::new(option.as_str()).unwrap()).collect();
        let (text, pointers, mut program) =
            (CString::new(text).unwrap(), options.iter().map(|option| option.as_ptr()).collect::<Vec<_>>(), null_mut());
        // SAFETY: the types are those of nvrtc.h and hiprtc.h, and the strings outlive the calls.
        unsafe {
            library.get::<Create>(format!("{prefix}CreateProgram")).unwrap()(
                &raw mut program,
                text.as_ptr(),
                c"kernel".as_ptr(),
                0,
                null(),
                null(),
            );
            assert_eq!(
                library.get::<Compile>(format!("{prefix}CompileProgram")).unwrap()(
                    program,
                    pointers.len() as c_int,
                    pointers.as_ptr()
                ),
                0
            );
            library.get::<Destroy>(format!("{prefix}DestroyProgram")).unwrap()(&raw mut program);
        }
    }
}

fn run_ocloc(text: &str, options: &[String]) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("input.cl"), text).unwrap();
    assert!(
        Command::new("ocloc")
            .args(["compile", "-file", "input.cl"])
            .args(options)
            .current_dir(&folder)
            .output()
            .unwrap()
            .status
            .success()
    );
}

/// Only the build, although kerf's side runs the kernel too.
fn opencl_build(vendors: PathBuf) -> impl Fn(&str, &[String]) {
    // SAFETY: no other thread of this process reads the environment.
    unsafe {
        std::env::set_var("OPENCL_DYLIB_PATH", vendors.join("../../../lib/libOpenCL.so.1"));
        std::env::set_var("OCL_ICD_VENDORS", vendors);
    }
    let device = opencl3::device::get_all_devices(opencl3::device::CL_DEVICE_TYPE_ALL).unwrap()[0];
    let context = opencl3::context::Context::from_device(&opencl3::device::Device::new(device)).unwrap();
    move |text, options| {
        drop(opencl3::program::Program::create_and_build_from_source(&context, text, &options.join(" ")).unwrap())
    }
}

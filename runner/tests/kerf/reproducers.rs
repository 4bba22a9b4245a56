//! What `kerf report --repro` writes, built and run without kerf. `app/tests/repro.test.js` has the HTML.

use crate::support::*;
use libtest_mimic::Trial;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use tempfile::TempDir;

pub fn tests() -> Vec<Trial> {
    trials![
        wgpu_fails_on_a_live_bug_and_passes_on_a_correct_driver,
        wgpu_checks_by_every_rule,
        wgpu_has_textures_immediates_and_halves,
        the_manifest_of_the_wgpu_project_resolves,
        opencl_fails_on_a_live_bug_and_passes_on_a_correct_runtime,
        opencl_sees_a_write_past_a_buffer,
        opencl_checks_by_every_rule,
        opencl_passes_the_projects_cases,
        a_kernel_stays_text_in_c,
        amber_fails_on_a_live_bug_and_passes_on_a_correct_driver,
        amber_checks_what_it_can_say,
        amber_passes_the_projects_cases,
        a_name_in_a_module_stays_text_in_amber,
        nvrtc_refuses_in_one_version_and_compiles_in_another,
        cuda_and_hip_programs_build_and_compile_their_kernels,
        a_compilers_command_tells_a_crash_from_a_fix,
        a_new_ocloc_dies_in_its_command,
        a_panic_of_nagas_has_a_project_and_a_command,
    ]
}

const POCL: &str = "opencl:pocl,toolchain=7";
const INTEL: &str = "opencl:intel";
const EVERY_RULE: &str = "reproducers/every_rule.wgsl";
const CHECKED: [&str; 7] = ["records", "sines", "loose", "steps", "tickets", "noisy", "queue"];
const HOSTILE: &str = "</script> \"# ``` $(touch pwned) `x` ${y} @{header} %s ??/ ??) \u{e9}\u{1b} \\ \\\" END";

pub struct Written {
    folder: TempDir,
    report: Finished,
}

/// Runs the command that kerf gives on its last line.
pub fn run_as_announced(report: &Finished, variables: &[(&str, &str)]) -> Finished {
    shell(report.stderr.lines().last().unwrap(), variables)
}

fn shell(line: &str, variables: &[(&str, &str)]) -> Finished {
    let mut command = Command::new("sh");
    // With `exit` after it the shell outlives the program, and turns its signal into a code.
    command.args(["-c", &format!("{line}\nexit $?")]).envs(variables.iter().copied());
    finish(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()), "")
}

#[track_caller]
fn assert_ends(finished: &Finished, code: i32, printed: &str) {
    assert_eq!(finished.code, code, "{}{}", finished.stdout, finished.stderr);
    assert_contains(&finished.stdout, printed);
}

impl Written {
    #[track_caller]
    pub fn by(command: &mut Command, input: &str) -> Self {
        let folder = tempfile::Builder::new().prefix("it's a repro ").tempdir().unwrap();
        let report = finish(command.arg("--repro").arg(folder.path()), input);
        assert_eq!(report.code, 0, "{}{}", report.stdout, report.stderr);
        Self { folder, report }
    }

    #[track_caller]
    fn of(path: &str, arguments: &[&str]) -> Self {
        Self::by(command(&["report"]).arg(project("cases").join(path)).args(arguments), "")
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Moves the `drift` of `every_rule.wgsl` on by one.
    fn drift(&self, name: &str) {
        let text = self.read(name);
        let now = if text.contains("424242") { 424_242 } else { 424_243 };
        std::fs::write(self.path(name), text.replace(&now.to_string(), &(now + 1).to_string())).unwrap();
    }

    #[track_caller]
    pub fn expect(&self, variables: &[(&str, &str)], code: i32, printed: &str) -> Finished {
        let finished = run_as_announced(&self.report, variables);
        assert_ends(&finished, code, printed);
        finished
    }

    /// Runs it with the driver or toolchain that kerf named for another reproducer.
    fn run_like(&self, other: &Self) -> Finished {
        let (line, own) = (other.report.stderr.lines().last().unwrap(), self.report.stderr.lines().last().unwrap());
        shell(&format!("{} && {}", own.split_once(" && ").unwrap().0, line.split_once(" && ").unwrap().1), &[])
    }

    /// Compiles the wgpu project against the libraries of this very build, which takes seconds and not minutes.
    fn build_wgpu(&self) {
        let libraries = std::env::current_exe().unwrap().parent().unwrap().to_owned();
        let mut rustc = Command::new("rustc");
        rustc.args(["--edition=2024", "-Dwarnings", "src/main.rs", "-o", "repro", "-L"]).arg(&libraries);
        for (name, source) in [("wgpu", "wgpu_core"), ("pollster", "lib.rs")] {
            rustc.arg(format!("--extern={name}={}", newest_library(&libraries, name, source).display()));
        }
        let built = rustc.current_dir(&self.folder).output().unwrap();
        assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    }

    /// Runs what that built, on the driver that kerf named for `other`.
    fn run_wgpu_like(&self, other: &Self) -> Finished {
        let line = other.report.stderr.lines().last().unwrap().replace("cargo run", "\"$REPRO\"");
        shell(&line, &[("REPRO", self.path("repro").to_str().unwrap())])
    }

    /// Without `ref`, so that only the script's own expectations judge.
    #[track_caller]
    fn run_amber(&self, target: &str, verdict: &str) -> serde_json::Value {
        check_verdict(kerf(&["run", "--json", "-t", target, self.path("repro.amber").to_str().unwrap()]), verdict)
    }
}

/// Of those that were built from that source file, which tells a wgpu that has back ends.
fn newest_library(folder: &Path, name: &str, source: &str) -> PathBuf {
    let pattern = format!("{}/{name}-*.d", glob::Pattern::escape(folder.to_str().unwrap()));
    let lists =
        glob::glob(&pattern).unwrap().flatten().filter(|it| std::fs::read_to_string(it).unwrap().contains(source));
    let libraries = lists.map(|list| folder.join(format!("lib{}.rlib", list.file_stem().unwrap().display())));
    libraries.filter(|it| it.exists()).max_by_key(|it| it.metadata().unwrap().modified().unwrap()).unwrap()
}

#[track_caller]
fn assert_names_each(finished: &Finished, buffers: &[&str]) {
    assert_ends(finished, 1, "FAIL");
    for buffer in buffers {
        assert!(finished.stdout.lines().any(|line| line.starts_with(buffer)), "{buffer}: {}", finished.stdout);
    }
}

fn wgpu_fails_on_a_live_bug_and_passes_on_a_correct_driver() -> Skippable {
    need(&ALL)?;
    // The SPIR-V that naga makes is at fault here, so it is not an Amber script that is written.
    let written = Written::of("live-bugs/shift_wide_var.wgsl", &["-t", LAVAPIPE, "-t", SWIFTSHADER]);
    written.build_wgpu();
    assert_ends(&written.run_wgpu_like(&written), 1, "output, u32 at byte 0: expected 6, got 0");
    let correct = Written::of("live-bugs/shift_wide_var.wgsl", &["-t", LAVAPIPE, "--as", "wgpu"]);
    assert_ends(&written.run_wgpu_like(&correct), 0, "PASS");
    Ok(())
}

fn wgpu_checks_by_every_rule() -> Skippable {
    need(&[LAVAPIPE])?;
    let written = Written::of(EVERY_RULE, &["-t", LAVAPIPE, "--as", "wgpu"]);
    let drifted = || {
        written.drift("src/main.rs");
        written.build_wgpu();
        written.run_wgpu_like(&written)
    };
    assert_ends(&drifted(), 0, "PASS");
    assert_names_each(&drifted(), &CHECKED);
    Ok(())
}

fn wgpu_has_textures_immediates_and_halves() -> Skippable {
    need(&[LAVAPIPE])?;
    let text = format!(
        "// {}
// kerf: texture source rg32sint 3 2 2 = iota(24)
// kerf: texture image rgba16float 3 2 = 0*24
// kerf: buffer größe u32 = 5
// kerf: buffer halves f16 = 0*2
enable f16;
enable subgroups;
@group(0) @binding(0) var source: texture_2d_array<i32>;
@group(0) @binding(1) var image: texture_storage_2d<rgba16float, write>;
@group(0) @binding(2) var<storage, read_write> halves: vec2h;
var<immediate> größe: u32;
@compute @workgroup_size(3, 2) fn ändern(@builtin(local_invocation_id) id: vec3u) {{
  textureStore(image, id.xy, vec4f(textureLoad(source, id.xy, 1, 0)) * -f32(größe));
  if all(id == vec3u()) {{ halves = vec2h(f16(größe) / 3h, 1e-4h); }}
}}",
        HOSTILE.replace('\u{1b}', "")
    );
    let written = Written::by(&mut command(&["report", "-", "-t", "vulkan:lavapipe", "--as", "wgpu"]), &text);
    assert_eq!(written.read("src/shader.wgsl").lines().next(), text.lines().next());
    written.build_wgpu();
    assert_ends(&written.run_wgpu_like(&written), 0, "PASS");
    assert_contains(written.read("src/main.rs"), "f16 -60.0 -65.0");
    Ok(())
}

fn the_manifest_of_the_wgpu_project_resolves() -> Skippable {
    let written = Written::of("live-bugs/const_zero_compose.wgsl", &["-t", "ref", "--as", "wgpu"]);
    // With the project's lock file, Cargo needs no network, and picks what the other tests build against.
    std::fs::copy(project("Cargo.lock"), written.path("Cargo.lock")).unwrap();
    let tree = Command::new(env!("CARGO")).args(["tree", "--offline"]).current_dir(&written.folder).output().unwrap();
    assert!(tree.status.success(), "{}", String::from_utf8_lossy(&tree.stderr));
    for library in ["pollster v", "wgpu-hal v", &kerf_translate::NAGA.replace(' ', " v")] {
        assert_contains(String::from_utf8_lossy(&tree.stdout), library);
    }
    Ok(())
}

fn opencl_fails_on_a_live_bug_and_passes_on_a_correct_runtime() -> Skippable {
    need_version(INTEL, "2026.22")?;
    need(&[POCL])?;
    let written = Written::of("live-bugs/endless_loop_subgroup.wgsl", &[]);
    written.expect(&[], 1, "output, u32 at byte 0: expected 1, got 0");
    let correct = Written::of("opencl/two_passes.cl", &["-t", POCL, "--as", "opencl"]);
    assert_ends(&written.run_like(&correct), 0, "PASS");

    let dying = Written::of("vendor/narrow_offset_vector.spvasm", &[]);
    assert!(run_as_announced(&dying.report, &[]).code > 128);
    Ok(())
}

fn opencl_sees_a_write_past_a_buffer() -> Skippable {
    need_version(POCL, "PoCL 7.1")?;
    let written = Written::of("vendor/narrow_offset_overrun.spvasm", &["-t", POCL]);
    written.expect(&[], 1, "and 4 past its end");
    Ok(())
}

fn opencl_checks_by_every_rule() -> Skippable {
    need(&[POCL])?;
    let written = Written::of(EVERY_RULE, &["-t", POCL, "--as", "opencl"]);
    written.drift("repro.c");
    // With Khronos's own headers; the other tests take whichever the system has.
    let compiler = format!("cc -Wall -Wextra -Werror -I{}", toolchain_folder("pocl-7")?.join("include").display());
    written.expect(&[("CC", &compiler)], 0, "PASS");
    written.drift("repro.c");
    assert_names_each(&run_as_announced(&written.report, &[]), &CHECKED);
    Ok(())
}

fn opencl_passes_the_projects_cases() -> Skippable {
    need(&[INTEL])?;
    for path in [
        "opencl/local_and_constant.cl",
        "opencl/scalar_widths.cl",
        "opencl/clamp_below.spvasm",
        "f16/c_to_64_bits.wgsl",
        "spirv/scale_and_offset.spvasm",
    ] {
        Written::of(path, &["-t", INTEL, "--as", "opencl", "--set", "repeat 2"]).expect(&[], 0, "PASS");
    }
    Ok(())
}

fn a_kernel_stays_text_in_c() -> Skippable {
    let text = format!(
        "// kerf: language opencl\n// kerf: targets ref\n// kerf: buffer out u32 = 0\n// kerf: expect out u32 = 7\r\n/* {HOSTILE} */\n\
         #define SEVEN \\\n 7\nkernel void k(global uint* out) {{ *out = SEVEN; }}"
    );
    let written = Written::by(&mut command(&["report", "-", "--as", "opencl"]), &text);
    let printer =
        "#define main unused\n#include \"repro.c\"\n#undef main\nint main(void) { fputs(sources[0], stdout); }";
    std::fs::write(written.path("print.c"), printer).unwrap();
    // Strict C has trigraphs. Nothing that calls OpenCL is linked.
    let build = "cc -std=c11 -Wall -Werror -ffunction-sections -Wl,--gc-sections print.c -o print && ./print";
    let printed = shell(&format!("cd \"$FOLDER\" && {build}"), &[("FOLDER", written.folder.path().to_str().unwrap())]);
    assert_eq!(printed.stdout, text, "{}", printed.stderr);
    Ok(())
}

fn amber_fails_on_a_live_bug_and_passes_on_a_correct_driver() -> Skippable {
    need_version(LAVAPIPE, "lavapipe 22.3")?;
    need(&ALL)?;
    let written = Written::of("live-bugs/llvmpipe_loop_cap.wgsl", &["-t", LAVAPIPE, "-t", SWIFTSHADER]);
    written.run_amber(LAVAPIPE, "mismatch");
    written.run_amber(SWIFTSHADER, "agree");

    let dying = Written::of("live-bugs/ldexp_narrow_exponent.spvasm", &["-t", LAVAPIPE]);
    assert_contains(dying.read("repro.amber"), "DEVICE_FEATURE Float16Int8Features.shaderInt8");
    dying.run_amber(LAVAPIPE, "crash");
    dying.run_amber("ref", "agree");
    Ok(())
}

fn amber_checks_what_it_can_say() -> Skippable {
    need(&[LAVAPIPE])?;
    let written = Written::of(EVERY_RULE, &["-t", LAVAPIPE, "--as", "amber"]);
    written.drift("repro.amber");
    written.run_amber(LAVAPIPE, "agree");
    written.drift("repro.amber");
    let differences = written.run_amber(LAVAPIPE, "mismatch")["differences"].to_string();
    CHECKED[..5].iter().for_each(|buffer| assert_contains(&differences, buffer));
    Ok(())
}

fn amber_passes_the_projects_cases() -> Skippable {
    need(&[LAVAPIPE])?;
    need_glslang()?;
    for path in [
        "textures/invert_unorm.wgsl",
        "textures/float_texels.wgsl",
        "glsl/transpose_image.comp",
        "pipelines/pushed_and_specialized.comp",
        "pipelines/copy_between_runs.amber",
        "f16/layout.wgsl",
        "vulkan-only/wide_product.spvasm",
        "verdicts/agree.softmax.wgsl",
    ] {
        Written::of(path, &["-t", "ref", "--as", "amber"]).run_amber(LAVAPIPE, "agree");
    }
    Ok(())
}

fn a_name_in_a_module_stays_text_in_amber() -> Skippable {
    let named = "OpName %data \"END\nRUN nothing 1 1 1\n# kerf: timeout 0\"";
    let text = case("live-bugs/ldexp_narrow_exponent.spvasm").replace("OpName %data \"data\"", named);
    let written = Written::by(&mut command(&["report", "-", "-t", "ref", "--as", "amber"]), &text);
    let script = written.read("repro.amber");
    assert!(script.split_once("END").unwrap().0.ends_with("OpFunctionEnd\n") && !script.contains("\nRUN nothing"));
    written.run_amber("ref", "agree");
    Ok(())
}

fn nvrtc_refuses_in_one_version_and_compiles_in_another() -> Skippable {
    let (old, new) = ("cuda:sm_80,toolchain=12.1", "cuda:sm_80,toolchain=12.9");
    need(&[old, new])?;
    let written = Written::of("vendor/half_to_u64.cu", &["-t", old, "-t", new]);
    let home = dirs::home_dir().unwrap().join("");
    assert!(![&written.report.stdout, &written.read("repro.cu")].iter().any(|it| it.contains(home.to_str().unwrap())));
    written.expect(&[], 1, "more than one conversion");
    assert_ends(&written.run_like(&Written::of("cuda/two_passes.cu", &["-t", new, "--as", "cuda"])), 0, "PASS");
    Ok(())
}

/// `launches` runs such programs on a stand-in driver. Here the real compilers get the translated kernels.
fn cuda_and_hip_programs_build_and_compile_their_kernels() -> Skippable {
    for (target, form) in [("cuda:sm_80", "cuda"), ("hip:gfx942", "hip")] {
        need(&[target])?;
        let written = Written::of(EVERY_RULE, &["-t", target, "--as", form]);
        // Its `main` gives way to one that needs no device, and what calls the driver is not linked.
        let (name, start) =
            (if form == "cuda" { "repro.cu" } else { "repro.hip" }, "int main(int count, char **arguments) {");
        let architecture = if form == "cuda" { "" } else { "options.push_back(\"--offload-arch=gfx942\");" };
        let compiles = format!(
            "{start} options.insert(options.end(), arguments + 1, arguments + count); {architecture}
             return compile(0).image.size() < 500 || compile(1).image.size() < 500; }}\nint unused(int count, char **arguments) {{"
        );
        std::fs::write(written.path(name), written.read(name).replace(start, &compiles)).unwrap();
        let compiler = "c++ -Wall -Werror -ffunction-sections -Wl,--gc-sections";
        written.expect(&[("CXX", compiler), ("DRIVER_LIBRARY", "-lm")], 0, "");
    }
    Ok(())
}

fn a_compilers_command_tells_a_crash_from_a_fix() -> Skippable {
    let folder = tempfile::tempdir().unwrap();
    plant_ocloc(
        folder.path(),
        "printf '%s\\n' \"$@\"; grep -q main_kernel *.cl || exit 0; eval \"${DOES:-kill -SEGV $$}\"",
    );
    let flag = "-DX=$(touch${IFS}pwned);'`id`'\\";
    let mut report = command(&["report", "-", "-t", &format!("ocloc:dg2,flag={flag}")]);
    let written = Written::by(report.env("KERF_TOOLCHAINS", folder.path()), &kernel("", "out[0] = 7u;"));
    assert_contains(written.expect(&[], 1, "FAIL: the compiler crashed").stdout, &format!("-cl-std=CL3.0 {flag}\n"));
    written.expect(&[("DOES", "exit 0")], 0, "PASS");
    written.expect(&[("DOES", "exit 245")], 2, "CANNOT RUN: the kernel was refused");
    assert_eq!(written.folder.path().read_dir().unwrap().count(), 2);
    Ok(())
}

fn a_new_ocloc_dies_in_its_command() -> Skippable {
    need_version("ocloc:dg2", "ocloc 26.27")?;
    need(&["ocloc:dg2,toolchain=22"])?;
    let written = Written::of("vendor/narrow_local_id.spvasm", &["--set", "repeat 2"]);
    written.expect(&[], 1, "FAIL: the compiler crashed");
    assert_ends(&shell("sh \"$SCRIPT\"", &[("SCRIPT", written.path("run.sh").to_str().unwrap())]), 0, "PASS");
    Ok(())
}

fn a_panic_of_nagas_has_a_project_and_a_command() -> Skippable {
    need(&[LAVAPIPE])?;
    let text =
        case("live-bugs/const_select_zero.wgsl").replace("input[0] +", "extra + input[0] +") + "override extra = 1u;";
    let project = Written::by(&mut command(&["report", "-"]), &text);
    project.build_wgpu();
    assert_contains(project.run_wgpu_like(&project).stderr, "constant_evaluator.rs");

    let written =
        Written::by(&mut command(&["report", "-", "--set", "scalar extra u32 = 0", "--as", "command"]), &text);
    assert_contains(written.read("kernel.wgsl"), "override extra");
    written.expect(&[("NAGA", "echo")], 0, "--override extra=0 kernel.wgsl out.spv");
    Ok(())
}

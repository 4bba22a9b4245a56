//! SPIR-V, GLSL and scripts, reduced against live bugs.

use crate::support::*;
use libtest_mimic::Trial;
use serde_json::Value;
use std::path::Path;

const CAPPED: &str = "lavapipe 22.3";

/// The loop is too long for lavapipe only with the push constant and the specialization constant as they are given.
const SHADER: &str = "#version 450
layout(local_size_x = 2) in;
layout(constant_id = 3) const uint factor = 1;
layout(push_constant) uniform Pushed { uint rounds; };
layout(binding = 1) buffer Sums { uint sums[]; };
void main() {
  uint sum = sums[gl_GlobalInvocationID.x];
  for (uint i = 0; i < rounds * factor; i++) { sum = sum * 3 + i; }
  sums[gl_GlobalInvocationID.x] = sum;
}
";

fn script(runs: &str) -> String {
    format!(
        "#!amber
SHADER compute spin GLSL\n{SHADER}END
BUFFER sums DATA_TYPE uint32 DATA 1 2 3 4 END
BUFFER pushed DATA_TYPE uint32 DATA 7000 END
PIPELINE compute spinning
  ATTACH spin SPECIALIZE 3 AS uint32 10
  BIND BUFFER sums AS storage DESCRIPTOR_SET 0 BINDING 1
  BIND BUFFER pushed AS push_constant
END
{runs}"
    )
}

fn start(folder: &Path, case: &Path, arguments: &[&str]) -> Finished {
    let out = folder.join("out.spvasm");
    kerf(&[&["reduce", case.to_str().unwrap(), "-o", out.to_str().unwrap(), "--json"], arguments].concat())
}

/// The result must be small, valid, and show the finding when it is run by itself.
fn reduce(folder: &Path, case: &Path, arguments: &[&str], verdict: &str, most_instructions: usize) -> (Value, String) {
    let result = start(folder, case, arguments).json();
    let text = std::fs::read_to_string(folder.join("out.spvasm")).unwrap_or_else(|_| panic!("{result}"));
    let instructions = text.lines().filter(|line| !line.is_empty() && !line.starts_with(';')).count();
    assert!(instructions <= most_instructions && result["target_runs"].as_u64().unwrap() <= 100, "{result}\n{text}");
    assert!(!result["notes"].to_string().contains("spirv-val") && !text.contains("OpUndef"), "{result}\n{text}");
    expect_verdict(&text, &[], verdict);
    (result, text)
}

fn loopcap() -> Skippable {
    need_version(LAVAPIPE, CAPPED)?;
    let folder = tempfile::tempdir().unwrap();
    let (source, binary) = (project("cases/haystacks/loopcap.wgsl"), folder.path().join("loopcap.spv"));
    kerf(&["emit", source.to_str().unwrap(), "--to", "spirv", "-o", binary.to_str().unwrap()]);
    let (source, users) = (case("haystacks/loopcap.wgsl"), folder.path().join("out.wgsl"));
    let sets = source.lines().filter_map(|line| line.strip_prefix("// kerf: ")).flat_map(|line| ["--set", line]);
    std::fs::write(&users, "the user's own").unwrap();
    let (result, text) = reduce(folder.path(), &binary, &sets.collect::<Vec<_>>(), "mismatch", 55);
    assert_contains(text, "OpLoopMerge");
    assert_eq!(std::fs::read_to_string(users).unwrap(), "the user's own");
    expect_verdict(&std::fs::read_to_string(result["wgsl_output"].as_str().unwrap()).unwrap(), &[], "mismatch");
    Ok(())
}

fn crash(
    path: &'static str,
    (target, version): (&'static str, &'static str),
    most: usize,
    kept: &'static str,
) -> Trial {
    trial(format!("reduce_spirv::{path}"), move || {
        need_version(target, version)?;
        let (folder, case) = (tempfile::tempdir().unwrap(), project(&format!("cases/{path}.spvasm")));
        assert_contains(reduce(folder.path(), &case, &["-t", target], "crash", most).1, kept);
        Ok(())
    })
}

fn through_glslang(name: &'static str, text: String) -> Trial {
    trial(format!("reduce_spirv::{name}"), move || {
        need_version(LAVAPIPE, CAPPED).and(need_glslang())?;
        let folder = tempfile::tempdir().unwrap();
        let case = folder.path().join(name);
        std::fs::write(&case, text).unwrap();
        assert_contains(reduce(folder.path(), &case, &["-t", LAVAPIPE], "mismatch", 55).1, "OpLoopMerge");
        Ok(())
    })
}

fn scripts_that_are_not_one_case() -> Skippable {
    need_glslang()?;
    let folder = tempfile::tempdir().unwrap();
    for (name, cause) in [
        ("images.amber", "it runs several shaders"),
        ("offsets_and_arrays.amber", "it binds an array of descriptors"),
        ("pipelines.amber", "its runs differ in their specialization"),
        ("updates.vkscript", "it reads or writes a buffer between its runs"),
    ] {
        let result = start(folder.path(), &project(&format!("cases/amber/{name}")), &[]).json();
        assert_contains(result["error"]["message"].as_str().unwrap(), cause);
    }
    Ok(())
}

pub fn tests() -> Vec<Trial> {
    let directives = "// kerf: buffer sums u32 = 1 2\n// kerf: buffer rounds = 7000\n// kerf: scalar factor = 10\n";
    vec![
        trial("reduce_spirv::loopcap".into(), loopcap),
        trial("reduce_spirv::scripts_that_are_not_one_case".into(), scripts_that_are_not_one_case),
        crash("live-bugs/ldexp_narrow_exponent", (LAVAPIPE, CAPPED), 31, "%scaled = OpExtInst %float %glsl Ldexp"),
        crash("vendor/narrow_local_id", ("ocloc:dg2", "ocloc 26.27"), 22, "LocalInvocationId"),
        through_glslang("spin.comp", format!("{SHADER}{directives}")),
        through_glslang("spin.amber", script("RUN spinning 2 1 1\nRUN spinning 1 1 1\n")),
    ]
}

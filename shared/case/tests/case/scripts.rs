//! Amber and VkScript.

use crate::*;
use kerf_case::{Allowed, Fault, Tolerance};
use kerf_model::{Language, Space};

/// Sets each word at binding 1 to 3 times the one at binding 0, plus a push constant. A workgroup does 4.
fn shader() -> String {
    let lines = vulkan::SCALE.lines().filter(|line| !line.starts_with(';'));
    lines
        .map(|line| format!("{}\n", line.trim()))
        .collect::<String>()
        .replace("OpSpecConstant %uint 1", "OpSpecConstant %uint 3")
}

pub fn amber(rest: &str) -> String {
    let pipeline = |name: &str, from: &str, to: &str| {
        format!(
            "PIPELINE compute {name}\n ATTACH scale\n BIND BUFFER one AS push_constant\n \
             BIND BUFFER {from} AS storage DESCRIPTOR_SET 0 BINDING 0\n \
             BIND BUFFER {to} AS storage DESCRIPTOR_SET 0 BINDING 1\nEND\n"
        )
    };
    format!(
        "#!amber\nSHADER compute scale SPIRV-ASM\n{}END\nBUFFER one DATA_TYPE uint32 DATA 1 END\n\
         BUFFER a DATA_TYPE uint32 SIZE 8 SERIES_FROM 0 INC_BY 1\nBUFFER b DATA_TYPE uint32 SIZE 8 FILL 0\n\
         BUFFER c DATA_TYPE uint32 SIZE 8 FILL 9\n{}{}{}{rest}\n",
        shader(),
        pipeline("ab", "a", "b"),
        pipeline("ba", "b", "a"),
        pipeline("ac", "a", "c"),
    )
}

pub fn vkscript(test: &str) -> String {
    format!("[require]\nshaderInt64\n\n[compute shader spirv]\n{}\n[test]\nuniform uint 0 1\n{test}\n", shader())
}

pub fn script_plan(text: &str) -> Result<Plan, CaseError> {
    let plan = Case::open(text.as_bytes(), &kerf_case::Options { extension: Some("amber"), ..Default::default() })?
        .plan(&NoFiles)?;
    assert_eq!(plan.job.check(), Ok(()), "{text}");
    assert!(plan.outputs.iter().map(|output| &plan.job.buffers[output.buffer]).eq(plan.job.outputs()));
    Ok(plan)
}

/// Does what a target would with the job of such a script, and says whether the exact expectations hold.
fn meets_expectations(plan: &Plan) -> bool {
    let mut memory: Vec<Vec<u8>> = plan.job.buffers.iter().map(|buffer| buffer.bytes.clone()).collect();
    for pass in &plan.job.passes {
        let pipeline = pass.pipeline.as_ref().unwrap();
        for transfer in &pipeline.transfers {
            let bytes = memory[transfer.from][transfer.from_offset..][..transfer.bytes].to_vec();
            memory[transfer.to][transfer.to_offset..][..transfer.bytes].copy_from_slice(&bytes);
        }
        let bound = |space| pipeline.bindings.iter().find(|binding| binding.space == space).unwrap().buffer;
        for at in (0..16 * pass.workgroups[0] as usize).step_by(4) {
            let word = |space, at: usize| u32::from_le_bytes(memory[bound(space)][at..at + 4].try_into().unwrap());
            let result = word(Space::ReadOnly, at).wrapping_mul(3).wrapping_add(word(Space::Immediate, 0));
            memory[bound(Space::ReadWrite)][at..at + 4].copy_from_slice(&result.to_le_bytes());
        }
    }
    plan.outputs.iter().all(|output| {
        let found = &memory[output.buffer];
        output.expect.iter().all(|it| (0..found.len()).all(|at| !it.known[at] || it.bytes[at] == found[at]))
            && output.same_as.is_none_or(|other| memory[plan.outputs[other].buffer] == *found)
    })
}

/// The script is played on plain arrays, and each check is of what those hold. One check may be spoilt.
#[test]
fn random_runs_copies_and_offsets_keep_each_check_at_its_moment() {
    let mut random = Random(7);
    for round in 0..200 {
        let (names, mut text) = (["a", "b", "c"], String::new());
        let mut held: [Vec<u32>; 3] = [(0..8).collect(), vec![0; 8], vec![9; 8]];
        let spoilt = (round % 2 == 1).then(|| random.below(12));
        for step in 0..12 {
            let from = random.below(3);
            let to = (from + 1 + random.below(2)) % 3;
            if step > 0 && random.below(4) == 0 {
                text += &format!("COPY {} TO {}\n", names[from], names[to]);
                held[to] = held[from].clone();
            } else {
                let [skip, start] = [random.below(5), random.below(5)];
                text += &format!(
                    "DERIVE_PIPELINE p{step} FROM ab\nBIND BUFFER {} AS storage_dynamic DESCRIPTOR_SET 0 BINDING 0 OFFSET {}\n\
                     BIND BUFFER {} AS storage DESCRIPTOR_SET 0 BINDING 1 DESCRIPTOR_OFFSET {}\nEND\nRUN p{step} 1 1 1\n",
                    names[from],
                    4 * skip,
                    names[to],
                    4 * start
                );
                (0..4).for_each(|at| held[to][start + at] = held[from][skip + at] * 3 + 1);
            }
            if spoilt == Some(step) || random.below(2) == 0 {
                let (buffer, at) = (random.below(3), random.below(8));
                let value = held[buffer][at] + u32::from(spoilt == Some(step));
                text += &format!("EXPECT {} IDX {} EQ {value}\n", names[buffer], 4 * at);
            }
        }
        match script_plan(&amber(&text)) {
            Ok(plan) => assert_eq!(meets_expectations(&plan), spoilt.is_none(), "{text}"),
            Err(error) => assert!(spoilt.is_some() && error.diagnostic.message.contains("meet both"), "{error:?}"),
        }
    }
}

#[test]
fn vkscript_writes_and_probes_between_dispatches() {
    let test = |last: u32| {
        vkscript(&format!(
            "ssbo 0 subdata uint 0 1 2 3 4\nssbo 0:1 4\ncompute 1 1 1\nprobe ssbo uint 1 0 == 4 7 10 13\n\
             ssbo 0 subdata uint 4 20\nuniform uint 0 2\ncompute 1 1 1\nprobe ssbo uint 0:1 0 == 5 62 11 {last}"
        ))
    };
    let plan = script_plan(&test(14)).unwrap();
    assert_eq!(plan.job.outputs().map(|buffer| buffer.name.as_str()).collect::<Vec<_>>(), ["0:1", "0:1@1"]);
    assert_eq!(plan.front.as_ref().unwrap().language, Language::Vkscript);
    assert!(meets_expectations(&plan) && !meets_expectations(&script_plan(&test(15)).unwrap()));
}

#[test]
fn a_size_counts_elements_for_amber_and_bytes_for_vkrunner() {
    let text = vkscript("ssbo 0 16\nssbo 1 16\ncompute 1 1 1\nprobe ssbo uint 1 0 == 1");
    let size =
        |extension| bytes(&Case::read(&text, Some(extension), &[]).unwrap().plan(&NoFiles).unwrap(), "0:1").len();
    assert_eq!((size("vkscript"), size("vk_shader_test")), (64, 16));
}

#[test]
fn buffers_are_compared_with_each_other() {
    let equal =
        script_plan(&amber("RUN ab 2 1 1\nRUN ac 2 1 1\nEXPECT b EQ_BUFFER c\nRUN ba 2 1 1\nRUN ab 2 1 1")).unwrap();
    assert!(equal.outputs.iter().any(|output| output.same_as.is_some()) && meets_expectations(&equal));
    for commands in [
        "RUN ab 2 1 1\nRUN ac 1 1 1\nEXPECT b EQ_BUFFER c",
        "RUN ab 2 1 1\nEXPECT c EQ_BUFFER b",
        "RUN ab 1 1 1\nEXPECT a EQ_BUFFER c",
    ] {
        assert!(!meets_expectations(&script_plan(&amber(commands)).unwrap()), "{commands}");
    }
    let near = script_plan(&amber("RUN ab 2 1 1\nEXPECT b RMSE_BUFFER c TOLERANCE 4.5")).unwrap();
    assert_eq!(near.outputs[0].tolerance, Some(Tolerance::Nmse(0.25)));
}

#[test]
fn comparisons_become_ranges() {
    let range = |low, high| Some(Allowed { low, high, outside: false });
    for (checks, allowed) in [
        ("EQ 5", None),
        ("TOLERANCE 0.5 EQ 5", None),
        ("TOLERANCE 2 EQ 5", range(3.0, 7.0)),
        ("TOLERANCE 50% EQ 8", range(4.0, 12.0)),
        ("GT 5", range(6.0, f64::INFINITY)),
        ("GE 5\nEXPECT b IDX 4 LT 9", range(5.0, 8.0)),
        ("GE 5\nEXPECT b IDX 4 EQ 6", None),
        ("NE 5", Some(Allowed { low: 5.0, high: 5.0, outside: true })),
    ] {
        let plan = script_plan(&amber(&format!("RUN ab 2 1 1\nEXPECT b IDX 4 {checks}"))).unwrap();
        assert_eq!(plan.outputs[0].expect.as_ref().unwrap().allowed.get(&4).copied(), allowed, "{checks}");
    }
}

#[test]
fn data_is_laid_out_by_its_type() {
    for (declaration, expected) in [
        ("BUFFER d DATA_TYPE vec3<uint32> DATA 1 2 3 4 5 0x6 END", &[1, 2, 3, 0, 4, 5, 6, 0][..]),
        ("BUFFER d DATA_TYPE uint32[] STD140 DATA 1 2 END", &[1, 0, 0, 0, 2, 0, 0, 0]),
        ("BUFFER d DATA_TYPE mat2x2<int32> STD140 DATA 1 2 3 -1 END", &[1, 2, 0, 0, 3, u32::MAX, 0, 0]),
        ("BUFFER d DATA_TYPE uint8 SIZE 4 SERIES_FROM 254 INC_BY 1", &[0x0100_fffe]),
        ("BUFFER d DATA_TYPE float16 \\\n SIZE 2 FILL -1.5", &[0xbe00_be00]),
        ("STRUCT S\nuint32 x\nuint32 y OFFSET 8\nEND\nBUFFER d DATA_TYPE S DATA 1 2 END", &[1, 0, 2]),
    ] {
        let rest = "DERIVE_PIPELINE p FROM ab\nBIND BUFFER d AS storage DESCRIPTOR_SET 0 BINDING 0\nEND\nRUN p 1 1 1";
        assert_eq!(
            words(&script_plan(&amber(&format!("{declaration}\n{rest}"))).unwrap(), "d"),
            expected,
            "{declaration}"
        );
    }
}

#[test]
fn a_script_says_what_is_wrong_and_where() {
    use Fault::*;
    let rebind = |bind: &str| format!("DERIVE_PIPELINE p FROM ab\nBIND BUFFER {bind}\nEND\nRUN p 1 1 1");
    for (text, fault, cause, place) in [
        (amber("PIPELINE graphics g\nEND"), Unsupported, "has a graphics pipeline", "PIPELINE graphics g"),
        (vkscript("") + "[vertex shader passthrough]", Unsupported, "has a graphics pipeline", "[vertex"),
        (vkscript("draw rect -1 -1 2 2"), Unsupported, "has a graphics pipeline", "draw"),
        (vkscript("compute 1 1 1"), Malformed, "uses `input` at 0:0, and the script binds nothing", "compute"),
        (amber("DEVICE_FEATURE robustBufferAccess"), Unsupported, "robust access", "robust"),
        (amber("RUN abc 1 1 1"), Malformed, "not a pipeline", "abc"),
        (amber("RUN ab 1 1 1\nEXPECT b IDX 32 EQ 1"), Malformed, "`b` has 32", "EXPECT"),
        (amber("RUN ab 1 1 1\nEXPECT b IDX 0 EQ 1\nEXPECT b IDX 0 GT 1"), Malformed, "meet both", "EXPECT b IDX 0 GT"),
        (
            amber(&rebind("a AS storage DESCRIPTOR_SET 0 BINDING 1 DESCRIPTOR_OFFSET 4")),
            Unsupported,
            "overlapping",
            "DERIVE",
        ),
        (amber(&rebind("a AS storage_image DESCRIPTOR_SET 0 BINDING 0")), Malformed, "is a buffer", "BIND"),
        (amber("RUN ab 1 1 1").replace("OpIMul", "OpIMull"), Malformed, "OpIMull", "OpIMull"),
        (amber("# kerf: dispatch 2\nRUN ab 1 1 1"), Malformed, "its own buffers", "dispatch 2"),
    ] {
        let CaseError { fault: found, diagnostic, .. } = script_plan(&text).unwrap_err();
        assert!(found == fault && diagnostic.message.contains(cause), "{cause}: {found:?} {diagnostic}");
        assert!(text[diagnostic.span.unwrap().range()].starts_with(place), "{cause}");
    }
}

#[test]
fn directives_and_init_keep_to_the_script() {
    let text =
        amber("# kerf: targets ref\n# kerf: tolerance b ignore\nSET ENGINE_DATA fence_timeout_ms 90000\nRUN ab 1 1 1");
    let written = Case::read(&text, None, &[]).unwrap().with_directives(&NoFiles).unwrap();
    assert!(written.starts_with("#!amber\n# kerf: version 1\nSHADER"));
    let plan = script_plan(&written).unwrap();
    assert_eq!(
        (plan.targets.len(), plan.outputs[0].tolerance, plan.job.timeout_seconds),
        (1, Some(Tolerance::Ignore), 90.0)
    );
}

#[test]
fn the_version_of_assembly_follows_the_script() {
    let minor = |text: &str| script_plan(text).unwrap().job.binary()[5];
    // From version 1.4 on, an entry point lists all of its variables.
    let listing = |text: String| text.replace("\"main\" %id", "\"main\" %id %input %output %pushed");
    let text = amber("RUN ab 1 1 1");
    assert_eq!(minor(&text), 3);
    assert_eq!(minor(&listing(text.replace("SPIRV-ASM", "SPIRV-ASM TARGET_ENV vulkan1.2"))), 5);
    assert_eq!(minor(&listing(amber("DEVICE_EXTENSION VK_KHR_spirv_1_4\nRUN ab 1 1 1"))), 4);
}

//! Invalid SPIR-V gets the instruction and the cause, and nothing panics the reader or the machine.

use crate::spirv_programs::{EXCHANGE, LAYOUTS, LOOP_AND_SWITCH, POINTER_WALK};
use crate::spirv_support::{assemble, job_of, kernel, shader};
use kerf_reference::{ReadError, read_spirv, run};
use kerf_spirv::Module;

/// Each edit replaces the first match in a valid module.
#[track_caller]
fn check(valid: &str, edits: &[(&str, &str, &str)]) {
    read_spirv(&assemble(valid)).unwrap();
    for (old, new, cause) in edits {
        assert!(valid.contains(old), "{old}");
        let source = valid.replacen(old, &new.replace("; ", "\n"), 1);
        let Err(ReadError::Invalid(error)) = read_spirv(&assemble(&source)) else { panic!("`{new}` was accepted") };
        let name = error.message.split('`').nth(1).unwrap();
        assert!(error.message.contains(cause), "`{new}` gave: {}", error.message);
        assert!(source[error.span.unwrap().range()].contains(name), "{}", error.with_line(&source));
    }
}

#[test]
fn types_and_dominance() {
    check(
        &shader(4, LOOP_AND_SWITCH),
        &[
            ("OpIAdd %uint %i %u_1", "OpIAdd %uint %i %true", "needs integers"),
            ("OpIAdd %uint %z %a", "OpIAdd %uint %x %a", "`%x`, which is not a value that is defined on every path"),
            ("OpIAdd %uint %n %n", "OpIAdd %uint %n %lane", "`%lane`"),
            ("OpIAdd %uint %n %n", "OpFunctionCall %uint %twice %n", "leads back here"),
            ("%twice %a", "%twice %a %a", "2 arguments for 1"),
            ("OpReturnValue %doubled", "OpReturn", "gives no value"),
            ("OpBranchConditional %more", "OpBranchConditional %lane", "needs Booleans"),
            ("%i %after %y %two", "%i %after", "one value for each of the 2 blocks"),
            ("%i %after %y %two", "%y %after %y %two", "`%y`"),
            ("%on = OpLabel", "%on = OpLabel; %v = OpVariable %own Function", "must come first"),
            ("1 %one 2 %two", "1 %one 1 %two", "twice"),
        ],
    );
}

#[test]
fn structured_control_flow() {
    check(
        &shader(4, LOOP_AND_SWITCH),
        &[
            ("OpLoopMerge %after %next None", "", "`OpSelectionMerge`"),
            ("OpSelectionMerge %end None", "", "needs an `OpSelectionMerge`"),
            ("OpSelectionMerge %on None", "OpSelectionMerge %after None", "can be reached without it"),
            ("%on = OpLabel\nOpBranch %next", "%on = OpLabel; OpBranch %head", "from outside its continue construct"),
            ("%u_1\nOpBranch %head", "%u_1; OpReturn", "from a continue construct"),
            ("1 %one 2 %two", "2 %two 1 %one", "does not follow it"),
            ("OpSelectionMerge %on None\nOpBranchConditional %late %after %on", "OpReturn", "from outside its loop"),
            ("OpBranch %head", "OpBranch %start", "nothing may branch to it"),
            ("OpBranch %two", "OpBranch %only", "not a block of its function"),
        ],
    );
}

#[test]
fn declarations_and_decorations() {
    check(
        &shader(1, &format!("LANE; {LAYOUTS}")),
        &[
            ("OpCapability Int64", "", "the capability `Int64`"),
            ("\"main\" %index", "\"main\"", "does not list `%index`"),
            ("OpExecutionMode %main LocalSize 1 1 1", "", "no workgroup size"),
            ("OpDecorate %rows Binding 0", "", "`Binding`"),
            ("OpDecorate %wide Block", "", "decorated as a block"),
            ("OpMemberDecorate %wide 0 Offset 16", "", "no `Offset`"),
            ("OpDecorate %words ArrayStride 4", "", "no `ArrayStride`"),
            ("%bool = OpTypeBool", "%bool = OpTypeBool; %again = OpTypeBool", "already has"),
            ("%bool = OpTypeBool", "%bool = OpTypeBool; OpName %bool \"late\"", "too late"),
            ("OpCopyMemory %to %from", "OpStore %index %lane", "read-only"),
            ("OpCopyMemory %to %from", "OpStore %to %lane", "needs the type `%matrix`"),
            ("%rows %u_0", "%rows %lane", "`OpConstant`"),
        ],
    );
}

#[test]
fn an_invalid_module_that_is_run_anyway_is_not_judged() {
    let source = kernel(1, "%sum = OpIAdd %uint %u_1 %l_1");
    let outcome = run(&job_of(&assemble(&source), &source), 1000);
    assert_eq!(outcome.status, kerf_model::Status::Unsupported);
    assert!(outcome.message.unwrap().contains("invalid: `OpIAdd` needs `u32`, but `%l_1` has `u64`"));
}

struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }
}

fn seeds() -> [String; 5] {
    [shader(4, LOOP_AND_SWITCH), shader(4, EXCHANGE), shader(1, LAYOUTS), kernel(2, POINTER_WALK), kernel(4, EXCHANGE)]
}

/// Whether it is valid and runs. One that is invalid is run too, as a job from a socket may be.
fn survives(module: &Module, source: &str) -> bool {
    let verdict = read_spirv(module);
    if let Err(error) = &verdict {
        assert!(error.diagnostic().span.is_none_or(|span| source.get(span.range()).is_some()), "{source}");
    }
    !run(&job_of(module, source), 20_000).buffers.is_empty() && verdict.is_ok()
}

#[test]
fn no_mutant_of_a_text_panics() {
    let (seeds, dice, mut valid) = (seeds(), &mut Dice(1), 0);
    for seed in seeds.iter().cycle().take(1000) {
        let mut lines: Vec<Vec<&str>> = seed.lines().map(|line| line.split_whitespace().collect()).collect();
        lines.retain(|line| !line.is_empty());
        // The second half has the function.
        let [at, other] = [(); 2].map(|()| lines.len() - 1 - dice.below(lines.len() / 2));
        match dice.below(8) {
            0 => drop(lines.remove(at)),
            1 => lines.swap(at, other),
            _ => {
                let (word, new) = (dice.below(lines[at].len()), dice.below(lines[other].len()));
                let is_alike = |new: &&&str| new.chars().next() == lines[at][word].chars().next();
                let like = lines[other].iter().cycle().skip(new).take(8).find(is_alike);
                lines[at][word] = *like.unwrap_or(&"%u_0");
            }
        }
        let source = lines.iter().map(|line| line.join(" ") + "\n").collect::<String>();
        valid += usize::from(Module::assemble(&source).is_ok_and(|module| survives(&module, &source)));
    }
    assert!(valid > 40, "only {valid} mutants ran");
}

#[test]
fn no_mutant_of_a_binary_panics() {
    let (seeds, dice, mut valid) = (seeds().map(|source| assemble(&source)), &mut Dice(2), 0);
    for seed in seeds.iter().cycle().take(3000) {
        let mut words = seed.words().to_vec();
        let at = dice.below(words.len());
        match dice.below(8) {
            0 => words.truncate(at),
            1 => words[at] ^= 1 << dice.below(32),
            2 => words[at] = [0, 1, 1 << 30, u32::MAX][dice.below(4)],
            // Another opcode, or another id.
            _ if words[at] >> 16 != 0 => words[at] = words[at] & !0xffff | dice.below(404) as u32,
            _ => words[at] = dice.below(words[3] as usize) as u32,
        }
        let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        valid += usize::from(Module::load(&bytes).is_ok_and(|module| survives(&module, "")));
    }
    assert!(valid > 100, "only {valid} mutants ran");
}

//! One guided story for each kind of finding. None needs a runner.

use kerf_verdict::Verdict;

pub struct Story {
    pub kind: &'static str,
    pub title: &'static str,
    pub teaser: &'static str,
    /// Its verdict, for the card.
    pub verdict: Verdict,
    /// Among the examples.
    pub file: &'static str,
    pub steps: &'static [Step],
}

pub struct Step {
    pub text: &'static str,
    /// The verdict that `text` speaks of, and what to say instead of it after any other.
    pub counts_on: Option<(Verdict, &'static str)>,
    /// With the label of its button. It leads to the next step.
    pub action: Option<(&'static str, Action)>,
}

#[derive(Clone, Copy)]
pub enum Action {
    Run,
    Reduce,
    /// The first element that differs, or else the very first.
    Trace,
    ShowPanes(&'static [&'static str]),
    /// Replaces a piece of the text, and runs it.
    Replace(&'static str, &'static str),
}

const fn step(text: &'static str, label: &'static str, action: Action) -> Step {
    Step { text, counts_on: None, action: Some((label, action)) }
}

const fn end(text: &'static str) -> Step {
    Step { text, counts_on: None, action: None }
}

impl Step {
    const fn after(self, verdict: Verdict, otherwise: &'static str) -> Self {
        Self { counts_on: Some((verdict, otherwise)), ..self }
    }
}

pub const ALL: [Story; 4] = [
    Story {
        kind: "Wrong value",
        title: "The variable that remembers",
        teaser: "A valid kernel, and a compiler that forgets to zero a variable. Follow one wrong number to its lines.",
        verdict: Verdict::Mismatch,
        file: "stale_variable.wgsl",
        steps: &[
            step(
                "`total` has no initializer, so WGSL makes it zero in each round, and `daily` should be a copy of the sales.",
                "Try it",
                Action::Run,
            ),
            step(
                "The browser's numbers keep growing. `ref` shares no step with it and found nothing undefined, so the \
                 kernel is not to blame.",
                "Trace a wrong value",
                Action::Trace,
            )
            .after(
                Verdict::Mismatch,
                "No target here has this bug; Chromium 156 on SwiftShader gives 10, 30, 60, 100. A right value can be \
                 traced all the same.",
            ),
            step(
                "The marked lines computed that element. Point at `total` to see what it should have been in each round.",
                "See it as SPIR-V",
                Action::ShowPanes(&["spirv"]),
            ),
            step(
                "Point at `var total`: naga stores a zero there, inside the loop. The same, said aloud, is a way round.",
                "Write the zero",
                Action::Replace("var total: u32;", "var total = 0u;"),
            ),
            end("All agree. With a bug of your own, Link and Report hand the finding to whoever can fix it.")
                .after(Verdict::Agree, "Without WebGPU or a runner, `ref` has nothing to be compared with."),
        ],
    },
    Story {
        kind: "Compiler crash",
        title: "Eighty lines, one panic",
        teaser: "A ray marcher kills its compiler, and the message does not say where. Let the reducer find out.",
        verdict: Verdict::Crash,
        file: "ray_marcher.wgsl",
        steps: &[
            step("This ray marcher is valid WGSL. `vulkan:naga` only translates it to SPIR-V.", "Try it", Action::Run),
            step(
                "naga panicked. Its message names a line of naga, and none of the kernel.",
                "Cut it down",
                Action::Reduce,
            )
            .after(Verdict::Crash, "This naga does not crash on it, so there is nothing to cut down."),
            end(
                "Each smaller kernel was valid and crashed in the same place. What is left is the cause: a pointer to \
                 a member, passed to a function. Report writes it up.",
            ),
        ],
    },
    Story {
        kind: "Race",
        title: "Right, most of the time",
        teaser: "It passes on your GPU and fails on theirs. This time the compiler is innocent.",
        verdict: Verdict::Undefined,
        file: "missing_barrier.wgsl",
        steps: &[
            step("Each invocation stores one element, and then reads another's.", "Try it", Action::Run),
            step(
                "Nothing orders the two marked lines, so any result is legal, and kerf blames no target. `ref` sees \
                 that even where the values come out right.",
                "Add the barrier",
                Action::Replace("  values[lane] = staged", "  workgroupBarrier();\n  values[lane] = staged"),
            ),
            end("Now every read waits for its write, and the race is gone."),
        ],
    },
    Story {
        kind: "Legal float difference",
        title: "Different, and both right",
        teaser: "Two targets disagree on a sine. See why that is no bug, and what a false alarm looks like.",
        verdict: Verdict::Agree,
        file: "legal_floats.wgsl",
        steps: &[
            step("WGSL does not say what `sin` returns, only how far off it may be.", "Try it", Action::Run),
            step(
                "The last digits differ, and the verdict is `agree`. `ref` gives each value marked ≈ the interval that \
                 the specification allows.",
                "Demand equal bits",
                Action::Replace("// tolerance wave", "// kerf: tolerance wave"),
            )
            .after(
                Verdict::Agree,
                "`ref` gives each value marked ≈ the interval that the specification allows. It takes WebGPU or a \
                 runner to hold another target against it.",
            ),
            end(
                "That is the false alarm that a plain comparison raises. Set a `tolerance` only where you know better \
                 than the specification.",
            )
            .after(
                Verdict::Mismatch,
                "No target here differs from `ref`. Where one does, this rule raises a false alarm.",
            ),
        ],
    },
];

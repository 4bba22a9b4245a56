//! A target with two faults and legal noise. The reducer must end at the one fault that the case showed.

use crate::support::{Planted, rewritten};
use kerf_model::{Job, Outcome};
use kerf_verdict::Verdict;

/// The case's own: `max` is wrong for some first operands.
const SHOWN: &str = "fn bad_max(a: u32, b: u32) -> u32 { return max(a, b) ^ select(0u, 64u, a % 5 == 3 && a > 999); }";
/// One that careless reduction runs into: `min` is wrong for small or equal operands, or ones that end in zeros.
const LURKING: &str =
    "fn bad_min(a: u32, b: u32) -> u32 { return min(a, b) + u32(min(a, b) < 99 || a == b || a % 256 == 0); }";
/// Within what WGSL allows.
const NOISE: &str = "fn bad_sin(a: f32) -> f32 { return sin(a) + 0.0003; }";

/// A kernel with a race gets wrong values too.
fn target(job: &Job, faults: &[&str]) -> Outcome {
    let mut outcome = rewritten(job, |source| {
        faults.iter().fold(source.into(), |source, fault| source.replace(&fault[7..11], &fault[3..11]) + fault)
    });
    if !kerf_reference::run(job, 1 << 26).undefined.is_empty() {
        outcome.buffers.iter_mut().for_each(|contents| contents.bytes.fill(0xee));
    }
    outcome
}

struct Dice(u64);

impl Dice {
    fn roll(&mut self, sides: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % sides
    }

    fn expression(&mut self, depth: usize) -> String {
        if depth == 0 {
            return ["x", "y", "input[lane]", "input[5]", "table[x % 4]"][self.roll(5)].into();
        }
        let (a, b, odd) = (self.expression(depth - 1), self.expression(0), 2 * self.roll(1 << 30) + 1);
        match self.roll(5) {
            0 => format!("max({a}, {b})"),
            1 => format!("min({a} + {odd}u, {b})"),
            2 => format!("({a} * {odd}u + {b})"),
            3 => format!("({a} ^ ({b} >> 3))"),
            _ => format!("({a} + {b})"),
        }
    }

    fn statement(&mut self, depth: usize) -> String {
        let value = self.expression(2);
        match self.roll(if depth == 0 { 3 } else { 5 }) {
            0 => format!("x = x * 31 + {value};"),
            1 => format!("y += {value};"),
            2 => format!("table[y % 4] = {value};"),
            3 => format!(
                "if {value} % 3 == 0 {{ {} }} else {{ {} }}",
                self.statement(depth - 1),
                self.statement(depth - 1)
            ),
            _ => format!("for (var i = 0u; i < 3; i++) {{ x += i; {} }}", self.statement(depth - 1)),
        }
    }

    fn case(&mut self) -> String {
        let seed = self.roll(1000);
        let mut stage = |name| {
            let body: String = (0..5).map(|_| self.statement(2)).collect();
            format!("fn {name}(a: u32, lane: u32) -> u32 {{ var x = a; var y = a ^ 0x9e3779b9; {body} return x ^ y; }}")
        };
        format!(
            "// kerf: buffer input u32 = random(8, {seed})
            @group(0) @binding(0) var<storage> input: array<u32>;
            @group(0) @binding(1) var<storage, read_write> output: array<u32, 4>;
            @group(0) @binding(2) var<storage, read_write> waves: array<f32, 4>;
            var<private> table = array(0x1234567u, 0x89abcdef, 0x13579bdf, 0x2468ace1);
            var<workgroup> board: array<u32, 4>;
            {} {}
            @compute @workgroup_size(4) fn main(@builtin(local_invocation_index) lane: u32) {{
              board[lane] = first(input[lane], lane);
              workgroupBarrier();
              output[lane] = second(board[(lane + 1) % 4], lane);
              waves[lane] = sin(f32(input[lane] % 300) / 100);
            }}",
            stage("first"),
            stage("second"),
        )
    }
}

#[test]
fn it_never_slides_to_another_bug_a_race_or_float_noise() {
    let with = |faults: &'static [&str]| Planted::new(move |_, job| target(job, faults));
    let (all, shown, others) = (with(&[SHOWN, LURKING, NOISE]), with(&[SHOWN]), with(&[LURKING, NOISE]));
    let cases = (0..).map(|seed| Dice(seed).case());
    let fitting = cases.filter(|text| {
        [&shown, &all, &others].map(|host| host.verdict(text)) == [Verdict::Mismatch, Verdict::Mismatch, Verdict::Agree]
    });
    for text in fitting.take(std::env::var("KERF_SEEDS").map_or(25, |count| count.parse().unwrap())) {
        let reduction = all.reduce(&text);
        let result = &reduction.case;
        assert_eq!(
            (shown.verdict(result), others.verdict(result)),
            (Verdict::Mismatch, Verdict::Agree),
            "{result}\n{text}"
        );
        assert!(
            reduction.progress.tokens <= 80 && reduction.progress.target_runs <= 100,
            "{:?}\n{result}\n{text}",
            reduction.progress
        );
        for gain in all.gains.take() {
            assert_eq!(shown.verdict(&gain), Verdict::Mismatch, "{gain}");
        }
    }
}

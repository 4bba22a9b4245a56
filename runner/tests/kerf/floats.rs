//! Random float expressions on real drivers: every result lies in the reference's interval, and that is narrow.

use crate::support::*;
use libtest_mimic::Trial;
use serde_json::Value;

const LANES: usize = 32;

pub fn tests() -> Vec<Trial> {
    trials![drivers_land_inside_the_interval, an_error_of_one_in_ten_thousand_is_caught, a_texels_bounds_do_not_wrap]
}

pub struct Dice(pub u64);

impl Dice {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        self.0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[(self.bits() >> 33) as usize % choices.len()]
    }

    /// Each `#` of a form is another expression.
    fn expression(&mut self, forms: &[&str], depth: u32) -> String {
        if depth == 0 {
            return self.pick(&["a", "b", "c", "d"]).into();
        }
        let mut parts = self.pick(forms).split('#');
        let start = format!("({}", parts.next().unwrap());
        parts.fold(start, |text, part| {
            let shallower = self.pick(&[depth - 1, depth - 1, 0]);
            text + &self.expression(forms, shallower) + part
        }) + ")"
    }
}

#[rustfmt::skip]
const ANY: &[&str] = &[
    "# + #", "# - #", "# * #", "# / #", "# + # + #", "# * # - #", "# * 0.1", "# + 1000.5", "-#", "# % #", "fma(#, #, #)",
    "abs(#)", "min(#, #)", "max(#, #)", "clamp(#, -1.5, 2.25)", "floor(#)", "ceil(#)", "round(#)", "trunc(#)", "fract(#)",
    "sign(#)", "step(#, #)", "mix(#, #, #)", "smoothstep(-1, 2, #)", "select(#, #, # < #)", "f32(i32(# * 100))",
    "sqrt(abs(#))", "inverseSqrt(abs(#))", "exp(#)", "exp2(#)", "log(abs(#))", "log2(abs(#))", "pow(abs(#), #)",
    "sin(#)", "cos(#)", "tan(#)", "atan(#)", "atan2(#, #)", "asin(# * 0.25)", "acos(# * 0.25)", "sinh(#)", "cosh(#)",
    "tanh(#)", "asinh(#)", "acosh(1.5 + abs(#))", "atanh(# * 0.25)", "degrees(#)", "ldexp(#, 3)", "length(vec2(#, #))",
    "dot(vec3(#, a, b), vec3(c, #, d))", "normalize(vec3(#, #, a)).y", "cross(vec3(#, a, b), vec3(c, #, d)).z",
    "distance(vec2(#, a), vec2(b, #))", "determinant(mat2x2(#, a, b, #))", "(mat2x2(#, a, b, c) * vec2(d, #)).x",
];

/// Over positive numbers near 1, none of these magnifies an error much.
const WELL_CONDITIONED: &[&str] = &[
    "# + #",
    "# * #",
    "# / #",
    "fma(#, #, #)",
    "# * 0.3",
    "sqrt(#)",
    "inverseSqrt(#)",
    "exp(1 / (1 + #))",
    "log2(4 + #)",
    "pow(2 + #, 0.7)",
    "max(#, #)",
    "length(vec2(#, #))",
    "dot(vec2(#, a), vec2(b, #))",
];

fn float_case(seed: u64, forms: &[&str], range: &str, count: usize) -> String {
    let mut dice = Dice(seed);
    let store =
        |index| format!("output[{} + lane] = {};\n", index * LANES, dice.expression(forms, 1 + index as u32 % 3));
    format!(
        "// kerf: buffer input f32 = random({}, {seed}, {range})
// kerf: buffer output f32 = 0*{}
@group(0) @binding(0) var<storage> input: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> output: array<f32>;
@compute @workgroup_size({LANES}) fn main(@builtin(local_invocation_index) lane: u32) {{
let a = input[lane].x; let b = input[lane].y; let c = input[lane].z; let d = input[lane].w;
{}}}",
        4 * LANES,
        count * LANES,
        (0..count).map(store).collect::<String>(),
    )
}

pub fn seeds() -> std::ops::Range<u64> {
    seeds_or(6)
}

fn any_float_case(seed: u64, count: usize) -> String {
    float_case(seed, ANY, ["-3..3", "-0.01..0.01", "-40..40"][seed as usize % 3], count)
}

pub fn agree_on_random_expressions(targets: &[&str], count: usize) {
    for seed in seeds() {
        expect_verdict(&any_float_case(seed, count), targets, "agree");
    }
}

fn drivers_land_inside_the_interval() -> Skippable {
    need(&ALL)?;
    for seed in seeds() {
        let text = any_float_case(seed, 60);
        let finished = finish(&mut run_command(&ALL), &text);
        assert_eq!(finished.code, 0, "{}{}{text}", finished.stdout, finished.stderr);
        let result = expect_verdict(&text, &["ref", "ref,subgroup=4"], "agree");
        assert!(result["compared_bytes"].as_u64() > result["open_bytes"].as_u64(), "seed {seed} compares too little");
    }
    Ok(())
}

fn floats_of(target: &Value) -> Vec<f32> {
    words(target, "output").into_iter().map(f32::from_bits).collect()
}

fn an_error_of_one_in_ten_thousand_is_caught() -> Skippable {
    need(&ALL)?;
    for seed in seeds() {
        let text = float_case(seed, WELL_CONDITIONED, "0.5..2", 30);
        let honest = expect_verdict(&text, &ALL, "agree");
        let results = floats_of(&honest["targets"][1 + seed as usize % 2]);
        let plant = |(index, result): (usize, &f32)| format!("{:e} ", result * [1.0001, 0.9999][index % 2]);
        let planted: String = results.iter().enumerate().map(plant).collect();
        let caught = expect_verdict(&format!("// kerf: expect output f32 = {planted}\n{text}"), &["ref"], "mismatch");
        assert_eq!(caught["differences"][0]["differing"], results.len(), "{text}");
    }
    Ok(())
}

fn a_texels_bounds_do_not_wrap() -> Skippable {
    let white_and_black = case("textures/invert_unorm.wgsl");
    for (planted, verdict) in [("254 204 0", "agree"), ("0 204 0", "mismatch"), ("255 204 255", "mismatch")] {
        expect_verdict(&white_and_black.replace("255 204 0", planted), &["ref"], verdict);
    }
    Ok(())
}

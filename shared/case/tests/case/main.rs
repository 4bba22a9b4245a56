mod form;
mod freezing;
mod frozen;
mod fuzzx;
mod native;
mod refusals;
mod robustness;
mod scripts;
mod spelling;
mod textures;
mod values;
mod vulkan;
mod xfail;

use kerf_case::{Case, CaseError, Files, NoFiles, Plan};

const KERNEL: &str = "
struct Params { offset: vec3f, count: u32, turn: mat2x2f }
struct Cell { mass: f32, id: i32, velocity: vec3f }
struct Grid { used: u32, cells: array<Cell> }
@id(7) override gain: f32 = 1.0;
@group(0) @binding(0) var<storage, read> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;
@group(1) @binding(0) var<uniform> params: Params;
@group(1) @binding(1) var<storage, read_write> grid: Grid;
@group(1) @binding(2) var<storage, read_write> points: array<vec3f>;
@compute @workgroup_size(4) fn main() { output[0] = input[0] + params.count; grid.cells[0].mass = gain; points[0].x = 1.0; }
";

fn text(directives: &[&str]) -> String {
    directives.iter().map(|line| format!("// kerf: {line}\n")).collect::<String>() + KERNEL
}

fn try_plan(text: &str, sets: &[&str], files: &dyn Files) -> Result<Plan, CaseError> {
    Case::read(text, Some("wgsl"), &sets.iter().map(|set| set.to_string()).collect::<Vec<_>>())?.plan(files)
}

fn plan(directives: &[&str]) -> Plan {
    try_plan(&text(directives), &[], &NoFiles).unwrap()
}

fn bytes<'a>(plan: &'a Plan, name: &str) -> &'a [u8] {
    &plan.job.buffers.iter().find(|buffer| buffer.name == name).unwrap().bytes
}

fn words(plan: &Plan, name: &str) -> Vec<u32> {
    bytes(plan, name).chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap())).collect()
}

fn floats(plan: &Plan, name: &str) -> Vec<f32> {
    words(plan, name).into_iter().map(f32::from_bits).collect()
}

/// Seeded, so that a failure comes again.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }
}

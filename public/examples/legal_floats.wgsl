// WGSL lets sin be off by up to 2^-11, so targets differ in the last
// digits and none is wrong: ref gives each value an interval. For a
// rule of your own, put "kerf:" before this:
// tolerance wave 0ulp
// kerf: buffer wave f32 = random(16, 1, -3..3)
@group(0) @binding(0) var<storage, read_write> wave: array<f32>;

@compute @workgroup_size(16)
fn main(@builtin(local_invocation_index) lane: u32) {
  wave[lane] = sin(wave[lane]);
}

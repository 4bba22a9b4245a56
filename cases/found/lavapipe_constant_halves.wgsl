// 0x3800 is 0.5 as an f16. lavapipe 22.3 folds the upper half of this constant to 0.
// kerf: targets ref vulkan:lavapipe vulkan:swiftshader
// kerf: xfail vulkan:lavapipe,toolchain=22.3 mismatch
// kerf: buffer data f32 = 0
// kerf: expect data f32 = 0.5
@group(0) @binding(0) var<storage, read_write> data: array<f32>;

@compute @workgroup_size(1)
fn main() {
  data[0] = unpack2x16float(0x38003c00u).y;
}

// A 3x2 matrix times a 3x3 one is valid. lavapipe 22.3 dies if both come from transpose.
// kerf: targets ref vulkan:lavapipe vulkan:swiftshader
// kerf: xfail vulkan:lavapipe,toolchain=22.3 crash
// kerf: buffer data f32 = 1
// kerf: expect data f32 = 4.0
@group(0) @binding(0) var<storage, read_write> data: array<f32>;

@compute @workgroup_size(1)
fn main() {
  let product = transpose(mat2x3f(1, 2, 3, 4, 5, 6)) * transpose(mat3x3f(data[0], 0, 0, 0, 1, 0, 0, 0, 1));
  data[0] = product[0].y;
}

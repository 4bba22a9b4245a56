// transpose is a const function, and so are bitcast, mix, modf and many more that naga 31 cannot evaluate.
// kerf: targets ref vulkan:lavapipe vulkan:swiftshader
// kerf: xfail vulkan compile-error
// kerf: buffer data f32 = 0
// kerf: expect data f32 = 3.0
@group(0) @binding(0) var<storage, read_write> data: array<f32>;
const turned = transpose(mat2x2f(1, 2, 3, 4));

@compute @workgroup_size(1)
fn main() {
  data[0] = turned[0].y;
}

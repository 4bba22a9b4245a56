// naga 31 gives OpConstantComposite a vector as a part, which SPIR-V forbids. lavapipe 22.3 refuses the module.
// kerf: targets ref vulkan:lavapipe vulkan:swiftshader
// kerf: xfail vulkan:lavapipe,toolchain=22.3 compile-error
// kerf: buffer data u32 = 9
// kerf: expect data u32 = 5
@group(0) @binding(0) var<storage, read_write> data: array<u32>;

@compute @workgroup_size(1)
fn main() {
  const lanes = vec3(vec2u(), 5u);
  var copy = lanes;
  data[0] = copy[data[0] & 2u] + 5u;
}

// Only a count that is a const-expression as a whole must be below 32. naga 31 refuses one constant lane.
// kerf: targets ref vulkan:lavapipe vulkan:swiftshader
// kerf: xfail vulkan compile-error
// kerf: buffer data u32 = 1 3
// kerf: expect data u32 = 2 8
@group(0) @binding(0) var<storage, read_write> data: array<u32>;

@compute @workgroup_size(1)
fn main() {
  let shifted = vec2u(1u) << vec2u(33u, data[1]);
  data[0] = shifted.x;
  data[1] = shifted.y;
}

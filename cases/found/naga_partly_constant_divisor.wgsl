// Only a divisor that is a const-expression as a whole must not be 0. naga 31 refuses one constant lane.
// kerf: targets ref vulkan:lavapipe vulkan:swiftshader
// kerf: xfail vulkan compile-error
// kerf: buffer data u32 = 1 3
// kerf: expect data u32 = 12 4
@group(0) @binding(0) var<storage, read_write> data: array<u32>;

@compute @workgroup_size(1)
fn main() {
  let quotient = vec2u(12u) / vec2u(0u, data[1]);
  data[0] = quotient.x;
  data[1] = quotient.y;
}

// A let is no const-expression, so a count of 33 is taken modulo 32. naga 31 holds it to the rule for constants.
// kerf: targets ref vulkan:lavapipe vulkan:swiftshader
// kerf: xfail vulkan compile-error
// kerf: buffer data u32 = 3
// kerf: expect data u32 = 6
@group(0) @binding(0) var<storage, read_write> data: array<u32>;

@compute @workgroup_size(1)
fn main() {
  let count = 33u;
  data[0] = data[0] << count;
}

// 1 is not more than 2^20. lavapipe 22.3 selects as if it were.
// kerf: targets ref vulkan:lavapipe vulkan:swiftshader
// kerf: xfail vulkan:lavapipe,toolchain=22.3 mismatch
// kerf: xfail vulkan:swiftshader unsupported
// kerf: buffer data f32 = 0
// kerf: expect data f32 = 2.0
@group(0) @binding(0) var<storage, read_write> data: array<f32>;

@compute @workgroup_size(1)
fn main() {
  var one = 1u;
  data[0] = select(vec2f(2.0), vec2f(3.0), i64(i32(one)) > 1048576li).x;
}

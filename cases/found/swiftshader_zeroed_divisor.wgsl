// x / 0 is x. SwiftShader of Chromium 156 gives 0 if the divisor comes from a zeroed struct.
// kerf: targets ref vulkan:lavapipe vulkan:swiftshader
// kerf: xfail vulkan:swiftshader mismatch
// kerf: buffer data u32 = 0
// kerf: expect data u32 = 40
@group(0) @binding(0) var<storage, read_write> data: array<u32>;
struct Inner { lanes: vec3u }
struct Outer { inner: Inner }

@compute @workgroup_size(1)
fn main() {
  var zeroed: Outer;
  var rows = array(array<vec4u, 1>(), array(vec4u(40u)));
  rows[1][0] /= zeroed.inner.lanes.xyyx;
  data[0] = rows[1][0].x;
}

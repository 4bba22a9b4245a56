// A member that is a zero value is 0. SwiftShader of Chromium 156 loses it, and stores 0 for its complement.
// kerf: targets ref vulkan:lavapipe vulkan:swiftshader
// kerf: xfail vulkan:swiftshader mismatch
// kerf: buffer data u32 = 7
// kerf: expect data u32 = 0xffffffff
@group(0) @binding(0) var<storage, read_write> data: array<u32>;
struct Pair { first: array<i32, 2>, second: array<u32, 1> }

@compute @workgroup_size(1)
fn main() {
  data[0] = (~vec4u(Pair(array(1, i32(data[0])), array<u32, 1>()).second[0])).x;
}

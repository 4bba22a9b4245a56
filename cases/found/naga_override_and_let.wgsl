// naga 31 makes an invalid module when it fills in overrides, if a let holds a constant vector that is indexed.
// kerf: targets ref vulkan:lavapipe vulkan:swiftshader
// kerf: xfail vulkan compile-error
// kerf: buffer data u32 = 0
// kerf: expect data u32 = 7
@group(0) @binding(0) var<storage, read_write> data: array<u32>;
override extra = 2u;

@compute @workgroup_size(1)
fn main() {
  let lanes = vec4i(5);
  data[0] = u32(lanes[1]);
  data[0] += extra;
}

// naga 31 panics in its SPIR-V writer after filling in overrides, on a member of a const that a let has copied.
// kerf: targets ref vulkan:lavapipe vulkan:swiftshader
// kerf: xfail vulkan crash
// kerf: buffer data u32 = 0 0
// kerf: expect data u32 = 13 2
@group(0) @binding(0) var<storage, read_write> data: array<u32>;
const two = 2u;
struct Inner { first: u32, second: i32 }
struct Outer { inner: Inner }
override extra = 9u;

@compute @workgroup_size(1)
fn main() {
  var mask = 7u;
  const pair = Outer(Inner(two, 0));
  let copy = pair;
  data[0] = extra | (mask & dot4U8Packed(pair.inner.first, two));
  data[1] = copy.inner.first;
}

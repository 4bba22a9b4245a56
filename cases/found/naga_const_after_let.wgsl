// A const stays a constant after a let has copied it. naga 31 then takes it for a run-time value.
// kerf: targets ref vulkan:lavapipe vulkan:swiftshader
// kerf: xfail vulkan compile-error
// kerf: buffer data u32 = 0
// kerf: expect data u32 = 12
@group(0) @binding(0) var<storage, read_write> data: array<u32>;

@compute @workgroup_size(1)
fn main() {
  const pair = vec2u(5u, 7u);
  let copy = pair;
  const first = pair.x;
  data[0] = first + copy.y;
}

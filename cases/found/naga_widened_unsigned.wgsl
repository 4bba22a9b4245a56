// A u32 keeps its value as an i64, as it does in naga's own constants. At run time naga 31 extends its sign.
// kerf: targets ref vulkan:lavapipe vulkan:swiftshader
// kerf: xfail vulkan:lavapipe mismatch
// kerf: xfail vulkan:swiftshader unsupported
// kerf: buffer data u32 = 0xfffffffd
// kerf: expect data u32 = 0
@group(0) @binding(0) var<storage, read_write> data: array<u32>;

@compute @workgroup_size(1)
fn main() {
  data[0] = u32(i64(data[0]) >> 32u);
}

// subgroupElect is true in one invocation. naga 31 does not know it.
// kerf: targets ref vulkan:lavapipe vulkan:swiftshader
// kerf: xfail vulkan compile-error
// kerf: buffer data u32 = 0
// kerf: expect data u32 = 1
enable subgroups;
@group(0) @binding(0) var<storage, read_write> data: array<u32>;

@compute @workgroup_size(1)
fn main() {
  data[0] = u32(subgroupElect());
}

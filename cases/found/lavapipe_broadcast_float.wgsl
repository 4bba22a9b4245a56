// lavapipe 22.3 hands LLVM 15 a broadcast float as an integer, and that aborts with "Cannot select".
// kerf: targets ref vulkan:lavapipe vulkan:swiftshader
// kerf: xfail vulkan:lavapipe,toolchain=22.3 crash
// kerf: buffer data f32 = 64
// kerf: expect data f32 = 2.0
enable subgroups;
@group(0) @binding(0) var<storage, read_write> data: array<f32>;

@compute @workgroup_size(1)
fn main(@builtin(global_invocation_id) global: vec3u) {
  data[global.x] = pow(subgroupBroadcastFirst(data[global.x] * 0.25), 0.25);
}

// Each invocation counts up to its limit. lavapipe 22.3 silently
// leaves a loop after 65,535 rounds. This one needs a runner.
// kerf: targets ref vulkan:lavapipe vulkan:swiftshader
// kerf: buffer limits u32 = 10 1000 100000 200000
// kerf: buffer rounds u32 = 0*4
@group(0) @binding(0) var<storage, read> limits: array<u32>;
@group(0) @binding(1) var<storage, read_write> rounds: array<u32>;

@compute @workgroup_size(4)
fn main(@builtin(local_invocation_index) lane: u32) {
  while rounds[lane] < limits[lane] {
    rounds[lane]++;
  }
}

// Atomics whose totals do not depend on the order of invocations.
// kerf: dispatch 2
// kerf: buffer totals i32 = 0 0 0 0 -1 0 0
// kerf: expect totals i32 = 4 -4 -3 4 -256 255 8
@group(0) @binding(0) var<storage, read_write> totals: array<atomic<i32>>;

@compute @workgroup_size(4)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let value = i32(id.x) - 3;
  atomicAdd(&totals[0], value);
  atomicSub(&totals[1], value);
  atomicMin(&totals[2], value);
  atomicMax(&totals[3], value);
  atomicAnd(&totals[4], ~(1 << id.x));
  atomicOr(&totals[5], 1 << id.x);
  atomicXor(&totals[6], i32(id.x) + 1);
}

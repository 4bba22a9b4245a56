// Broadcasts, shuffles and quad operations. A value from a lane that is not there goes unchecked. Each invocation
// sets a bit for each check that fails, so the result holds for any subgroup size.
// kerf: buffer input u32 = 3
// kerf: buffer output u32 = 0*128
// kerf: expect output u32 = 1*128
@group(0) @binding(0) var<storage, read> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;

fn has(ballot: vec4u, lane: u32) -> bool { return ((ballot[lane / 32u] >> (lane % 32u)) & 1u) == 1u; }

fn value_of(lane: u32) -> u32 { return lane * input[0] + 1u; }
fn came_from(value: u32, lane: u32, members: vec4u) -> bool {
  return lane >= 128u || !has(members, lane) || value == value_of(lane);
}

@compute @workgroup_size(128)
fn main(@builtin(local_invocation_index) lid: u32, @builtin(subgroup_invocation_id) lane: u32) {
  let members = subgroupBallot(true);
  let value = value_of(lane);
  let checks = array(
    came_from(subgroupBroadcast(value, 2u), 2u, members),
    came_from(subgroupBroadcastFirst(value), subgroupBroadcastFirst(lane), members),
    subgroupBroadcastFirst(lane) <= lane,
    came_from(subgroupShuffle(vec2(0u, value), lane / 2u).y, lane / 2u, members),
    came_from(u32(subgroupShuffleXor(f32(value), 1u)), lane ^ 1u, members),
    came_from(subgroupShuffleUp(value, 1u), lane - 1u, members),
    came_from(u32(subgroupShuffleDown(i32(value), 2u)), lane + 2u, members),
    came_from(quadBroadcast(value, 3u), lane | 3u, members),
    came_from(quadSwapX(value), lane ^ 1u, members),
    came_from(quadSwapY(value), lane ^ 2u, members),
    came_from(quadSwapDiagonal(value), lane ^ 3u, members),
  );
  output[lid] = 1u;
  for (var k = 0u; k < 11u; k++) { output[lid] |= u32(!checks[k]) << (k + 1u); }
}

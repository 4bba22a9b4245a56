// The subgroup built-in values agree with each other and with a ballot. This case enables the extension, as browsers
// ask.
// kerf: buffer input u32 = 0
// kerf: buffer output u32 = 0*64
// kerf: expect output u32 = 1*64
enable subgroups;
@group(0) @binding(0) var<storage, read> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;

@compute @workgroup_size(64)
fn main(
  @builtin(local_invocation_index) lid: u32,
  @builtin(subgroup_invocation_id) lane: u32,
  @builtin(subgroup_size) size: u32,
  @builtin(subgroup_id) id: u32,
  @builtin(num_subgroups) count: u32,
) {
  let members = dot(countOneBits(subgroupBallot(input[0] == 0u)), vec4(1u));
  let first_id = subgroupBroadcastFirst(id);
  let is_sound = countOneBits(size) == 1u && lane < size && members >= 1u && members <= size;
  output[lid] = u32(is_sound && id < count && count * size >= 64u && first_id == id);
}

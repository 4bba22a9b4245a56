// Reductions and scans, against sums over the ballot, in a workgroup that leaves its last subgroup short. Each
// invocation sets a bit for each check that fails, so the result holds for any subgroup size.
// kerf: buffer input u32 = 3
// kerf: buffer output u32 = 0*75
// kerf: expect output u32 = 1*75
@group(0) @binding(0) var<storage, read> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;

fn has(ballot: vec4u, lane: u32) -> bool { return ((ballot[lane / 32u] >> (lane % 32u)) & 1u) == 1u; }

@compute @workgroup_size(75)
fn main(@builtin(local_invocation_index) lid: u32, @builtin(subgroup_invocation_id) lane: u32) {
  let members = subgroupBallot(true);
  let value = lane * input[0] + 1u;
  var sum = 0u;
  var product = 1u;
  var bits = vec3(0xffffffffu, 0u, 0u);
  var range = vec2(1000, -1000);
  var before = vec2(0u, 1u);
  for (var other = 0u; other < 128u; other++) {
    if !has(members, other) { continue; }
    if other == lane { before = vec2(sum, product); }
    let theirs = other * input[0] + 1u;
    sum += theirs;
    product *= theirs | 1u;
    bits = vec3(bits.x & theirs, bits.y | theirs, bits.z ^ theirs);
    range = vec2(min(range.x, 5 - i32(theirs)), max(range.y, 5 - i32(theirs)));
  }
  let checks = array(
    subgroupAdd(value) == sum,
    subgroupAdd(vec2(1, -i32(value))).y == -i32(sum),
    subgroupMul(value | 1u) == product,
    subgroupExclusiveAdd(value) == before.x,
    subgroupInclusiveAdd(value) == before.x + value,
    subgroupExclusiveMul(value | 1u) == before.y,
    subgroupInclusiveMul(value | 1u) == before.y * (value | 1u),
    all(vec3(subgroupAnd(value), subgroupOr(value), subgroupXor(value)) == bits),
    subgroupMin(5 - i32(value)) == range.x,
    subgroupMax(f32(5 - i32(value))) == f32(range.y),
    subgroupAll(value > 0u),
    !subgroupAny(value == 0u),
    subgroupAny(value == sum) == !subgroupAll(value != sum),
  );
  output[lid] = 1u;
  for (var k = 0u; k < 13u; k++) { output[lid] |= u32(!checks[k]) << (k + 1u); }
}

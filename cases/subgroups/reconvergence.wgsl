// After lanes have gone their own ways through branches, loops and a function, all take part in the next operation.
// Totals over the workgroup hold for any subgroup size.
// kerf: buffer input u32 = 3
// kerf: buffer output u32 = 0*5
// kerf: expect output u32 = 70 70 70 210 140
@group(0) @binding(0) var<storage, read> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;

var<workgroup> totals: array<atomic<u32>, 5>;

fn tally(at: u32, value: u32, lane: u32) {
  let sum = subgroupAdd(value);
  if subgroupMin(lane) == lane { atomicAdd(&totals[at], sum); }
}

// A leader counts once, so a subgroup that is split in parts counts too much.
fn tally_whole(at: u32, size: u32, lane: u32) {
  tally(at, u32(subgroupAdd(1u) == size), lane);
}

fn wander(n: u32) -> u32 {
  for (var k = 0u; k < 100u; k++) {
    if k >= n { return k; }
  }
  return 0u;
}

@compute @workgroup_size(70)
fn main(@builtin(local_invocation_index) lid: u32, @builtin(subgroup_invocation_id) lane: u32) {
  let size = subgroupAdd(1u);
  var steps = 0u;
  if lid % 3u == 0u { steps = wander(lid % 5u); } else { steps = lid % 5u; }
  tally_whole(0u, size, lane);
  for (var k = 0u; k < lid; k++) {
    switch k % 3u { case 0u: { continue; } default: {} }
    if k > steps { break; }
  }
  tally_whole(1u, size, lane);
  for (var round = 0u; round < 10u; round++) {
    if round >= input[0] { break; }
    if round == 1u { tally_whole(2u, size, lane); }
    tally(3u, 1u, lane);
  }
  tally(4u, steps, lane);
  workgroupBarrier();
  if lid < 5u { output[lid] = atomicLoad(&totals[lid]); }
}

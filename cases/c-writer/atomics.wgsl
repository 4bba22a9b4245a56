// Every atomic operation, in a buffer and in workgroup memory, with results that no order changes.
// kerf: buffer totals u32 = 0x80000000 0 0 0xfff 0x100 0 0
// kerf: expect totals u32 = 0x7ffffff9 0xfffffff7 0xfffffffd 0xf00 0x1ff 0x101 11
// kerf: buffer input i32 = -3 7 2 -9 5 1 0 4
// kerf: buffer output i32 = 0*9
// kerf: expect output i32 = 7 -9 7 8 42 0 42 6 11
@group(0) @binding(0) var<storage, read> input: array<i32>;
@group(0) @binding(1) var<storage, read_write> output: array<i32>;
@group(0) @binding(2) var<storage, read_write> totals: Totals;

struct Totals { sum: atomic<i32>, lowest: atomic<i32>, highest: atomic<u32>, bits: array<atomic<u32>, 4> }
struct Shared { sum: atomic<i32>, lowest: atomic<i32>, highest: atomic<i32>, count: atomic<u32> }
var<workgroup> ours: Shared;

@compute @workgroup_size(8)
fn main(@builtin(local_invocation_index) lid: u32) {
  let value = input[lid];
  atomicSub(&totals.sum, value);
  atomicMin(&totals.lowest, value);
  atomicMax(&totals.highest, u32(value));
  atomicAnd(&totals.bits[0], ~(1u << lid));
  atomicOr(&totals.bits[1], 1u << lid);
  atomicXor(&totals.bits[2], 3u << lid);
  atomicAdd(&ours.sum, value);
  atomicMin(&ours.lowest, value);
  atomicMax(&ours.highest, value);
  atomicAdd(&ours.count, 1u);
  workgroupBarrier();
  if lid != 0u { return; }
  output[0] = atomicLoad(&ours.sum);
  output[1] = atomicLoad(&ours.lowest);
  output[2] = atomicLoad(&ours.highest);
  output[3] = i32(atomicExchange(&ours.count, 42u));
  let refused = atomicCompareExchangeWeak(&ours.count, 41u, 0u);
  output[4] = i32(refused.old_value);
  output[5] = i32(refused.exchanged);
  output[6] = i32(atomicLoad(&ours.count));
  atomicStore(&totals.bits[3], 6u);
  loop {
    let attempt = atomicCompareExchangeWeak(&totals.bits[3], 6u, 11u);
    output[7] = i32(attempt.old_value);
    if attempt.exchanged { break; }
  }
  output[8] = i32(atomicLoad(&totals.bits[3]));
}

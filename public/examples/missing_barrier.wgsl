// Reverses an array through workgroup memory. It often gives the right
// answer, but nothing makes a read wait for its write. Run it, then put
// workgroupBarrier(); between the two statements.
// kerf: buffer values u32 = iota(64)
@group(0) @binding(0) var<storage, read_write> values: array<u32, 64>;

var<workgroup> staged: array<u32, 64>;

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) lane: u32) {
  staged[lane] = values[lane];
  values[lane] = staged[63u - lane];
}

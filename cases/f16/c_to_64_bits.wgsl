// An f16 converts to naga's u64 and i64. CUDA 12.1 finds the plain cast to `unsigned long` ambiguous.
// kerf: buffer input f16 = 1.75 -1.75 65504.0 -65504.0
// kerf: buffer output i64 = 0*8
// kerf: expect output i64 = 1 1 0 -1 65504 65504 0 -65504
enable f16;
@group(0) @binding(0) var<storage, read> input: array<f16>;
@group(0) @binding(1) var<storage, read_write> output: array<i64>;

@compute @workgroup_size(4)
fn main(@builtin(local_invocation_index) lid: u32) {
  output[2u * lid] = i64(u64(input[lid]));
  output[2u * lid + 1u] = i64(input[lid]);
}

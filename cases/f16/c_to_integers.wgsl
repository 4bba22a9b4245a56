// An f16 converts to u32 and i32 by truncating, and stops at zero for a u32.
// kerf: buffer input f16 = 1.75 -1.75 65504.0 -65504.0
// kerf: buffer output i32 = 0*8
// kerf: expect output i32 = 1 1 0 -1 65504 65504 0 -65504
enable f16;
@group(0) @binding(0) var<storage, read> input: array<f16>;
@group(0) @binding(1) var<storage, read_write> output: array<i32>;

@compute @workgroup_size(4)
fn main(@builtin(local_invocation_index) lid: u32) {
  output[2u * lid] = i32(u32(input[lid]));
  output[2u * lid + 1u] = vec2i(vec2(input[lid])).y;
}

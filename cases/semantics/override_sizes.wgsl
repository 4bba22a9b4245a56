// Overrides in a workgroup size, an array length, another default and a private initializer.
// kerf: scalar width u32 = 4
// kerf: buffer output u32 = 0*4
// kerf: expect output u32 = 12 11 10 9
override width: u32;
override twice = width * 2;
@group(0) @binding(0) var<storage, read_write> output: array<u32>;
var<workgroup> tile: array<u32, width>;
var<private> base: u32 = twice + 1;

@compute @workgroup_size(width)
fn main(@builtin(local_invocation_index) lid: u32) {
  tile[lid] = base + lid;
  workgroupBarrier();
  output[lid] = tile[width - 1 - lid];
}

// Three passes over one buffer, with overrides that size a workgroup and its array.
// kerf: scalar width u32 = 4
// kerf: pass mirror 2
// kerf: pass scale 1
// kerf: pass scale 1
// kerf: buffer input u32 = 1 2 3 4 5 6 7 8
// kerf: buffer output u32 = 0*8
// kerf: expect output u32 = 400 300 200 100 800 700 600 500
@group(0) @binding(0) var<storage, read> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;

override width: u32;
override factor = 2u * 5u;
var<workgroup> tile: array<u32, width>;

@compute @workgroup_size(width)
fn mirror(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lid: u32) {
  tile[lid] = input[id.x];
  workgroupBarrier();
  output[id.x] = tile[width - 1u - lid];
}

@compute @workgroup_size(8)
fn scale(@builtin(local_invocation_index) lid: u32) {
  output[lid] *= factor;
}

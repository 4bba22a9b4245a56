// The built-in values on three axes, given as parameters and in a struct.
// kerf: dispatch 2 1 2
// kerf: buffer input u32 = 0
// kerf: buffer output u32 = 0*48
// kerf: expect output u32 = 0x7a120 0x7a121 0x7a184 0x7a185 0x7c832 0x7c833 0x7c896 0x7c897 0x7ef44 0x7ef45 0x7efa8
// kerf: expect output u32 = 0x7efa9 0x7a126 0x7a127 0x7a18a 0x7a18b 0x7c838 0x7c839 0x7c89c 0x7c89d 0x7ef4a 0x7ef4b
// kerf: expect output u32 = 0x7efae 0x7efaf 0x7a508 0x7a509 0x7a56c 0x7a56d 0x7cc1a 0x7cc1b 0x7cc7e 0x7cc7f 0x7f32c
// kerf: expect output u32 = 0x7f32d 0x7f390 0x7f391 0x7a50e 0x7a50f 0x7a572 0x7a573 0x7cc20 0x7cc21 0x7cc84 0x7cc85
// kerf: expect output u32 = 0x7f332 0x7f333 0x7f396 0x7f397
@group(0) @binding(0) var<storage, read> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;

struct Ids {
  @builtin(workgroup_id) group: vec3u,
  @builtin(local_invocation_index) index: u32,
  @builtin(num_workgroups) groups: vec3u,
}

@compute @workgroup_size(2, 3, 2)
fn main(@builtin(global_invocation_id) id: vec3u, ids: Ids, @builtin(local_invocation_id) local: vec3u) {
  let parts = dot(ids.group, vec3(100u, 0u, 1000u)) + 10000u * local.y + 100000u * dot(ids.groups, vec3(1u));
  output[id.x + 4u * (id.y + 3u * id.z)] = ids.index + parts + input[0];
}

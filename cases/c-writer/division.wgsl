// Division by zero gives the dividend and no remainder, as does the lowest i32 over -1. The rest truncates.
// kerf: buffer input u32 = 7 0 0xfffffff9 0 0x80000000 0xffffffff 0xfffffff9 2 7 0xfffffffe 0x80000000 1 0 0
// kerf: buffer output u32 = 0*42
// kerf: expect output u32 = 7 0 7 0 1 3 0xfffffff9 0 0xfffffff9 0 0xffffffff 0xfffffffd 0x80000000 0 0 0x80000000
// kerf: expect output u32 = 0xe0000000 0 0xfffffffd 0xffffffff 0x7ffffffc 1 0xffffffff 0xfffffffd 0xfffffffd 1 0 7 1
// kerf: expect output u32 = 3 0x80000000 0 0x80000000 0 0xe0000000 0 0 0 0 0 0 0
@group(0) @binding(0) var<storage, read> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;

@compute @workgroup_size(7)
fn main(@builtin(local_invocation_index) lid: u32) {
  let a = input[2u * lid];
  let b = input[2u * lid + 1u];
  output[6u * lid] = u32(i32(a) / i32(b));
  output[6u * lid + 1u] = u32((vec2(1, i32(a)) % i32(b)).y);
  output[6u * lid + 2u] = (vec3(a) / vec3(1u, 1u, b)).z;
  output[6u * lid + 3u] = a % b;
  output[6u * lid + 4u] = u32(i32(a) / 4);
  output[6u * lid + 5u] = u32(i32(a) % 4);
}

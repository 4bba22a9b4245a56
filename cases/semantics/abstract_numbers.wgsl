// Abstract numbers keep 64 bits until they meet a concrete type.
// kerf: buffer input u32 = 1
// kerf: buffer output u32 = 0*5
// kerf: expect output u32 = 1025 4000000001 1 3 0xffffffff
@group(0) @binding(0) var<storage, read> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;
const large = 1048576 * 1048576;

@compute @workgroup_size(1)
fn main() {
  output[0] = input[0] + large / 1073741824;
  output[1] = input[0] + 4 * 1000 * 1000 * 1000;
  output[2] = u32(f32(input[0]) * (16777217.0 - 16777216.0));
  output[3] = u32(f32(input[0]) * (7 / 2));
  output[4] = u32(i32(input[0]) * (-7 % 2));
}

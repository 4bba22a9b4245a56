// Offsets from @size, @align, nested structures and a runtime-sized last member.
// kerf: buffer input u32 = iota(32)
// kerf: buffer output u32 = 0*6
// kerf: expect output u32 = 3 6 12 16 26 3
struct Inner { pair: vec2u, last: u32 }
struct Outer { @size(12) first: u32, second: u32, inner: array<Inner, 2>, @align(16) third: u32, @align(64) rest: array<vec3u> }
@group(0) @binding(0) var<storage, read> input: Outer;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;

@compute @workgroup_size(1)
fn main() {
  let inner = input.inner;
  output[0] = input.second;
  output[1] = inner[input.first].last;
  output[2] = input.third;
  output[3] = input.rest[0].x;
  output[4] = input.rest[2].z;
  output[5] = arrayLength(&input.rest) - 1;
}

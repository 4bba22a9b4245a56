// Counting and finding bits at the edges, and bytes packed in words.
// kerf: buffer input u32 = 0 0xfffffff8 0x80ff0102
// kerf: buffer output u32 = 0*9
// kerf: expect output u32 = 32 32 0xffffffff 2 31 0x1fffffff 0xffffffff 81414 16390
@group(0) @binding(0) var<storage, read> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;

@compute @workgroup_size(1)
fn main() {
  output[0] = countLeadingZeros(input[0]);
  output[1] = countTrailingZeros(input[0]);
  output[2] = firstTrailingBit(input[0]);
  output[3] = u32(firstLeadingBit(i32(input[1])));
  output[4] = firstLeadingBit(input[1]);
  output[5] = reverseBits(input[1]);
  output[6] = u32(unpack4xI8(input[2]).z);
  output[7] = dot4U8Packed(input[2], input[2]);
  output[8] = u32(dot4I8Packed(input[2], input[2]));
}

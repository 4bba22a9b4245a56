// A clamp leaves a value that is within its bounds alone, also in a lane that is a constant.
// SwiftShader of Chromium 156, given naga's SPIR-V, packs 127 where 5 belongs.
// kerf: targets ref vulkan:swiftshader
// kerf: buffer input i32 = 1
// kerf: buffer output u32 = 0
// kerf: expect output u32 = 0x05010101
@group(0) @binding(0) var<storage, read> input: array<i32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;

@compute @workgroup_size(1)
fn main() {
  output[0] = pack4xI8Clamp(vec4(input[0], input[0], input[0], 5));
}

// Half-precision arithmetic and conversions that need no rounding.
// kerf: buffer input f16 = 1.5 -2 0.25 6
// kerf: buffer output f16 = 0*6
// kerf: expect output f16 = -2.75 -11.625 2 -2 13 1.5
enable f16;
@group(0) @binding(0) var<storage, read> input: vec4h;
@group(0) @binding(1) var<storage, read_write> output: array<f16>;

@compute @workgroup_size(1)
fn main() {
  output[0] = input.x * input.y + input.z;
  output[1] = dot(input.xy, input.zw);
  output[2] = ceil(input.x);
  output[3] = min(input.y, input.z);
  output[4] = f16(i32(input.w) + 7);
  output[5] = f16(f32(input.w) * 0.25);
}

// The built-in functions that take a float apart or round it exactly.
// kerf: buffer input f32 = -2.75 24
// kerf: buffer output f32 = 0*8
// kerf: expect output f32 = -0.75 -2 0.75 5 -22 0.25 -3 3.9375
@group(0) @binding(0) var<storage, read> input: array<f32>;
@group(0) @binding(1) var<storage, read_write> output: array<f32>;

@compute @workgroup_size(1)
fn main() {
  output[0] = modf(input[0]).fract;
  output[1] = modf(input[0]).whole;
  output[2] = frexp(input[1]).fract;
  output[3] = f32(frexp(input[1]).exp);
  output[4] = ldexp(input[0], 3);
  output[5] = fract(input[0]);
  output[6] = round(input[0]);
  output[7] = mix(input[0], input[1], 0.25);
}

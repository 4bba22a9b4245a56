// Products of non-square matrices, on values that need no rounding.
// kerf: buffer input f32 = 1 2 3 4 5 6
// kerf: buffer output f32 = 0*9
// kerf: expect output f32 = 41 52 63 321 654 14 32 32 77
@group(0) @binding(0) var<storage, read> input: array<f32>;
@group(0) @binding(1) var<storage, read_write> output: array<f32>;

@compute @workgroup_size(1)
fn main() {
  let m = mat2x3(input[0], input[1], input[2], input[3], input[4], input[5]);
  let column = m * vec2(1, 10);
  let row = vec3(1, 10, 100) * m;
  let square = transpose(m) * m;
  for (var k = 0; k < 3; k++) { output[k] = column[k]; }
  for (var k = 0; k < 2; k++) { output[3 + k] = row[k]; }
  for (var k = 0; k < 4; k++) { output[5 + k] = square[k / 2][k % 2]; }
}

// Products, sums, the transpose and the determinant of matrices that are not square too, on exact values.
// kerf: buffer input f32 = 1.0 2.0 3.0 4.0 5.0 6.0
// kerf: buffer output f32 = 0*21
// kerf: expect output f32 = 9.0 12.0 15.0 14.0 32.0 14.0 32.0 32.0 77.0 12.0 15.0 18.0 54.0 -2.0 6.0 6.0 9.0 9.0
// kerf: expect output f32 = -3.0 6.0 -3.0
@group(0) @binding(0) var<storage, read> input: array<f32>;
@group(0) @binding(1) var<storage, read_write> output: array<f32>;

@compute @workgroup_size(1)
fn main() {
  let tall = mat2x3f(input[0], input[1], input[2], input[3], input[4], input[5]);
  let column = tall * vec2(input[0], input[1]);
  let row = tall[0] * tall;
  let square = transpose(tall) * tall;
  let tripled = 2.0 * tall + tall * 2.0 - tall;
  var changed = tall;
  let one = u32(input[0]);
  changed[one][one + 1u] = 9.0;
  let upper = mat3x3f(vec3(input[0], 0.0, 0.0), vec3(input[3], 0.0, input[1]), vec3(input[4], input[0], input[5]));
  let four = mat4x4f(vec4(0.0, input[1], 0.0, 0.0), vec4(input[0], 1.0, 0.0, 0.0), vec4(1.0, 2.0, 0.0, 1.0),
                     vec4(4.0, 5.0, input[2], 7.0));
  let normal = cross(tall[0], tall[1]);
  let results = array(
    column.x, column.y, column.z, row.x, row.y, square[0].x, square[0].y, square[1].x, square[1].y,
    tripled[1].x, tripled[1].y, tripled[one].z, round(determinant(square)), round(determinant(upper)),
    round(determinant(four)), tall[one][one + 1u], changed[1].z, (transpose(changed))[2].y,
    normal.x, normal.y, normal.z,
  );
  for (var k = 0u; k < 21u; k++) { output[k] = results[k]; }
}

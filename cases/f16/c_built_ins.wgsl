// Built-in functions, constants, matrices and bit casts of f16, on exact values.
// kerf: buffer input f16 = 1.5 -2.0 3.0 4.0
// kerf: buffer output f16 = 0*14
// kerf: expect output f16 = 2.0 -2.0 0.5 25.0 -2.0 4.0 0.25 -3.0 -8.0 3.0 1.0 7.0 0.0 -1.5
enable f16;
@group(0) @binding(0) var<storage, read> input: array<f16>;
@group(0) @binding(1) var<storage, read_write> output: array<f16>;

const STEPS = array(0.5h, 0.25h);
var<workgroup> untouched: vec3h;

@compute @workgroup_size(1)
fn main() {
  let v = vec4(input[0], input[1], input[2], input[3]);
  let m = mat2x3h(v.xyz, v.yzw);
  let results = array(
    round(v.x), min(v.x, v.y), fract(v.x), dot(v.zw, v.zw), bitcast<vec2h>(bitcast<u32>(v.xy)).y,
    bitcast<vec4h>(bitcast<vec2f>(v)).w, STEPS[u32(v.x)], (m * vec2(2.0h, v.z)).x, f16(mat2x3f(m)[1].z) * v.y,
    f16(frexp(v.w).exp), f16(bool(v.y)), f16(i32(v.z) + 4), untouched.z, select(v.x, -v.x, v.y < v.x),
  );
  for (var k = 0u; k < 14u; k++) { output[k] = results[k]; }
}

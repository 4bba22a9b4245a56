// Halves are two bytes wide, and vec3h and the columns of mat2x3h are aligned to eight.
// kerf: buffer input f16 = iota(20)
// kerf: buffer output f32 = 0*4
// kerf: expect output f32 = 6 7 14 16
enable f16;
struct Halves { first: f16, triple: vec3h, tucked: f16, matrix: mat2x3h, last: f16 }
@group(0) @binding(0) var<storage, read> input: Halves;
@group(0) @binding(1) var<storage, read_write> output: vec4f;

@compute @workgroup_size(1)
fn main() { output = vec4f(vec4(input.triple.z, input.tucked, input.matrix[1].z, input.last)); }

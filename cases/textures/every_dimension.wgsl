// Rows of odd lengths, so that any padding that a copy adds shows.
// kerf: texture line r32uint 3 = 1 2 3
// kerf: texture layers r16sint 3 1 2 = -10 -20 -30 -40 -50 -60
// kerf: texture volume r8uint 3 1 2 = 100 110 120 130 140 150
// kerf: texture sums r32sint 3 1 2
// kerf: texture bytes rgba8uint 3 1 2
// kerf: expect sums i32 = 91 92 93 91 92 93
// kerf: expect bytes u8 = 0 0 1 100  1 0 2 110  2 0 3 120  0 1 1 130  1 1 2 140  2 1 3 150
@group(0) @binding(0) var line: texture_1d<u32>;
@group(0) @binding(1) var layers: texture_2d_array<i32>;
@group(0) @binding(2) var volume: texture_3d<u32>;
@group(1) @binding(0) var sums: texture_storage_3d<r32sint, write>;
@group(1) @binding(1) var bytes: texture_storage_2d_array<rgba8uint, write>;

@compute @workgroup_size(3, 1, 2)
fn main(@builtin(local_invocation_id) id: vec3u) {
  let along = textureLoad(line, id.x, 0).r;
  let inside = textureLoad(volume, id, 0).r;
  textureStore(sums, id, vec4(i32(along + inside) + textureLoad(layers, id.xy, id.z, 0).r));
  textureStore(bytes, id.xy, id.z, vec4(id.x, id.z, along, inside));
}

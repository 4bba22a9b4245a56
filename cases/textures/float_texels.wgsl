// Normalized and half texels on the way in and out, and one texture that is both read and written.
// kerf: texture colours rgba8unorm 2 1 = 0 51 102 255  255 204 153 0
// kerf: texture halves rgba16float 2 1 = 0.5 1 1.5 2  -1 -2 -3 -4
// kerf: texture turned rgba8unorm 2 1
// kerf: texture totals r32float 2 1 = 10 20
// kerf: expect turned u8 = 255 102 51 0  0 153 204 255
// kerf: expect totals f32 = 12 16
@group(0) @binding(0) var colours: texture_2d<f32>;
@group(0) @binding(1) var halves: texture_2d<f32>;
@group(0) @binding(2) var turned: texture_storage_2d<rgba8unorm, write>;
@group(0) @binding(3) var totals: texture_storage_2d<r32float, read_write>;

@compute @workgroup_size(2)
fn main(@builtin(local_invocation_id) id: vec3u) {
  textureStore(turned, id.xy, textureLoad(colours, id.xy, 0).abgr);
  textureStore(totals, id.xy, textureLoad(totals, id.xy) + textureLoad(halves, id.xy, 0).a);
}

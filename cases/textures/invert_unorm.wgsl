// A line with a fraction gives what the kernel sees, and any other the stored integers.
// kerf: texture source rgba8unorm 2 1 = 0 0.2 1 1  1 0.6 0 1
// kerf: texture inverted rgba8unorm 2 1
// kerf: expect inverted = 255 204 0 0  0 102 255 0
@group(0) @binding(0) var source: texture_2d<f32>;
@group(0) @binding(1) var inverted: texture_storage_2d<rgba8unorm, write>;

@compute @workgroup_size(2)
fn main(@builtin(global_invocation_id) id: vec3u) {
    textureStore(inverted, id.xy, 1.0 - textureLoad(source, id.xy, 0));
}

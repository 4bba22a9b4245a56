// kerf: texture layers r32sint 2 1 3 = 1 2  10 20  -100 -200
// kerf: texture volume r32sint 1 1 2 = 7 8
// kerf: expect volume = -82 -170
@group(0) @binding(0) var layers: texture_2d_array<i32>;
@group(0) @binding(1) var volume: texture_storage_3d<r32sint, read_write>;

@compute @workgroup_size(2)
fn main(@builtin(local_invocation_index) x: u32) {
    var sum = textureLoad(volume, vec3u(0, 0, x));
    for (var layer = 0u; layer < textureNumLayers(layers); layer++) {
        sum.x += textureLoad(layers, vec2u(x, 0), layer, 0).x;
    }
    textureStore(volume, vec3u(0, 0, x), sum);
}

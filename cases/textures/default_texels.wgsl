// Both textures get their size from the dispatch.
// kerf: dispatch 3 2
@group(0) @binding(0) var source: texture_2d<u32>;
@group(0) @binding(1) var mirrored: texture_storage_2d<rgba32uint, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let size = textureDimensions(source);
    textureStore(mirrored, id.xy, textureLoad(source, size - 1 - id.xy, 0).wzyx);
}

// Marks where a picture changes. Textures are filled and compared
// like buffers.
// kerf: dispatch 2 2
// kerf: texture picture r8uint 8 8 = random(64, 1)
// kerf: texture edges r32uint 8 8 = 0*64
@group(0) @binding(0) var picture: texture_2d<u32>;
@group(0) @binding(1) var edges: texture_storage_2d<r32uint, write>;

fn brightness(place: vec2u) -> i32 {
  let last = textureDimensions(picture) - 1u;
  return i32(textureLoad(picture, min(place, last), 0).r);
}

@compute @workgroup_size(4, 4)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let here = brightness(id.xy);
  let across = abs(brightness(id.xy + vec2(1, 0)) - here);
  let down = abs(brightness(id.xy + vec2(0, 1)) - here);
  textureStore(edges, id.xy, vec4(u32(across + down)));
}

// A kernel as people paste it: no directives, and graphics entry points beside it.
@group(0) @binding(0) var<storage, read_write> left: array<i32>;
@group(0) @binding(1) var<storage, read_write> right: array<i32>;
@group(1) @binding(0) var picture: texture_2d<f32>;
@group(1) @binding(1) var smoothing: sampler;

@fragment
fn shade(@location(0) place: vec2f) -> @location(0) vec4f {
  return textureSample(picture, smoothing, place);
}

@compute @workgroup_size(32)
fn exchange(@builtin(global_invocation_id) id: vec3u) {
  let kept = left[id.x];
  left[id.x] = right[id.x] * 3;
  right[id.x] = -kept;
}

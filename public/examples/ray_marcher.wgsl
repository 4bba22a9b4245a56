// A small ray marcher. It is valid, and naga 31 panics on it.
// Click Reduce to find out which lines that takes.
// kerf: targets ref vulkan:naga
// kerf: dispatch 2 2
// kerf: buffer spheres f32 = 0 0 4 1  1.5 0.5 5 0.75  -1.25 -0.5 3 0.5
// kerf: buffer pixels u32 = 0*64
@group(0) @binding(0) var<storage, read> spheres: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> pixels: array<u32>;

const SIDE = 8u;
const SAMPLES = 2u;
const LIGHT = vec3f(0.48, 0.64, -0.6);

struct Ray { origin: vec3f, direction: vec3f }
struct Path { ray: Ray, seed: u32, brightness: f32 }

fn hash(value: u32) -> u32 {
  let mixed = (value ^ (value >> 16u)) * 0x7feb352du;
  return mixed ^ (mixed >> 15u);
}

fn random(seed: ptr<function, u32>) -> f32 {
  *seed = hash(*seed + 1u);
  return f32(*seed >> 24u) / 256.0;
}

fn distance_to_scene(point: vec3f) -> f32 {
  var nearest = point.y + 1.0;
  for (var i = 0u; i < arrayLength(&spheres); i++) {
    nearest = min(nearest, length(point - spheres[i].xyz) - spheres[i].w);
  }
  return nearest;
}

fn normal_at(point: vec3f) -> vec3f {
  let nudge = vec2f(0.01, 0.0);
  return normalize(vec3f(
    distance_to_scene(point + nudge.xyy) - distance_to_scene(point - nudge.xyy),
    distance_to_scene(point + nudge.yxy) - distance_to_scene(point - nudge.yxy),
    distance_to_scene(point + nudge.yyx) - distance_to_scene(point - nudge.yyx),
  ));
}

fn march(ray: Ray) -> f32 {
  var travelled = 0.0;
  for (var i = 0; i < 24; i++) {
    let gap = distance_to_scene(ray.origin + travelled * ray.direction);
    if gap < 0.02 {
      return travelled;
    }
    travelled += gap;
  }
  return -1.0;
}

fn shade(ray: Ray) -> f32 {
  let depth = march(ray);
  if depth < 0.0 {
    return 0.25 + 0.5 * max(ray.direction.y, 0.0);
  }
  let point = ray.origin + depth * ray.direction;
  let normal = normal_at(point);
  let is_lit = march(Ray(point + 0.1 * normal, LIGHT)) < 0.0;
  return 0.1 + select(0.0, max(dot(normal, LIGHT), 0.0), is_lit);
}

@compute @workgroup_size(4, 4)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let index = id.y * SIDE + id.x;
  var path = Path(Ray(), hash(index), 0.0);
  for (var i = 0u; i < SAMPLES; i++) {
    let jitter = vec2f(random(&path.seed), 0.5);
    let screen = (vec2f(id.xy) + jitter) / f32(SIDE) - 0.5;
    path.ray.direction = normalize(vec3f(screen.x, -screen.y, 1.0));
    path.brightness += shade(path.ray) / f32(SAMPLES);
  }
  pixels[index] = pack4x8unorm(vec4f(vec3f(path.brightness), 1.0));
}

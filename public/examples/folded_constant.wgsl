// naga 31 loses its place in a vector that starts with a zero vector.
// Both drivers get naga's output, so they agree and are both wrong:
// a majority proves nothing. This one needs a runner.
// kerf: targets ref vulkan:lavapipe vulkan:swiftshader
// kerf: buffer picked u32 = 9*2
@group(0) @binding(0) var<storage, read_write> picked: array<u32, 2>;

const corner = vec4(vec2u(), 640u, 480u);

@compute @workgroup_size(1)
fn main() {
  picked[0] = corner.y;
  picked[1] = corner.z;
}

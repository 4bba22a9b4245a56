// A store writes neither padding nor a member that follows a vec3 closely.
// kerf: buffer record u32 = 77*36
// kerf: expect record u32 = 1 77 77 77  2 3 4 5  6 77 77 77  7 77 77 77  8 8 8 77  9 9 9 77
// kerf: expect record f32 = 1.0 2.0 3.0
// kerf: expect record u32 = 77
// kerf: expect record f32 = 4.0 5.0 6.0
// kerf: expect record u32 = 77  10 77 77 77
// kerf: buffer points u32 = 77*8
// kerf: expect points u32 = 77 77 77 77  2 3 4 77
struct Record {
  first: u32,
  position: vec3u,
  close: u32,
  @size(12) wide: u32,
  @align(16) aligned: u32,
  corners: array<vec3u, 2>,
  turn: mat2x3f,
  last: u32,
}
@group(0) @binding(0) var<storage, read_write> record: Record;
@group(0) @binding(1) var<storage, read_write> points: array<vec3u>;

@compute @workgroup_size(1)
fn main() {
  let turn = mat2x3f(1.0, 2.0, 3.0, 4.0, 5.0, 6.0);
  record = Record(1u, vec3(0u), 5u, 6u, 7u, array(vec3(8u), vec3(9u)), turn, 10u);
  record.position = vec3(2u, 3u, 4u);
  points[arrayLength(&points) - 1u] = record.position;
}

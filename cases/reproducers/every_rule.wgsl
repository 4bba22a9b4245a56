// One output for each rule by which results are compared, over two passes and with an override.
// Tests change `drift` in a reproducer: by 1 every output stays legal, and by 2 every output that is checked is wrong.
// kerf: pass first 1
// kerf: pass second 1
// kerf: scalar scale u32 = 3
// kerf: buffer drift u32 = 424242 0 0 0
// kerf: buffer angles f32 = 0.5 1.0 -1.5 2.0
// kerf: buffer records u32 = 0*16
// kerf: buffer sines f32 = 0*4
// kerf: buffer loose f32 = 0*8
// kerf: buffer steps f32 = 0*4
// kerf: buffer noisy f32 = 0*4
// kerf: buffer queue u32 = 0*9
// kerf: buffer tickets u32 = 0*6
// kerf: tolerance loose 0.01
// kerf: tolerance steps 4ulp
// kerf: tolerance noisy nmse 1e-4
// kerf: tolerance queue unordered
struct Record { count: i32, zero: f32, @align(8) @size(8) flag: u32 }
struct Queue { length: atomic<u32>, items: array<Item> }
struct Item { key: i32, weight: f32 }
struct Tickets { next: atomic<u32>, exact: u32, drawn: array<u32, 4> }

override scale: u32;
@group(0) @binding(0) var<uniform> drift: vec4u;
@group(0) @binding(1) var<storage, read> angles: array<f32>;
@group(0) @binding(2) var<storage, read_write> records: array<Record>;
@group(0) @binding(3) var<storage, read_write> sines: array<f32>;
@group(0) @binding(4) var<storage, read_write> loose: array<f32>;
@group(2) @binding(0) var<storage, read_write> steps: array<f32>;
@group(2) @binding(1) var<storage, read_write> noisy: array<f32>;
@group(2) @binding(2) var<storage, read_write> queue: Queue;
@group(2) @binding(3) var<storage, read_write> tickets: Tickets;

fn by(legal: f32, wrong: f32) -> f32 { return array(0.0, legal, wrong)[drift.x % 3u]; }

@compute @workgroup_size(4)
fn first(@builtin(local_invocation_index) lane: u32) {
  let way = drift.x % 3u;
  records[lane] = Record(-i32(lane * scale + way / 2u), bitcast<f32>(way << 31u), 0xfffffff0u + lane);
  sines[lane] = sin(angles[lane]) + by(1e-5, 1e-2);
  loose[lane] = angles[lane] + by(0.009, 0.011);
}

@compute @workgroup_size(4)
fn second(@builtin(local_invocation_index) lane: u32) {
  let way = drift.x % 3u;
  steps[lane] = bitcast<f32>(bitcast<u32>(angles[lane]) + array(0u, 4u, 5u)[way]);
  noisy[lane] = angles[lane] + by(0.01, 0.02);
  atomicAdd(&queue.length, 1u);
  queue.items[(lane + way) % 4u] = Item(records[lane].count / 6, f32(lane + way / 2u));
  tickets.drawn[lane] = atomicAdd(&tickets.next, 1u) + way;
  if lane == 0u { tickets.exact = 7u + way / 2u; }
}

// Every directive of format version 1, and every kind of default. Never edit this file.
// kerf: version 1
// kerf: language wgsl
// kerf: targets ref vulkan:lavapipe,nozero
// kerf: pass main 2
// kerf: pass main 1 1 1
// kerf: scalar gain f32 = 2.5
// kerf: buffer raw u8 = edges(16) random(4, 1)
// kerf: buffer raw i16 = edges(16) random(4, 2, -5..5)
// kerf: buffer raw u32 = edges(18) random(4, 3) iota(2) 7*2 0xff
// kerf: buffer raw i64 = edges(16) random(2, 4)
// kerf: buffer 0:0 f16 = edges(16) random(4, 5)
// kerf: buffer raw f32 = edges(16) random(4, 6) random(4, 7, 10..20) 1.5 -0.0 0x3f800001
// kerf: buffer raw f64 = edges(16) random(2, 8)
// kerf: buffer cells[0..2].mass = 1 2
// kerf: expect cells[0].mass = 2.5
// kerf: tolerance cells 4ulp
// kerf: repeat 2
// kerf: timeout 10
struct Cell { mass: f32, id: i32, velocity: vec3f }
struct Params { size: vec2u, turn: mat2x3f, shift: i32 }
override gain: f32;
@group(0) @binding(0) var<storage, read> raw: array<u32>;
@group(0) @binding(1) var<storage, read_write> cells: array<Cell>;
@group(0) @binding(2) var<storage, read> indices: array<u32>;
@group(2) @binding(3) var<uniform> params: Params;

@compute @workgroup_size(1)
fn main() {
  _ = raw[indices[0] % params.size.x];
  cells[0].mass = gain;
}

// Pointers handed on through calls, and an array argument that must be a copy.
// kerf: buffer input u32 = 1
// kerf: buffer output u32 = 0*4
// kerf: expect output u32 = 1 22 5 9
@group(0) @binding(0) var<storage, read> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;
var<private> kept: array<u32, 2>;

fn bump(cells: ptr<function, array<u32, 2>>, at: u32) { (*cells)[at] += 10; }
fn twice(cells: ptr<function, array<u32, 2>>, at: u32) { bump(cells, at); bump(cells, at); }
fn first(copy: array<u32, 2>) -> u32 { kept[0] = 9; return copy[0]; }

@compute @workgroup_size(1)
fn main() {
  var cells = array(1u, 2u);
  twice(&cells, input[0]);
  kept[0] = 5;
  output[0] = cells[0];
  output[1] = cells[1];
  output[2] = first(kept);
  output[3] = kept[0];
}

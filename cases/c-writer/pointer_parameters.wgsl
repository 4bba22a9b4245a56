// Pointers to parts of function and private variables, and private variables of each invocation.
// kerf: buffer input u32 = 1 2
// kerf: buffer output u32 = 0*10
// kerf: expect output u32 = 11 6 102 3 7 22 7 104 3 0
@group(0) @binding(0) var<storage, read> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;

struct Cell { low: u32, high: vec3u }
var<private> total = 100u;
var<private> cells: array<Cell, 3>;

fn add(to: ptr<function, u32>, amount: u32) { *to += amount; }
fn add_twice(to: ptr<function, u32>, amount: u32) { add(to, amount); add(to, amount * 10u); }
fn add_private(to: ptr<private, u32>, amount: u32) { *to += amount; }
fn count(amount: u32) { add_private(&total, amount); }
fn mark(all: ptr<function, array<Cell, 3>>, at: u32) { (*all)[at].high[at] = 3u; }

@compute @workgroup_size(2)
fn main(@builtin(local_invocation_index) lid: u32) {
  let n = input[lid];
  var sum = 0u;
  add_twice(&sum, n);
  output[5u * lid] = sum;
  cells[n].low = 5u;
  let low = &cells[n].low;
  *low += n;
  output[5u * lid + 1u] = cells[n].low;
  count(n);
  count(n);
  output[5u * lid + 2u] = total;
  var mine: array<Cell, 3>;
  mine[1].high.x = 7u;
  mark(&mine, n);
  output[5u * lid + 3u] = mine[n].high[n];
  output[5u * lid + 4u] = mine[n].high.x;
}

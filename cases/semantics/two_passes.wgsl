// The second pass sees what every workgroup of the first has written.
// kerf: pass square 4
// kerf: pass total 1
// kerf: buffer cells u32 = iota(5)
// kerf: expect cells u32 = 0 1 4 9 14
@group(0) @binding(0) var<storage, read_write> cells: array<u32>;

@compute @workgroup_size(1)
fn square(@builtin(workgroup_id) id: vec3u) { cells[id.x] *= cells[id.x]; }

@compute @workgroup_size(1)
fn total() { cells[4] = cells[0] + cells[1] + cells[2] + cells[3]; }

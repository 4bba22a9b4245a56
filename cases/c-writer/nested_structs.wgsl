// Structs in arrays in structs, copied as values, and a runtime-sized array behind a header.
// kerf: buffer table u32 = 5 0  1 2 3 0 4 5 6 0  7 8 9 0 10 11 12 0
// kerf: buffer fixed u32 = 1 2 3 0 4 5 6 0
// kerf: buffer input u32 = 1
// kerf: buffer output u32 = 0*7
// kerf: expect output u32 = 2 6 9 10 99 14 7
@group(0) @binding(0) var<storage, read> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;
@group(0) @binding(2) var<storage, read> table: Table;
@group(0) @binding(3) var<uniform> fixed: Row;

struct Pair { near: vec2u, far: u32 }
struct Row { pairs: array<Pair, 2> }
struct Table { tag: u32, rows: array<Row> }
const DEFAULT = Row(array(Pair(vec2(1u), 2u), Pair(vec2(3u, 4u), 7u)));

fn swapped(row: Row) -> Row { return Row(array(row.pairs[1], row.pairs[0])); }

@compute @workgroup_size(1)
fn main() {
  let one = input[0];
  output[0] = arrayLength(&table.rows);
  output[1] = table.rows[0].pairs[one].far;
  var row = table.rows[one];
  let before = row;
  row = swapped(row);
  row.pairs[one].near[one] = 99u;
  output[2] = row.pairs[one].far;
  output[3] = swapped(before).pairs[one - 1u].near.x;
  output[4] = row.pairs[1].near.y;
  output[5] = before.pairs[0].near.y + fixed.pairs[one].far;
  output[6] = DEFAULT.pairs[one].far + Row().pairs[one].far;
}

// A var without an initializer is zero each time its line is reached.
// In Chromium 156 on SwiftShader, it keeps the last round's value.
// kerf: buffer sales u32 = 4 10 20 30 40
// kerf: buffer daily u32 = 0*4
@group(0) @binding(0) var<storage, read> sales: array<u32>;
@group(0) @binding(1) var<storage, read_write> daily: array<u32>;

@compute @workgroup_size(1)
fn main() {
  for (var day = 0u; day < sales[0]; day++) {
    var total: u32;
    total += sales[day + 1u];
    daily[day] = total;
  }
}

// `continue` past declarations into `continuing`, conditions with side effects in a chain and in loop headers, and an
// array that is zero on each round.
// kerf: buffer input u32 = 0 3 6 9
// kerf: buffer output u32 = 0*24
// kerf: expect output u32 = 0 0 100 1 0 0 18 10 103 4 3 3 63 60 106 7 4 6 135 130 0 7 4 9
@group(0) @binding(0) var<storage, read> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;

var<private> asked: u32;
fn ask(answer: bool) -> bool { asked++; return answer; }
fn next(k: ptr<function, u32>) { *k += 1u; }

@compute @workgroup_size(4)
fn main(@builtin(local_invocation_index) lid: u32) {
  let n = input[lid];
  for (var i = 0u; i < n; i++) {
    var fresh: array<u32, 3>;
    for (var j = 0u; j < 3u; next(&j)) { fresh[j] += i + j; }
    output[6u * lid] += fresh[0] + fresh[1] + fresh[2];
  }
  var i = 0u;
  loop {
    let stride = i % 2u + 1u;
    if i == 2u { continue; }
    let tens = 10u * i;
    switch i { case 3u: { continue; } default: {} }
    var kept = tens;
    output[6u * lid + 1u] += kept;
    continuing { i += stride; break if i >= n; }
  }
  var arm = 0u;
  if ask(n == 0u) { arm = 100u; }
  else if ask(n == 1u) { arm = 101u; }
  else if ask(n == 2u) { arm = 102u; }
  else if ask(n == 3u) { arm = 103u; }
  else if ask(n == 4u) { arm = 104u; }
  else if ask(n == 5u) { arm = 105u; }
  else if n > 5u && ask(n == 6u) { arm = 106u; }
  output[6u * lid + 2u] = arm;
  output[6u * lid + 3u] = asked;
  var left = n;
  while left > 0u && ask(output[6u * lid + 4u] < 4u) { left--; output[6u * lid + 4u]++; }
  for (var k = 0u; ask(k < n); k += u32(ask(true))) {
    if k > 100u { continue; }
    output[6u * lid + 5u]++;
  }
}

// A pointer to a member is a valid argument, but naga 31 panics when
// it writes SPIR-V for it.
// kerf: targets ref vulkan
// kerf: buffer result u32 = 0
@group(0) @binding(0) var<storage, read_write> result: u32;

struct Score { home: u32, away: u32 }

fn goal(side: ptr<function, u32>) {
  *side += 1u;
}

@compute @workgroup_size(1)
fn main() {
  var score = Score(1u, 2u);
  goal(&score.away);
  result = score.away;
}

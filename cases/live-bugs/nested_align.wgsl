// A member's @align raises the alignment of its struct, also where that struct lies inside another.
// naga 31 leaves it out of the struct's alignment, and reads the wrong words.
// kerf: targets ref vulkan:lavapipe
// kerf: buffer outer u32 = iota(24)
// kerf: buffer output u32 = 0*2
// kerf: expect output u32 = 8 16
struct Inner { @align(32) first: u32 }
struct Outer { before: u32, inner: Inner, after: u32 }
@group(0) @binding(0) var<storage, read> outer: Outer;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;

@compute @workgroup_size(1)
fn main() {
  output[0] = outer.inner.first;
  output[1] = outer.after;
}

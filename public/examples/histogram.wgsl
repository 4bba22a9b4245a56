// Counts bytes into 16 bins. Press Run: every target should agree.
// Comments that start with "kerf:" give the inputs. Try changing them.
// kerf: dispatch 4
// kerf: buffer bytes u32 = random(256, 1, 0..256)
// kerf: buffer totals u32 = 0*16
@group(0) @binding(0) var<storage, read> bytes: array<u32>;
@group(0) @binding(1) var<storage, read_write> totals: array<atomic<u32>, 16>;

var<workgroup> bins: array<atomic<u32>, 16>;

@compute @workgroup_size(64)
fn main(
  @builtin(global_invocation_id) id: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  atomicAdd(&bins[bytes[id.x] / 16u], 1u);
  workgroupBarrier();
  if lane < 16u {
    atomicAdd(&totals[lane], atomicLoad(&bins[lane]));
  }
}

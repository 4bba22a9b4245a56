// A loop that is never entered does not change the size of the subgroups.
// Intel's OpenCL CPU runtime 2026.22 then leaves the kernel unvectorised, with subgroups of 1, whatever size it
// was told to use and reports.
// kerf: targets ref opencl:intel,subgroup=16
// kerf: buffer output u32 = 0*64
// kerf: expect output u32 = 1*64
enable subgroups;
@group(0) @binding(0) var<storage, read_write> output: array<u32>;
var<workgroup> lock: u32;

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) lane: u32, @builtin(subgroup_size) size: u32) {
  output[lane] = u32(size >= 4u);
  let state = workgroupUniformLoad(&lock);
  while state == 1u {}
}

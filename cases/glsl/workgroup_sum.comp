// The size of the workgroup is a specialization constant, and the blocks have no names of their own.
// kerf: dispatch 2
// kerf: scalar 0 = 8
// kerf: buffer values u32 = iota(16)
// kerf: buffer sums u32 = 0 0
// kerf: expect sums u32 = 28 92
#version 450
layout(local_size_x_id = 0) in;
layout(binding = 0) readonly buffer Values { uint values[]; };
layout(binding = 1) writeonly buffer Sums { uint sums[]; };
shared uint partial[gl_WorkGroupSize.x];

void main() {
    uint local = gl_LocalInvocationID.x;
    partial[local] = values[gl_GlobalInvocationID.x];
    for (uint half_size = gl_WorkGroupSize.x / 2; half_size > 0; half_size /= 2) {
        barrier();
        if (local < half_size) partial[local] += partial[local + half_size];
    }
    if (local == 0) sums[gl_WorkGroupID.x] = partial[0];
}

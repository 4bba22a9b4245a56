#version 450
// A running total in workgroup memory. In the page naga compiles GLSL;
// `kerf run` uses glslang. Take out either barrier and run it again.
// kerf: buffer 0:0 u32 = iota(8)
// kerf: expect 0:0 u32 = 0 1 3 6 10 15 21 28
layout(local_size_x = 8) in;
layout(set = 0, binding = 0) buffer Sums { uint sums[]; };

shared uint partial[8];

void main() {
  uint lane = gl_LocalInvocationIndex;
  uint sum = sums[lane];
  for (uint reach = 1u; reach < 8u; reach *= 2u) {
    partial[lane] = sum;
    barrier();
    if (lane >= reach) sum += partial[lane - reach];
    barrier();
  }
  sums[lane] = sum;
}

#version 450
// Push constants, a set after a gap, and constants of each kind, one of which sizes the workgroup and an array.
// kerf: scalar 0 = 4
// kerf: scalar negate = 1
// kerf: scalar offset = -7
// kerf: scalar scale = 2.5
// kerf: buffer pushed i32 = 100 1000
// kerf: buffer 2:5 i32 = 3
// kerf: buffer 0:1 i32 = 2 4 6 8
// kerf: expect 0:1 i32 = -1116 -1111 -1106 -1101
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const bool negate = false;
layout(constant_id = 2) const int offset = 0;
layout(constant_id = 3) const float scale = 1.0;
layout(push_constant) uniform Pushed { int low; int high; } pushed;
layout(set = 2, binding = 5) uniform Far { int far; };
layout(set = 0, binding = 1) buffer Values { int values[]; };

shared int staged[gl_WorkGroupSize.x];

void main() {
  uint lane = gl_LocalInvocationIndex;
  staged[lane] = int(float(values[lane]) * scale) + offset + far + pushed.low + pushed.high;
  barrier();
  int mirrored = staged[gl_WorkGroupSize.x - 1u - lane];
  values[lane] = negate ? -mirrored : mirrored;
}

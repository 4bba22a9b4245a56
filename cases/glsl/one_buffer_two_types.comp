// One descriptor is read as vectors and as scalars. Every input is a default.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Scalars { uint scalars[]; };
layout(binding = 0) readonly buffer Vectors { uvec4 vectors[]; };
layout(binding = 1) writeonly buffer Results { uint results[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    results[i] = vectors[4 * i + 3].w * 3 + scalars[i];
}

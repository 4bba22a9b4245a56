// kerf: texture source r32uint 3 2 = 1 2 3  4 5 6
// kerf: texture target r32uint 2 3 = 0*6
// kerf: expect target = 1 4  2 5  3 6
#version 450
layout(local_size_x = 3, local_size_y = 2) in;
layout(binding = 0) uniform usampler2D source;
layout(binding = 1, r32ui) writeonly uniform uimage2D target;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    imageStore(target, at.yx, texelFetch(source, at, 0));
}

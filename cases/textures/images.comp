#version 450
#extension GL_EXT_samplerless_texture_functions : require
// A sampled image, and a storage image that a second pass reads back.
// kerf: pass main 1
// kerf: pass main 1
// kerf: texture source rg8uint 3 2 = iota(12)
// kerf: texture sums r32uint 3 2 = 100*6
// kerf: expect sums u32 = 102 110 118 126 134 142
layout(local_size_x = 3, local_size_y = 2) in;
layout(binding = 0) uniform utexture2D source;
layout(binding = 1, r32ui) uniform uimage2D sums;

void main() {
  ivec2 place = ivec2(gl_LocalInvocationID.xy);
  uvec4 texel = texelFetch(source, place, 0);
  imageStore(sums, place, imageLoad(sums, place) + texel.r + texel.g);
}

// Field paths into std140 and std430, and push constants.
// kerf: buffer params.weights = 1 2 4
// kerf: buffer push.bias = 0.5
// kerf: buffer cells.position = 1 1 1  2 0 1
// kerf: expect cells.energy = 7.5 6.5
#version 450
layout(local_size_x = 2) in;
struct Cell { vec3 position; float energy; };
layout(set = 0, binding = 0, std140) uniform Params { float weights[3]; } params;
layout(set = 1, binding = 0, std430) buffer Grid { Cell cells[]; };
layout(push_constant) uniform Push { float bias; } push;

void main() {
    uint i = gl_GlobalInvocationID.x;
    vec3 weights = vec3(params.weights[0], params.weights[1], params.weights[2]);
    cells[i].energy = dot(cells[i].position, weights) + push.bias;
}

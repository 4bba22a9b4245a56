struct Cell { bool alive; float mass; };
__constant__ short table[4];
__global__ void k(const char* text, Cell* cells, __nv_bfloat16* rough, size_t count, bool flag, float2 gain) {
  extern __shared__ int tile[];
  cells[count].mass = table[text[0] & 3] * gain.x;
}

// Passes share the buffers and values that have the same name, wherever they stand in the list.
// kerf: pass square 2
// kerf: pass add_pairs 1
// kerf: workgroup 2
// kerf: buffer in u32 = 1 2 3 4
// kerf: buffer squares u32 = 0*4
// kerf: buffer sums u32 = 0*2
// kerf: scalar bias = 100
// kerf: expect squares u32 = 101 104 109 116
// kerf: expect sums u32 = 105 125
extern "C" {
__global__ void square(const unsigned* in, unsigned* squares, unsigned bias) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  squares[i] = in[i] * in[i] + bias;
}

__global__ void add_pairs(size_t bias, unsigned* sums, const unsigned* squares) {
  sums[threadIdx.x] = squares[2 * threadIdx.x] + squares[2 * threadIdx.x + 1] - bias;
}
}

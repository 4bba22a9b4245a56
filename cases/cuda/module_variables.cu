// A `__constant__` is filled by its name, and a `__device__` variable is read back by its name.
// kerf: workgroup 4
// kerf: buffer weights i32 = 1 10 100
// kerf: buffer in i32 = 1 2 3 4 5 6
// kerf: buffer out i32 = 0*4
// kerf: expect out i32 = 321 432 543 654
// kerf: expect total i32 = 1950
constexpr int TAPS = 3;
__constant__ int weights[TAPS];
__device__ int total;

__global__ void filter(const int* in, int* out) {
  int sum = 0;
  for (int tap = 0; tap < TAPS; tap++) sum += weights[tap] * in[threadIdx.x + tap];
  out[threadIdx.x] = sum;
  atomicAdd(&total, sum);
}

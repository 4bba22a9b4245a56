// A whole program, as nvcc takes it. kerf runs its kernel and leaves out the rest.
// kerf: workgroup 4
// kerf: buffer keys u32 = 1 2 0xffffffff 40
// kerf: buffer out u32 = 0*4
// kerf: scalar count u64 = 3
// kerf: expect out u32 = 9 17 2147483647 0
#include <cassert>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cuda_runtime.h>
#include <algorithm>
#include <string>
#include <vector>

#define CHECK(call)                                    \
  do {                                                 \
    if ((call) != cudaSuccess) throw Failure{#call};   \
  } while (0)

struct Failure {
  std::string call;
};

struct Step {
  uint32_t factor, offset;
  __device__ uint64_t apply(uint32_t key) const { return uint64_t(key) * factor + offset; }
  void print() const { std::printf("%u %u\n", factor, offset); }
};

constexpr uint32_t power_of_two(int exponent) { return 1u << exponent; }
static const std::vector<uint32_t> KEYS = {1, 2, 0xffffffff, 40};
int launches = 0;

__global__ void saturate(const uint32_t* keys, uint32_t* out, std::size_t count) {
  assert(count <= blockDim.x);
  const Step step{power_of_two(3), 1};
  if (threadIdx.x < count) out[threadIdx.x] = std::min<uint64_t>(step.apply(keys[threadIdx.x]), INT_MAX);
}

int main() {
  uint32_t *keys, *out;
  CHECK(cudaMallocManaged(&keys, 16));
  CHECK(cudaMallocManaged(&out, 16));
  std::copy(KEYS.begin(), KEYS.end(), keys);
  saturate<<<1, 4>>>(keys, out, 3);
  launches++;
  CHECK(cudaDeviceSynchronize());
  std::printf("%u %u %u\n", out[0], out[1], out[2]);
}

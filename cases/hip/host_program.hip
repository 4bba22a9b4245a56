// A whole program, as hipcc takes it. Its launch says which instance of the template to run.
// kerf: workgroup 4
// kerf: buffer in u8 = 0 100 200 255
// kerf: buffer out f16 = 0*4
// kerf: scalar scale f32 = 0.5
// kerf: expect out f16 = 0 50 100 127.5
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include <cassert>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <iostream>
#include <limits>

using namespace std;

template <typename T>
__global__ void to_half(const T* in, __half* out, float scale) {
  assert(scale < FLT_MAX && in[threadIdx.x] <= numeric_limits<T>::max());
  out[threadIdx.x] = __float2half(std::fabs(in[threadIdx.x] * scale));
}

static void check(hipError_t status) {
  if (status != hipSuccess) cerr << hipGetErrorString(status) << endl;
}

int main() {
  uint8_t* in;
  __half* out;
  check(hipMalloc(&in, 4));
  check(hipMalloc(&out, 8));
  to_half<uint8_t><<<1, 4>>>(in, out, 0.5f);
  check(hipDeviceSynchronize());
}

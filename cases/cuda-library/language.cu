// What C++ needs of PTX: virtual calls, tables of pointers, wide integers, copies between spaces, and printf.
// kerf: workgroup 4
// kerf: buffer in u64 = 0xfedcba9876543210 3 0x8000000000000001 77
// kerf: buffer out u64 = 0*16
// kerf: expect out u64 = 0xfdb97530eca86420 0x1 0x2aaaaaaaaaaaaaab 0x19
// kerf: expect out u64 = 0xa740da740da740ad 0x8000000000000007 0x6 0xa8641fdb97530f51
// kerf: expect out u64 = 228 303 555 798 1 2 4 8
#include <cuda_pipeline_primitives.h>

struct Step {
  __device__ virtual unsigned long long after(unsigned long long x) const = 0;
};
struct Double : Step {
  __device__ unsigned long long after(unsigned long long x) const override { return 2 * x; }
};
struct Third : Step {
  __device__ unsigned long long after(unsigned long long x) const override { return x / 3; }
};

__device__ const char* names[] = {"zero", "one", "two", "three"};
__constant__ int primes[] = {2, 3, 5, 7};

__device__ __noinline__ int spaces_of(const void* pointer) {
  return __isGlobal(pointer) | __isShared(pointer) << 1 | __isLocal(pointer) << 2 | __isConstant(pointer) << 3;
}

extern "C" __global__ void language(const unsigned long long* in, unsigned long long* out) {
  __shared__ unsigned long long staged[4];
  const unsigned id = threadIdx.x;
  __pipeline_memcpy_async(staged + id, in + id, 8);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  const unsigned long long x = staged[id], y = staged[3 - id];
  const Double twice;
  const Third third;
  const Step* steps[] = {&twice, &third};
  out[id] = steps[x & 1]->after(x);
  unsigned long long low, high;
  asm("mad.lo.cc.u64 %0, %2, %3, %2; madc.hi.u64 %1, %2, %3, 0;" : "=&l"(low), "=l"(high) : "l"(x), "l"(y));
  out[4 + id] = high ^ low;
  out[8 + id] = names[id][2] * primes[id];
  const void* places[] = {in, staged, &low, primes};
  out[12 + id] = spaces_of(places[id]);
  if (id == 0) printf("%s\n", names[1]);
}

// Pairs of halves, bfloat16, and atomics on floats. Every result is exact but the two that show a rounding.
// kerf: workgroup 2
// kerf: buffer in f32 = 1.5 -2.25 1.00390625 65520
// kerf: buffer out f32 = 0*12
// kerf: buffer totals f32 = 0*2
// kerf: expect out f32 = 3.75 2.8125 1.5 0 1 1 -3 4.5 1 65504 1 -1
// kerf: expect totals f32 = 1.5 -2.25
#include <cuda_bf16.h>
#include <cuda_fp16.h>

extern "C" __global__ void halves(const float* in, float* out, float* totals) {
  __shared__ __half2 sum;
  const __half2 pair = __floats2half2_rn(in[0], in[1]);
  if (threadIdx.x == 0) sum = __float2half2_rn(0);
  __syncthreads();
  if (threadIdx.x == 1) atomicAdd(&sum, pair);
  __syncthreads();
  atomicAdd(totals + threadIdx.x, threadIdx.x ? __high2float(sum) : __low2float(sum));
  if (threadIdx.x) return;
  const __half2 zero = __float2half2_rn(0);
  const __nv_bfloat162 brain = __floats2bfloat162_rn(in[0], in[1]);
  float2* pairs = (float2*)out;
  pairs[0] = __half22float2(__hfma2(pair, pair, pair));
  pairs[1] = __half22float2(__hmax2(pair, zero));
  pairs[2] = __half22float2(__hgt2(__habs2(pair), zero));
  pairs[3] = __bfloat1622float2(__hneg2(__hadd2(brain, brain)));
  pairs[4] = make_float2(__bfloat162float(__float2bfloat16_rn(in[2])), __half2float(__float2half_rz(in[3])));
  pairs[5] = make_float2(__hlt(brain.y, brain.x), __hisinf(__float2half_rn(-in[3])));
}

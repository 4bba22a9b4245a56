// D = A x B + D by one `mma.sync`, all row-major. Every product and sum is exact in f32.
// kerf: workgroup 32
// kerf: buffer a f16 = iota(256)
// kerf: buffer b f16 = -2.5 -1 0.5 2 -2 -0.5 1 2.5 0 1.5 -2.5 -1 0.5 2 -2 -0.5
// kerf: buffer b f16 = 2.5 -1.5 0 1.5 -2.5 -1 0.5 2 -0.5 1 2.5 -1.5 0 1.5 -2.5 -1
// kerf: buffer b f16 = 2 -2 -0.5 1 2.5 -1.5 0 1.5 -1 0.5 2 -2 -0.5 1 2.5 -1.5
// kerf: buffer b f16 = 1.5 -2.5 -1 0.5 2 -2 -0.5 1 -1.5 0 1.5 -2.5 -1 0.5 2 -2
// kerf: buffer b f16 = 1 2.5 -1.5 0 1.5 -2.5 -1 0.5 -2 -0.5 1 2.5 -1.5 0 1.5 -2.5
// kerf: buffer b f16 = 0.5 2 -2 -0.5 1 2.5 -1.5 0 -2.5 -1 0.5 2 -2 -0.5 1 2.5
// kerf: buffer b f16 = 0 1.5 -2.5 -1 0.5 2 -2 -0.5 2.5 -1.5 0 1.5 -2.5 -1 0.5 2
// kerf: buffer b f16 = -0.5 1 2.5 -1.5 0 1.5 -2.5 -1 2 -2 -0.5 1 2.5 -1.5 0 1.5
// kerf: buffer d f32 = iota(128)
// kerf: expect d f32 = 28 -11 -0.5 21 9.5 9 -30 35.5
// kerf: expect d f32 = 60 -35 7.5 61 -6.5 25 -70 115.5
// kerf: expect d f32 = 92 -59 15.5 101 -22.5 41 -110 195.5
// kerf: expect d f32 = 124 -83 23.5 141 -38.5 57 -150 275.5
// kerf: expect d f32 = 156 -107 31.5 181 -54.5 73 -190 355.5
// kerf: expect d f32 = 188 -131 39.5 221 -70.5 89 -230 435.5
// kerf: expect d f32 = 220 -155 47.5 261 -86.5 105 -270 515.5
// kerf: expect d f32 = 252 -179 55.5 301 -102.5 121 -310 595.5
// kerf: expect d f32 = 284 -203 63.5 341 -118.5 137 -350 675.5
// kerf: expect d f32 = 316 -227 71.5 381 -134.5 153 -390 755.5
// kerf: expect d f32 = 348 -251 79.5 421 -150.5 169 -430 835.5
// kerf: expect d f32 = 380 -275 87.5 461 -166.5 185 -470 915.5
// kerf: expect d f32 = 412 -299 95.5 501 -182.5 201 -510 995.5
// kerf: expect d f32 = 444 -323 103.5 541 -198.5 217 -550 1075.5
// kerf: expect d f32 = 476 -347 111.5 581 -214.5 233 -590 1155.5
// kerf: expect d f32 = 508 -371 119.5 621 -230.5 249 -630 1235.5
#include <cuda_fp16.h>

__device__ unsigned pair(const __half* first, int step) {
  return __half_as_ushort(first[0]) | (unsigned)__half_as_ushort(first[step]) << 16;
}

extern "C" __global__ void product(const __half* a, const __half* b, float* d) {
  const int row = threadIdx.x / 4, column = threadIdx.x % 4 * 2;
  const __half *left = a + row * 16 + column, *right = b + column * 8 + row;
  float* sum = d + row * 8 + column;
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
               : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[64]), "+f"(sum[65])
               : "r"(pair(left, 1)), "r"(pair(left + 128, 1)), "r"(pair(left + 8, 1)), "r"(pair(left + 136, 1)),
                 "r"(pair(right, 8)), "r"(pair(right + 64, 8)));
}

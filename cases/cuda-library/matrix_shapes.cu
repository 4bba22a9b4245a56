// Each form of a matrix product against plain loops. Each counts the elements that it gets right.
// kerf: workgroup 64
// kerf: buffer right u32 = 0*7
// kerf: expect right u32 = 512 512 512 256 512 512 256
#include <mma.h>
using namespace nvcuda::wmma;

__device__ float a_at(int row, int k) { return (row * 3 + k * 5) % 7 - 3; }
__device__ float b_at(int k, int column) { return (k * 2 + column * 7) % 5 - 2; }

__device__ float expected(int row, int column, int depth) {
  float sum = 2;
  for (int k = 0; k < depth; k++) sum += a_at(row, k) * b_at(k, column);
  return sum;
}

struct Tiles {
  __align__(32) __half a[32 * 32];
  __align__(32) __half b[32 * 32];
  __align__(32) float d[32 * 32];
};

template <int M, int N, class Layout, class Sum>
__device__ void by_wmma(Tiles& tiles, bool by_rows, unsigned* right) {
  const int lane = threadIdx.x % 32;
  auto place = [&](int row, int column) { return by_rows ? row * 32 + column : column * 32 + row; };
  for (int k = 0; k < 16; k++) {
    tiles.a[place(lane, k)] = a_at(lane, k);
    tiles.b[place(k, lane)] = b_at(k, lane);
  }
  __syncwarp();
  fragment<matrix_a, M, N, 16, __half, Layout> a;
  fragment<matrix_b, M, N, 16, __half, Layout> b;
  fragment<accumulator, M, N, 16, Sum> sum;
  fill_fragment(sum, Sum(2.0f));
  load_matrix_sync(a, tiles.a, 32);
  load_matrix_sync(b, tiles.b, 32);
  mma_sync(sum, a, b, sum);
  Sum* d = (Sum*)tiles.d;
  store_matrix_sync(d, sum, 32, by_rows ? mem_row_major : mem_col_major);
  __syncwarp();
  for (int i = lane; i < M * N; i += 32) atomicAdd(right, (float)d[place(i / N, i % N)] == expected(i / N, i % N, 16));
  __syncwarp();
}

__device__ unsigned pair(float low, float high) {
  return __half_as_ushort(__float2half(low)) | (unsigned)__half_as_ushort(__float2half(high)) << 16;
}

// From row-major tiles in shared memory, the way that tuned kernels do it.
__device__ void by_ldmatrix(Tiles& tiles, unsigned* right) {
  const int lane = threadIdx.x % 32;
  for (int k = 0; k < 16; k++) {
    tiles.a[lane * 32 + k] = a_at(lane, k);
    tiles.b[k * 32 + lane] = b_at(k, lane);
  }
  __syncwarp();
  unsigned a[4], b[2];
  float d[4] = {2, 2, 2, 2};
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(a[0]), "=r"(a[1]), "=r"(a[2]), "=r"(a[3])
               : "r"((unsigned)__cvta_generic_to_shared(tiles.a + lane % 16 * 32 + lane / 16 * 8)) : "memory");
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0,%1}, [%2];"
               : "=r"(b[0]), "=r"(b[1]) : "r"((unsigned)__cvta_generic_to_shared(tiles.b + lane % 16 * 32)) : "memory");
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
  for (int i = 0; i < 4; i++) atomicAdd(right, d[i] == expected(lane / 4 + i / 2 * 8, lane % 4 * 2 + i % 2, 16));
}

// Four products of 8 by 8 at once, each by two groups of four lanes.
template <bool IsRowByColumn>
__device__ void by_quads(unsigned* right) {
  const int lane = threadIdx.x % 32, first = lane / 4 % 4 * 8, half = lane / 16 * 4, own = lane % 4;
  auto a = [&](int i) { return IsRowByColumn ? a_at(first + half + own, i) : a_at(first + half + i, own); };
  auto b = [&](int i) { return IsRowByColumn ? b_at(i, first + half + own) : b_at(own, first + half + i); };
  const unsigned a0 = pair(a(0), a(1)), a1 = pair(a(2), a(3)), b0 = pair(b(0), b(1)), b1 = pair(b(2), b(3));
  float d[8] = {2, 2, 2, 2, 2, 2, 2, 2};
#define QUADS(layouts) \
  asm volatile("mma.sync.aligned.m8n8k4." layouts ".f32.f16.f16.f32 {%0,%1,%2,%3,%4,%5,%6,%7}, {%8,%9}, {%10,%11}," \
               "{%0,%1,%2,%3,%4,%5,%6,%7};" \
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]), "+f"(d[7]) \
               : "r"(a0), "r"(a1), "r"(b0), "r"(b1))
  if (IsRowByColumn) QUADS("row.col"); else QUADS("col.row");
  for (int i = 0; i < 8; i++)
    atomicAdd(right, d[i] == expected(first + half + (lane & 1) + (i & 2), first + (i & 4) + (lane & 2) + (i & 1), 4));
}

// B is made by transposing, and the sums are halves.
__device__ void by_halves(unsigned* right) {
  const int row = threadIdx.x % 32 / 4, column = threadIdx.x % 4 * 2;
  unsigned b, d[2] = {pair(2, 2), pair(2, 2)};
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(b) : "r"(pair(b_at(row, column), b_at(row, column + 1))));
  asm volatile("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0,%1}, {%2,%3}, {%4}, {%0,%1};"
               : "+r"(d[0]), "+r"(d[1])
               : "r"(pair(a_at(row, column), a_at(row, column + 1))),
                 "r"(pair(a_at(row + 8, column), a_at(row + 8, column + 1))), "r"(b));
  for (int i = 0; i < 4; i++) {
    const float got = __ushort_as_half(d[i / 2] >> i % 2 * 16);
    atomicAdd(right, got == expected(row + i / 2 * 8, column + i % 2, 8));
  }
}

extern "C" __global__ void shapes(unsigned* right) {
  __shared__ Tiles of_warp[2];
  Tiles& tiles = of_warp[threadIdx.x / 32];
  by_wmma<16, 16, col_major, __half>(tiles, false, right);
  by_wmma<32, 8, row_major, float>(tiles, true, right + 1);
  by_wmma<8, 32, col_major, float>(tiles, false, right + 2);
  by_ldmatrix(tiles, right + 3);
  by_quads<true>(right + 4);
  by_quads<false>(right + 5);
  by_halves(right + 6);
}

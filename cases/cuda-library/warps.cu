// Warp and block operations, among lanes that have gone different ways or left. Each line counts those that it suits.
// kerf: workgroup 16 4
// kerf: buffer right u32 = 0*12
// kerf: expect right u32 = 64*9 40*3
extern "C" __global__ void warps(unsigned* right) {
  const unsigned all = ~0u, id = threadIdx.y * 16 + threadIdx.x, lane = id % 32, first = id - lane;
  const unsigned evens = 0x55555555, peers = lane % 2 ? ~evens : evens;
  atomicAdd(right + 0, __shfl_up_sync(all, id, 3, 8) == (lane % 8 < 3 ? id : id - 3));
  atomicAdd(right + 1, __shfl_down_sync(all, id, 5, 16) == (lane % 16 > 10 ? id : id + 5));
  atomicAdd(right + 2, __shfl_xor_sync(all, (double)id, 9) == (id ^ 9) && __shfl_sync(all, id, 6, 4) == (id & ~3) + 2);
  // The two arms meet, though each has an instruction of its own.
  unsigned other;
  if (lane % 2) asm volatile("shfl.sync.bfly.b32 %0, %1, 1, 31, -1; // odd" : "=r"(other) : "r"(id * 3));
  else asm volatile("shfl.sync.bfly.b32 %0, %1, 1, 31, -1; // even" : "=r"(other) : "r"(id * 5));
  atomicAdd(right + 3, other == (id ^ 1) * (lane % 2 ? 5 : 3));
  atomicAdd(right + 4, __ballot_sync(peers, lane < 8) == (peers & 0xff) && __uni_sync(peers, lane % 2));
  int is_same;
  atomicAdd(right + 5, __match_any_sync(all, id % 2) == peers && __match_all_sync(peers, id % 2, &is_same) == peers && is_same);
  atomicAdd(right + 6, __reduce_add_sync(peers, lane) == 240 + lane % 2 * 16 && __reduce_min_sync(all, -(int)id) == -(int)first - 31);
  const int count = __syncthreads_count(id % 3 == 0), every = __syncthreads_and(id < 63), some = __syncthreads_or(id == 63);
  atomicAdd(right + 7, count == 22 && !every && some);
  __shared__ unsigned slots[64];
  slots[id] = id;
  __syncwarp();
  atomicAdd(right + 8, slots[id ^ 31] == (id ^ 31));
  __syncthreads();
  if (id >= 40) return;
  atomicAdd(right + 9, __ballot_sync(all, 1) == (first ? 0xff : all));
  slots[id] = 2 * id;
  __syncthreads();
  atomicAdd(right + 10, slots[39 - id] == 78 - 2 * id);
  atomicAdd(right + 11, __fns(evens, lane, 1) == (lane == 31 ? all : lane + lane % 2) && __fns(evens, 31, -3) == 26);
}

// A required workgroup size, a `local` argument that `shared` sizes, and a `constant` pointer.
// kerf: dispatch 2
// kerf: shared 16
// kerf: buffer in i32 = iota(8)
// kerf: buffer weights i32 = 1 10 100 1000
// kerf: buffer sums i32 = 0*2
// kerf: expect sums i32 = 3210 7654
#define WIDTH 4

kernel __attribute__((reqd_work_group_size(WIDTH, 1, 1)))
void weigh(global const int* in, constant int* weights, local int* tile, global int* sums) {
  size_t own = get_local_id(0);
  tile[own] = in[get_global_id(0)] * weights[own];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (own == 0) sums[get_group_id(0)] = tile[0] + tile[1] + tile[2] + tile[3];
}

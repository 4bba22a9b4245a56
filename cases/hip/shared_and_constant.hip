// Dynamic shared memory, and a `__constant__` struct that is filled by field.
// kerf: workgroup 4
// kerf: shared 16
// kerf: buffer rotation.by = 1
// kerf: buffer rotation.add = 100
// kerf: buffer data i32 = iota(4)
// kerf: expect data i32 = 101 102 103 100
struct Rotation {
  unsigned char by;
  int add;
};
__constant__ Rotation rotation;

__global__ void rotate(int* data) {
  extern __shared__ int tile[];
  tile[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = tile[(threadIdx.x + rotation.by) % blockDim.x] + rotation.add;
}

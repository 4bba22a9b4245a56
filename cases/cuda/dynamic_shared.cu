// Each block reverses its part through shared memory whose size comes with the launch.
// kerf: dispatch 2
// kerf: workgroup 4
// kerf: shared 16
// kerf: buffer data i32 = iota(8)
// kerf: expect data i32 = 3 2 1 0 7 6 5 4
__global__ void reverse(int* data) {
  extern __shared__ int tile[];
  int* own = data + blockIdx.x * blockDim.x;
  tile[threadIdx.x] = own[threadIdx.x];
  __syncthreads();
  own[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}

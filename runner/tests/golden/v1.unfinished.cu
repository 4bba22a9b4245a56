// kerf: version 1
// kerf: language cuda
// kerf: entry mark
// kerf: dispatch 1
// kerf: workgroup 4
// kerf: buffer data i32 = 1 2 3 4
__device__ int twice(int value) {}

__global__ void mark(int* data) {
  int own = twice(data[threadIdx.x]);
  if (own > 2) {
    own += 12345;
  }
  data[threadIdx.x] = own;
}

// An unfinished reduction (version 1) of the case with the checksum 161350ca

// kerf: workgroup 4
// kerf: buffer data i32 = 1 2 3 4
__device__ int unused(int value) { return value * 3; }

__device__ int twice(int value) {
  int sum = value + value;  // No multiplication.
  return sum;
}

__global__ void mark(int* data) {
  int own = twice(data[threadIdx.x]);
  if (own > 2) {
    own += 12345;
  }
  data[threadIdx.x] = own;
}

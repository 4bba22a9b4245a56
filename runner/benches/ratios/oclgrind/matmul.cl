// cases/bench/matmul.wgsl, without the bounds checks that kerf's C writer would add.
kernel void matmul(global const float *input, global float *output) {
  local float left[64], right[64];
  uint lid = get_local_id(0), x = lid % 8, y = lid / 8;
  uint row = get_group_id(0) / 16 * 8 + y, column = get_group_id(0) % 16 * 8 + x;
  float sum = 0;
  for (uint tile = 0; tile < 128; tile += 8) {
    left[lid] = input[row * 128 + tile + x];
    right[lid] = input[16384 + (tile + y) * 128 + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint k = 0; k < 8; k++) sum += left[y * 8 + k] * right[k * 8 + x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  output[row * 128 + column] = sum;
}

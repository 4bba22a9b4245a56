// cases/bench/hash.wgsl, without the bounds checks that kerf's C writer would add.
kernel void hash(global const uint *input, global uint *output) {
  uint h = get_global_id(0);
  uint rounds = input[0];
  for (uint k = 0; k < rounds; k++) {
    h = (h ^ (h >> 7)) * 31 + k;
    if ((h & 4) == 0) h ^= h << 3;
  }
  output[get_global_id(0)] = h;
}

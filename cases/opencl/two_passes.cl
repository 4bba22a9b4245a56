// Two kernels over one buffer, whose size is no multiple of four bytes.
// kerf: pass increment 3
// kerf: pass double_up 2
// kerf: buffer bytes u8 = 1 2 3
// kerf: expect bytes u8 = 4 6 4
kernel void increment(global uchar* bytes) { bytes[get_global_id(0)] += 1; }
kernel void double_up(global uchar* bytes) { bytes[get_global_id(0)] *= 2; }

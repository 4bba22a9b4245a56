// Values of several widths, a vector of three that takes the room of four, and an array of padded structs.
// kerf: buffer out i64 = 0*5
// kerf: buffer cells = 1 2  3 40000000000
// kerf: scalar tiny i8 = -5
// kerf: scalar wide u64 = 0x123456789
// kerf: scalar narrow u16 = 65535
// kerf: scalar point i32 = 7 8 9
// kerf: expect out i64 = -5 0x123456789 65535 9 40000000003
typedef struct {
  uchar tag;
  long value;
} Cell;

__kernel void widen(__global long* out, __global const Cell* cells, char tiny, ulong wide, ushort narrow, int3 point) {
  out[0] = tiny;
  out[1] = wide;
  out[2] = narrow;
  out[3] = point.z;
  out[4] = cells[1].tag + cells[1].value;
}

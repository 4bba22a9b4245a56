// Values of every width, a vector and a padded struct, in an order that needs alignment between them.
// kerf: buffer out i64 = 0*9
// kerf: scalar tiny i8 = -5
// kerf: scalar wide u64 = 0x123456789
// kerf: scalar flag bool = true
// kerf: scalar real f64 = 1e10
// kerf: scalar narrow u16 = 65535
// kerf: scalar quad f32 = 1 2 3 4
// kerf: scalar range.step = 7
// kerf: scalar range.start = -40000000000
// kerf: expect out i64 = -5 0x123456789 1 10000000000 65535 1 4 7 -40000000000
struct Range {
  short step;
  long long start;
};

__global__ void widen(long long* out, signed char tiny, unsigned long long wide, bool flag, double real,
                      unsigned short narrow, float4 quad, Range range) {
  out[0] = tiny;
  out[1] = wide;
  out[2] = flag;
  out[3] = real;
  out[4] = narrow;
  out[5] = quad.x;
  out[6] = quad.w;
  out[7] = range.step;
  out[8] = range.start;
}

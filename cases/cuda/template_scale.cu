// One instance of a template in a namespace. Its arguments decide the parameters' types.
// kerf: entry ops::scale<short, 3>
// kerf: workgroup 4
// kerf: buffer in i16 = 1 -2 300 4
// kerf: buffer out i16 = 0*4
// kerf: scalar offset i16 = -1
// kerf: expect out i16 = 2 -7 899 11
namespace ops {
template <typename T, int Factor>
__global__ void __launch_bounds__(64) scale(const T* __restrict__ in, T* __restrict__ out, T offset) {
  out[threadIdx.x] = in[threadIdx.x] * Factor + offset;
}
}

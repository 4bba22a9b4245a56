// CUDA's mathematical functions, whose code leans on every detail of PTX's floats. The values are the C library's.
// kerf: workgroup 4
// kerf: buffer xs f64 = 0.3125 1.6875 12.5 1e6
// kerf: buffer doubles f64 = 0*48
// kerf: buffer singles f32 = 0*48
// kerf: tolerance doubles 4ulp
// kerf: tolerance singles 6ulp
// kerf: expect doubles f64 = 0.30743851458038085 0.32308624435174554 24.532530197109352 -1.1631508098056809
// kerf: expect doubles f64 = 0.23364824706581572 0.6786044041487267 0.341468633501595 0.10379234045704283
// kerf: expect doubles f64 = 1.7888543819998317 0.3125 1.000061436119453 2.0242668425877057
// kerf: expect doubles f64 = 0.9931978518853749 -8.529773993911654 1.8086714904304388 0.5232481437645479
// kerf: expect doubles f64 = 1.9233340793055935 1.1905507889761495 0.982989716601978 0.5123894603107377
// kerf: expect doubles f64 = 0.769800358919501 0.1875 2.7184558819095184 2.61680267693229
// kerf: expect doubles f64 = -0.06632189735120068 -0.0664682418632742 1.0832870676749586 2.5257286443082556
// kerf: expect doubles f64 = 23.50376933178996 2.320794416806389 1.0 1.3352513460740332
// kerf: expect doubles f64 = 0.282842712474619 0.5 26.53691449111561 12.658988901172163
// kerf: expect doubles f64 = -0.34999350217129294 -0.373624453987599 1.0000010000005 13.815510557964274
// kerf: expect doubles f64 = 31622776.60168379 99.99999999999997 1.0 1.5707933267948966
// kerf: expect doubles f64 = 0.001 0.25 12815546.015682284 1000000.000002
// kerf: expect singles f32 = 0.307438515 0.323086244 24.5325302 -1.16315081 0.233648247 0.678604404
// kerf: expect singles f32 = 0.341468634 0.10379234 1.78885438 0.3125 1.00006144 2.02426684
// kerf: expect singles f32 = 0.993197852 -8.52977399 1.80867149 0.523248144 1.92333408 1.19055079
// kerf: expect singles f32 = 0.982989717 0.51238946 0.769800359 0.1875 2.71845588 2.61680268
// kerf: expect singles f32 = -0.0663218974 -0.0664682419 1.08328707 2.52572864 23.5037693 2.32079442
// kerf: expect singles f32 = 1 1.33525135 0.282842712 0.5 26.5369145 12.6589889
// kerf: expect singles f32 = -0.349993502 -0.373624454 1.000001 13.8155106 31622776.6 100
// kerf: expect singles f32 = 1 1.57079333 0.001 0.25 12815546 1000000
template <class T>
__device__ void functions(T x, T* results) {
  const T all[] = {sin(x), tan(x), exp(1 / x), log(x), pow(x, T(1.25)), cbrt(x),
                   erf(x), atan2(x, T(3)), rsqrt(x), fmod(x, T(0.75)), lgamma(x + 3), hypot(x, T(2))};
  for (int i = 0; i < 12; i++) results[12 * threadIdx.x + i] = all[i];
}

extern "C" __global__ void both(const double* xs, double* doubles, float* singles) {
  functions(xs[threadIdx.x], doubles);
  functions((float)xs[threadIdx.x], singles);
}

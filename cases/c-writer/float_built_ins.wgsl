// Every float built-in function, rounded to hundredths, which hides the error that WGSL allows each.
// kerf: buffer input f32 = 0.5 -2.5 3.0 4.0
// kerf: buffer output i32 = 0*53
// kerf: expect output i32 = 88 113 48 52 55 46 105 52 46 294 48 176 55 1 2865 -200 -300 -200 50 -200 -50 -200 -125
// kerf: expect output i32 = 200 400 165 141 110 158 173 500 250 354 80 -300 80 -95 0 -100 550 350 100 0 50 200 50
// kerf: expect output i32 = 100 300 250 -250 300 -50 33
@group(0) @binding(0) var<storage, read> input: array<f32>;
@group(0) @binding(1) var<storage, read_write> output: array<i32>;

@compute @workgroup_size(1)
fn main() {
  let x = input[0];
  let y = input[1];
  let v = vec2(input[2], input[3]);
  let ray = vec2(0.6, -0.2 * v.y);
  let up = vec2(0.0, 1.0);
  let results = array(
    cos(x), cosh(x), sin(x), sinh(x), tan(x), tanh(x), acos(x), asin(x), atan(x), atan2(x, y),
    asinh(x), acosh(v).x, atanh(x), radians(x), degrees(x),
    ceil(y), floor(y), round(y), fract(y), trunc(y), modf(y).fract, modf(vec2(x, y)).whole.y,
    2.0 * frexp(y).fract, f32(frexp(v).exp.x), ldexp(x, i32(v.x)), exp(x), exp2(x), log(v.x), log2(v.x), pow(v.x, x),
    length(v), length(y), distance(v, v + y), normalize(v).y, faceForward(v, v, v).x,
    reflect(ray, up).y, refract(ray, up, x).y, refract(ray, up, v.x).y,
    sign(y), fma(x, v.x, v.y), mix(v, v.yx, x).x, step(x, x), step(x, y), smoothstep(2.0, v.y, v.x),
    sqrt(v.y), inverseSqrt(v.y), saturate(v.x), clamp(v.y, y, v.x), abs(y), min(x, y), max(v.x, y), y % 2.0,
    quantizeToF16(1.0 / v.x),
  );
  for (var k = 0u; k < 53u; k++) { output[k] = i32(round(100.0 * results[k])); }
}

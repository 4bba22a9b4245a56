// Every integer built-in function but the bit fields, at zero, at both ends and between.
// kerf: buffer input u32 = 0 1 0xffffffff 0x80000000 0x9abcdef0 0xf01200
// kerf: buffer output u32 = 0*126
// kerf: expect output u32 = 32 32 0 0 0xffffffff 0xffffffff 0xffffffff 0 0 0 5 0 0 0 0 0x5000000 0x5000000 0x5000000
// kerf: expect output u32 = 0 0 0xffffffff 31 0 1 0x80000000 0 0 0 1 1 1 5 1 4 127 127 0x500ff01 0x500ff01 0x500ff01
// kerf: expect output u32 = 0 0 0xfffffffe 0 0 32 0xffffffff 31 0xffffffff 0 1 0xffffffff 0xffffffff 0xffffffff
// kerf: expect output u32 = 0xffffffff 0xfffffffe 1 0x1fd01 0x5ff01ff 0x5ff01ff 0x5ff01ff 0xffffffff 255 0 0 31 1 1
// kerf: expect output u32 = 31 30 31 0x80000000 0xffffffff 0x80000000 0x80000000 0xfffffffd 0x80000000 16384 16384
// kerf: expect output u32 = 0x5000000 0x5808080 0x5ffffff 0xffffff80 0 0x7fffffff 0 4 19 0xf7b3d59 31 30 4
// kerf: expect output u32 = 0x65432110 0xffffffff 0x9abcdef0 0x9abcdef0 0xfffffffd 0xc2dbbdd0 11058 0x18032
// kerf: expect output u32 = 0x5ab10f0 0x5807f80 0x5ffffff 0xffffff9a 188 0x6543210f 8 9 6 0x480f00 23 23 9 0xf01200
// kerf: expect output u32 = 1 5 0xf01200 9 0xc4143600 34 61218 0x50f0000 0x50f807f 0x50fffff 0 240 0xff0fedff
@group(0) @binding(0) var<storage, read> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;

@compute @workgroup_size(6)
fn main(@builtin(local_invocation_index) lid: u32) {
  let a = input[lid];
  let s = i32(a);
  let v = vec4(s, -s, s >> 20u, 5 * i32(input[1]));
  let results = array(
    countLeadingZeros(a), u32(countTrailingZeros(s)), u32(countOneBits(v).x), reverseBits(a),
    firstLeadingBit(a), u32(firstLeadingBit(s)), firstTrailingBit(vec2(a)).y,
    u32(abs(s)), u32(sign(s)), u32(min(s, 5)), max(a, 5u), u32(clamp(s, -3, 9)), u32(dot(v.xx, vec2(s, 3))),
    u32(dot4I8Packed(a, 0x80ff017fu)), dot4U8Packed(a, 0x80ff017fu),
    pack4xI8(v), pack4xI8Clamp(v), pack4xU8Clamp(vec4u(v)), u32(unpack4xI8(a).w), unpack4xU8(a).z, ~a,
  );
  for (var k = 0u; k < 21u; k++) { output[21u * lid + k] = results[k]; }
}

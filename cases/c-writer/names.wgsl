// Names that C, its libraries, its macros or the C writer itself have a use for.
// kerf: buffer input u32 = 2 3
// kerf: buffer output u32 = 0*8
// kerf: expect output u32 = 5 6 19 7 12 3 9 2
@group(0) @binding(0) var<storage, read> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;

struct int { float: u32, FLT_MAX: u32, vec2u: u32 }
struct to { int: int, other: int }
const INT_MAX = array(1u, 2u, 7u);
const M_PI = 4u;
var<private> threadIdx: u32;
var<workgroup> kernel: u32;

fn printf(char: u32, long: u32) -> u32 { return char + long; }
fn bounded(a: u32) -> u32 { return a * 3u; }
fn rotate(global: to) -> u32 { return global.int.float + global.other.FLT_MAX + global.other.vec2u; }
fn get_local_id(größe: u32) -> u32 { let gr = größe; return gr + threadIdx; }
fn main_kernel() -> u32 { return kernel; }

@compute @workgroup_size(1)
fn main() {
  let unsigned = input[0];
  let input_length = input[1];
  output[0] = printf(unsigned, input_length);
  output[1] = bounded(unsigned);
  let double = int(unsigned, 8u, 9u);
  output[2] = rotate(to(double, double));
  output[3] = INT_MAX[unsigned];
  threadIdx = M_PI;
  let t1 = get_local_id(8u);
  output[4] = t1;
  kernel = input_length;
  output[5] = main_kernel();
  {
    let unsigned = unsigned + 7u;
    var barrier = unsigned;
    workgroupBarrier();
    output[6] = barrier;
  }
  let fmaxf = f32(unsigned);
  output[7] = u32(max(fmaxf, 1.0));
}

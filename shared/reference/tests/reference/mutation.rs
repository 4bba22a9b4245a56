//! Seeded edits of a kernel that uses most of the language. None may panic the reader or the machine.

use crate::support::{job, kernel};
use kerf_reference::{read_wgsl, run};

const SEED: &str = "
var s = S ( vec3f ( 1.5 ) , array ( 1 , 2u , n ) , mat2x2h ( ) ) ; let p = & s . b ; const t = array ( vec2 ( 1 , 2 ) , vec2 ( 3.5 ) ) ;
for ( var i = 0 ; i < 3 ; i ++ ) { p [ i ] += f ( & s , lane ) ; if i == 1 && lane > 0 { continue ; } else if false { break ; } }
loop { let k = atomicAdd ( & cells [ 0 ] , 1 ) ; continuing { break if k > 2 ; } }
switch lane % 3 { case 0 , 1 : { w [ lane ] = frexp ( s . a ) . fract . zyx ; } default : { return ; } }
workgroupBarrier ( ) ; let u = workgroupUniformLoad ( & w [ 1 ] ) ; s . c *= mat2x2h ( 1 , 2 , 3 , 4 ) ;
output [ lane ] = bitcast < u32 > ( s . c [ 1 ] ) + pack4x8snorm ( vec4 ( u , t [ lane ] . x ) ) * 2 ;
---
struct S { a : vec3f , @ align ( 16 ) b : array < u32 , 3 > , c : mat2x2 < f16 > }
override n : u32 = 2 ; var < workgroup > w : array < vec3f , n > ; var < private > g = - 1i ;
fn f ( q : ptr < function , S > , x : u32 ) -> u32 { g -- ; return select ( ( * q ) . b [ x ] , ~ x , bool ( g ) ) / arrayLength ( & input ) ; }";

/// Words that are not in the seed.
const EXTRA: &str = "0xffffffffu 1e38 -1 1lu 2.0lf true _ é /* buffer atomic i32 clamp ldexp modf dot mix sin transpose insertBits || ^ ! >>=";

#[test]
fn no_mutant_panics() {
    let words: Vec<_> = SEED.split_whitespace().collect();
    let pool: Vec<_> = words.iter().copied().chain(EXTRA.split(' ')).collect();
    let mut state = 0x9e37_79b9_7f4a_7c15_u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % bound
    };
    let is_word = |word: &str| word.starts_with(char::is_alphanumeric);
    let mut valid = 0;
    for _ in 0..20_000 {
        let mut mutant = words.clone();
        let (at, new) = (below(words.len()), pool[below(pool.len())]);
        match below(8) {
            0 => drop(mutant.drain(at..words.len().min(at + 1 + below(4)))),
            1 => mutant.insert(at, new),
            // A word for a word, or a symbol for a symbol, gets past the parser more often.
            _ => mutant[(at..words.len()).find(|&at| is_word(words[at]) == is_word(new)).unwrap_or(at)] = new,
        }
        let source = kernel(2, &mutant.join(" "));
        match read_wgsl(&source) {
            Ok(_) => valid += usize::from(!run(&job(&source, [2, 1, 1]), 100_000).buffers.is_empty()),
            Err(error) => {
                assert!(error.diagnostic().span.is_none_or(|span| source.get(span.range()).is_some()), "{source}")
            }
        }
    }
    assert!(valid > 300, "only {valid} mutants ran");
}

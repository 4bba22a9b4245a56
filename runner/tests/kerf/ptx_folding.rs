//! PTX's instructions on constants: where ptxas works out the result itself, `ref` and the emulator must have it too.

use crate::floats::Dice;
use crate::support::*;
use libtest_mimic::Trial;
use std::collections::HashMap;

pub fn tests() -> Vec<Trial> {
    trials![integers_are_as_ptxas_folds_them, floats_are_as_ptxas_folds_them]
}

/// Each `{a,b}` stands for either. The letters are the kinds of the result and of the operands: `h`, `w` and `l`
/// for integers of 16, 32 and 64 bits, `H`, `F` and `D` for floats, `c` for a count and `p` for a predicate.
#[rustfmt::skip]
const INTEGERS: &[&str] = &[
    "{add,sub,mul.lo,mul.hi,min,max}.{s,u}16 hhh", "{add,sub,mul.lo,mul.hi,min,max}.{s,u}32 www",
    "{add,sub,mul.lo,mul.hi,min,max}.{s,u}64 lll", "{div,rem}.{s,u}32 www", "{add,sub}.sat.s32 www",
    "mul.wide.{s,u}16 whh", "mul.wide.{s,u}32 lww", "mad.lo.{s,u}32 wwww", "mad.wide.{s,u}32 lwwl",
    "mad.hi.sat.s32 wwww", "mul24.{lo,hi}.{s,u}32 www", "mad24.{lo,hi}.{s,u}32 wwww",
    "{abs,neg}.s32 ww", "{abs,neg}.s64 ll", "{popc,clz,brev,not,cnot}.b32 ww", "{popc,clz}.b64 wl", "brev.b64 ll",
    "bfind{,.shiftamt}.{s,u}32 ww", "bfind{,.shiftamt}.{s,u}64 wl", "bfe.{s,u}32 wwcc", "bfe.{s,u}64 llcc",
    "bfi.b32 wwwcc", "bfi.b64 lllcc", "szext.{clamp,wrap}.{s,u}32 wwc",
    "{shl.b,shr.s,shr.u}16 hhc", "{shl.b,shr.s,shr.u}32 wwc", "{shl.b,shr.s,shr.u}64 llc",
    "shf.{l,r}.{clamp,wrap}.b32 wwwc",
    "dp4a.{s,u}32.{s,u}32 wwww", "dp2a.{lo,hi}.{s,u}32.{s,u}32 wwww", "slct.b32.s32 wwww",
    "setp.{eq,lt,ge}.{s,u}32 pww", "setp.{lo,hs}.u64 pll", "set.{ne,gt}.{u32,f32}.s32 www",
    "cvt.{s,u}32.{s,u}{8,16} ww", "cvt.{s,u}64.{s,u}32 lw", "cvt.{s,u}{8,16}.{s,u}32 ww",
    "cvt.sat.{s,u}{8,16}.{s,u}32 ww", "cvt.sat.{s,u}32.{s,u}64 wl", "cvt.sat.u32.s32 ww", "cvt.sat.s32.u32 ww",
];

#[rustfmt::skip]
const FLOATS: &[&str] = &[
    "{add,sub,mul}.{rn,rz,rm,rp}{,.ftz,.sat}.f32 FFF", "{add,sub,mul}.{rn,rz,rm,rp}.f64 DDD",
    "fma.{rn,rz,rm,rp}{,.ftz}.f32 FFFF", "fma.{rn,rz,rm,rp}.f64 DDDD", "{add,mul}.rn{,.ftz}.f16 HHH", "fma.rn.f16 HHHH",
    "div.{rn,rz}.f32 FFF", "{sqrt,rcp}.{rn,rp}.f32 FF", "{min,max}{,.ftz}.f32 FFF", "{min,max}.f64 DDD",
    "{abs,neg}{,.ftz}.f32 FF", "copysign.f32 FFF", "copysign.f64 DDD", "slct.b32.f32 wwwF",
    "setp.{eq,ne,lt,le,equ,neu,ltu,geu,num,nan}{,.ftz}.f32 pFF", "setp.{ne,gtu}.f64 pDD",
    "testp.{finite,infinite,number,notanumber,normal,subnormal}.f32 pF",
    "cvt.{rn,rz,rm,rp}.f32.{s,u}32 Fw", "cvt.{rn,rz,rm,rp}.f32.{s,u}64 Fl", "cvt.{rn,rz,rm,rp}.f64.{s,u}64 Dl",
    "cvt.{rni,rzi,rmi,rpi}.{s,u}{16,32}.f32 wF", "cvt.{rni,rzi}.{s,u}64.f32 lF", "cvt.{rni,rzi}.{s,u}32.f64 wD",
    "cvt.{rni,rzi,rmi,rpi}{,.ftz}.f32.f32 FF", "cvt.{rn,rz,rm,rp}.f32.f64 FD", "cvt{,.ftz}.f64.f32 DF",
    "cvt.{rn,rz,rm,rp}.f16.f32 HF", "cvt.f32.f16 FH", "cvt.sat.f32.f32 FF",
];

fn alternatives(pattern: &str) -> Vec<String> {
    let Some((before, (choices, after))) = pattern.split_once('{').and_then(|(a, b)| Some((a, b.split_once('}')?)))
    else {
        return vec![pattern.into()];
    };
    choices.split(',').flat_map(|choice| alternatives(&format!("{before}{choice}{after}"))).collect()
}

fn width(kind: char) -> u32 {
    match kind {
        'h' | 'H' => 16,
        'l' | 'D' => 64,
        _ => 32,
    }
}

fn value(dice: &mut Dice, kind: char) -> u64 {
    let (any, top) = (dice.bits() >> (64 - width(kind)), 1 << (width(kind) - 1));
    let number = dice.pick(&[0.0, 0.5, 1.0, 1.5, 2.5, 0.1, 65519.0, 3e9, 1e-40, 3e38, f64::INFINITY, f64::NAN]);
    let near = f64::from(dice.bits() as u32) / 1e9;
    let number = dice.pick(&[number, -number, near, -near]);
    match kind {
        'c' => dice.pick(&[0, 1, 15, 16, 31, 32, 33, 63, 64, 255, any % 32, any % 32, any % 64]),
        'H' => kerf_model::Scalar::F16.nearest(number),
        'F' => (number as f32).to_bits().into(),
        'D' => number.to_bits(),
        _ => dice.pick(&[0, 1, top, top - 1, top | (top - 1), any, any, any, any >> 9]),
    }
}

/// The case, and for each word that it stores, the instruction and operands behind it.
fn case_of(forms: &[&str], seed: u64) -> (String, Vec<String>) {
    let (mut dice, mut body, mut origins) = (Dice(seed), String::new(), Vec::new());
    for form in forms.iter().flat_map(|form| alternatives(form)).flat_map(|form| vec![form; 4]) {
        let (name, kinds) = form.split_once(' ').unwrap();
        let (result, mut operands, mut shown) = (kinds.chars().next().unwrap(), String::new(), name.to_owned());
        for (index, kind) in kinds.chars().enumerate().skip(1) {
            let (bits, register) = (value(&mut dice, kind), format!("%b{}_{index}", width(kind)));
            body += &format!("mov.b{} {register}, {bits:#x};\n", width(kind));
            operands += &format!(", {register}");
            shown += &format!(" {bits:#x}");
        }
        let own = if result == 'p' { "%p".into() } else { format!("%b{}_0", width(result)) };
        let (to_words, words): (_, &[_]) = match (result, width(result)) {
            ('p', _) => ("selp.b32 %b32_0, 1, 0, %p;", &[0]),
            (_, 16) => ("cvt.u32.u16 %b32_0, %b16_0;", &[0]),
            (_, 64) => ("mov.b64 {%b32_0, %b32_1}, %b64_0;", &[0, 1]),
            _ => ("", &[0]),
        };
        body += &format!("{name} {own}{operands};\n{to_words}\n");
        for word in words {
            body += &format!("st.volatile.global.b32 [%out+{}], %b32_{word};\n", 4 * origins.len());
            origins.push(shown.clone());
        }
    }
    let text = format!(
        "// kerf: language ptx\n// kerf: buffer out u32 = 0*{}\n.version 7.6\n.target sm_75\n.address_size 64
.visible .entry folded(.param .u64 out) {{
.reg .pred %p; .reg .b16 %b16_<5>; .reg .b32 %b32_<5>; .reg .b64 %b64_<5>, %out;
ld.param.u64 %out, [out];\n{body}ret;\n}}",
        origins.len()
    );
    (text, origins)
}

/// The words that the SASS stores as constants, by their index.
fn constants_in(sass: &str) -> HashMap<usize, u32> {
    let (mut known, mut stored) = (HashMap::from([("RZ", 0)]), HashMap::new());
    let number = |text: &str| match text.strip_prefix('-') {
        Some(positive) => u32::from_str_radix(positive.strip_prefix("0x")?, 16).ok().map(u32::wrapping_neg),
        None => u32::from_str_radix(text.strip_prefix("0x")?, 16).ok(),
    };
    for line in sass.lines().filter_map(|line| line.split_once("*/")) {
        let words: Vec<_> =
            line.1.split([' ', ',', ';']).map(|it| it.trim_end_matches(".reuse")).filter(|it| !it.is_empty()).collect();
        match words[..] {
            [store, address, source] if store.starts_with("STG") => {
                let offset = address.trim_end_matches(']').split_once('+').and_then(|it| number(it.1)).unwrap_or(0);
                stored.extend(known.get(source).map(|&bits| (offset as usize / 4, bits)));
            }
            ["MOV", to, from] | ["IMAD.MOV.U32", to, "RZ", "RZ", from] if let Some(bits) = number(from) => {
                known.insert(to, bits);
            }
            // A call or a branch may have written any register.
            _ if ["CALL", "BRA", "BSYNC"].iter().any(|jump| line.1.contains(jump)) => known.retain(|&it, _| it == "RZ"),
            _ => {
                let index = |register: &str| register.strip_prefix('R')?.parse::<u32>().ok();
                let written = words.iter().find_map(|word| index(word));
                known.retain(|it, _| index(it).zip(written).is_none_or(|(it, first)| it != first && it != first + 1));
            }
        }
    }
    stored
}

/// The two faults of ptxas that `cases/vendor/folded_*.ptx` show.
fn is_misfolded(origin: &str, folded: u32, right: u32) -> bool {
    let (name, operands) = origin.split_once(" 0x").unwrap();
    let operands: Vec<_> = operands.split(" 0x").map(|bits| u64::from_str_radix(bits, 16).unwrap() as u32).collect();
    let float = |bits| f64::from(f32::from_bits(bits));
    let is_tie =
        |a: f64, b: f64| a * b < 0.0 && 2.0 * (a + b) == float(folded) + float(right) && right.is_multiple_of(2);
    match name.split('.').collect::<Vec<_>>()[..] {
        ["sub", "sat", "s32"] => operands[1] == 1 << 31,
        ["add", "rn", .., "f32"] => is_tie(float(operands[0]), float(operands[1])),
        ["sub", "rn", .., "f32"] => is_tie(float(operands[0]), -float(operands[1])),
        _ => false,
    }
}

fn hold_against_ptxas(forms: &[&str], least_share: f64) -> Skippable {
    need(&["cuda:sm_75"])?;
    for seed in crate::floats::seeds() {
        let (text, origins) = case_of(forms, seed);
        let sass = finish(&mut command(&["emit", "-", "--to", "isa", "--target", "cuda:sm_75"]), &text);
        assert_eq!(sass.code, 0, "{}", sass.stderr);
        let (folded, result) = (constants_in(&sass.stdout), expect_verdict(&text, &["ref", "cuda:sm_75,emu"], "agree"));
        let words = words(&result["targets"][1], "out");
        let (mut differences, mut expected) = (String::new(), words.clone());
        let differs = |&(&index, &bits): &(&usize, &u32)| {
            bits != words[index] && !is_misfolded(&origins[index], bits, words[index])
        };
        for (&index, &bits) in folded.iter().filter(differs) {
            differences += &format!("{}: ptxas {bits:#x}, kerf {:#x}\n", origins[index], words[index]);
            expected[index] = bits;
        }
        // They may differ where `ref` knows that the result is open.
        let expect: Vec<_> = expected.iter().map(u32::to_string).collect();
        let judged =
            finish(&mut run_command(&["ref"]), &format!("// kerf: expect out u32 = {}\n{text}", expect.join(" ")));
        assert_ne!(judged.code, 1, "seed {seed}:\n{differences}{}", judged.stdout);
        assert!(folded.len() as f64 > least_share * origins.len() as f64, "{} of {}", folded.len(), origins.len());
    }
    Ok(())
}

fn integers_are_as_ptxas_folds_them() -> Skippable {
    hold_against_ptxas(INTEGERS, 0.4)
}

fn floats_are_as_ptxas_folds_them() -> Skippable {
    hold_against_ptxas(FLOATS, 0.25)
}

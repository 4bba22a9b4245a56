//! The `llvm.amdgcn` intrinsics that are plain functions of up to four integers of up to 32 bits.

/// Each argument is widened with zeros, and a vector is packed. The result is cut to its type.
pub type Plain = fn([u32; 4]) -> u64;

pub const PLAIN: [(&str, Plain); 26] = [
    ("ubfe", |[a, offset, width, _]| (a >> (offset & 31) & mask(width & 31)).into()),
    ("sbfe", |[a, offset, width, _]| signed((a as i32 >> (offset & 31)) as u32, width & 31) as u64),
    ("perm", |[a, b, select, _]| bytes(|at| permuted(joined(a, b), part(select, 8, at)))),
    ("alignbyte", |[a, b, shift, _]| joined(a, b) >> (8 * (shift & 3))),
    ("alignbit", |[a, b, shift, _]| joined(a, b) >> (shift & 31)),
    ("mul.u24", |[a, b, ..]| u64::from(a & mask(24)) * u64::from(b & mask(24))),
    ("mul.i24", |[a, b, ..]| (signed(a, 24) * signed(b, 24)) as u64),
    ("mulhi.u24", |[a, b, ..]| (u64::from(a & mask(24)) * u64::from(b & mask(24))) >> 32),
    ("mulhi.i24", |[a, b, ..]| ((signed(a, 24) * signed(b, 24)) >> 32) as u64),
    ("sad.u8", |[a, b, sum, _]| distance(a, b, 8, false) + u64::from(sum)),
    ("msad.u8", |[a, b, sum, _]| distance(a, b, 8, true) + u64::from(sum)),
    ("sad.hi.u8", |[a, b, sum, _]| (distance(a, b, 8, false) << 16) + u64::from(sum)),
    ("sad.u16", |[a, b, sum, _]| distance(a, b, 16, false) + u64::from(sum)),
    ("lerp", |[a, b, c, _]| bytes(|at| (part(a, 8, at) + part(b, 8, at) + (part(c, 8, at) & 1)) >> 1)),
    ("udot2", |arguments| dot(arguments, 16, false)),
    ("udot4", |arguments| dot(arguments, 8, false)),
    ("udot8", |arguments| dot(arguments, 4, false)),
    ("sdot2", |arguments| dot(arguments, 16, true)),
    ("sdot4", |arguments| dot(arguments, 8, true)),
    ("sdot8", |arguments| dot(arguments, 4, true)),
    ("sffbh", |[a, ..]| match a.leading_zeros().max(a.leading_ones()) {
        32 => u64::MAX,
        count => count.into(),
    }),
    ("bitop3", |[a, b, c, table]| {
        let row = |at: u32| part(a, 1, at) << 2 | part(b, 1, at) << 1 | part(c, 1, at);
        (0..32).map(|at| u64::from(table >> row(at) & 1) << at).sum()
    }),
    ("cvt.pk.u16", |[a, b, ..]| (a.min(0xffff) | b.min(0xffff) << 16).into()),
    ("cvt.pk.i16", |[a, b, ..]| {
        let narrow = |it: u32| u64::from((it as i32).clamp(-0x8000, 0x7fff) as u16);
        narrow(a) | narrow(b) << 16
    }),
    // The third argument of these two is the lane's own number.
    ("mbcnt.lo", |[bits, sum, lane, _]| u64::from((bits & mask(lane.min(32))).count_ones()) + u64::from(sum)),
    ("mbcnt.hi", |[bits, sum, lane, _]| u64::from((bits & mask(lane.max(32) - 32)).count_ones()) + u64::from(sum)),
];

fn mask(width: u32) -> u32 {
    ((1u64 << width) - 1) as u32
}

fn part(word: u32, width: u32, at: u32) -> u32 {
    word >> (width * at) & mask(width)
}

/// The low `width` bits as a signed number.
fn signed(word: u32, width: u32) -> i64 {
    i64::from(word).checked_shl(64 - width).map_or(0, |high| high >> (64 - width))
}

fn joined(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn bytes(byte: impl Fn(u32) -> u32) -> u64 {
    (0..4).map(|at| u64::from(byte(at) & 0xff) << (8 * at)).sum()
}

fn permuted(from: u64, selector: u32) -> u32 {
    match selector {
        0..8 => (from >> (8 * selector)) as u32,
        8..12 => 0xff * (from >> (16 * (selector - 8) + 15) & 1) as u32,
        12 => 0,
        _ => 0xff,
    }
}

/// With `skips_zeros`, a part in which `b` is 0 does not count.
fn distance(a: u32, b: u32, width: u32, skips_zeros: bool) -> u64 {
    let counted = (0..32 / width).filter(|&at| !skips_zeros || part(b, width, at) != 0);
    counted.map(|at| u64::from(part(a, width, at).abs_diff(part(b, width, at)))).sum()
}

fn dot([a, b, sum, clamps]: [u32; 4], width: u32, is_signed: bool) -> u64 {
    let number = |word: u32, width: u32| if is_signed { signed(word, width) } else { word.into() };
    let products = (0..32 / width).map(|at| number(part(a, width, at), width) * number(part(b, width, at), width));
    let total = products.sum::<i64>() + number(sum, 32);
    let (least, most) = if is_signed { (i32::MIN.into(), i32::MAX.into()) } else { (0, u32::MAX.into()) };
    (if clamps == 0 { total } else { total.clamp(least, most) }) as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_family_is_right_at_its_edges() {
        for (name, arguments, expected) in [
            ("ubfe", [0xf000_0000, 28, 8, 0], 0xf),
            ("ubfe", [0xff, 0, 32, 0], 0),
            ("sbfe", [0x0000_0f00, 8, 4, 0], 0xffff_ffff),
            ("sbfe", [0x8000_0000, 28, 8, 0], 0xffff_fff8),
            ("sbfe", [0xff, 0, 0, 0], 0),
            ("perm", [0x1122_3344, 0x5566_8788, 0x0d0c_0807, 0], 0xff00_ff11),
            ("alignbyte", [0x1122_3344, 0x5566_7788, 5, 0], 0x4455_6677),
            ("mul.i24", [0x00ff_ffff, 0xff00_0002, 0, 0], 0xffff_fffe),
            ("mulhi.u24", [0xffff_ffff, 0x00ff_ffff, 0, 0], 0xffff),
            ("msad.u8", [0x0a0a_0a0a, 0x0000_0c01, 1, 0], 12),
            ("sad.hi.u8", [0x0100, 0x0003, 7, 0], 0x4_0007),
            ("lerp", [0x0000_ff01, 0x0000_ff02, 0x0000_0001, 0], 0xff02),
            ("sdot4", [0x8080_8080, 0x8080_8080, 0x7fff_ffff, 1], 0x7fff_ffff),
            ("udot2", [0xffff_ffff, 0xffff_ffff, 0, 0], 0xfffc_0002),
            ("sffbh", [0xffff_0000, 0, 0, 0], 16),
            ("bitop3", [0xf0, 0xcc, 0xaa, 0x96], 0x96),
            ("mbcnt.hi", [0xffff_ffff, 32, 35, 0], 35),
        ] {
            let function = PLAIN.iter().find(|(own, _)| *own == name).unwrap().1;
            assert_eq!(function(arguments) as u32, expected, "{name}{arguments:x?}");
        }
    }
}

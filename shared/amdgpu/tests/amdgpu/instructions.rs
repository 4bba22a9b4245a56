//! The rows in `rows/`, whose results are worked out from the definitions in AMD's manuals.
//!
//! A row is `CODE => CHECKS`. The code is instructions and settings, separated by `;`. A setting is `v1=7`, and a check
//! is `v0=7` for lane 0, `v0@17=7` for another lane, or `!TEXT` for an error. A value with a point is an f32, one that
//! ends in `d` is an f64 in a pair, and one of 16 hex digits fills a pair too. `v63` holds the lane's number and
//! `s[62:63]` the address of 4,096 bytes of zeros; there are 1,024 bytes of LDS and 64 of scratch.

use crate::llvm::{Call, build};

crate::tests![scalar_rows, integer_rows, float_rows, lane_rows, memory_rows];

fn scalar_rows() {
    check(include_str!("rows/scalar.txt"));
}

fn integer_rows() {
    check(include_str!("rows/integer.txt"));
}

fn float_rows() {
    check(include_str!("rows/float.txt"));
}

fn lane_rows() {
    check(include_str!("rows/lanes.txt"));
}

fn memory_rows() {
    check(include_str!("rows/memory.txt"));
}

/// Each register that it names, with the lane and the word.
fn words(assignment: &str) -> Vec<(String, usize, u32)> {
    let (name, value) = assignment.split_once('=').unwrap_or_else(|| panic!("{assignment}"));
    let (name, lane) = name.split_once('@').map_or((name, 0), |(name, lane)| (name, lane.parse().unwrap()));
    let (bits, is_wide) = match (value.strip_prefix("0x"), value.strip_suffix('d')) {
        (Some(hex), _) => (u64::from_str_radix(hex, 16).unwrap(), hex.len() == 16),
        (_, Some(double)) => (double.parse::<f64>().unwrap().to_bits(), true),
        _ if value.contains('.') => (value.parse::<f32>().unwrap().to_bits().into(), false),
        _ => (value.parse::<i64>().unwrap() as u64, false),
    };
    let [low, high] = match name[1..].parse::<u32>() {
        _ if !is_wide => return vec![(name.into(), lane, bits as u32)],
        Ok(number) => [name.into(), format!("{}{}", &name[..1], number + 1)],
        Err(_) => ["lo", "hi"].map(|half| format!("{name}_{half}")),
    };
    vec![(low, lane, bits as u32), (high, lane, (bits >> 32) as u32)]
}

fn statement(text: &str) -> Vec<String> {
    let set = |(name, _, word): (String, usize, u32)| match &name[..] {
        "scc" => format!("s_cmp_eq_u32 {word}, 1"),
        _ if name.starts_with('v') && !name.starts_with("vcc") => format!("v_mov_b32 {name}, {word:#x}"),
        _ => format!("s_mov_b32 {name}, {word:#x}"),
    };
    if text.contains('=') { text.split_whitespace().flat_map(words).map(set).collect() } else { vec![text.into()] }
}

fn checks(text: &str) -> Vec<(String, usize, u32)> {
    if text.starts_with('!') { Vec::new() } else { text.split_whitespace().flat_map(words).collect() }
}

fn kernel(index: usize, code: &str, checked: &str) -> String {
    let mut lines: Vec<String> =
        ["v_mbcnt_lo_u32_b32 v63, -1, 0", "v_mbcnt_hi_u32_b32 v63, -1, v63"].map(String::from).into();
    lines.extend(code.split(';').map(str::trim).flat_map(statement));
    lines.extend(["s_mov_b64 s[58:59], exec", "s_mov_b64 exec, -1", "v_lshlrev_b32 v62, 2, v63"].map(String::from));
    for (place, (name, ..)) in checks(checked).iter().enumerate() {
        let name = name.replace("scc", "src_scc").replace("exec_lo", "s58").replace("exec_hi", "s59");
        lines.push(format!("v_mov_b32 v61, {name}"));
        lines.push(format!("global_store_dword v62, v61, s[60:61] offset:{}", 256 * place));
    }
    format!(
        r#"define amdgpu_kernel void @row{index}(ptr addrspace(1) %out, ptr addrspace(1) %memory) {{
  %scratch = alloca [60 x i8], addrspace(5)
  call void asm sideeffect "{}", "{{s[60:61]}},{{s[62:63]}},{{s56}},{{s57}}"(ptr addrspace(1) %out,
    ptr addrspace(1) %memory, ptr addrspace(3) @shared, ptr addrspace(5) %scratch)
  ret void
}}
"#,
        lines.join(r"\0A")
    )
}

/// A line such as `[gfx90a]` names the architecture of the rows after it.
fn check(table: &str) {
    let mut failures = Vec::new();
    for section in table.split("\n[").skip(1) {
        let (architecture, rows) = section.split_once("]\n").unwrap();
        let rows = rows.lines().filter(|row| !row.is_empty() && !row.starts_with('#'));
        let rows: Vec<(&str, &str)> = rows.map(|row| row.split_once(" => ").unwrap()).collect();
        let kernels: String = rows.iter().enumerate().map(|(index, row)| kernel(index, row.0, row.1)).collect();
        let built =
            build(&format!("@shared = addrspace(3) global [1024 x i8] poison\n{kernels}"), architecture, &["-O1"]);
        for (index, (code, checked)) in rows.into_iter().enumerate() {
            let mut out = [0; 64 * 16];
            let ran = Call::of(&format!("row{index}"), 1, 64).run(&built, &mut [&mut out, &mut [0; 1024]]);
            match (ran, checked.strip_prefix('!')) {
                (Err(error), Some(part)) if format!("{error:?}").contains(part) => {}
                (Ok(_), None) => {
                    let pairs = checks(checked).into_iter().zip(out.chunks(64));
                    let wrong = pairs.filter(|((_, lane, word), found)| found[*lane] != *word);
                    failures.extend(wrong.map(|((name, lane, word), found)| {
                        format!("{code}\n    {name}@{lane} is {:#x}, not {word:#x}", found[lane])
                    }));
                }
                (ran, _) => failures.push(format!("{code}\n    {ran:?}")),
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

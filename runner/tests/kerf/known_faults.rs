//! Miscompiles that random kernels run into, each told by its evidence and never by a seed.
//!
//! A fault is taken to be the cause if the wrong build has the construct, and is right as soon as the compiler is
//! told to leave just that transformation out. One without such a switch must show in the wrong value's lineage,
//! or in the first bad pass.

use crate::support::*;
use serde_json::Value;

struct Fault {
    name: &'static str,
    /// How the names of the compilers that have it start.
    compilers: &'static [&'static str],
    /// The kernel or its assembly has one of these.
    signs: &'static [&'static str],
    switch: &'static [&'static str],
}

const FAULTS: [Fault; 2] = [
    Fault {
        name: "a wrong table for v_bitop3",
        compilers: &["clang 22."],
        signs: &["v_bitop3_b"],
        switch: &["-Xclang", "-target-feature", "-Xclang", "-bitop3-insts"],
    },
    Fault {
        name: "a division that is narrowed to too few bits",
        compilers: &["hiprtc 6.3", "clang 22."],
        signs: &[" / ", " % ", "div i", "rem i"],
        switch: &["-mllvm", "-amdgpu-codegenprepare-disable-idiv-expansion"],
    },
];

/// `v_bfe` takes five bits of its width, so 32 means 0. hiprtc 6.3 selects it for masks that may be that wide.
fn extracts_32_bits(lineage: &Value) -> bool {
    let Some(all) = lineage["instructions"].as_array() else { return false };
    let words = |at: usize| all[at]["instruction"].as_str().unwrap().split([' ', ',']).filter(|it| !it.is_empty());
    (0..all.len()).filter(|&at| words(at).next().is_some_and(|name| name.starts_with("v_bfe_"))).any(|at| {
        let width = (0..at).rev().find(|&earlier| words(earlier).nth(1) == words(at).nth(4));
        width.is_some_and(|width| all[width]["result"] == "0x00000020")
    })
}

/// hiprtc 6.3 leaves the upper half of a 64-bit complement unset, and no switch but the pass limit reaches that.
fn folds_a_complement_away(case: &str, id: &str) -> bool {
    let bisection = || finish(&mut command(&["bisect", "-", "--json", "-t", "ref", "-t", id]), case).json();
    case.contains('~') && case.contains("64(") && bisection()["passes"]["candidates"][0]["name"] == "SI Fold Operands"
}

/// The fault behind each wrong target of a mismatch, if all are known.
pub fn behind(result: &Value, case: &str) -> Option<String> {
    let targets = result["targets"].as_array().filter(|_| result["verdict"] == "mismatch")?;
    let explain = |target: &Value| {
        let (id, compiler) = (target["id"].as_str()?, target["compiler"]["name"].as_str()?);
        if compiler.starts_with("hiprtc 6.3") && extracts_32_bits(&target["lineage"]) {
            return Some(format!("{id}: a mask of 32 bits through v_bfe"));
        }
        let code = finish(&mut command(&["emit", "-", "--to", "isa", "--target", id]), case).stdout + case;
        let fits = |fault: &&Fault| {
            fault.compilers.iter().any(|name| compiler.starts_with(name))
                && fault.signs.iter().any(|it| code.contains(it))
        };
        let fitting: Vec<&Fault> = FAULTS.iter().filter(fits).collect();
        let are_cause = |faults: &&[&Fault]| {
            let flags: String =
                faults.iter().flat_map(|fault| fault.switch).map(|flag| format!(",flag={flag}")).collect();
            finish(&mut run_command(&["ref", &format!("{id}{flags}")]), case).code == 0
        };
        // One kernel may meet several.
        let causes = fitting.chunks(1).chain([&fitting[..]]).find(are_cause).filter(|causes| !causes.is_empty());
        let Some(causes) = causes else {
            let is_known = compiler.starts_with("hiprtc 6.3") && folds_a_complement_away(case, id);
            return is_known.then(|| format!("{id}: the upper half of a complement is left unset"));
        };
        Some(format!("{id}: {}", causes.iter().map(|fault| fault.name).collect::<Vec<_>>().join(" and ")))
    };
    let explained: Vec<String> =
        targets.iter().filter(|it| it["standing"] == "wrong").map(explain).collect::<Option<_>>()?;
    (!explained.is_empty()).then(|| explained.join("; "))
}

//! Exit codes.

use kerf_verdict::Verdict;

pub const HELP: &str = "Exit codes:
  0  the results agree
  1  a mismatch, crash, timeout or compile error
  2  a malformed case or command line
  3  inconclusive, or the kernel itself is at fault
  4  a fault in kerf";

pub const FINDING: u8 = Verdict::Mismatch.exit_code();
pub const MALFORMED: u8 = 2;
/// Also where a command has nothing to show, reduce or bisect.
pub const INCONCLUSIVE: u8 = Verdict::Inconclusive.exit_code();
pub const OWN_FAULT: u8 = Verdict::KerfFault.exit_code();
/// `EX_TEMPFAIL` of sysexits.h: the same command may work later.
pub const RUNNER_LOST: u8 = 75;
pub const INTERRUPTED: u8 = 130;

/// The code for several results.
pub fn gravest(codes: impl IntoIterator<Item = u8>) -> u8 {
    let codes = Vec::from_iter(codes);
    [OWN_FAULT, MALFORMED, FINDING, INCONCLUSIVE].into_iter().find(|code| codes.contains(code)).unwrap_or(0)
}

//! Finds and signals the processes that a test has started.

use crate::support::Skippable;
use std::time::{Duration, Instant};

pub fn need_proc() -> Skippable {
    status_of(std::process::id()).map(drop).ok_or("there is no /proc to find workers in".into())
}

pub fn all() -> Vec<u32> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

/// A file of `/proc/ID` such as `cmdline`, with spaces between its words.
pub fn words_of(process: u32, file: &str) -> String {
    String::from_utf8_lossy(&std::fs::read(format!("/proc/{process}/{file}")).unwrap_or_default()).replace('\0', " ")
}

/// Those with `mark` in their environment.
pub fn marked(mark: &str) -> Vec<u32> {
    all().into_iter().filter(|id| words_of(*id, "environ").contains(mark)).collect()
}

/// The fields of `/proc/ID/stat` from the state on, unless the process has ended.
pub fn status_of(process: u32) -> Option<Vec<String>> {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    Some(stat.rsplit_once(") ")?.1.split(' ').map(String::from).collect::<Vec<_>>()).filter(|fields| fields[0] != "Z")
}

/// Parents come before their children.
pub fn descendants(ancestor: u32) -> Vec<u32> {
    let parents: Vec<(u32, u32)> =
        all().into_iter().filter_map(|id| Some((id, status_of(id)?[1].parse().ok()?))).collect();
    let (mut family, mut next) = (vec![ancestor], 0);
    while let Some(&parent) = family.get(next) {
        family.extend(parents.iter().filter(|(_, own)| *own == parent).map(|(id, _)| id));
        next += 1;
    }
    family.split_off(1)
}

/// Whether the process was still there.
pub fn signal(name: &str, process: u32) -> bool {
    std::process::Command::new("sh").args(["-c", &format!("kill -{name} {process}")]).output().unwrap().status.success()
}

/// The limit only keeps a failing test from hanging.
pub fn comes_true(mut condition: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !condition() {
        if start.elapsed() > Duration::from_secs(120) {
            return false;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    true
}

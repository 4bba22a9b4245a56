//! A user's folder with a `kerf.toml`, and a way to tell what kerf has left behind.

use crate::client::Served;
use crate::processes::{self, comes_true};
use crate::support::*;
use serde_json::Value;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use tempfile::TempDir;

pub const KERF: &str = env!("CARGO_BIN_EXE_kerf");
pub const HAYSTACK: &str = "haystacks/shift.wgsl";

pub struct Bench(TempDir);

/// The haystack, reduced on this machine with nothing in the way.
pub static UNDISTURBED: LazyLock<String> = LazyLock::new(|| {
    let bench = Bench::new("");
    assert_eq!(bench.reduce(&["-t", SWIFTSHADER]).code, 0);
    bench.read("out.wgsl")
});

impl Bench {
    pub fn new(config: &str) -> Self {
        let bench = Self(TempDir::new().unwrap());
        ["tmp", "work", "config/kerf", "empty"].iter().for_each(|it| fs::create_dir_all(bench.path(it)).unwrap());
        bench.configure(config);
        bench.write("small.wgsl", &kernel("", "out[0] = out[1] * 7u;"));
        bench.write("haystack.wgsl", &case(HAYSTACK));
        bench
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes the user's own `kerf.toml`.
    pub fn configure(&self, config: &str) {
        fs::write(self.path("config/kerf/kerf.toml"), config).unwrap();
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path("work").join(name), text).unwrap();
    }

    /// Empty if there is no such file.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path("work").join(name)).unwrap_or_default()
    }

    /// Without the vendors' toolchains a runner starts sooner. Even a confined worker inherits the library
    /// path, so that marks every process.
    fn environment(&self) -> Vec<(&'static str, String)> {
        let folders = [
            ("TMPDIR", "tmp"),
            ("XDG_CONFIG_HOME", "config"),
            ("KERF_TOOLCHAINS", "empty"),
            ("LD_LIBRARY_PATH", "empty"),
        ];
        folders.map(|(name, folder)| (name, self.path(folder).display().to_string())).into()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = command(arguments);
        command.current_dir(self.path("work")).env_remove("KERF_CONFIG").envs(self.environment());
        command
    }

    pub fn serve(&self, arguments: &[&str]) -> Served {
        let environment = self.environment();
        Served::start_with(arguments, &environment.iter().map(|(name, value)| (*name, &**value)).collect::<Vec<_>>())
    }

    pub fn kerf(&self, arguments: &[&str]) -> Finished {
        finish(&mut self.command(arguments), "")
    }

    pub fn run_command(&self, case: &str, targets: &[&str]) -> Command {
        let mut command = self.command(&["run", case, "--json"]);
        command.args(targets.iter().flat_map(|target| ["-t", target]));
        command
    }

    #[track_caller]
    pub fn expect(&self, case: &str, targets: &[&str], verdict: &str) -> Value {
        check_verdict(finish(&mut self.run_command(case, targets), ""), verdict)
    }

    /// Why the target does not run.
    #[track_caller]
    pub fn excuse(&self, target: &str) -> String {
        let result = self.expect("small.wgsl", &["ref", target], "inconclusive");
        assert_eq!(result["targets"][1]["status"], "unavailable");
        result["targets"][1]["message"].as_str().unwrap().into()
    }

    pub fn reduce_command(&self, options: &[&str]) -> Command {
        self.command(&[&["reduce", "haystack.wgsl", "-o", "out.wgsl", "--json"], options].concat())
    }

    pub fn reduce(&self, options: &[&str]) -> Finished {
        finish(&mut self.reduce_command(options), "")
    }

    #[track_caller]
    pub fn assert_undisturbed(&self, finished: &Finished, runner: &str) {
        assert_eq!((finished.code, &finished.json()["verdict"]), (0, &"mismatch".into()), "{finished:?}");
        assert_eq!(self.read("out.wgsl"), UNDISTURBED.replace(SWIFTSHADER, &format!("{SWIFTSHADER}@{runner}")));
    }

    /// All that descends from this bench's commands, on the near side or the far, with its command line.
    pub fn processes(&self) -> Vec<(u32, String)> {
        let mark = format!("LD_LIBRARY_PATH={}", self.path("empty").display());
        processes::marked(&mark).into_iter().map(|id| (id, processes::words_of(id, "cmdline"))).collect()
    }

    /// A worker that has computed for a second is past its start, and in a kernel.
    pub fn has_busy_worker(&self) -> bool {
        let ticks = |id| processes::status_of(id).map_or(0, |fields| fields[11].parse().unwrap());
        self.processes().into_iter().any(|(id, words)| words.contains(" worker ") && ticks(id) >= 100)
    }

    #[track_caller]
    pub fn assert_nothing_left(&self) {
        let files = || fs::read_dir(self.path("tmp")).unwrap().map(|it| it.unwrap().path()).collect::<Vec<_>>();
        assert!(
            comes_true(|| self.processes().is_empty() && files().is_empty()),
            "{:?} {:?}",
            self.processes(),
            files()
        );
    }
}

pub fn by_command(name: &str, words: &[&str]) -> String {
    format!("[[runner]]\nname = {name:?}\ncommand = {words:?}\n")
}

/// A runner on this machine, which adds its name to the file `started` each time.
pub fn counted(name: &str) -> String {
    by_command(name, &["sh", "-c", &format!("echo {name} >>started; exec \"$0\" serve --stdio"), KERF])
}

pub fn by_address(name: &str, address: &str, keys: &str) -> String {
    format!("[[runner]]\nname = {name:?}\naddress = {address:?}\n{keys}\n")
}

pub fn ids(result: &Value) -> Vec<&str> {
    result["targets"].as_array().unwrap().iter().map(|target| target["id"].as_str().unwrap()).collect()
}

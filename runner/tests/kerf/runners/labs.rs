//! A real `sshd` and a real Slurm, each on loopback and with all of its files in the test's folder.

use super::bench::*;
use crate::processes::comes_true;
use crate::support::*;
use libtest_mimic::Trial;
use std::fs::{self, File};
use std::net::{TcpListener, ToSocketAddrs};
use std::process::{Child, Command, Stdio};

pub fn tests() -> Vec<Trial> {
    trials![a_case_is_run_and_reduced_through_ssh, a_case_is_run_and_reduced_through_slurm]
}

fn need_programs(names: &[&str]) -> Skippable {
    let path = format!("{}:/usr/sbin", std::env::var("PATH").unwrap_or_default());
    let missing = names.iter().find(|name| which::which_in(name, Some(&path), "/").is_err());
    missing.map_or(Ok(()), |name| Err(format!("{name} is not installed")))
}

/// One of the scripts in `tests/lab`.
struct Daemon {
    process: Child,
    /// Otherwise it ends with its input.
    must_be_killed: bool,
}

impl Daemon {
    /// Another test may take a free port first, so it tries again if the log says so.
    fn start(bench: &Bench, name: &str, address: Option<&str>, is_up: impl Fn(&str) -> bool) -> Self {
        let (folder, log) = (bench.path(name), bench.path("daemon.log"));
        let said = || fs::read_to_string(&log).unwrap();
        loop {
            fs::create_dir_all(&folder).unwrap();
            let ports = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
            let ports = ports.map(|listener| listener.local_addr().unwrap().port().to_string());
            let mut command = Command::new("sh");
            command.arg(project("runner/tests/lab").join(name)).arg(&folder).args(address).args(ports);
            command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(File::create(&log).unwrap());
            let daemon = Self { process: command.spawn().unwrap(), must_be_killed: name == "sshd" };
            let is_late = || said().contains("already in use");
            assert!(comes_true(|| is_late() || is_up(&said())), "{}", said());
            if !is_late() {
                return daemon;
            }
        }
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        if self.must_be_killed {
            let _ = self.process.kill();
        }
        let _ = self.process.wait();
    }
}

fn text_of(command: &mut Command) -> String {
    String::from_utf8_lossy(&command.output().unwrap().stdout).trim().into()
}

/// Sends SIGINT to a command once `is_time`: as a terminal does, or to kerf alone.
fn interrupt(mut command: Command, whole_group: bool, is_time: impl FnMut() -> bool) {
    #[cfg(unix)]
    {
        use nix::sys::signal::{SigHandler, Signal, signal};
        use std::os::unix::process::CommandExt;
        // A shell starts its background jobs with SIGINT ignored, and kerf would inherit that from these tests.
        // SAFETY: the default action is no handler, and setting it is safe between fork and exec.
        unsafe { command.process_group(0).pre_exec(|| Ok(signal(Signal::SIGINT, SigHandler::SigDfl).map(drop)?)) };
    }
    let mut kerf = command.spawn().unwrap();
    let has_come = comes_true(is_time);
    let whom = format!("{}{}", if whole_group { "-" } else { "" }, kerf.id());
    Command::new("sh").args(["-c", "kill -s INT -- $0", &whom]).status().unwrap();
    let status = kerf.wait().unwrap();
    assert!(has_come && matches!(status.code(), None | Some(130)), "{status}");
}

/// Runs and reduces on the runner `lab`, and then interrupts a reduction whose kernel never ends.
fn use_the_lab(bench: &Bench, command: impl Fn(&[&str]) -> Command, sessions: impl Fn() -> usize) {
    let target = "vulkan:swiftshader@lab";
    let result = check_verdict(
        finish(&mut command(&["run", "haystack.wgsl", "--json", "-t", "ref", "-t", target]), ""),
        "mismatch",
    );
    assert!(result["targets"][1]["route"].as_str().unwrap().ends_with(" on lab"), "{result}");
    assert_eq!(sessions(), 1);

    let finished =
        finish(&mut command(&["reduce", "haystack.wgsl", "-o", "out.wgsl", "--json", "-j2", "-t", target]), "");
    bench.assert_undisturbed(&finished, "lab");
    assert_eq!(sessions(), 2);
    bench.assert_nothing_left();

    bench.write("endless.wgsl", &kernel("// kerf: timeout 100", ENDLESS));
    interrupt(command(&["run", "endless.wgsl", "-t", target]), true, || bench.has_busy_worker());
    bench.assert_nothing_left();
    interrupt(command(&["reduce", "endless.wgsl", "-o", "stopped.wgsl", "-t", target]), false, || {
        bench.has_busy_worker()
    });
    bench.assert_nothing_left();
}

fn a_case_is_run_and_reduced_through_ssh() -> Skippable {
    need(&ALL)?;
    need_programs(&["ssh", "sshd"])?;
    let bench = Bench::new("");
    let _sshd = Daemon::start(&bench, "sshd", None, |log| log.contains("Server listening"));
    let config = bench.path("sshd/ssh_config").display().to_string();
    let ssh =
        |name, words: &[&str]| by_command(name, &[&["ssh", "-F", &config], words, &["serve", "--stdio"]].concat());
    let keyless = ssh("keyless", &["-oPubkeyAuthentication=no", "lab", KERF]);
    bench.configure(&[ssh("lab", &["lab", KERF]), ssh("bare", &["lab", "no-kerf"]), keyless].concat());
    let logins = || fs::read_to_string(bench.path("daemon.log")).unwrap().matches("Accepted publickey").count();
    use_the_lab(&bench, |arguments| bench.command(arguments), logins);
    assert_contains(bench.excuse("vulkan@keyless"), "Permission denied (publickey)");
    assert_contains(bench.excuse("vulkan@bare"), "install kerf there");
    Ok(())
}

fn a_case_is_run_and_reduced_through_slurm() -> Skippable {
    need(&ALL)?;
    need_programs(&["munged", "slurmctld", "slurmd", "srun"])?;
    let host = text_of(&mut Command::new("hostname"));
    let address = (host.as_str(), 0).to_socket_addrs().into_iter().flatten().find(|it| it.is_ipv4()).map(|it| it.ip());
    let address = address.filter(|it| it.is_loopback());
    let address = address.ok_or("Slurm listens at the address of this machine's name, which is not a loopback one")?;
    let srun = |name, words: &[&str]| by_command(name, &[&["srun"], words, &["serve", "--stdio"]].concat());
    let bench = Bench::new(&(srun("lab", &[KERF]) + &srun("astray", &["-p", "nowhere", KERF])));
    let in_cluster = |mut command: Command| {
        command.env("SLURM_CONF", bench.path("slurm/slurm.conf"));
        command
    };
    let ask = |program, arguments: &[&str]| text_of(in_cluster(Command::new(program)).args(arguments));
    let is_idle = |log: &str| log.contains("slurmd started") && ask("sinfo", &["-h", "-o%t"]) == "idle";
    let _cluster = Daemon::start(&bench, "slurm", Some(&address.to_string()), is_idle);
    let jobs = |states: &str| ask("squeue", &["-h", "-o%i", "-t", states]).lines().count();
    let command = |arguments: &[&str]| in_cluster(bench.command(arguments));
    use_the_lab(&bench, command, || jobs("all"));
    assert!(comes_true(|| jobs("pending,running,completing") == 0));

    let astray = finish(&mut command(&["run", "small.wgsl", "-t", "vulkan@astray"]), "");
    assert_contains(astray.stdout, "invalid partition");

    // A job that is still in the queue says so, and leaves it with kerf.
    ask("scontrol", &["update", "PartitionName=all", "State=DOWN"]);
    let mut queued = command(&["run", "small.wgsl", "-t", "vulkan@lab"]);
    queued.stderr(File::create(bench.path("work/log")).unwrap());
    interrupt(queued, false, || bench.read("log").contains("queued and waiting") && jobs("pending") == 1);
    assert!(comes_true(|| jobs("pending") == 0));
    bench.assert_nothing_left();
    Ok(())
}

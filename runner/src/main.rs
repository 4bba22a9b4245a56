//! The `kerf` binary: the command line, the server, and the worker processes behind both.

mod backends;
mod case_file;
mod catalog;
mod commands;
mod config;
mod examining;
mod exit;
mod flags;
mod glslang;
mod hunt_folder;
mod llvm_reduce;
mod output;
mod pool;
mod remote;
mod selection;
mod server;
mod sharing;
mod signals;
mod suite;
mod tools;
mod trouble;
mod trust;
mod worker;

use clap::{CommandFactory, Parser, Subcommand};
use std::io::ErrorKind;
use std::process::ExitCode;

/// Runs one GPU compute kernel on many targets and says which one is wrong.
#[derive(Parser)]
#[command(name = "kerf", version, after_help = exit::HELP)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

/// Readers recurse as deep as a kernel nests, and Windows gives the main thread only 1 MB.
const STACK_BYTES: usize = 64 << 20;

#[derive(Subcommand)]
enum Command {
    /// Run cases on several targets and compare the results
    Run(commands::run::Arguments),
    /// Cut a failing case down to the few lines that show its finding
    Reduce(commands::reduce::Arguments),
    /// Find the toolchain and the LLVM pass with which a finding comes
    Bisect(commands::bisect::Arguments),
    /// Write a finding up as a Markdown issue, and as a reproducer that needs no kerf
    Report(commands::report::Arguments),
    /// Look for new bugs with random kernels, and reduce and report each
    Hunt(commands::hunt::Arguments),
    /// Print a kernel in another language, or a compiler's assembly for it
    Emit(commands::emit::Arguments),
    /// Write editable directives for a bare kernel
    Init(commands::init::Arguments),
    /// Make a link that carries a case and its results
    Link(commands::link::Arguments),
    /// List what is here, and what would make the rest available
    Targets(commands::targets::Arguments),
    /// Serve the page, and this machine's targets to it
    Serve(Box<commands::serve::Arguments>),
    /// Issue, list and revoke the tokens of a room
    Token(commands::token::Arguments),
    /// Print the script that completes kerf's commands in a shell
    Completions(commands::completions::Arguments),
    #[command(hide = true)]
    Worker(worker::child::Arguments),
}

fn main() -> ExitCode {
    let command = Arguments::parse().command;
    let thread = std::thread::Builder::new().name("kerf".into()).stack_size(STACK_BYTES).spawn(|| {
        let code = execute(command);
        remote::wait_for_commands();
        code
    });
    ExitCode::from(match thread.map(std::thread::JoinHandle::join) {
        Ok(Ok(Ok(code))) => code,
        Ok(Ok(Err(error))) => {
            let reader_left =
                error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe);
            if !reader_left {
                output::diagnostic::print_error(&format!("{error:#}"));
            }
            exit::MALFORMED
        }
        _ => {
            output::diagnostic::print_error("kerf itself failed; please report this with the case");
            exit::OWN_FAULT
        }
    })
}

fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

fn execute(command: Command) -> anyhow::Result<u8> {
    match command {
        Command::Run(arguments) => runtime()?.block_on(commands::run::execute(arguments)),
        Command::Reduce(arguments) => runtime()?.block_on(commands::reduce::execute(arguments)),
        Command::Bisect(arguments) => runtime()?.block_on(commands::bisect::execute(arguments)),
        Command::Report(arguments) => runtime()?.block_on(commands::report::execute(arguments)),
        Command::Hunt(arguments) => runtime()?.block_on(commands::hunt::execute(arguments)),
        Command::Emit(arguments) => runtime()?.block_on(commands::emit::execute(arguments)),
        Command::Init(arguments) => commands::init::execute(arguments),
        Command::Link(arguments) => runtime()?.block_on(commands::link::execute(arguments)),
        Command::Targets(arguments) => runtime()?.block_on(commands::targets::execute(arguments)),
        Command::Serve(arguments) => runtime()?.block_on(commands::serve::execute(*arguments)),
        Command::Token(arguments) => commands::token::execute(arguments),
        Command::Completions(arguments) => commands::completions::execute(arguments, &Arguments::command()),
        Command::Worker(arguments) => worker::child::serve(arguments),
    }
}

//! Prints the stack when a driver brings the worker down.

use nix::libc::{self, c_int, c_void};
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction};

const FRAMES: usize = 32;

unsafe extern "C" {
    fn backtrace_symbols_fd(frames: *const *mut c_void, count: c_int, file: c_int);
}

/// It allocates nothing, since the heap may be what is broken.
extern "C" fn print_and_die(signal: c_int) {
    let (title, mut frames) = ("Stack of the crash:\n", [std::ptr::null_mut(); FRAMES]);
    // SAFETY: the lengths are those of the buffers, and `install` has had glibc load its unwinder.
    unsafe {
        libc::write(libc::STDERR_FILENO, title.as_ptr().cast(), title.len());
        let count = libc::backtrace(frames.as_mut_ptr(), FRAMES as c_int);
        // The first two are this handler and the kernel's way back from it.
        backtrace_symbols_fd(frames.as_ptr().add(2), count - 2, libc::STDERR_FILENO);
        libc::raise(signal);
    }
}

/// Call it on the thread that runs the compilers, which then has a spare stack for when its own overflows.
pub fn install() {
    let spare = vec![0u8; 256 << 10].leak();
    let stack = libc::stack_t { ss_sp: spare.as_mut_ptr().cast(), ss_flags: 0, ss_size: spare.len() };
    let action = SigAction::new(
        SigHandler::Handler(print_and_die),
        SaFlags::SA_ONSTACK | SaFlags::SA_RESETHAND,
        SigSet::empty(),
    );
    // SAFETY: the spare stack is never freed, and the handler is fit for a signal.
    unsafe {
        libc::backtrace([std::ptr::null_mut()].as_mut_ptr(), 1);
        libc::sigaltstack(&raw const stack, std::ptr::null_mut());
        for signal in
            [Signal::SIGSEGV, Signal::SIGBUS, Signal::SIGILL, Signal::SIGFPE, Signal::SIGABRT, Signal::SIGTRAP]
        {
            let _ = sigaction(signal, &action);
        }
    }
}

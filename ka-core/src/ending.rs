//! Keeps the process from exiting under a vendor's compiler, which crashes if its statics are destroyed while it works.

use parking_lot::RwLock;
use std::cell::Cell;
use std::ffi::c_int;
use std::process;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

/// Each use of the compiler reads it, and the thread that exits writes it for good.
static COMPILER: RwLock<()> = RwLock::new(());

/// How long either waits for the other. A first launch may be stuck behind a long kernel, and an exit handler may
/// join a thread that wants to compile.
const PATIENCE: Duration = Duration::from_secs(5);

/// The process that has used the compiler. A forked child has none of its threads.
static PROCESS: AtomicU32 = AtomicU32::new(0);

thread_local!(static IS_EXITING: Cell<bool> = const { Cell::new(false) });

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> c_int;
}

/// Makes calls that may use the compiler. An exit waits for them.
pub fn before_exit<T>(calls: impl FnOnce() -> T) -> T {
    PROCESS.store(process::id(), Relaxed);
    let _using = (!IS_EXITING.get()).then(|| COMPILER.try_read_for(PATIENCE));
    let outcome = calls();
    // Handlers run last to first, and the calls may have made new statics.
    atexit(stop_compiles);
    outcome
}

extern "C" fn stop_compiles() {
    if PROCESS.load(Relaxed) == process::id() && !IS_EXITING.replace(true) {
        std::mem::forget(COMPILER.try_write_for(PATIENCE));
    }
}

/// Statics that are made by a compile which is still going on come before every handler of ours. Only the destructors
/// of the exiting thread's locals come earlier, so the main thread is given one.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod main_thread {
    struct Ending;

    impl Drop for Ending {
        fn drop(&mut self) {
            super::stop_compiles();
        }
    }

    thread_local!(static ENDING: Ending = const { Ending });

    // SAFETY: the section holds functions that the loader calls, and this one needs nothing that `main` sets up.
    #[unsafe(link_section = ".init_array")]
    #[used]
    static ON_LOAD: extern "C" fn() = watch;

    extern "C" fn watch() {
        // Any thread may load a shared library.
        // SAFETY: the call only gives a number.
        if unsafe { libc::syscall(libc::SYS_gettid) } == std::process::id() as libc::c_long {
            ENDING.with(|_| ());
        }
    }
}

//! The threads that compile candidates. They take turns, so that tuning never has more than one core.

use std::ffi::c_int;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::{Duration, Instant};
use std::{process, thread};

/// How long the end of the process waits for a compile.
const PATIENCE: Duration = Duration::from_secs(10);
const PAUSE: Duration = Duration::from_millis(2);

/// The process in which a candidate is being compiled, or 0. To a forked child, its parent's is as good as 0.
static COMPILING_IN: AtomicU32 = AtomicU32::new(0);
static IS_ENDING: AtomicBool = AtomicBool::new(false);

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> c_int;
}

/// Starts a thread, and tells whether it could.
pub(super) fn spawn(work: impl FnOnce() + Send + 'static) -> bool {
    thread::Builder::new().name("ka tuner".into()).spawn(work).is_ok()
}

/// Has the end of the process wait for a compile, since a vendor's compiler crashes if its statics go while it runs.
/// Handlers run last to first, so call it after that compiler has been used.
pub(super) fn guard_exit() {
    extern "C" fn wait() {
        IS_ENDING.store(true, SeqCst);
        let start = Instant::now();
        while COMPILING_IN.load(SeqCst) == process::id() && start.elapsed() < PATIENCE {
            thread::sleep(PAUSE);
        }
    }
    atexit(wait);
}

/// Runs a compile when no other is running, unless the process is ending.
pub(super) fn in_turn<T>(compile: impl FnOnce() -> Option<T>) -> Option<T> {
    struct Release;
    impl Drop for Release {
        fn drop(&mut self) {
            COMPILING_IN.store(0, SeqCst);
        }
    }
    while COMPILING_IN.swap(process::id(), SeqCst) == process::id() {
        thread::sleep(PAUSE);
    }
    let _release = Release;
    (!IS_ENDING.load(SeqCst)).then(compile)?
}

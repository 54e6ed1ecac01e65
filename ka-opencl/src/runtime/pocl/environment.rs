//! Shows PoCL an environment variable, which is its only way to take a setting.

use parking_lot::Mutex;
use std::ffi::{OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};

/// Another thread may still be reading a list of ours, so none is freed. Held here, they are no leak to valgrind.
static LISTS: Mutex<Vec<AtomicPtr<*mut c_char>>> = Mutex::new(Vec::new());

/// Runs `work` with a variable set.
///
/// `set_var` may free the environment under another thread's `getenv`. POSIX also lets a program point `environ` at
/// a list of its own. That changes no list and frees none, so a reader sees either whole.
pub(super) fn with_variable<T>(name: &str, value: &OsStr, work: impl FnOnce() -> T) -> T {
    let others = std::env::vars_os().filter(|(other, _)| other != name);
    let lines = others.chain([(name.into(), value.into())]).map(|(name, value)| {
        [name.as_bytes(), b"=", value.as_bytes(), b"\0"].concat().leak().as_mut_ptr().cast::<c_char>()
    });
    let ours = Vec::from_iter(lines.chain([null_mut()])).leak().as_mut_ptr();
    LISTS.lock().push(ours.into());
    let before = environ().swap(ours, SeqCst);
    let outcome = work();
    // If a driver has added a variable meanwhile, the list that it made stays.
    _ = environ().compare_exchange(ours, before, SeqCst, SeqCst);
    outcome
}

fn environ() -> &'static AtomicPtr<*mut c_char> {
    #[cfg(not(target_vendor = "apple"))]
    let address = {
        unsafe extern "C" {
            static mut environ: *mut *mut c_char;
        }
        &raw mut environ
    };
    #[cfg(target_vendor = "apple")]
    // SAFETY: the call only gives an address.
    let address = unsafe { libc::_NSGetEnviron() };
    // SAFETY: it is an aligned pointer that lasts as long as the process, and the C library reads it in one piece.
    unsafe { AtomicPtr::from_ptr(address) }
}

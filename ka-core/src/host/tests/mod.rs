//! The host's side against a stand-in driver, with kernels written straight in IR.

mod buffers;
mod caching;
mod faults;
mod handmade;
mod launches;
mod reflection;
mod registry;
mod stand_in;
mod tuning;

use crate::{ErrorKind, Result};

/// Checks that `result` is an error of this kind which says each of `parts`.
#[track_caller]
fn assert_error<T>(result: Result<T>, kind: ErrorKind, parts: &[&str]) {
    let Err(error) = result else { panic!("expected {kind:?}, but it succeeded") };
    assert_eq!(error.kind(), kind, "{error}");
    for part in parts {
        assert!(error.to_string().contains(part), "{part:?} is missing from {error:?}");
    }
}

/// Runs `work` on a thread of its own.
fn elsewhere<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    std::thread::scope(|scope| scope.spawn(work).join().unwrap())
}

//! Notices a `fork`, whose child has only the thread that called it.

use crate::{Error, ErrorKind};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

static FORKS: AtomicU32 = AtomicU32::new(0);

/// A number that changes in the child of each fork since the first [`watch`].
#[inline]
pub fn count() -> u32 {
    FORKS.load(Relaxed)
}

/// Gives the [`count`], and keeps it from now on.
pub fn watch() -> u32 {
    #[cfg(unix)]
    static WATCHED: std::sync::Once = std::sync::Once::new();
    #[cfg(unix)]
    WATCHED.call_once(|| {
        type Handler = Option<extern "C" fn()>;
        unsafe extern "C" {
            safe fn pthread_atfork(before: Handler, in_parent: Handler, in_child: Handler) -> std::ffi::c_int;
        }
        extern "C" fn in_child() {
            FORKS.fetch_add(1, Relaxed);
        }
        pthread_atfork(None, None, Some(in_child));
    });
    count()
}

/// What a child gets from a device that a thread which it lacks was working on.
pub fn while_busy() -> Error {
    let message = "this process was forked while the device had work, which only the parent's threads can finish; \
                   `synchronize` before a fork, or open the device again in the child";
    Error::new(ErrorKind::DeviceLost, message)
}

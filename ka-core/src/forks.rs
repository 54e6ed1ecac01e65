//! Notices a `fork`, whose child has only the thread that called it.

use crate::{Error, ErrorKind};
use parking_lot::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32};

static FORKS: AtomicU32 = AtomicU32::new(0);

/// Set while a [`Lock`] is held, or a fork is made. Nothing lists its waiters, so a child can clear it.
static IS_BUSY: AtomicBool = AtomicBool::new(false);

extern "C" fn enter() {
    while IS_BUSY.swap(true, Acquire) {
        std::thread::yield_now();
    }
}

extern "C" fn leave() {
    IS_BUSY.store(false, Release);
}

/// A lock for a static. A fork waits for it, so no child finds it held by a thread that it lacks.
pub struct Lock<T>(Mutex<T>);

impl<T> Lock<T> {
    /// One that is free.
    pub const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    /// `work` must be short, and use no other of these locks.
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        struct Inside;
        impl Drop for Inside {
            fn drop(&mut self) {
                leave();
            }
        }
        watch();
        enter();
        let _inside = Inside;
        work(&mut self.0.lock())
    }
}

/// A static that has one value in each process. A child leaves its parent's alone, since it lacks the threads that use it.
pub struct PerProcess<T: 'static>(Lock<Option<(u32, &'static T)>>);

impl<T> PerProcess<T> {
    /// One whose value is still to be made.
    pub const fn empty() -> Self {
        Self(Lock::new(None))
    }

    /// This process's value. `make` is work under a [`Lock`].
    pub fn get_or_make<E>(&self, make: impl FnOnce() -> Result<&'static T, E>) -> Result<&'static T, E> {
        self.0.with(|current| match *current {
            Some((born, value)) if born == count() => Ok(value),
            _ => Ok(current.insert((count(), make()?)).1),
        })
    }
}

/// A number that changes in the child of each fork since a device was first opened.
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
            leave();
        }
        pthread_atfork(Some(enter), Some(leave), Some(in_child));
    });
    count()
}

/// What a child gets from a device that a thread which it lacks was working on.
pub fn while_busy() -> Error {
    let message = "this process was forked while the device had work, which only the parent's threads can finish; \
                   `synchronize` before a fork, or open the device again in the child";
    Error::new(ErrorKind::DeviceLost, message)
}

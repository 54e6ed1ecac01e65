//! All that the pool takes from std. Its tests put loom's models in place of these.

use std::time::{Duration, Instant};
use std::{cell, hint, thread};

pub use std::sync::atomic::{AtomicU64, AtomicUsize};
pub use std::sync::{Arc, Condvar, Mutex};

/// How long a thread looks for more work before it sleeps. Waking it again takes about a quarter of this.
const PATIENCE: Duration = Duration::from_micros(200);

/// After this long it lets other threads have its core between looks.
const SELFISH: Duration = Duration::from_micros(10);

/// Polls for a short while, and tells whether `has_happened` came true.
pub fn spin(has_happened: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    loop {
        for _ in 0..32 {
            if has_happened() {
                return true;
            }
            hint::spin_loop();
        }
        match start.elapsed() {
            waited if waited > PATIENCE => return false,
            waited if waited > SELFISH => thread::yield_now(),
            _ => {}
        }
    }
}

/// Gives a thread that has just queued work the time to start waiting for it.
pub fn nap() {
    thread::sleep(Duration::from_micros(50));
}

pub struct UnsafeCell<T>(cell::UnsafeCell<T>);

impl<T> UnsafeCell<T> {
    pub fn new(value: T) -> Self {
        Self(value.into())
    }

    pub fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R {
        read(self.0.get())
    }

    pub fn with_mut<R>(&self, write: impl FnOnce(*mut T) -> R) -> R {
        write(self.0.get())
    }
}

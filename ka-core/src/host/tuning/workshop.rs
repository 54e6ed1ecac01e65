//! The threads that compile a device's candidates.

use crate::driver::{DeviceKind, Driver};
use crate::ending::before_exit;
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::thread::{self, JoinHandle};
use std::{process, time::Duration};

const PAUSE: Duration = Duration::from_millis(2);

/// The process in which a candidate is being compiled, or 0. To a forked child, its parent's is as good as 0.
static COMPILING_IN: AtomicU32 = AtomicU32::new(0);

/// What tuning needs of a device.
pub(crate) struct Workshop {
    pub(super) backend: &'static str,
    pub(super) driver: Arc<dyn Driver>,
    is_closed: AtomicBool,
    /// Each with its process.
    threads: Mutex<Vec<(u32, JoinHandle<()>)>>,
}

impl Workshop {
    /// There is none if the device's kernels are not tuned.
    pub fn new(backend: &'static str, driver: &Arc<dyn Driver>) -> Option<Arc<Self>> {
        let is_off = std::env::var_os("KA_TUNE").is_some_and(|setting| setting == "off" || setting == "0");
        let (is_closed, threads) = Default::default();
        (driver.is_tunable() && !is_off).then(|| Arc::new(Self { backend, driver: driver.clone(), is_closed, threads }))
    }

    /// A CPU's compiler runs in another process, and holds nothing of the user's.
    pub(super) fn is_gpu(&self) -> bool {
        self.driver.info().kind == DeviceKind::Gpu
    }

    /// Starts no more compiles. On a GPU it waits for one that is running, since the user may next destroy the stream
    /// that they lent, or need the memory.
    pub fn close(&self) {
        self.is_closed.store(true, SeqCst);
        for (owner, thread) in std::mem::take(&mut *self.threads.lock()) {
            if owner == process::id() { _ = thread.join() } else { std::mem::forget(thread) }
        }
    }

    /// Starts a thread, and tells whether it could.
    pub(super) fn spawn(&self, work: impl FnOnce() + Send + 'static) -> bool {
        let Ok(thread) = thread::Builder::new().name("ka tuner".into()).spawn(work) else { return false };
        if self.is_gpu() {
            let mut threads = self.threads.lock();
            threads.retain(|(_, thread)| !thread.is_finished());
            threads.push((process::id(), thread));
        }
        true
    }

    /// Makes calls of the driver, which must not happen as the process ends.
    pub(super) fn call<T>(&self, calls: impl FnOnce() -> T) -> T {
        if self.is_gpu() { before_exit(calls) } else { calls() }
    }

    /// Runs a compile when no other is running, so that tuning never has more than one core.
    pub(super) fn in_turn<T>(&self, compile: impl FnOnce() -> Option<T>) -> Option<T> {
        struct Release;
        impl Drop for Release {
            fn drop(&mut self) {
                COMPILING_IN.store(0, SeqCst);
            }
        }
        while !self.is_closed.load(SeqCst) {
            if COMPILING_IN.swap(process::id(), SeqCst) != process::id() {
                let _release = Release;
                return self.call(compile);
            }
            thread::sleep(PAUSE);
        }
        None
    }
}

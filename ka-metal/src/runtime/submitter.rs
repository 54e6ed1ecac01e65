//! Submits batches: when a caller needs that, and otherwise soon, from a thread of its own.

use super::batch::Batch;
use super::gpu::{Gpu, lost};
use ka_core::{Error, ErrorKind, Result};
use parking_lot::{Condvar, MappedMutexGuard, Mutex, MutexGuard};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::Duration;

/// How long a launch waits for others to join it. A submission costs about as much.
const LINGER: Duration = Duration::from_micros(100);

pub struct Submitter {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

struct Shared {
    gpu: Arc<Gpu>,
    /// Empty but during a submission, which holds its lock. That is taken before the next.
    leaving: Mutex<Batch>,
    filling: Mutex<Filling>,
    /// Tells the thread of a batch's first dispatch, or of the end.
    has_work: Condvar,
    has_room: Condvar,
    /// Why a submission failed. Its launches had been accepted, so no later result can be trusted.
    failure: OnceLock<Error>,
}

struct Filling {
    batch: Batch,
    is_closed: bool,
}

impl Submitter {
    pub fn new(gpu: Arc<Gpu>) -> Result<Self> {
        let shared = Arc::new(Shared {
            gpu,
            leaving: Mutex::new(Batch::new()),
            filling: Mutex::new(Filling { batch: Batch::new(), is_closed: false }),
            has_work: Condvar::new(),
            has_room: Condvar::new(),
            failure: OnceLock::new(),
        });
        let for_thread = shared.clone();
        let thread = std::thread::Builder::new().name("ka-submitter".into()).spawn(move || for_thread.run());
        let thread = thread.map_err(|error| Error::new(ErrorKind::Driver, format!("can't start a thread: {error}")))?;
        Ok(Self { shared, thread: Some(thread) })
    }

    /// The batch to which the caller must add a dispatch of this size.
    pub fn batch(&self, words: usize, bindings: usize) -> Result<MappedMutexGuard<'_, Batch>> {
        self.shared.check()?;
        let mut filling = self.shared.filling.lock();
        self.shared.has_room.wait_while(&mut filling, |filling| !filling.batch.has_room(words, bindings));
        if filling.batch.is_empty() {
            self.shared.has_work.notify_one();
        }
        Ok(MutexGuard::map(filling, |filling| &mut filling.batch))
    }

    /// Submits the dispatches that wait, and after them what `encode` adds.
    pub fn submit(&self, encode: impl FnOnce(&mut wgpu::CommandEncoder)) -> Result<wgpu::SubmissionIndex> {
        self.shared.submit(encode)
    }

    /// Returns when each dispatch has been submitted.
    pub fn flush(&self) -> Result<()> {
        self.shared.flush()
    }
}

impl Drop for Submitter {
    fn drop(&mut self) {
        self.shared.filling.lock().is_closed = true;
        self.shared.has_work.notify_one();
        _ = self.thread.take().map(JoinHandle::join);
    }
}

impl Shared {
    fn run(&self) {
        loop {
            let mut filling = self.filling.lock();
            self.has_work.wait_while(&mut filling, |filling| filling.batch.is_empty() && !filling.is_closed);
            if filling.is_closed {
                return;
            }
            drop(filling);
            std::thread::sleep(LINGER);
            // A failure is kept for the next caller.
            _ = self.flush();
        }
    }

    fn check(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |error| Err(error.clone()))
    }

    fn flush(&self) -> Result<()> {
        let is_idle = {
            let _none_is_leaving = self.leaving.lock();
            self.filling.lock().batch.is_empty()
        };
        if is_idle { self.check() } else { self.submit(|_| {}).map(drop) }
    }

    fn submit(&self, encode: impl FnOnce(&mut wgpu::CommandEncoder)) -> Result<wgpu::SubmissionIndex> {
        let mut batch = self.leaving.lock();
        std::mem::swap(&mut *batch, &mut self.filling.lock().batch);
        self.has_room.notify_all();
        let submitted = self.check().and_then(|()| {
            let submitted = self.gpu.call("submit work", || {
                let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
                batch.encode(&self.gpu, &mut encoder);
                encode(&mut encoder);
                self.gpu.queue.submit([encoder.finish()])
            });
            let submitted =
                submitted.map_err(lost).and_then(|index| index.ok_or_else(|| lost("it takes no more work")));
            submitted.map_err(|error| self.failure.get_or_init(|| error).clone())
        });
        batch.clear();
        submitted
    }
}

//! Submits batches: when a caller needs that, and otherwise soon, from a thread of its own.

use super::batch::{Batch, Dispatches};
use super::gpu::Gpu;
use super::lost;
use super::pace::Pace;
use ka_core::{Error, ErrorKind, Result};
use parking_lot::{Condvar, MappedMutexGuard, Mutex, MutexGuard};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// How long a launch waits for others to join it. A submission costs about as much.
const LINGER: Duration = Duration::from_micros(100);

/// How often the thread looks whether a submission has finished, to time it.
const GLANCE: Duration = Duration::from_millis(2);

pub struct Submitted {
    pub index: wgpu::SubmissionIndex,
    /// What its copies must find the [tally](super::tally) to be, if one is kept.
    pub count: Option<u32>,
}

pub struct Submitter {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

struct Shared {
    gpu: Arc<Gpu>,
    /// A submission holds its lock. That is taken before the next.
    leaving: Mutex<Leaving>,
    filling: Mutex<Filling>,
    /// Tells the thread of news, or of the end.
    has_work: Condvar,
    has_room: Condvar,
    /// Why a submission failed. Its launches had been accepted, so no later result can be trusted.
    failure: OnceLock<Error>,
}

struct Leaving {
    /// Empty but during a submission.
    batch: Batch,
    pace: Pace,
}

struct Filling {
    batch: Batch,
    /// Whether a dispatch has come since the thread last looked. Another thread may have submitted it.
    has_news: bool,
    is_closed: bool,
}

impl Submitter {
    pub fn new(gpu: Arc<Gpu>) -> Result<Self> {
        let shared = Arc::new(Shared {
            gpu,
            leaving: Mutex::new(Leaving { batch: Batch::new(), pace: Pace::default() }),
            filling: Mutex::new(Filling { batch: Batch::new(), has_news: false, is_closed: false }),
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
        if !std::mem::replace(&mut filling.has_news, true) {
            self.shared.has_work.notify_one();
        }
        Ok(MutexGuard::map(filling, |filling| &mut filling.batch))
    }

    /// Submits the dispatches that wait, and after them the copies that `encode` adds.
    pub fn submit(&self, mut encode: impl FnMut(&mut wgpu::CommandEncoder)) -> Result<Submitted> {
        self.shared.submit(Some(&mut encode))
    }

    /// Follows a wait, so that the thread has no need to call the driver of a program that may be ending.
    pub fn observe(&self) {
        if let Some(mut leaving) = self.shared.leaving.try_lock() {
            leaving.pace.observe(&self.shared.gpu);
        }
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
        let mut is_timing = false;
        loop {
            let mut filling = self.filling.lock();
            let is_quiet = |filling: &mut Filling| !filling.has_news && !filling.is_closed;
            if is_timing {
                self.has_work.wait_while_for(&mut filling, is_quiet, GLANCE);
            } else {
                self.has_work.wait_while(&mut filling, is_quiet);
            }
            if filling.is_closed {
                return;
            }
            let has_news = filling.has_news;
            drop(filling);
            if has_news {
                std::thread::sleep(LINGER);
                self.filling.lock().has_news = false;
                // A failure is kept for the next caller.
                _ = self.flush();
            }
            is_timing = self.leaving.lock().pace.observe(&self.gpu);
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
        if is_idle { self.check() } else { self.submit(None).map(drop) }
    }

    fn submit(&self, copies: Option<Copies<'_>>) -> Result<Submitted> {
        let Leaving { batch, pace } = &mut *self.leaving.lock();
        std::mem::swap(batch, &mut self.filling.lock().batch);
        self.has_room.notify_all();
        let submitted = self.check().and_then(|()| {
            self.submit_in_parts(batch.all(), pace, copies).map_err(|error| self.failure.get_or_init(|| error).clone())
        });
        batch.clear();
        submitted
    }

    fn submit_in_parts(
        &self,
        mut rest: Dispatches<'_>,
        pace: &mut Pace,
        mut copies: Option<Copies<'_>>,
    ) -> Result<Submitted> {
        loop {
            let (count, start) = (pace.fitting(rest.classes()), Instant::now());
            let (classes, is_last) = (rest.classes().take(count).collect(), count == rest.classes().len());
            let submitted = self.submit_part(&mut rest, count, copies.take_if(|_| is_last))?;
            pace.note(submitted.index.clone(), classes, start);
            if is_last {
                return Ok(submitted);
            }
            pace.observe(&self.gpu);
        }
    }

    fn submit_part(&self, rest: &mut Dispatches<'_>, count: usize, copies: Option<Copies<'_>>) -> Result<Submitted> {
        let (gpu, has_copies) = (&*self.gpu, copies.is_some());
        let submit = || {
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            rest.encode(count, gpu, &mut encoder);
            if let Some(copies) = copies {
                copies(&mut encoder);
                gpu.tally.iter().for_each(|tally| tally.end_copies(&mut encoder));
            }
            let submit = || gpu.queue.submit([encoder.finish()]);
            let Some(tally) = &gpu.tally else { return (submit(), None) };
            let (index, count) = tally.submitting(has_copies, submit);
            (index, Some(count))
        };
        let (index, count) = gpu.call("submit work", submit).map_err(lost)?;
        Ok(Submitted { index: index.ok_or_else(|| lost("it takes no more work"))?, count })
    }
}

/// Encodes the copies that end a submission.
type Copies<'a> = &'a mut dyn FnMut(&mut wgpu::CommandEncoder);

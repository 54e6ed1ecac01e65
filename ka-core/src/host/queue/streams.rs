//! How a device's streams begin and end.

use super::stream::Stream;
use crate::Result;
use crate::error::notice;
use crate::host::{context::Context, faults::Wait};
use parking_lot::Mutex;
use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

/// Keeps a stream until its work has finished. So a stream that is gone need not be waited for.
pub(crate) struct OwnedStream {
    stream: Arc<Stream>,
    /// The device's first stream, unless it is this one. It is thus always the last to go.
    first: Option<Arc<OwnedStream>>,
    /// The first stream lists the others, and counts all that there have been.
    sides: Mutex<Vec<Weak<Stream>>>,
    made: AtomicU64,
}

impl OwnedStream {
    pub fn first(context: Context) -> Result<Arc<Self>> {
        let queue = context.call(|driver| driver.queue())?;
        Ok(Self::new(Stream::new(Arc::new(context), queue, 0, Arc::default()), None))
    }

    fn new(stream: Stream, first: Option<Arc<Self>>) -> Arc<Self> {
        Arc::new(Self { stream: Arc::new(stream), first, sides: Mutex::default(), made: 0.into() })
    }

    /// A stream that starts after this one's work so far. If the driver has no more queues, it is this one.
    pub fn branch(self: &Arc<Self>) -> Result<Arc<Self>> {
        let Some(queue) = self.context.call(|driver| driver.side_queue())? else { return Ok(self.clone()) };
        let first = self.first.as_ref().unwrap_or(self);
        let number = first.made.fetch_add(1, Ordering::Relaxed) + 1;
        let stream = Stream::new(self.context.clone(), queue, number, self.profiler.clone());
        self.prepare_markers()?;
        stream.prepare_markers()?;

        let mark = self.fork(|| _ = self.context.side_streams.fetch_add(1, Ordering::AcqRel))?;
        let side = Self::new(stream, Some(first.clone()));
        side.queue_wait(&self.stream, mark)?;
        let mut all = first.sides.lock();
        all.retain(|stream| stream.strong_count() > 0);
        all.push(Arc::downgrade(&side.stream));
        Ok(side)
    }

    /// Waits for the work of all the device's streams.
    #[inline]
    pub fn wait_for_all(&self) -> Result<()> {
        if self.context.has_several_streams() { self.all().try_for_each(|stream| stream.wait()) } else { self.wait() }
    }

    /// The device's streams, from its first on.
    pub fn all(&self) -> impl Iterator<Item = Arc<Stream>> {
        let first = self.first.as_deref().unwrap_or(self);
        let sides = first.sides.lock().clone();
        [first.stream.clone()].into_iter().chain(sides.into_iter().filter_map(|side| side.upgrade()))
    }

    /// Whether [`wait_for_all`](Self::wait_for_all) on the first stream may have anything to do.
    pub fn may_be_busy(&self) -> bool {
        self.has_work() || self.context.has_several_streams()
    }

    /// Waits, for every stream if it is the first, and returns the faults of this thread and of those that have ended.
    #[inline]
    pub fn synchronize(&self) -> Result<()> {
        if self.first.is_some() { self.wait() } else { self.wait_for_all() }?;
        self.hear(Wait::Synchronize)
    }
}

impl Deref for OwnedStream {
    type Target = Arc<Stream>;

    #[inline]
    fn deref(&self) -> &Arc<Stream> {
        &self.stream
    }
}

impl Drop for OwnedStream {
    fn drop(&mut self) {
        // A lost device is not waited for, and its loss has been returned to somebody.
        if self.context.check_alive().is_ok()
            && let Err(error) = self.wait()
        {
            notice(format_args!("a device was dropped with work that failed: {error}"));
        }
        if self.first.is_some() {
            self.context.side_streams.fetch_sub(1, Ordering::AcqRel);
        }
    }
}

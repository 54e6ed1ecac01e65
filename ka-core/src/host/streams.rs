//! How a device's streams begin and end.

use super::context::Context;
use super::faults::Wait;
use super::stream::Stream;
use super::{exit, notice};
use crate::Result;
use parking_lot::Mutex;
use std::ops::Deref;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

/// The streams that a device has besides its first.
#[derive(Default)]
pub(super) struct SideStreams {
    all: Mutex<Vec<Weak<Stream>>>,
    /// Those that have, or may yet have, unfinished work. It rises only under the journal's lock of a stream
    /// that the new one then follows, so work that was queued while it was 0 needs no tracking.
    alive: AtomicUsize,
    made: AtomicU64,
}

impl SideStreams {
    /// Whether the device has more than one stream.
    #[inline]
    pub fn are_several(&self) -> bool {
        self.alive.load(Ordering::Acquire) > 0
    }
}

/// Keeps a stream until its work has finished. So a stream that is gone need not be waited for.
pub(super) struct OwnedStream {
    stream: Arc<Stream>,
    /// The device's first stream, unless it is this one. It is thus always the last to go.
    first: Option<Arc<OwnedStream>>,
}

impl OwnedStream {
    pub fn first(context: Context) -> Result<Arc<Self>> {
        let queue = context.call(|driver| driver.queue())?;
        let first = Arc::new(Self { stream: Arc::new(Stream::new(Arc::new(context), queue, 0)), first: None });
        exit::watch(&first);
        Ok(first)
    }

    /// A stream that starts after this one's work so far. If the driver has no more queues, it is this one.
    pub fn branch(self: &Arc<Self>) -> Result<Arc<Self>> {
        let Some(queue) = self.context.call(|driver| driver.side_queue())? else { return Ok(self.clone()) };
        let streams = &self.context.streams;
        let number = streams.made.fetch_add(1, Ordering::Relaxed) + 1;
        let stream = Arc::new(Stream::new(self.context.clone(), queue, number));
        self.prepare_markers()?;
        stream.prepare_markers()?;

        let mark = self.fork(|| _ = streams.alive.fetch_add(1, Ordering::AcqRel));
        let side = Self { stream, first: Some(self.first.as_ref().unwrap_or(self).clone()) };
        side.queue_wait(&self.stream, mark)?;
        let mut all = streams.all.lock();
        all.retain(|stream| stream.strong_count() > 0);
        all.push(Arc::downgrade(&side.stream));
        Ok(Arc::new(side))
    }

    /// Waits for the work of all the device's streams.
    #[inline]
    pub fn wait_for_all(&self) -> Result<()> {
        if self.context.streams.are_several() { self.all().try_for_each(|stream| stream.wait()) } else { self.wait() }
    }

    /// The device's streams, from its first on.
    pub fn all(&self) -> impl Iterator<Item = Arc<Stream>> {
        let (first, sides) = (self.first.as_deref().unwrap_or(self), self.context.streams.all.lock().clone());
        [first.stream.clone()].into_iter().chain(sides.into_iter().filter_map(|side| side.upgrade()))
    }

    /// Whether [`wait_for_all`](Self::wait_for_all) on the first stream may have anything to do.
    pub fn may_be_busy(&self) -> bool {
        self.has_work() || self.context.streams.are_several()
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
            self.context.streams.alive.fetch_sub(1, Ordering::AcqRel);
        }
    }
}

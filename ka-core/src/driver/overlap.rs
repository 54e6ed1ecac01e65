//! What a backend adds so that work overlaps, and so that the device times it. All of it is optional.

use super::Queue;
use crate::Result;
use std::any::Any;
use std::ptr::NonNull;

/// What an [`Event`] is for. There will be no more of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    /// Only to be waited for. One may be recorded after each launch, so that must be cheap, and must not
    /// allocate on the host's Rust heap.
    Ordering,
    /// To tell the time too.
    Timing,
}

/// A point in a queue's work. Each queue and event that it is given is of the driver that made it, and it has
/// been recorded before any other call. It may be dropped or recorded again while queues wait for it, and they
/// must not notice.
pub trait Event: Any + Send + Sync {
    /// Moves it to the end of the work that `queue` has now. It must be reached without a later call.
    fn record(&mut self, queue: &dyn Queue) -> Result<()>;

    /// Makes the work that `queue` is given from now on wait for it. Only a driver that has
    /// [more queues](super::Driver::side_queue) is asked, and it should not keep the host waiting.
    fn hold_back(&self, _queue: &dyn Queue) -> Result<()> {
        self.wait()
    }

    /// Waits until it has been reached.
    fn wait(&self) -> Result<()>;

    /// Whether it has been reached.
    fn is_done(&self) -> Result<bool>;

    /// The seconds from `other` to it, which may be negative. Both are for [timing](EventKind::Timing), and
    /// have been reached.
    fn seconds_since(&self, other: &dyn Event) -> Result<f64>;
}

/// The host's memory, locked so that a device can copy to and from it by itself. It is dropped only once the
/// copies that use it have finished, or the device is lost.
///
/// # Safety
///
/// Until it is dropped, any thread may read and write as many bytes at its address as were asked for.
pub unsafe trait PinnedMemory: Send + Sync {
    /// Where it starts.
    fn address(&self) -> NonNull<u8>;
}

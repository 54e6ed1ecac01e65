//! Events that follow a stream's latest pieces of work, so that one piece can be waited for without the rest.

use super::history::Mark;
use crate::Result;
use crate::driver::{Event, EventKind, Queue};
use crate::host::context::Context;
use parking_lot::Mutex;
use std::any::Any;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

/// Whoever needs work that is older than this many pieces waits for the oldest that still has a marker.
const COUNT: usize = 256;

/// The mark of an event that is in no queue. Nothing waits for it, since no work comes before it.
const UNPLACED: Mark = Mark(0);

/// In the order of their marks. They are made once and used again, so that placing one does not allocate.
#[derive(Default)]
pub(super) struct Markers(Mutex<VecDeque<(Mark, Arc<dyn Event>)>>);

impl Markers {
    pub fn prepare(&self, context: &Context) -> Result<()> {
        let mut markers = self.0.lock();
        while markers.len() < COUNT {
            markers.push_front((UNPLACED, new_event(context, EventKind::Ordering)?.into()));
        }
        Ok(())
    }

    /// Moves the oldest that nobody is waiting for to the end of `queue`, which is at `mark`. A failure costs
    /// only time: with no marker, others wait for the whole queue.
    pub fn place(&self, context: &Context, queue: &dyn Queue, mark: Mark) {
        let mut markers = self.0.lock();
        let idle = markers.iter().position(|(_, event)| Arc::strong_count(event) == 1);
        let Some((_, mut event)) = idle.and_then(|idle| markers.remove(idle)) else { return };
        match Arc::get_mut(&mut event).map(|event| context.call(|_| event.record(queue))) {
            Some(Ok(())) => markers.push_back((mark, event)),
            _ => markers.push_front((UNPLACED, event)),
        }
    }

    /// The earliest that follows all the work before `mark`.
    pub fn after(&self, mark: Mark) -> Option<Arc<dyn Event>> {
        let markers = self.0.lock();
        let first = markers.partition_point(|&(placed, _)| placed < mark || placed == UNPLACED);
        markers.get(first).map(|(_, event)| event.clone())
    }
}

pub(super) fn new_event(context: &Context, kind: EventKind) -> Result<Box<dyn Event>> {
    Ok(context.call(|driver| driver.event(kind))?.unwrap_or_else(|| Box::new(HostEvent(Instant::now()))))
}

/// The event of a driver that has none: it waits for the queue, and reads the host's clock.
struct HostEvent(Instant);

impl Event for HostEvent {
    fn record(&mut self, queue: &dyn Queue) -> Result<()> {
        queue.wait().map(|()| self.0 = Instant::now())
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn is_done(&self) -> Result<bool> {
        Ok(true)
    }

    fn seconds_since(&self, other: &dyn Event) -> Result<f64> {
        let Self(other) = (other as &dyn Any).downcast_ref().expect("a driver has events of a kind always or never");
        Ok(self.0.duration_since(*other).as_secs_f64() - other.duration_since(self.0).as_secs_f64())
    }
}

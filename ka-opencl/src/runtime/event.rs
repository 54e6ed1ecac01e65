//! Events, which order queues and tell the device's time.
//!
//! A queue that can tell the time is slower at every command, and a user's may not be one. So the time of an
//! event is that of a marker in a second queue, the *clock*, which the first then waits for.

use super::handle::{Doing, Handle};
use super::queue::{OpenClQueue, lost};
use cl3::command_queue::{enqueue_barrier_with_wait_list, enqueue_marker_with_wait_list, flush};
use cl3::event::{
    CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS, CL_PROFILING_COMMAND_END, get_event_info, get_event_profiling_info,
    wait_for_events,
};
use ka_core::Result;
use ka_core::backend::{Event, EventKind, Queue};
use std::any::Any;
use std::ptr::null;

pub(super) struct OpenClEvent {
    kind: EventKind,
    marker: Option<Handle>,
}

impl OpenClEvent {
    pub fn new(kind: EventKind) -> Self {
        Self { kind, marker: None }
    }

    fn marker(&self) -> &Handle {
        self.marker.as_ref().expect("ka-core records an event before it uses it")
    }

    fn nanoseconds(&self) -> Result<u64> {
        Ok(get_event_profiling_info(self.marker().raw(), CL_PROFILING_COMMAND_END).doing("time its work")?.to_ulong())
    }
}

/// Queues a marker after all of a queue's work.
fn mark(queue: &Handle) -> Result<Handle> {
    // SAFETY: the queue is live, and the event is ours once it is made.
    let marker = unsafe { enqueue_marker_with_wait_list(queue.raw(), 0, null()).map(|raw| Handle::event(raw)) };
    marker.and_then(|marker| flush(queue.raw()).map(|()| marker)).doing("record an event")
}

/// Makes a queue's later work wait for an event.
fn follow(queue: &Handle, event: &Handle) -> Result<()> {
    // SAFETY: the queue and the event are live and of one context, and the new event is ours once it is made.
    let barrier = unsafe { enqueue_barrier_with_wait_list(queue.raw(), 1, &event.raw()).map(|raw| Handle::event(raw)) };
    barrier.map(drop).doing("make a queue wait")
}

impl Event for OpenClEvent {
    fn record(&mut self, queue: &dyn Queue) -> Result<()> {
        let queue = OpenClQueue::of(queue);
        let mut marker = mark(&queue.handle)?;
        if self.kind == EventKind::Timing {
            let clock = queue.clock()?;
            follow(&clock, &marker)?;
            marker = mark(&clock)?;
            follow(&queue.handle, &marker)?;
        }
        self.marker = Some(marker);
        Ok(())
    }

    fn hold_back(&self, queue: &dyn Queue) -> Result<()> {
        follow(&OpenClQueue::of(queue).handle, self.marker())
    }

    fn wait(&self) -> Result<()> {
        wait_for_events(&[self.marker().raw()]).doing("finish its work").map_err(lost)
    }

    fn is_done(&self) -> Result<bool> {
        let status =
            get_event_info(self.marker().raw(), CL_EVENT_COMMAND_EXECUTION_STATUS).doing("look at an event")?;
        match status.to_int() {
            failure @ ..0 => Err(failure).doing("finish its work").map_err(lost),
            status => Ok(status == CL_COMPLETE),
        }
    }

    fn seconds_since(&self, other: &dyn Event) -> Result<f64> {
        let other: &Self = (other as &dyn Any).downcast_ref().expect("ka-core passes only this driver's events");
        Ok(self.nanoseconds()?.wrapping_sub(other.nanoseconds()?) as i64 as f64 / 1e9)
    }
}

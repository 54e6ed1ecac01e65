//! Events, which order streams and tell the GPU's time.

use super::queue::GpuQueue;
use super::stream::{Stream, lost};
use crate::api::{EVENT_UNTIMED, Handle, NOT_READY};
use ka_core::Result;
use ka_core::backend::{Event, EventKind, Queue};
use std::any::Any;
use std::sync::Arc;

pub(super) struct GpuEvent {
    handle: Handle,
    /// The one that it was last recorded in, which HIP may look at for as long as the event lives.
    stream: Arc<Stream>,
}

impl GpuEvent {
    pub fn new(stream: Arc<Stream>, kind: EventKind) -> Result<Self> {
        let flags = if kind == EventKind::Timing { 0 } else { EVENT_UNTIMED };
        // SAFETY: the call writes one handle.
        let handle = stream.get("make an event", |calls, event| unsafe { (calls.event_create)(event, flags) })?;
        Ok(Self { handle, stream })
    }
}

impl Event for GpuEvent {
    fn record(&mut self, queue: &dyn Queue) -> Result<()> {
        let stream = &GpuQueue::of(queue).stream;
        // SAFETY: the event and the stream are live, and of one context.
        stream.call("record an event", |calls| unsafe { (calls.event_record)(self.handle, stream.handle) })?;
        self.stream = stream.clone();
        Ok(())
    }

    fn hold_back(&self, queue: &dyn Queue) -> Result<()> {
        let stream = &GpuQueue::of(queue).stream;
        // SAFETY: the event and the stream are live.
        stream.call("make a stream wait", |calls| unsafe { (calls.stream_follow)(stream.handle, self.handle, 0) })
    }

    fn wait(&self) -> Result<()> {
        // SAFETY: the event is live.
        self.stream.call("finish its work", |calls| unsafe { (calls.event_wait)(self.handle) }).map_err(lost)
    }

    fn is_done(&self) -> Result<bool> {
        let mut is_done = false;
        self.stream.call("look at an event", |calls| {
            // SAFETY: the event is live.
            let status = unsafe { (calls.event_query)(self.handle) };
            is_done = status == 0;
            if status == NOT_READY { 0 } else { status }
        })?;
        Ok(is_done)
    }

    fn seconds_since(&self, other: &dyn Event) -> Result<f64> {
        let other: &Self = (other as &dyn Any).downcast_ref().expect("ka-core passes only this driver's events");
        // SAFETY: both events are live, and the call writes one float.
        let milliseconds: f32 = self.stream.get("time its work", |calls, elapsed| unsafe {
            (calls.event_elapsed)(elapsed, other.handle, self.handle)
        })?;
        Ok(f64::from(milliseconds) / 1e3)
    }
}

impl Drop for GpuEvent {
    fn drop(&mut self) {
        // SAFETY: the event is ours. The driver keeps what queued work needs of it.
        self.stream.release(|calls| unsafe { (calls.event_destroy)(self.handle) });
    }
}

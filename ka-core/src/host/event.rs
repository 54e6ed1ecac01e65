//! Points in a stream's work, to wait for and to time.

use super::queue::{history::Mark, recorder::duration};
use super::{device::Device, faults::Wait};
use crate::error::invalid;
use crate::{Result, driver};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// The point that a stream's work had come to at [`Device::record`].
#[derive(Clone)]
pub struct Event {
    timestamp: Arc<dyn driver::Event>,
    mark: Mark,
    /// Last, since the driver must outlive the timestamp.
    device: Device,
}

impl Device {
    /// Queues an event after the work that this stream has so far.
    pub fn record(&self) -> Result<Event> {
        let (timestamp, mark) = self.stream.record()?;
        Ok(Event { timestamp, mark, device: self.clone() })
    }

    /// Makes this stream's later work wait for `event`. The host waits only if the event is another device's.
    ///
    /// Work that shares elements is kept in order without this.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        if self.shares_memory_with(&event.device) {
            self.stream.queue_wait(&event.device.stream, event.mark)
        } else {
            event.wait()
        }
    }
}

impl Event {
    /// Waits for the work before it, and returns any fault there of this thread, or of one that has ended.
    pub fn synchronize(&self) -> Result<()> {
        self.wait()?;
        self.device.stream.collect(self.mark)?;
        self.device.stream.hear(Wait::Synchronize)
    }

    /// Whether the work before it has finished. It does not wait, and returns no fault.
    pub fn is_done(&self) -> Result<bool> {
        self.device.context().call(|_| self.timestamp.is_done())
    }

    /// Waits for both events, and gives the time between them on the device's clock, or zero if `earlier` was
    /// reached later. They may be of different streams, but not of different devices. It returns no fault.
    pub fn duration_since(&self, earlier: &Self) -> Result<Duration> {
        if !self.device.shares_memory_with(&earlier.device) {
            let (own, other) = (&self.device, &earlier.device);
            return Err(invalid(format!(
                "an event of {own} was compared with one of another device, {other}; record both on one device"
            )));
        }
        self.wait().and_then(|()| earlier.wait())?;
        self.device.context().call(|_| self.timestamp.seconds_since(&*earlier.timestamp)).map(duration)
    }

    fn wait(&self) -> Result<()> {
        self.device.context().call(|_| self.timestamp.wait())
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event").field("device", &self.device).finish_non_exhaustive()
    }
}

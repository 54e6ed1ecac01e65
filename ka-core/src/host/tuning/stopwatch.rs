//! Times one launch on the device, with no wait.

use crate::Result;
use crate::driver::{Driver, Event, EventKind, Queue};

pub(crate) struct Stopwatch {
    events: [Box<dyn Event>; 2],
    /// Whether they stand round a launch whose time has yet to be taken.
    is_set: bool,
}

impl Stopwatch {
    pub(super) fn new(driver: &dyn Driver) -> Option<Self> {
        let event = || driver.event(EventKind::Timing).ok().flatten();
        Some(Self { events: [event()?, event()?], is_set: false })
    }

    /// A failure to time the launch is no failure of the launch.
    pub fn time(&mut self, queue: &dyn Queue, launch: impl FnOnce() -> Result<()>) -> Result<()> {
        let has_started = self.events[0].record(queue).is_ok();
        launch()?;
        self.is_set = has_started && self.events[1].record(queue).is_ok();
        Ok(())
    }

    pub(super) fn is_free(&self) -> bool {
        !self.is_set
    }

    /// The seconds of a launch that has ended. That frees it.
    pub(super) fn take(&mut self) -> Option<f64> {
        let [start, end] = &self.events;
        let has_ended = self.is_set && end.is_done().unwrap_or(false);
        self.is_set &= !has_ended;
        has_ended.then(|| end.seconds_since(&**start).ok())?
    }
}

//! What a device did and when, by its own clock. The [`recorder`] times the work, and [`report`] shows it.

mod recorder;
mod report;

pub(super) use recorder::Profiler;

use super::Device;
use crate::Result;
use std::time::Duration;

/// The work that was queued during a [`Device::profile`]. It displays as a table, with the costliest first.
#[derive(Clone, Debug)]
pub struct Profile {
    device: String,
    spans: Vec<Span>,
}

/// One launch, copy or fill of a [`Profile`].
#[derive(Clone, Debug)]
pub struct Span {
    activity: Activity,
    stream: u64,
    start: Duration,
    duration: Duration,
}

/// What a piece of work is.
#[derive(Clone, Copy, Debug)]
pub(super) struct Activity {
    name: &'static str,
    /// What it moves, unless it is a kernel.
    bytes: Option<usize>,
}

impl Activity {
    #[inline]
    pub fn kernel(name: &'static str) -> Self {
        Self { name, bytes: None }
    }

    /// `name` has a space, so that it is no kernel's.
    pub fn transfer(name: &'static str, bytes: usize) -> Self {
        Self { name, bytes: Some(bytes) }
    }

    pub fn upload(bytes: usize) -> Self {
        Self::transfer("copy to the device", bytes)
    }

    pub fn download(bytes: usize) -> Self {
        Self::transfer("copy to the host", bytes)
    }
}

impl Device {
    /// Runs `work`, and times each launch, copy and fill that any thread queues meanwhile on any of the device's
    /// streams. It then waits for them, and leaves their faults to the next wait.
    pub fn profile<R>(&self, work: impl FnOnce() -> R) -> Result<(R, Profile)> {
        let recording = self.context().profiler.start();
        let result = work();
        Ok((result, Profile { device: self.to_string(), spans: recording.finish(self.context())? }))
    }
}

impl Profile {
    /// Each piece of work, in the order in which it was queued.
    pub fn spans(&self) -> &[Span] {
        &self.spans
    }
}

impl Span {
    /// The kernel's name, or a few words such as `copy to the host`.
    pub fn name(&self) -> &str {
        self.activity.name
    }

    /// The number of its stream: 0 for the device as it was opened, and from 1 in the order of their making.
    pub fn stream(&self) -> u64 {
        self.stream
    }

    /// When it started, counted from the start of the profile's earliest span.
    pub fn start(&self) -> Duration {
        self.start
    }

    /// How long it took.
    pub fn duration(&self) -> Duration {
        self.duration
    }
}

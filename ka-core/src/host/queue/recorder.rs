//! Turns the timestamps on each side of a piece of work into a span.

use crate::driver::Event;
use crate::host::context::Context;
use crate::{Error, Result};
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// Past this many pieces of work, those that have finished give their events back to the driver.
const MAX_UNREAD: usize = 256;

/// One launch, copy or fill of a [`Profile`](crate::Profile).
#[derive(Clone, Debug)]
pub struct Span {
    pub(crate) activity: Activity,
    pub(crate) stream: u64,
    pub(crate) start: Duration,
    pub(crate) duration: Duration,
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

/// What a piece of work is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Activity {
    name: &'static str,
    /// What it moves, unless it is a kernel.
    pub bytes: Option<usize>,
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

/// The profiles that are being taken of a device. They may nest and overlap.
#[derive(Default)]
pub(crate) struct Profiler {
    is_on: AtomicBool,
    recorders: Mutex<Vec<Arc<Mutex<Recorder>>>>,
}

/// One profile, from its start until this is dropped.
pub(crate) struct Recording<'a> {
    profiler: &'a Profiler,
    recorder: Arc<Mutex<Recorder>>,
}

#[derive(Default)]
struct Recorder {
    unread: VecDeque<Timed>,
    /// The start of the first work that was queued. Another stream's may start before it.
    origin: Option<Arc<dyn Event>>,
    /// Each with the seconds from the origin to its start.
    spans: Vec<(f64, Span)>,
    failure: Option<Error>,
}

struct Timed {
    activity: Activity,
    stream: u64,
    events: [Arc<dyn Event>; 2],
}

impl Profiler {
    #[inline]
    pub fn is_on(&self) -> bool {
        self.is_on.load(Relaxed)
    }

    pub(crate) fn start(&self) -> Recording<'_> {
        let (mut recorders, recorder) = (self.recorders.lock(), Arc::<Mutex<_>>::default());
        recorders.push(recorder.clone());
        self.is_on.store(true, Relaxed);
        Recording { profiler: self, recorder }
    }

    /// Notes work that has been queued between two events. A failure to time it fails the profile, not the work.
    #[cold]
    pub fn add(&self, context: &Context, activity: Activity, stream: u64, events: Result<[Arc<dyn Event>; 2]>) {
        for recorder in &*self.recorders.lock() {
            let recorder = &mut *recorder.lock();
            if recorder.failure.is_none() {
                let timed = events.clone().map(|events| Timed { activity, stream, events });
                recorder.failure = timed.and_then(|timed| context.call(|_| recorder.add(timed))).err();
            }
        }
    }
}

impl Recording<'_> {
    /// Stops, and waits for the work.
    pub fn finish(self, context: &Context) -> Result<Vec<Span>> {
        let recorder = self.recorder.clone();
        drop(self);
        let mut recorder = std::mem::take(&mut *recorder.lock());
        recorder.failure.take().map_or(Ok(()), Err)?;
        context.call(|_| {
            while let Some(timed) = recorder.unread.pop_front() {
                timed.events.iter().try_for_each(|event| event.wait())?;
                recorder.read(timed)?;
            }
            Ok(())
        })?;
        let earliest = recorder.spans.iter().map(|&(start, _)| start).fold(0.0, f64::min);
        Ok(recorder.spans.into_iter().map(|(start, span)| Span { start: duration(start - earliest), ..span }).collect())
    }
}

impl Drop for Recording<'_> {
    fn drop(&mut self) {
        let mut recorders = self.profiler.recorders.lock();
        recorders.retain(|recorder| !Arc::ptr_eq(recorder, &self.recorder));
        self.profiler.is_on.store(!recorders.is_empty(), Relaxed);
    }
}

impl Recorder {
    fn add(&mut self, timed: Timed) -> Result<()> {
        self.unread.push_back(timed);
        while self.unread.len() > MAX_UNREAD && self.unread[0].is_done()? {
            let oldest = self.unread.pop_front().expect("there are many");
            self.read(oldest)?;
        }
        Ok(())
    }

    /// The work has finished, as has all that was queued before it.
    fn read(&mut self, Timed { activity, stream, events: [start, end] }: Timed) -> Result<()> {
        let origin = self.origin.get_or_insert_with(|| start.clone());
        let span =
            Span { activity, stream, start: Default::default(), duration: duration(end.seconds_since(&*start)?) };
        self.spans.push((start.seconds_since(&**origin)?, span));
        Ok(())
    }
}

impl Timed {
    fn is_done(&self) -> Result<bool> {
        Ok(self.events[1].is_done()? && self.events[0].is_done()?)
    }
}

/// Zero for a negative time.
pub(crate) fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}

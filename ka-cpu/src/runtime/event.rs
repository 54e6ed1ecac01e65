//! Points in a queue's work.

use super::job::{Job, Step};
use super::pool::Line;
use super::queue::CpuQueue;
use ka_core::__private::forks;
use ka_core::Result;
use ka_core::backend::{Event, EventKind, Queue};
use std::any::Any;
use std::iter;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

pub struct CpuEvent {
    /// None if the queue had no work.
    point: Option<Point>,
    /// None unless it is for timing.
    time: Option<Arc<OnceLock<Instant>>>,
}

struct Point {
    line: Arc<Line<Job>>,
    tasks: u64,
    forks: u32,
}

impl CpuEvent {
    pub fn new(kind: EventKind) -> Self {
        Self { point: None, time: (kind == EventKind::Timing).then(Arc::default) }
    }

    /// Its point, unless that has been reached.
    fn pending(&self) -> Result<Option<&Point>> {
        match self.point.as_ref().filter(|point| !point.line.has_finished(point.tasks)) {
            Some(point) if point.forks != forks::count() => Err(forks::while_busy()),
            point => Ok(point),
        }
    }

    fn time(&self) -> Instant {
        *self.time.as_ref().and_then(|time| time.get()).expect("it is for timing, and has been reached")
    }
}

impl Event for CpuEvent {
    fn record(&mut self, queue: &dyn Queue) -> Result<()> {
        let queue = CpuQueue::of(queue)?;
        let (line, is_idle) = (queue.line(), queue.line().is_idle());
        if let Some(time) = &mut self.time {
            // It allocates only if the queue still has the last one.
            Arc::make_mut(time).take();
            if is_idle {
                _ = time.set(Instant::now());
            } else {
                queue.submit(Step::Stamp(time.clone()), (1, false), &[], iter::empty());
            }
        }
        self.point = (!is_idle).then(|| Point { line: line.clone(), tasks: line.end(), forks: forks::count() });
        Ok(())
    }

    fn hold_back(&self, queue: &dyn Queue) -> Result<()> {
        if let Some(Point { line, tasks, .. }) = self.pending()? {
            CpuQueue::of(queue)?.submit(Step::Follow(Line::follow(line), *tasks), (1, false), &[], iter::empty());
        }
        Ok(())
    }

    fn wait(&self) -> Result<()> {
        self.pending().map(|point| point.map_or((), |point| point.line.wait(point.tasks)))
    }

    fn is_done(&self) -> Result<bool> {
        self.pending().map(|point| point.is_none())
    }

    fn seconds_since(&self, other: &dyn Event) -> Result<f64> {
        let other: &Self = (other as &dyn Any).downcast_ref().expect("ka-core passes only this driver's events");
        let (own, other) = (self.time(), other.time());
        Ok(own.duration_since(other).as_secs_f64() - other.duration_since(own).as_secs_f64())
    }
}

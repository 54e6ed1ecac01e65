//! A device's streams and events. Work runs only when the host waits for it, or for work that follows it.

use crate::gpu::new_handle;
use crate::kernel::Launch;
use crate::{broken, require};
use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

pub struct Streams {
    queues: BTreeMap<usize, VecDeque<Work>>,
    events: BTreeMap<usize, Event>,
}

struct Event {
    is_timed: bool,
    /// Where it was last recorded.
    point: Option<Arc<Point>>,
}

/// A place in a stream.
pub struct Point {
    stream: usize,
    reached: OnceLock<Instant>,
}

/// What a stream has yet to do.
pub enum Work {
    Copy { to: usize, from: usize, len: usize },
    Fill { to: usize, pattern: Vec<u8>, count: usize },
    Launch(Launch),
    Reach(Arc<Point>),
    WaitFor(Arc<Point>),
}

impl Streams {
    pub const fn new() -> Self {
        Self { queues: BTreeMap::new(), events: BTreeMap::new() }
    }

    pub fn objects(&self) -> usize {
        self.queues.len() + self.events.len()
    }

    /// The launches, copies and fills that have yet to run.
    pub fn backlog(&self) -> usize {
        self.queues.values().flatten().filter(|work| !matches!(work, Work::Reach(_) | Work::WaitFor(_))).count()
    }

    /// The memory that they use.
    pub fn addresses(&self) -> impl Iterator<Item = usize> {
        self.queues.values().flatten().flat_map(|work| match *work {
            Work::Copy { to, from, .. } => vec![to, from],
            Work::Fill { to, .. } => vec![to],
            Work::Launch(ref launch) => launch.pointers().collect(),
            Work::Reach(_) | Work::WaitFor(_) => Vec::new(),
        })
    }

    pub fn create(&mut self) -> usize {
        let handle = new_handle();
        self.queues.insert(handle, VecDeque::new());
        handle
    }

    pub fn destroy(&mut self, stream: usize) {
        self.finish(stream);
        self.queues.remove(&stream);
    }

    pub fn push(&mut self, stream: usize, work: Work) {
        self.queue(stream).push_back(work);
    }

    /// Does a stream's work.
    pub fn finish(&mut self, stream: usize) {
        while self.step(stream) {}
    }

    pub fn create_event(&mut self, is_timed: bool) -> usize {
        let handle = new_handle();
        self.events.insert(handle, Event { is_timed, point: None });
        handle
    }

    pub fn destroy_event(&mut self, event: usize) {
        self.event(event);
        self.events.remove(&event);
    }

    pub fn record(&mut self, event: usize, stream: usize) {
        let point = Arc::new(Point { stream, reached: OnceLock::new() });
        self.push(stream, Work::Reach(point.clone()));
        self.event(event).point = Some(point);
    }

    pub fn follow(&mut self, stream: usize, event: usize) {
        let point = self.point(event);
        self.push(stream, Work::WaitFor(point));
    }

    /// Does the work before an event.
    pub fn reach(&mut self, event: usize) {
        let point = self.point(event);
        self.run_to(&point);
    }

    /// Whether an event had been reached. If not, a little work is done, so that a loop which polls it ends.
    pub fn poll(&mut self, event: usize) -> bool {
        let point = self.point(event);
        point.reached.get().is_some() || !self.step(point.stream)
    }

    pub fn milliseconds(&mut self, start: usize, end: usize) -> f32 {
        let [start, end] = [start, end].map(|event| {
            require!(self.event(event).is_timed, "the time of an event that does not tell it");
            *self.point(event).reached.get().unwrap_or_else(|| broken("the time of an event that is not reached"))
        });
        1e3 * (end.duration_since(start).as_secs_f32() - start.duration_since(end).as_secs_f32())
    }

    fn queue(&mut self, stream: usize) -> &mut VecDeque<Work> {
        self.queues.get_mut(&stream).unwrap_or_else(|| broken("a stream that is not this context's"))
    }

    fn event(&mut self, event: usize) -> &mut Event {
        self.events.get_mut(&event).unwrap_or_else(|| broken("an event that is not this context's"))
    }

    /// The vendors take an event that was never recorded for one that is reached, which would hide a mistake.
    fn point(&mut self, event: usize) -> Arc<Point> {
        self.event(event).point.clone().unwrap_or_else(|| broken("a use of an event that was never recorded"))
    }

    fn run_to(&mut self, point: &Point) {
        while point.reached.get().is_none() {
            self.step(point.stream);
        }
    }

    /// Does a stream's next piece of work, if it has any.
    fn step(&mut self, stream: usize) -> bool {
        let Some(work) = self.queue(stream).pop_front() else { return false };
        let bytes = std::ptr::with_exposed_provenance_mut::<u8>;
        // SAFETY: the ranges were checked when the work was queued, and `free` has refused them since.
        // The host's memory is lent until the copy is waited for.
        unsafe {
            match work {
                Work::Copy { to, from, len } => bytes(to).copy_from_nonoverlapping(bytes(from), len),
                Work::Fill { to, pattern, count } if pattern.len() == 1 => bytes(to).write_bytes(pattern[0], count),
                Work::Fill { to, pattern, count } => std::slice::from_raw_parts_mut(bytes(to), pattern.len() * count)
                    .chunks_mut(pattern.len())
                    .for_each(|chunk| chunk.copy_from_slice(&pattern)),
                Work::Launch(launch) => launch.run(),
                Work::Reach(point) => _ = point.reached.set(Instant::now()),
                Work::WaitFor(point) => self.run_to(&point),
            }
        }
        true
    }
}

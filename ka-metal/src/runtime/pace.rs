//! Keeps each submission short. A driver's watchdog times a submission as a whole, however short its launches are.
//!
//! Dispatches fall into classes that take about as long as each other. One of a class that has not been timed is
//! submitted by itself.

use super::gpu::Gpu;
use rustc_hash::{FxHashMap, FxHasher};
use std::collections::VecDeque;
use std::hash::Hasher;
use std::time::{Duration, Instant};

/// Far above the cost of a submission, and far below the patience of macOS, which may be under a second.
const SUBMISSION_TIME: Duration = Duration::from_millis(25);

/// The times start again when they are of this many classes.
const MAX_CLASSES: usize = 4096;

/// Scalars of more bits than this are all alike: they are mostly floats and seeds.
const MAX_SCALAR_BITS: u32 = 24;

/// The dispatches of one pipeline whose sizes are within a factor of 2 of each other's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Class(u64);

impl Class {
    /// `bounds` are the scalars that may bound the kernel's loops.
    pub fn new(pipeline: u64, shape: &[u64], groups: [u32; 3], bounds: &[u64]) -> Self {
        let bits = |number: u64| u64::BITS - number.leading_zeros();
        let mut hasher = FxHasher::default();
        hasher.write_u64(pipeline);
        shape.iter().copied().chain(groups.map(u64::from)).for_each(|size| hasher.write_u32(bits(size)));
        bounds.iter().for_each(|&bound| hasher.write_u32(bits(bound).min(MAX_SCALAR_BITS)));
        Self(hasher.finish())
    }
}

#[derive(Default)]
pub struct Pace {
    /// The most that a dispatch of each class took, when some were last timed.
    times: FxHashMap<Class, Duration>,
    running: VecDeque<Running>,
}

struct Running {
    submission: wgpu::SubmissionIndex,
    classes: Vec<Class>,
    /// It did not start before this.
    earliest: Instant,
}

impl Pace {
    /// How many of these dispatches go in the next submission: at least one, if there is any.
    pub fn fitting(&self, classes: impl Iterator<Item = Class>) -> usize {
        let mut total = Duration::ZERO;
        let fits = |&(index, class): &(usize, Class)| {
            total += self.times.get(&class).copied().unwrap_or(2 * SUBMISSION_TIME);
            index == 0 || total <= SUBMISSION_TIME
        };
        classes.enumerate().take_while(fits).count()
    }

    pub fn note(&mut self, submission: wgpu::SubmissionIndex, classes: Vec<Class>, earliest: Instant) {
        self.running.extend((!classes.is_empty()).then_some(Running { submission, classes, earliest }));
    }

    /// Times the submissions that have finished, and tells whether any is left.
    pub fn observe(&mut self, gpu: &Gpu) -> bool {
        let asked = Instant::now();
        // A failure shows at the next wait.
        let done = self.running.iter().take_while(|it| gpu.is_done(it.submission.clone()).unwrap_or(true)).count();
        if done > 0 {
            let elapsed = self.running[0].earliest.elapsed();
            let classes = Vec::from_iter(self.running.drain(..done).flat_map(|it| it.classes));
            self.learn(&classes, elapsed);
        }
        self.running.iter_mut().skip(1).for_each(|waiting| waiting.earliest = asked);
        !self.running.is_empty()
    }

    /// Any one of the classes may have taken all of the time.
    fn learn(&mut self, classes: &[Class], elapsed: Duration) {
        let mut counts = FxHashMap::<Class, u32>::default();
        classes.iter().for_each(|&class| *counts.entry(class).or_default() += 1);
        if self.times.len() >= MAX_CLASSES {
            self.times.clear();
        }
        self.times.extend(counts.into_iter().map(|(class, count)| (class, elapsed / count)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_dispatches_that_are_known_to_be_short_share_a_submission() {
        let class = |items, bound| Class::new(7, &[items], [1; 3], &[bound]);
        let (mut pace, short, long) = (Pace::default(), class(100, 5), class(100, 5000));
        pace.learn(&[short; 100], Duration::from_millis(1));
        pace.learn(&[long], Duration::from_millis(10));
        let fitting = |classes: &[Class]| pace.fitting(classes.iter().copied());
        assert_eq!([fitting(&[]), fitting(&[class(120, 7); 1000]), fitting(&[long; 9])], [0, 1000, 2]);
        for unknown in [class(200, 5), class(100, 50)] {
            assert_eq!([fitting(&[unknown, short]), fitting(&[short, short, unknown])], [1, 2]);
        }
    }
}
